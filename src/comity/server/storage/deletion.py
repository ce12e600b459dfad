"""Deleting comments, and marking the model versions that were fitted on them."""

import json
from collections.abc import Sequence
from sqlite3 import Connection

from comity.server.storage import decisions, queue
from comity.server.storage.communities import Community


def delete_comments(sql: Connection, community: int, numbers: Sequence[int]) -> int:
    """Delete those of these comments that are the community's, and return how many that is."""
    deleted = sql.execute(
        """DELETE FROM comments WHERE +community = ? AND number IN (SELECT value FROM json_each(?))
        RETURNING taught_sequence""",
        [community, json.dumps(list(numbers))],
    ).fetchall()
    if taught := [row[0] for row in deleted if row[0] is not None]:
        sql.execute(
            "UPDATE versions SET tainted = 1 WHERE community = ? AND sequence >= ?",
            [community, min(taught)],
        )
        sql.execute(
            "UPDATE communities SET erased_sequence = ? WHERE id = ?",
            [decisions.advance(sql, community), community],
        )
    return len(deleted)


def trim_queue(sql: Connection, community: Community, now: float) -> None:
    if overdue := queue.overdue(sql, community, now):
        delete_comments(sql, community.id, overdue)
