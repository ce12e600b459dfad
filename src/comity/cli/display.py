"""Printing for people and for programs. Whatever a user wrote stays plain text."""

import logging
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

# Control codes, line separators, overrides of writing direction, and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """`text` on one line, with nothing that a terminal acts on. Offsets into it still hold."""
    return _ACTIVE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def print_json(value: Any) -> None:
    """Write `value` to standard output as one line of JSON. NaN becomes null."""
    from comity.files.json_text import to_json

    print(to_json(value, ascii_only=True))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table to standard output. Fractions get three decimals, and None is a dash."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from comity.evaluation.page import shown

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_header=any(header), show_edge=False)
    for index, name in enumerate(header):
        words = any(isinstance(row[index], str) for row in rows)
        table.add_column(Text(inert(name)), justify="left" if words else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(inert(shown(value))) for value in row))
    Console().print(Text(inert(title), style="bold"), table, "")


def report_skipped(count: int) -> None:
    if count:
        print(f"Skipped {count:,} comment{'s' * (count > 1)} with no label.", file=sys.stderr)


def log_progress() -> None:
    """Show training's figures on standard error as they come."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("comity").setLevel(logging.INFO)
