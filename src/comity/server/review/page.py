"""The page itself, and the overview that it polls."""

from pathlib import Path
from sqlite3 import Row
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from comity.server.review.session import SignedIn, moderators_router
from comity.server.routing import ThisWorker, json_response
from comity.server.storage import communities, decisions, queue

STATIC = Path(__file__).with_name("static")
_STORED_LATELY_S = 86_400
_DECIDED_LATELY_S = 7 * 86_400

router = APIRouter()
_private = moderators_router()


@router.get("/")
async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@_private.get("/overview")
async def overview(worker: ThisWorker, moderator: SignedIn) -> Response:
    def read() -> dict[str, Any]:
        with worker.database.read() as sql:
            community = communities.get(sql, moderator.community)
            return {
                "moderator": moderator.name,
                "community": community.name,
                "settings": community.settings,
                "queue": queue.counts(sql, community.id),
                "decisions": decisions.counts(sql, community.id),
                "notices": notices(communities.state(sql, community.id)),
            }

    await worker.intake.settle()
    return json_response(await run_in_threadpool(read))


def notices(state: Row) -> list[str]:
    """Why nothing is being queued or learned. The page has the words for each."""
    scored_at = state["scored_at"]
    if scored_at is None:
        return ["no-traffic"]
    unstored = scored_at - (state["storable_at"] or 0) > _STORED_LATELY_S
    undecided = scored_at - (state["changed_at"] or 0) > _DECIDED_LATELY_S
    return ["do-not-store"] * unstored + ["no-feedback"] * undecided


router.include_router(_private)
