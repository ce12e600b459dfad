"""Importing and exporting a community's decisions as files."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from comity.errors import InputError
from comity.files import Source, open_table, parse_labels, write_table
from comity.files.columns import find_label_column, find_text_column, fold
from comity.files.labels import check_heading, label_text
from comity.server import limits
from comity.server.errors import StorageError
from comity.server.storage import decisions
from comity.server.storage.database import Database
from comity.server.storage.decisions import Decision

_COLUMNS = ("id", "text", "label", "decision", "decided_by", "decided_at", "source")
_ROWS_PER_WRITE = 1000  # Other decisions get their turn between transactions.
_TIME_STEP_S = 0.001  # An export rounds times down, and that must not make a row seem older.
_ESCAPED_FORMULA = re.compile(r"\A'(?=\s*(=|[-+@].*?(\w\(|\|.*!)))", re.DOTALL)


class _Entry(NamedTuple):
    text: str
    id: str
    decision: Decision


class Imported(NamedTuple):
    recorded: int
    unchanged: int  # Already decided the same way, or decided since.
    skipped: int  # Without a label or without text.
    rejected: int  # Of those recorded or unchanged.


def export_decisions(
    database: Database, community: int, file: Path | IO[bytes], *, format: str | None = None
) -> int:
    """`label` is what `comity adapt` reads, and is blank for a decision that doesn't teach."""
    if isinstance(file, Path) and file.is_file() and file.stat().st_size and not _is_export(file):
        raise InputError(f"{file}: this is no earlier export, so it is kept. Choose a new name.")
    with database.read() as sql:
        rows = decisions.newest(sql, community)[::-1]
    records = [
        decisions.describe(row)
        | {
            "text": row["text"],
            "label": int(row["decision"] == "rejected") if row["teach"] else None,
        }
        for row in rows
    ]
    write_table(file, {name: [each[name] for each in records] for name in _COLUMNS}, format=format)
    return len(rows)


def _is_export(file: Path) -> bool:
    with suppress(InputError), open_table(file) as table:
        return tuple(table.columns) == _COLUMNS or not any(b.rows for b in table.blocks())
    return False


def import_decisions(
    database: Database, community: int, source: Source, *, by: str, **columns: Any
) -> Imported:
    """Read the whole file and then record it, so that a bad row changes nothing."""
    entries, skipped = _read(source, by, **columns)
    recorded, remaining = 0, iter(entries)
    while some := list(islice(remaining, _ROWS_PER_WRITE)):
        try:
            recorded += _record(database, community, some)
        except StorageError as error:
            if not recorded:
                raise
            raise StorageError(
                f"The import stopped after {recorded:,} decisions; importing the file again adds "
                f"the rest. {error}"
            ) from error
        time.sleep(0.005)
    rejected = sum(entry.decision.outcome == "rejected" for entry in entries)
    return Imported(recorded, len(entries) - recorded, skipped, rejected)


def _record(database: Database, community: int, entries: list[_Entry]) -> int:
    recorded = 0
    with database.write() as sql:
        for text, id, decision in entries:
            row = decisions.find_or_add(sql, community, text, id)
            same = (row["decision"], row["teach"]) == (decision.outcome, decision.teach)
            if not same and (row["decided_at"] or 0) < decision.at + _TIME_STEP_S:
                decisions.record(sql, community, row["number"], decision)
                recorded += 1
    return recorded


def _read(
    source: Source,
    by: str,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    positive: list[str] | None = None,
) -> tuple[list[_Entry], int]:
    found: list[tuple[int, dict[str, str]]] = []
    with open_table(source, column=text_column or label_column) as table:
        table.survey()
        text_index = find_text_column(table, text_column)
        names = {fold(name): index for index, name in enumerate(table.columns)}
        ours = all(fold(name) in names for name in _COLUMNS)
        wanted = {n: names[fold(n)] for n in (_COLUMNS if ours else ["id"]) if fold(n) in names}
        wanted["label"] = find_label_column(table, label_column)
        escaped = ours and table.source.format in ("csv", "tsv")
        for block in table.blocks():
            cells = {n: [*map(label_text, block.column(index))] for n, index in wanted.items()}
            cells["text"] = table.comments(block, text_index)
            for row, *values in zip(block.rows, *cells.values(), strict=True):
                values = [value.encode(errors="replace").decode() for value in values]
                if escaped:
                    values = [_ESCAPED_FORMULA.sub("", value) for value in values]
                found.append((row, dict(zip(cells, values, strict=True))))
            if len(found) > limits.IMPORT_ROWS:
                raise source.error(f"it has more than the limit of {limits.IMPORT_ROWS:,} rows.")
    usable = [(n, c) for n, c in found if c["text"].strip() and (c["label"] or c.get("decision"))]
    if not usable:
        raise source.error("it has no labelled comments.")
    check_heading(source, table.columns[wanted["label"]], [c["label"] for _, c in usable], positive)
    # `positive` names labels. An export's rows that don't teach have only a decision.
    labelled = _parsed(source, [(n, c["label"]) for n, c in usable if c["label"]], positive)
    untaught = _parsed(source, [(n, c["decision"]) for n, c in usable if not c["label"]], None)
    entries = [
        _entry(source, n, c, next(labelled if c["label"] else untaught), by) for n, c in usable
    ]
    return entries, len(found) - len(usable)


def _parsed(
    source: Source, cells: list[tuple[int, str]], positive: list[str] | None
) -> Iterator[int]:
    """1 or 0 for each pair of a row's number and its label."""
    values = [label for _, label in cells]
    return iter(
        parse_labels(values, positive=positive, where=lambda at: f"{source}, row {cells[at][0]}")
    )


def _entry(source: Source, row: int, cells: dict[str, str], rejected: int, by: str) -> _Entry:
    for name, limit in ("text", limits.COMMENT_CHARS), ("id", limits.ID_CHARS):
        if len(cells.get(name, "")) > limit:
            raise source.error(f"its {name} is longer than the limit of {limit:,} characters.", row)
    at = time.time()
    if written := cells.get("decided_at"):
        try:
            moment = datetime.fromisoformat(written)
        except ValueError:
            raise source.error("decided_at is not a time like 2026-05-31T14:00.", row) from None
        at = min(at, max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))
    who = (cells.get("decided_by") or by)[: limits.ID_CHARS]
    outcome: decisions.Outcome = "rejected" if rejected else "approved"
    decision = Decision(outcome, who, "import", bool(cells["label"]), at)
    return _Entry(cells["text"], cells.get("id", ""), decision)
