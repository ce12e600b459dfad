"""Perspective's URLs, answered straight from ASGI."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.types import Receive, Scope

from comity.errors import ComityError
from comity.server import limits
from comity.server.batcher import sized
from comity.server.bodies import api_key, header, parse_json, read_body
from comity.server.errors import NotFoundError, StorageError, TooLargeError
from comity.server.perspective import errors, fields, multipart
from comity.server.perspective.analyze import analyze as analyze_comment
from comity.server.perspective.discovery import document
from comity.server.perspective.suggest import suggestscore as suggest_score
from comity.server.storage.keys import Key
from comity.server.worker import Worker

Answer = tuple[int, bytes, bytes]  # status, content type, body
Handler = Callable[[Worker, Scope, Receive], Awaitable[Answer]]

_JSON = b"application/json; charset=UTF-8"
_ANALYZE, _SUGGEST = "/v1alpha1/comments:analyze", "/v1alpha1/comments:suggestscore"
_BYTES_AT_ONCE = 32_000  # Enough to score as a batch, and little enough to let other requests in.


async def answer(handler: Handler, worker: Worker, scope: Scope, receive: Receive) -> Answer:
    try:
        return await handler(worker, scope, receive)
    except ComityError as error:
        status, body = _refuse(error)
        return status, _JSON, body


async def analyze(worker: Worker, scope: Scope, receive: Receive) -> Answer:
    key = worker.registry.key(api_key(scope["query_string"], scope["headers"]))
    body = await read_body(scope, receive, limits.BODY_BYTES)
    return 200, _JSON, await _call(analyze_comment, worker, key, body)


async def suggestscore(worker: Worker, scope: Scope, receive: Receive) -> Answer:
    key = worker.registry.key(api_key(scope["query_string"], scope["headers"]), full=True)
    body = await read_body(scope, receive, limits.BODY_BYTES)
    return 200, _JSON, await _call(suggest_score, worker, key, body)


async def discovery(_: Worker, scope: Scope, __: Receive) -> Answer:
    return 200, _JSON, msgspec.json.encode(document(str(Request(scope).base_url)))


async def batch(worker: Worker, scope: Scope, receive: Receive) -> Answer:
    body = await read_body(scope, receive, limits.BULK_BODY_BYTES)
    content_type = header(scope["headers"], b"content-type") or ""
    parts = await sized(len(body), lambda: multipart.read_parts(content_type, body))
    outer_key = api_key(scope["query_string"], scope["headers"])
    unwritable: list[StorageError] = []  # After one, the other decisions fail without waiting.

    async def one(part: multipart.Part) -> tuple[bytes, int, bytes]:
        try:
            if part.path not in (_ANALYZE, _SUGGEST):
                raise NotFoundError(f"A batch can only POST to {_ANALYZE} and {_SUGGEST}.")
            decides = part.path == _SUGGEST
            key = worker.registry.key(api_key(part.query, part.headers) or outer_key, full=decides)
            if len(part.body) > limits.BODY_BYTES:
                raise TooLargeError(f"A request can have at most {limits.BODY_BYTES:,} bytes.")
            if decides and unwritable:
                raise unwritable[0]
            method = suggest_score if decides else analyze_comment
            return part.id, 200, await _call(method, worker, key, part.body)
        except ComityError as error:
            if isinstance(error, StorageError):
                unwritable.append(error)
            return part.id, *_refuse(error)

    answers: list[tuple[bytes, int, bytes]] = []
    for group in _groups(parts):
        answers += await asyncio.gather(*map(one, group))
    return 200, *multipart.write_parts(answers)


def _groups(parts: list[multipart.Part]) -> Iterator[list[multipart.Part]]:
    """Runs of parts to answer together. A decision ends one, so that the later of two stands."""
    start = size = 0
    for end, part in enumerate(parts, 1):
        size += len(part.body)
        if size >= _BYTES_AT_ONCE or part.path == _SUGGEST or end == len(parts):
            yield parts[start:end]
            start, size = end, 0


async def _call(
    method: Callable[[Worker, Key, fields.Fields], Awaitable[Any]],
    worker: Worker,
    key: Key,
    body: bytes,
) -> bytes:
    request = fields.checked(parse_json(body or b"{}", lenient=True), "body", dict)
    return msgspec.json.encode(await method(worker, key, request))


def _refuse(error: ComityError) -> tuple[int, bytes]:
    status, body = errors.describe(error)
    return status, msgspec.json.encode(body)


HANDLERS: dict[tuple[str, str], Handler] = {
    ("POST", _ANALYZE): analyze,
    ("POST", _SUGGEST): suggestscore,
    ("POST", "/batch"): batch,
    ("GET", "/$discovery/rest"): discovery,
}
