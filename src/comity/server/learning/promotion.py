"""One round of learning for a community: fit, compare, and promote or not."""

from sqlite3 import Connection, Row

from comity.errors import InputError
from comity.server.learning import fitting, schedule
from comity.server.learning.evidence import Evidence, unseen_scores
from comity.server.storage import communities, decisions, versions
from comity.server.storage.database import Database

_NEWEST_DECISIONS = 50_000


def learn(database: Database, community: int, *, asked: bool = False) -> str:
    """Return what came of it. Versions fitted on a deleted comment go, whatever the result.

    Every fit starts from the built-in model and the comments' text. An earlier version, which may
    have another network, takes part only as a rival, with its own scores and threshold.
    """
    with database.read() as sql:
        before, state = communities.get(sql, community), communities.state(sql, community)
        rows = decisions.newest(sql, community, _NEWEST_DECISIONS, teaching=True)
        best = _last_untainted(sql, state)
        model = versions.model(sql, community, best)
        held_out = versions.held_out(sql, community, best)
    fitted, note = None, "Learning is off."
    live_is_tainted = best != before.live_version
    asked = asked or state["learning_asked_at"] is not None
    if asked or before.settings.learning or live_is_tainted:
        built_in, chosen = versions.built_in(), before.settings.threshold
        evidence = Evidence.weigh(rows, built_in)
        scores = unseen_scores(model, held_out, evidence.rows)
        rival = fitting.Rival(versions.in_words(best), model.threshold, scores)
        try:
            fitted = fitting.fit(built_in, evidence, rival, chosen)
        except InputError as error:
            note = str(error)
            if fitting.is_outdone(rival, built_in, evidence, chosen):
                note += f" The built-in model does better than {rival.name}, and took its place."
                best = 0
            elif live_is_tainted:
                note += _replaced_by(best)

    with database.erase() as sql:
        now = communities.state(sql, community)
        if (now["live_version"], now["learned_at"]) != (before.live_version, state["learned_at"]):
            return "The live version was set during the fit, so the fit was dropped."
        if fitted is not None:
            best = versions.add(sql, community, fitted, state["sequence"])
            note = f"Version {best} went live, fitted on {len(fitted.held_out):,} decisions."
        _conclude(sql, state, best, note)
    return note


def give_up(database: Database, community: int) -> None:
    """End a round that failed. Versions fitted on a deleted comment still go."""
    with database.erase() as sql:
        state = communities.state(sql, community)
        best, note = _last_untainted(sql, state), "Learning failed. The server's log says where."
        _conclude(sql, state, best, note + _replaced_by(best) * (best != state["live_version"]))


def _conclude(sql: Connection, state: Row, live: int, note: str) -> None:
    """`state` is the community as it was when the round began."""
    if live != state["live_version"]:
        versions.make_live(sql, state["id"], live)
    versions.prune(sql, state["id"], tainted_up_to=state["last_version"])
    schedule.done(sql, state["id"], state["sequence"], state["learning_asked_at"], note)


def _last_untainted(sql: Connection, state: Row) -> int:
    """The live version, or the last one before it that was fitted on no deleted comment."""
    clean = [version.number for version in versions.every(sql, state["id"]) if not version.tainted]
    return max((number for number in clean if number <= state["live_version"]), default=0)


def _replaced_by(version: int) -> str:
    other = versions.in_words(version)
    return f" The live version was fitted on a deleted comment, so {other} took its place."
