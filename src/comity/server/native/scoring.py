"""The native API's routes for scoring."""

from collections.abc import Iterable
from typing import Any, get_type_hints

from fastapi import Request, Response
from pydantic import ValidationError

from comity.scoring.verdicts import Verdict
from comity.server.batcher import sized
from comity.server.bodies import read_body
from comity.server.native import schemas
from comity.server.native.keyed import KeyedRoute, key_of, keyed_router
from comity.server.registry import Live
from comity.server.routing import invalid, json_object, json_response, worker_of
from comity.server.storage.queue import Reason, reason_to_queue

_CHARS_PER_COMMENT = 20  # what a comment costs apart from its text

_Judged = tuple[dict[str, Any], Reason | None]


class ScoringRoute(KeyedRoute):
    """FastAPI describes it in the docs, but the application calls `answer` directly."""

    full_key = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._validate = get_type_hints(self.endpoint)["body"].model_validate

    async def answer(self, request: Request) -> Response:
        await self.guard(request)
        given = json_object(await read_body(request.scope, request.receive, self.body_bytes))
        try:
            body = self._validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise invalid(first["loc"], first["msg"]) from None
        response: Response = await self.endpoint(body, request)
        return response


router = keyed_router(ScoringRoute)


@router.post("/score", tags=["Scoring"], response_model=schemas.OneVerdict)
async def score(body: schemas.ScoreOne, request: Request) -> Response:
    """Score a comment. One that is flagged, doubtful or unsupported joins the review queue."""
    verdict, live = await worker_of(request).judge(key_of(request).community, body.text)
    judged = await sized(len(body.text), lambda: _judged([verdict], live, spans=body.spans))
    (result,) = await _admit(request, [body], judged, store=not body.do_not_store)
    return json_response(result | describe_model(live))


@router.post("/score/batch", tags=["Scoring"], response_model=schemas.ManyVerdicts)
async def score_many(body: schemas.ScoreMany, request: Request) -> Response:
    """Score several comments with one model version. Results come in the same order."""
    live = await worker_of(request).registry.live(key_of(request).community)
    texts = [comment.text for comment in body.comments]
    judged = await sized(
        sum(map(len, texts)) + _CHARS_PER_COMMENT * len(texts),
        lambda: _judged(live.model.score_many(texts), live, spans=body.spans),
    )
    results = await _admit(request, body.comments, judged, store=not body.do_not_store)
    return json_response({"results": results} | describe_model(live))


def describe(verdict: Verdict, *, spans: bool = True) -> dict[str, Any]:
    return {
        "score": verdict.score,
        "flagged": verdict.flagged,
        "supported": verdict.supported,
        "language": verdict.language,
        "attributes": verdict.attributes,
        "spans": verdict.spans if spans else (),
    }


def describe_model(live: Live) -> dict[str, Any]:
    return {"model_version": live.version, "threshold": live.model.threshold}


def _judged(verdicts: Iterable[Verdict], live: Live, *, spans: bool) -> list[_Judged]:
    threshold = live.model.threshold
    return [(describe(each, spans=spans), reason_to_queue(each, threshold)) for each in verdicts]


async def _admit(
    request: Request, comments: list[schemas.Comment], judged: list[_Judged], *, store: bool
) -> list[dict[str, Any]]:
    worker, key = worker_of(request), key_of(request)
    queues = store and worker.registry.community(key.community).settings.queue_size > 0
    for comment, (result, reason) in zip(comments, judged, strict=True):
        id = comment.id or ""
        edit = bool(id) and not key.score_only  # A limited key can't take comments off the queue.
        worker.admit(
            key.community, comment.text, result["score"], reason, id=id, store=store, replaces=edit
        )
        result["id"], result["queued"] = comment.id, queues and reason is not None
    results = [result for result, _ in judged]
    if any(result["queued"] and result["id"] for result in results):
        await worker.intake.settle()  # The site may name this id to another worker at once.
    return results
