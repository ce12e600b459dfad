"""One round of learning for a community: fit, compare, and promote or not."""

from comity.errors import InputError
from comity.server.learning import fitting, schedule
from comity.server.learning.evidence import Evidence, unseen_scores
from comity.server.storage import communities, decisions, versions
from comity.server.storage.database import Database

_NEWEST_DECISIONS = 50_000


def learn(database: Database, community: int, *, asked: bool = False) -> str:
    """Return what came of it. Versions fitted on a deleted comment go, whatever the result."""
    with database.read() as sql:
        before, state = communities.get(sql, community), communities.state(sql, community)
        rows = decisions.newest(sql, community, _NEWEST_DECISIONS, teaching=True)
        clean = [0, *(v.number for v in versions.every(sql, community) if not v.tainted)]
        fallback = max(number for number in clean if number <= before.live_version)
        model = versions.model(sql, community, fallback)
        held_out = versions.held_out(sql, community, fallback)
    name = f"version {fallback}" if fallback else "the built-in model"
    fitted, note = None, "Learning is off."
    asked = asked or state["learning_asked_at"] is not None
    if asked or before.settings.learning or fallback != before.live_version:
        evidence = Evidence.weigh(rows, versions.built_in())
        scores = unseen_scores(model, held_out, evidence.rows)
        try:
            rival = fitting.Rival(name, model.threshold, scores)
            fitted = fitting.fit(versions.built_in(), evidence, rival, before.settings.threshold)
        except InputError as error:
            note = str(error)

    with database.erase() as sql:
        now = communities.state(sql, community)
        if (now["live_version"], now["learned_at"]) != (before.live_version, state["learned_at"]):
            return "The live version was set during the fit, so the fit was dropped."
        if fitted is not None:
            number = versions.add(sql, community, fitted, state["sequence"])
            versions.make_live(sql, community, number)
            note = f"Version {number} went live, fitted on {len(fitted.held_out):,} decisions."
        elif fallback != before.live_version:
            versions.make_live(sql, community, fallback)
            note += f" The live version was fitted on a deleted comment, so {name} took its place."
        versions.prune(sql, community, tainted_up_to=state["last_version"])
        schedule.done(sql, community, state["sequence"], state["learning_asked_at"], note)
    return note
