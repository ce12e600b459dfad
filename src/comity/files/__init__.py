"""Reading and writing users' files: CSV, TSV, JSON, JSON Lines, Parquet, xlsx and plain lines.

Each reader takes a path, or a `Source` for an upload or to name a format, encoding or sheet.
Bad input raises `InputError`, naming the file, the row and the cause.
"""

from comity.files.comments import Labelled, read_columns, read_comments, read_labelled
from comity.files.formats import open_table
from comity.files.labels import parse_labels
from comity.files.table import Block, Source, Table
from comity.files.writing import check_output, write_rows, write_table

__all__ = [
    "Block",
    "Labelled",
    "Source",
    "Table",
    "check_output",
    "open_table",
    "parse_labels",
    "read_columns",
    "read_comments",
    "read_labelled",
    "write_rows",
    "write_table",
]
