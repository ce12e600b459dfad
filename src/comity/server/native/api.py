"""The native API's routes."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from comity.scoring.verdicts import Verdict
from comity.server import limits
from comity.server.batcher import sized
from comity.server.bodies import api_key
from comity.server.learning import schedule, status
from comity.server.native import schemas
from comity.server.registry import Live
from comity.server.routing import GuardedRoute, json_response, worker_of
from comity.server.storage import decisions
from comity.server.storage.decisions import Decision
from comity.server.storage.keys import Key
from comity.server.storage.queue import reason_to_queue

DESCRIPTION = (
    "Score comments, send your moderators' decisions, and collect those made on the review page. "
    "The API key picks the community. Perspective's clients use `/v1alpha1` instead."
)
_SCORING = ["Scoring"]


class _KeyedRoute(GuardedRoute):
    async def guard(self, request: Request) -> None:
        secret = api_key(request.scope["query_string"], request.scope["headers"])
        request.state.key = worker_of(request).registry.key(secret, full=self.tags != _SCORING)


router = APIRouter(
    prefix="/v1",
    route_class=_KeyedRoute,
    responses={
        "4XX": {"model": schemas.Error, "description": "A bad request or key; see the message."},
        503: {"model": schemas.Error, "description": "The database is locked or the disk is full."},
    },
)


@router.post("/score", tags=[*_SCORING], response_model=schemas.OneVerdict)
async def score(body: schemas.ScoreOne, request: Request) -> Response:
    """Score a comment. One that is flagged, doubtful or unsupported joins the review queue."""
    verdict, live = await worker_of(request).judge(_key(request).community, body.text)
    (result,) = await _admit(request, [body], [verdict], live, body)
    return json_response(result | _named(live))


@router.post("/score/batch", tags=[*_SCORING], response_model=schemas.ManyVerdicts)
async def score_many(body: schemas.ScoreMany, request: Request) -> Response:
    """Score several comments with one model version. Results come in the same order."""
    live = await worker_of(request).registry.live(_key(request).community)
    texts = [comment.text for comment in body.comments]
    verdicts = await sized(_size(body.comments), lambda: list(live.model.score_many(texts)))
    results = await _admit(request, body.comments, verdicts, live, body)
    return json_response({"results": results} | _named(live))


@router.post("/feedback", tags=["Decisions"], response_model=schemas.Decided)
async def feedback(body: schemas.Feedback, request: Request) -> Response:
    """Record a decision, in place of any earlier one. It is on the disk when this answers."""
    key = _key(request)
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
    """The latest decision on each comment that has an id, oldest first."""
    with worker_of(request).database.read() as sql:
        found = decisions.changes(sql, _key(request).community, after, id, limit + 1)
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
    count = await worker_of(request).delete(_key(request).community, id=body.id, text=body.text)
    return json_response({"deleted": count})


@router.get("/model", tags=["Model"], response_model=schemas.ModelStatus)
async def model_status(request: Request) -> Response:
    """The live model, the stored versions and the state of learning."""
    worker, community = worker_of(request), _key(request).community

    def read() -> dict[str, Any]:
        with worker.database.read() as sql:
            return status.describe(sql, community, time.time())

    described = await run_in_threadpool(read)
    return json_response(described | _named(await worker.registry.live(community)))


@router.post("/model/learn", tags=["Model"], status_code=202, response_class=Response)
def learn_now(request: Request) -> None:
    """Fit a model now, without waiting for more decisions. `GET /v1/model` shows the result."""
    with worker_of(request).database.write() as sql:
        schedule.ask(sql, _key(request).community)


async def _admit(
    request: Request,
    comments: list[schemas.Comment],
    verdicts: list[Verdict],
    live: Live,
    options: schemas.ScoreOne | schemas.ScoreMany,
) -> list[dict[str, Any]]:
    worker, key = worker_of(request), _key(request)
    store = not options.do_not_store
    has_queue = worker.registry.community(key.community).settings.queue_size > 0
    results = await sized(_size(comments), lambda: [describe(v, options.spans) for v in verdicts])
    for comment, verdict, result in zip(comments, verdicts, results, strict=True):
        reason, id = reason_to_queue(verdict, live.model.threshold), comment.id or ""
        edit = bool(id) and not key.score_only  # A limited key can't take comments off the queue.
        worker.admit(
            key.community, comment.text, verdict.score, reason, id=id, store=store, replaces=edit
        )
        result |= {"id": comment.id, "queued": store and has_queue and reason is not None}
    if any(result["queued"] and result["id"] for result in results):
        await worker.intake.settle()  # The site may name this id to another worker at once.
    return results


def describe(verdict: Verdict, spans: bool = True) -> dict[str, Any]:
    return {
        "score": verdict.score,
        "flagged": verdict.flagged,
        "supported": verdict.supported,
        "language": verdict.language,
        "attributes": verdict.attributes,
        "spans": verdict.spans if spans else (),
    }


def _key(request: Request) -> Key:
    key: Key = request.state.key
    return key


def _named(live: Live) -> dict[str, Any]:
    return {"model_version": live.version, "threshold": live.model.threshold}


def _size(comments: list[schemas.Comment]) -> int:
    return sum(len(comment.text) + 20 for comment in comments)
