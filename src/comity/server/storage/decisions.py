"""Moderators' decisions: recording, undoing and reading them."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from sqlite3 import Connection, Row
from typing import Any, Literal

from comity.server.errors import DeletedCommunityError, NotFoundError
from comity.server.storage.queue import COLUMNS, Reason, text_digest

Outcome = Literal["approved", "rejected"]
Source = Literal["page", "api", "perspective", "import"]


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    by: str
    source: Source
    teach: bool = True
    at: float = field(default_factory=time.time)


def find_or_add(
    sql: Connection,
    community: int,
    text: str,
    id: str,
    score: float | None = None,
    reason: Reason | None = None,
) -> Row:
    """The comment that a decision on this text and id belongs to.

    Coral sends an id with its feedback but none when scoring, so a missing id matches any.
    """
    values = (community, text_digest(text), id)
    found: Row | None = sql.execute(
        f"""SELECT {COLUMNS} FROM comments WHERE community = ?1 AND digest = ?2 AND id IN (?3, '')
        ORDER BY id DESC""",
        values,
    ).fetchone()
    if found is None and not id:
        found = sql.execute(
            f"""SELECT {COLUMNS} FROM comments WHERE community = ? AND digest = ?
            ORDER BY number DESC""",
            values[:2],
        ).fetchone()
    if found is None:
        found = sql.execute(
            f"""INSERT INTO comments (community, digest, id, received_at, score, reason, text)
            SELECT id, ?2, ?3, ?4, ?5, ?6, ?7 FROM communities WHERE id = ?1
            RETURNING {COLUMNS}""",
            [*values, time.time(), score, reason, text],
        ).fetchone()
    elif id and not found["id"]:
        sql.execute("UPDATE comments SET id = ? WHERE number = ?", [id, found["number"]])
    if found is None:
        raise DeletedCommunityError
    return found


def current_with_id(sql: Connection, community: int, id: str) -> int:
    """The comment that one of the site's ids names now, which is never a text since edited."""
    (number,) = sql.execute(
        """SELECT max(number) FROM comments INDEXED BY comments_by_id
        WHERE community = ? AND id = ? AND id != '' AND NOT edited""",
        [community, id],
    ).fetchone()
    if number is None:
        raise NotFoundError(
            "No stored comment has this id, or it has been edited since. Send its text as well."
        )
    return int(number)


def numbers_with_id(sql: Connection, community: int, id: str) -> list[int]:
    rows = sql.execute(
        "SELECT number FROM comments WHERE community = ? AND id = ? AND id != ''", [community, id]
    )
    return [row[0] for row in rows]


def numbers_with_text(sql: Connection, community: int, text: str) -> list[int]:
    rows = sql.execute(
        "SELECT number FROM comments WHERE community = ? AND digest = ?",
        [community, text_digest(text)],
    )
    return [row[0] for row in rows]


def record(sql: Connection, community: int, number: int, decision: Decision) -> Row:
    """Decide a comment, in place of any earlier decision."""
    return _change(
        sql,
        community,
        number,
        """decision = :outcome, teach = :teach, decided_by = :by, decided_at = :at,
        source = :source, taught_sequence = coalesce(taught_sequence, iif(:teach, :next, NULL))""",
        vars(decision),
    )


def undo(sql: Connection, community: int, number: int, by: str) -> Row:
    """Put a comment back in the queue. A site that collects decisions hears of this too."""
    return _change(
        sql,
        community,
        number,
        """decision = NULL, teach = NULL, decided_by = :by, decided_at = :at, source = 'page',
        received_at = iif(received_at < :at - 43200, :at, received_at)""",  # or it might expire
        {"by": by, "at": time.time()},
    )


def advance(sql: Connection, community: int) -> int:
    """Note that the community's decisions changed, and return the change's place in order."""
    row = sql.execute(
        """UPDATE communities SET sequence = sequence + 1, changed_at = ? WHERE id = ?
        RETURNING sequence""",
        [time.time(), community],
    ).fetchone()
    if row is None:
        raise DeletedCommunityError
    return int(row[0])


def changes(sql: Connection, community: int, after: int, ids: list[str], limit: int) -> list[Row]:
    """The latest change to each comment that has an id, in order, from a cursor on.

    An approval of a text since edited is left out, as the site would publish the edit on it.
    """
    index = "comments_by_id" if ids else "decisions"
    chosen = f"AND id IN ({', '.join('?' * len(ids))})" if ids else ""
    return sql.execute(
        f"""SELECT {COLUMNS} FROM comments INDEXED BY {index} WHERE community = ? AND sequence > ?
        AND id != '' {chosen} AND NOT (edited AND decision IS 'approved')
        ORDER BY sequence LIMIT ?""",
        [community, after, *ids, limit],
    ).fetchall()


def newest(
    sql: Connection, community: int, limit: int = -1, *, teaching: bool = False, search: str = ""
) -> list[Row]:
    return sql.execute(
        f"""SELECT {COLUMNS} FROM comments WHERE community = ?1 AND sequence IS NOT NULL
        AND decision IS NOT NULL AND teach >= ?2
        AND (?3 = '' OR id = ?3 OR instr(casefold(text), casefold(?3)))
        ORDER BY sequence DESC LIMIT ?4""",
        [community, teaching, search, limit],
    ).fetchall()


def counts(sql: Connection, community: int) -> dict[str, int]:
    """How many approvals and rejections teach, and how many decisions don't."""
    row = sql.execute(
        """SELECT total(teach AND decision = 'approved') AS approved,
        total(teach AND decision = 'rejected') AS rejected, total(NOT teach) AS untaught
        FROM comments WHERE community = ? AND sequence IS NOT NULL""",
        [community],
    ).fetchone()
    return {name: int(count) for name, count in dict(row).items()}


def describe(row: Row) -> dict[str, Any]:
    """A comment's decision, as the API, the page and exports name its parts."""
    return {
        "id": row["id"] or None,
        "decision": row["decision"],
        "teach": bool(row["teach"]),
        "decided_by": row["decided_by"],
        "decided_at": iso_time(row["decided_at"]),
        "source": row["source"],
    }


def iso_time(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _change(
    sql: Connection, community: int, number: int, assignments: str, values: dict[str, Any]
) -> Row:
    row: Row | None = sql.execute(
        f"""UPDATE comments SET {assignments}, sequence = :next
        WHERE number = :number AND community = :community RETURNING {COLUMNS}""",
        {**values, "next": advance(sql, community), "number": number, "community": community},
    ).fetchone()
    if row is None:
        raise NotFoundError("This comment is no longer here.")
    return row
