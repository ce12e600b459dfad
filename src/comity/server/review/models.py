"""The page's routes for trying text, the threshold, model versions and settings."""

import time
from typing import Annotated, Any

from fastapi import Body, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from comity.errors import InputError
from comity.server.batcher import sized
from comity.server.learning import schedule, status
from comity.server.learning.evidence import unseen_scores
from comity.server.native.schemas import Text
from comity.server.native.scoring import describe
from comity.server.review.session import SignedIn, moderators_router
from comity.server.routing import ThisWorker, json_response
from comity.server.storage import communities, decisions, versions
from comity.server.storage.queue import reason_to_queue

_SLIDER_DECISIONS = 2000
_SNIPPET_CHARS = 200
_MODERATORS_SETTINGS = {"threshold", "cutoff", "unsupported", "learning"}

router = moderators_router()


class Trial(BaseModel):
    text: Text


class Choice(BaseModel):
    version: int


@router.post("/try")
async def try_text(body: Trial, worker: ThisWorker, moderator: SignedIn) -> Response:
    verdict, live = await worker.judge(moderator.community, body.text)
    described = await sized(len(body.text), lambda: describe(verdict))
    cut = live.model.threshold
    return json_response(described | {"threshold": cut, "reason": reason_to_queue(verdict, cut)})


@router.get("/threshold")
async def threshold(worker: ThisWorker, moderator: SignedIn) -> Response:
    """The latest decisions, each with a score from a fit that didn't see it."""

    def read() -> dict[str, Any]:
        with worker.database.read() as sql:
            community = communities.get(sql, moderator.community)
            rows = decisions.newest(sql, community.id, _SLIDER_DECISIONS, teaching=True)
            model = versions.model(sql, community.id, community.live_version)
            held_out = versions.held_out(sql, community.id, community.live_version)
        scores = unseen_scores(model, held_out, rows).tolist()
        return {
            "automatic": model.threshold,
            "chosen": community.settings.threshold,
            "decisions": [
                {
                    "text": row["text"][:_SNIPPET_CHARS],
                    "rejected": row["decision"] == "rejected",
                    "score": score,
                }
                for row, score in zip(rows, scores, strict=True)
            ],
        }

    return json_response(await run_in_threadpool(read))


@router.get("/model")
def model(worker: ThisWorker, moderator: SignedIn) -> Response:
    with worker.database.read() as sql:
        return json_response(status.describe(sql, moderator.community, time.time()))


@router.put("/model", status_code=204)
def roll_back(body: Choice, worker: ThisWorker, moderator: SignedIn) -> None:
    with worker.database.write() as sql:
        schedule.roll_back(sql, moderator.community, body.version)


@router.post("/model/learn", status_code=204)
def learn(worker: ThisWorker, moderator: SignedIn) -> None:
    with worker.database.write() as sql:
        schedule.ask(sql, moderator.community)


@router.patch("/settings", status_code=204)
def configure(
    changes: Annotated[dict[str, Any], Body()], worker: ThisWorker, moderator: SignedIn
) -> None:
    if others := changes.keys() - _MODERATORS_SETTINGS:
        raise InputError(f"The page can't change {min(others)[:80]!r}.")
    with worker.database.write() as sql:
        communities.configure(sql, moderator.community, changes)
