"""The review page: its files in `static/`, and the JSON routes that only it calls."""
