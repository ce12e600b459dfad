"""All that the server keeps, in one SQLite file. Each module here owns one kind of record.

Functions take an open connection, so that the caller chooses the bounds of the transaction.
"""
