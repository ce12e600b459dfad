"""When a community is due for a new fit."""

import time
from sqlite3 import Connection

from comity.server.storage import versions

_QUIET_S = 2  # A burst of decisions is fitted once, when it ends.
_BUSY_S = 300  # or this often, if it never does
_FEW_CHANGES_S = 3600
_ENOUGH_CHANGES = 20
_ENOUGH_SHARE = 0.05  # of those already fitted on, since a large fit is slow


def due(sql: Connection, now: float) -> list[int]:
    """The communities to fit, the one that has waited longest first."""
    rows = sql.execute(
        """SELECT id FROM communities WHERE learning_asked_at IS NOT NULL OR (
            sequence > learned_sequence
            AND (changed_at < :now - :quiet OR learned_at < :now - :busy)
            AND (
                erased_sequence > learned_sequence
                OR json_extract(settings, '$.learning') AND (
                    sequence - learned_sequence >= max(:changes, :share * learned_sequence)
                    OR coalesce(learned_at, changed_at) < :now - :few
                )
            )
        ) ORDER BY learned_at""",
        {
            "now": now,
            "quiet": _QUIET_S,
            "busy": _BUSY_S,
            "few": _FEW_CHANGES_S,
            "changes": _ENOUGH_CHANGES,
            "share": _ENOUGH_SHARE,
        },
    )
    return [row[0] for row in rows]


def is_coming(sql: Connection, community: int, now: float) -> bool:
    """Whether a fit is due, or will be as soon as decisions pause."""
    return community in due(sql, now + _QUIET_S)


def ask(sql: Connection, community: int) -> None:
    sql.execute(
        "UPDATE communities SET learning_asked_at = ? WHERE id = ?", [time.time(), community]
    )


def done(sql: Connection, community: int, sequence: int, asked_at: float | None, note: str) -> None:
    """Record a fit on the decisions up to `sequence`, which answers the request of `asked_at`."""
    sql.execute(
        """UPDATE communities SET learned_sequence = max(learned_sequence, ?), learned_at = ?,
        learning_asked_at = nullif(learning_asked_at, ?), learning_note = ? WHERE id = ?""",
        [sequence, time.time(), asked_at, note, community],
    )


def roll_back(sql: Connection, community: int, version: int) -> None:
    """Make a stored version live. It stays so at least until there are new decisions."""
    versions.make_live(sql, community, version)
    note = f"{versions.in_words(version).capitalize()} was made live by hand."
    sql.execute(
        """UPDATE communities SET learning_asked_at = NULL, learned_at = ?, learning_note = ?,
        learned_sequence = iif(erased_sequence > learned_sequence, learned_sequence, sequence)
        WHERE id = ?""",
        [time.time(), note, community],
    )
