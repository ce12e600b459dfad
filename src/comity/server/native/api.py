"""The native API's routes for decisions and models."""

import time
from typing import Annotated, Any

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from comity.server import limits
from comity.server.learning import schedule, status
from comity.server.native import schemas
from comity.server.native.keyed import KeyedRoute, key_of, keyed_router
from comity.server.native.scoring import describe_model
from comity.server.routing import json_response, worker_of
from comity.server.storage import decisions
from comity.server.storage.decisions import Decision

DESCRIPTION = (
    "Score comments, send your moderators' decisions, and collect those made on the review page. "
    "The API key picks the community. Perspective's clients use `/v1alpha1` instead."
)

router = keyed_router(KeyedRoute)


@router.post("/feedback", tags=["Decisions"], response_model=schemas.Decided)
async def feedback(body: schemas.Feedback, request: Request) -> Response:
    """Record a decision, in place of any earlier one. It is on the disk when this answers."""
    key = key_of(request)
    decision = Decision(body.decision, body.moderator or key.name, "api", body.teach)
    row = await worker_of(request).decide(
        key.community, decision, text=body.text or "", id=body.id or ""
    )
    return json_response(decisions.describe(row))


@router.get("/decisions", tags=["Decisions"], response_model=schemas.Decisions)
def list_decisions(
    request: Request,
    after: Annotated[int, Query(ge=0, lt=2**53, description="An earlier answer's cursor.")] = 0,
    id: Annotated[list[str], Query(max_length=100, description="Only these comments.")] = [],  # noqa: B006
    limit: Annotated[int, Query(ge=1, le=limits.BATCH_COMMENTS)] = 100,
) -> Response:
    """The latest decision on each comment that has an id, oldest first.

    An approval is left out once another text has been scored under its id.
    """
    with worker_of(request).database.read() as sql:
        found = decisions.changes(sql, key_of(request).community, after, id, limit + 1)
    rows = found[:limit]
    return json_response(
        {
            "decisions": [decisions.describe(row) for row in rows],
            "cursor": rows[-1]["sequence"] if rows else after,
            "more": len(found) > limit,
        }
    )


@router.post("/comments/delete", tags=["Decisions"], response_model=schemas.Deleted)
async def delete_comment(body: schemas.Which, request: Request) -> Response:
    """Erase every stored comment with this id or this text. Models fitted on one are replaced."""
    count = await worker_of(request).delete(key_of(request).community, id=body.id, text=body.text)
    return json_response({"deleted": count})


@router.get("/model", tags=["Model"], response_model=schemas.ModelStatus)
async def model_status(request: Request) -> Response:
    """The live model, the stored versions and the state of learning."""
    worker, community = worker_of(request), key_of(request).community

    def read() -> dict[str, Any]:
        with worker.database.read() as sql:
            return status.describe(sql, community, time.time())

    described = await run_in_threadpool(read)
    return json_response(described | describe_model(await worker.registry.live(community)))


@router.post("/model/learn", tags=["Model"], status_code=202, response_class=Response)
def learn_now(request: Request) -> None:
    """Fit a model now, without waiting for more decisions. `GET /v1/model` shows the result."""
    with worker_of(request).database.write() as sql:
        schedule.ask(sql, key_of(request).community)
