"""The HTTP server: its APIs, review page, storage and background learning.

`run` starts it, and `app` shows how a request travels. Only `storage` and `learning` work
without the `server` extra.
"""
