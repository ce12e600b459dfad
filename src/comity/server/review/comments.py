"""The page's routes for the queue and for decisions."""

import io
from sqlite3 import Row
from typing import Annotated, Any, Literal

from fastapi import Path, Query, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from comity.files import Source
from comity.server import limits, metrics, transfer
from comity.server.bodies import read_body
from comity.server.review.session import SignedIn, moderators_router
from comity.server.routing import ThisWorker, json_response
from comity.server.storage import decisions, deletion, queue
from comity.server.storage.decisions import Decision, Outcome
from comity.server.storage.queue import Reason

_SHOWN = 50

Number = Annotated[int, Path(ge=0, lt=2**53)]
router = moderators_router()


class Decide(BaseModel):
    decision: Outcome | None  # None puts the comment back in the queue.
    teach: bool = True


@router.get("/queue")
async def waiting(
    worker: ThisWorker, moderator: SignedIn, reason: Reason | None = None
) -> Response:
    await worker.intake.settle()
    model = (await worker.registry.live(moderator.community)).model

    def read() -> list[dict[str, Any]]:
        with worker.database.read() as sql:
            rows = queue.newest(sql, moderator.community, reason, _SHOWN)
        verdicts = model.score_many(row["text"] for row in rows)
        return [
            _describe(row) | {"spans": verdict.spans, "language": verdict.language}
            for row, verdict in zip(rows, verdicts, strict=True)
        ]

    return json_response(await run_in_threadpool(read))


@router.get("/decisions")
def decided(worker: ThisWorker, moderator: SignedIn, search: str = "") -> Response:
    with worker.database.read() as sql:
        rows = decisions.newest(sql, moderator.community, _SHOWN, search=search)
    return json_response([_describe(row) for row in rows])


@router.put("/comments/{number}")
def decide(number: Number, body: Decide, worker: ThisWorker, moderator: SignedIn) -> Response:
    with worker.database.write() as sql:
        if body.decision is None:
            row = decisions.undo(sql, moderator.community, number, moderator.name)
        else:
            decision = Decision(body.decision, moderator.name, "page", body.teach)
            row = decisions.record(sql, moderator.community, number, decision)
            metrics.decisions("page").inc()
    return json_response(_describe(row))


@router.delete("/comments/{number}", status_code=204)
def delete(number: Number, worker: ThisWorker, moderator: SignedIn) -> None:
    with worker.database.erase() as sql:
        deletion.delete_comments(sql, moderator.community, [number])


@router.get("/export")
def export(
    worker: ThisWorker, moderator: SignedIn, format: Literal["csv", "jsonl"] = "csv"
) -> Response:
    file = io.BytesIO()
    transfer.export_decisions(worker.database, moderator.community, file, format=format)
    return Response(file.getvalue(), media_type="application/octet-stream")


@router.post("/import")
async def upload(
    request: Request,
    worker: ThisWorker,
    moderator: SignedIn,
    name: Annotated[str, Query(max_length=255)] = "The file",
    text_column: str | None = None,
    label_column: str | None = None,
    positive: Annotated[list[str] | None, Query()] = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Response:
    body = await read_body(request.scope, request.receive, limits.BULK_BODY_BYTES)
    unpacked = limits.IMPORT_UNPACKED_BYTES
    source = Source(io.BytesIO(body), name, encoding=encoding, sheet=sheet, max_bytes=unpacked)
    imported = await run_in_threadpool(
        transfer.import_decisions,
        worker.database,
        moderator.community,
        source,
        by=moderator.name,
        text_column=text_column,
        label_column=label_column,
        positive=positive,
    )
    metrics.decisions("import").inc(imported.recorded)
    return json_response(imported._asdict())


def _describe(row: Row) -> dict[str, Any]:
    own = {name: row[name] for name in ("number", "text", "score", "reason")}
    return decisions.describe(row) | own | {"received_at": decisions.iso_time(row["received_at"])}
