"""The queue: comments that wait for a moderator."""

import hashlib
from collections.abc import Iterable
from sqlite3 import Connection, Row
from typing import Literal, NamedTuple, get_args

from comity.scoring.verdicts import Verdict
from comity.server.storage.communities import Community

Reason = Literal["flagged", "doubtful", "unsupported"]
REASONS: tuple[Reason, ...] = get_args(Reason)
DOUBTFUL_SHARE = 0.5  # of the threshold
COLUMNS = """number, id, text, received_at, score, reason, decision, teach, decided_by, decided_at,
    source, sequence"""


class Arrival(NamedTuple):
    text: str
    id: str
    at: float
    score: float | None
    reason: Reason | None  # None is not queued.
    replaces: bool = False  # Whether other texts with this id are now out of date.


def reason_to_queue(verdict: Verdict, threshold: float) -> Reason | None:
    score = verdict.score
    if score is None:
        return "unsupported"
    if score >= threshold:
        return "flagged"
    return "doubtful" if score >= threshold * DOUBTFUL_SHARE else None


def text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def add(sql: Connection, community: Community, arrivals: Iterable[Arrival]) -> None:
    """Queue those that aren't already here. A full queue loses its oldest comments."""
    for text, id, at, score, reason, replaces in arrivals:
        values = (community.id, id, text_digest(text), at, score, reason, text)
        if replaces:
            sql.execute(
                """DELETE FROM comments WHERE community = ? AND id = ? AND id != ''
                AND digest != ? AND decision IS NULL AND taught_sequence IS NULL""",
                values[:3],
            )
            sql.execute(
                """UPDATE comments SET edited = digest != ?3
                WHERE community = ?1 AND id = ?2 AND id != '' AND received_at < ?4
                AND edited != (digest != ?3)""",
                values[:4],
            )
        if reason:
            sql.execute(
                """INSERT INTO comments (community, id, digest, received_at, score, reason, text)
                SELECT ?, ?, ?, ?, ?, ?, ? WHERE NOT EXISTS (
                    SELECT 1 FROM comments WHERE community = ?1 AND digest = ?3 AND ?2 = ''
                ) ON CONFLICT DO NOTHING""",
                values,
            )


def overdue(sql: Connection, community: Community, now: float) -> list[int]:
    """The numbers of the queued comments that are too old or too many."""
    settings = community.settings
    rows = sql.execute(
        """SELECT * FROM (
            SELECT number FROM comments WHERE community = ?1 AND decision IS NULL
            ORDER BY received_at DESC LIMIT -1 OFFSET ?2
        ) UNION SELECT number FROM comments
        WHERE community = ?1 AND decision IS NULL AND received_at < ?3""",
        [community.id, settings.queue_size, now - settings.queue_days * 86_400],
    )
    return [row[0] for row in rows]


def newest(sql: Connection, community: int, reason: Reason | None, limit: int) -> list[Row]:
    return sql.execute(
        f"""SELECT {COLUMNS} FROM comments WHERE community = ?1 AND decision IS NULL
        AND (?2 IS NULL OR reason = ?2) ORDER BY received_at DESC LIMIT ?3""",
        [community, reason, limit],
    ).fetchall()


def counts(sql: Connection, community: int) -> dict[str, int]:
    rows = sql.execute(
        """SELECT reason, count(*) FROM comments INDEXED BY queue
        WHERE community = ? AND decision IS NULL GROUP BY 1""",
        [community],
    )
    found = {row[0]: row[1] for row in rows}
    return {"all": sum(found.values())} | {reason: found.get(reason, 0) for reason in REASONS}
