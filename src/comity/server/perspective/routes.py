"""Perspective's URLs, answered straight from ASGI."""

from collections.abc import Awaitable, Callable, Iterator
from itertools import accumulate, groupby

import msgspec
from starlette.requests import Request
from starlette.types import Receive, Scope

from comity.errors import ComityError
from comity.server import limits
from comity.server.batcher import sized
from comity.server.bodies import api_key, header, read_body
from comity.server.errors import NotFoundError, StorageError
from comity.server.perspective import multipart
from comity.server.perspective.analyze import analyze as analyze_comment
from comity.server.perspective.analyze import analyze_many
from comity.server.perspective.discovery import document
from comity.server.perspective.errors import Reply, refuse
from comity.server.perspective.suggest import suggestscore as suggest_score
from comity.server.storage.keys import Key
from comity.server.worker import Worker

Answer = tuple[int, bytes, bytes]  # status, content type, body
Handler = Callable[[Worker, Scope, Receive], Awaitable[Answer]]

_JSON = b"application/json; charset=UTF-8"
_ANALYZE, _SUGGEST = "/v1alpha1/comments:analyze", "/v1alpha1/comments:suggestscore"
_BYTES_AT_ONCE = 1_000_000  # Bounds the memory that scoring by sentence takes.


async def answer(handler: Handler, worker: Worker, scope: Scope, receive: Receive) -> Answer:
    try:
        return await handler(worker, scope, receive)
    except ComityError as error:
        status, body = refuse(error)
        return status, _JSON, body


async def analyze(worker: Worker, scope: Scope, receive: Receive) -> Answer:
    key = worker.registry.key(api_key(scope["query_string"], scope["headers"]))
    body = await read_body(scope, receive, limits.BODY_BYTES)
    return 200, _JSON, await analyze_comment(worker, key, body)


async def suggestscore(worker: Worker, scope: Scope, receive: Receive) -> Answer:
    key = worker.registry.key(api_key(scope["query_string"], scope["headers"]), full=True)
    body = await read_body(scope, receive, limits.BODY_BYTES)
    return 200, _JSON, await suggest_score(worker, key, body)


async def discovery(_: Worker, scope: Scope, __: Receive) -> Answer:
    return 200, _JSON, msgspec.json.encode(document(str(Request(scope).base_url)))


async def batch(worker: Worker, scope: Scope, receive: Receive) -> Answer:
    body = await read_body(scope, receive, limits.BULK_BODY_BYTES)
    content_type = header(scope["headers"], b"content-type") or ""
    parts = await sized(len(body), lambda: multipart.read_parts(content_type, body))
    outer_key = api_key(scope["query_string"], scope["headers"])
    replies: list[Reply] = []
    for path, secret, bodies in _runs(parts, outer_key):
        try:
            if path == _ANALYZE:
                replies += await analyze_many(worker, worker.registry.key(secret), bodies)
            elif path == _SUGGEST:
                key = worker.registry.key(secret, full=True)
                for each in bodies:
                    replies.append(_unwritable(replies) or await _suggest(worker, key, each))
            else:
                raise NotFoundError(f"A batch can only POST to {_ANALYZE} and {_SUGGEST}.")
        except ComityError as error:
            replies += [refuse(error)] * len(bodies)
    return 200, *multipart.write_parts(parts, replies)


def _runs(
    parts: list[multipart.Part], outer_key: str | None
) -> Iterator[tuple[str, str | None, list[bytes]]]:
    """The path, key and bodies of like parts. They keep their order, so a later decision stands."""
    sizes = accumulate(len(part.body) for part in parts)
    runs = groupby(parts, lambda part: (part.path, part.key, next(sizes) // _BYTES_AT_ONCE))
    for (path, key, _), run in runs:
        yield path, key or outer_key, [part.body for part in run]


async def _suggest(worker: Worker, key: Key, body: bytes) -> Reply:
    try:
        return 200, await suggest_score(worker, key, body)
    except ComityError as error:
        return refuse(error)


def _unwritable(replies: list[Reply]) -> Reply | None:
    """Once the database has failed one decision, the others fail without waiting for it."""
    return next((reply for reply in replies if reply[0] == StorageError.status), None)


HANDLERS: dict[tuple[str, str], Handler] = {
    ("POST", _ANALYZE): analyze,
    ("POST", _SUGGEST): suggestscore,
    ("POST", "/batch"): batch,
    ("GET", "/$discovery/rest"): discovery,
}
