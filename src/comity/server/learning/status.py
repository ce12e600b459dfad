"""A community's models and learning, as the API, the page and the commands show them."""

from sqlite3 import Connection
from typing import Any

from comity.server.learning import schedule
from comity.server.storage import communities, decisions, versions


def describe(sql: Connection, community: int, now: float) -> dict[str, Any]:
    state = communities.state(sql, community)
    return {
        "model_version": state["live_version"],
        "versions": [
            {
                "number": version.number,
                "created_at": decisions.iso_time(version.created_at),
                "decisions": version.decisions,
                "agreement": version.agreement,
                "built_in_agreement": version.built_in_agreement,
            }
            for version in versions.every(sql, community)
        ],
        "decisions": decisions.counts(sql, community),
        "learning": schedule.is_coming(sql, community, now),
        "note": state["learning_note"],
    }
