"""What every FastAPI route here shares: it checks its caller, and only then reads the body."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute

from comity.errors import InputError
from comity.server.bodies import parse_json, read_body
from comity.server.limits import BODY_BYTES
from comity.server.worker import Worker


class GuardedRoute(APIRoute):
    body_bytes = BODY_BYTES

    async def guard(self, request: Request) -> None:
        """Raise an error unless this request may go on."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            await self.guard(request)
            if self.body_field is None:
                return await handle(request)
            body = await read_body(request.scope, request.receive, self.body_bytes)
            return await handle(_ParsedRequest(request, body))

        return guarded


class _ParsedRequest(Request):
    """A request whose body is JSON whatever its type says, as `curl -d` sends it."""

    def __init__(self, request: Request, body: bytes) -> None:
        headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._read, self._parsed = body, json_object(body)

    async def body(self) -> bytes:
        return self._read

    async def json(self) -> Any:
        return self._parsed


def json_object(body: bytes) -> dict[str, Any]:
    if not isinstance(parsed := parse_json(body), dict):
        raise InputError("The body must be a JSON object.")
    return parsed


def invalid(place: Sequence[str | int], cause: str) -> InputError:
    """One of pydantic's findings as an error of ours."""
    return InputError(f"{'.'.join(map(str, place))[:200]}: {cause}.")


def json_response(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def worker_of(request: Request) -> Worker:
    worker: Worker = request.scope["worker"]
    return worker


async def _worker(request: Request) -> Worker:
    return worker_of(request)


ThisWorker = Annotated[Worker, Depends(_worker)]
