"""Signing in and out, and the checks that every other route of the page runs behind."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from comity.server import limits
from comity.server.errors import ForbiddenError
from comity.server.routing import GuardedRoute, ThisWorker, worker_of
from comity.server.storage import moderators
from comity.server.storage.moderators import Moderator

_PREFIX = "/review"
_COOKIE = "comity_session"
_hashing = asyncio.Semaphore(2)  # Each hash of a password takes 16 MB and a core.


class _PageRoute(GuardedRoute):
    """Refuses what another site makes a browser send.

    Another origin can't add a header without asking first, and this server never agrees.
    """

    body_bytes = limits.SIGN_IN_BODY_BYTES

    async def guard(self, request: Request) -> None:
        site = request.headers.get("sec-fetch-site", "same-origin")
        if site != "same-origin" or "x-comity-page" not in request.headers:
            raise ForbiddenError("Only the review page may make this request.")


class _ModeratorRoute(_PageRoute):
    body_bytes = limits.BODY_BYTES

    async def guard(self, request: Request) -> None:
        await super().guard(request)
        with worker_of(request).database.read() as sql:
            request.state.moderator = moderators.signed_in(sql, request.cookies.get(_COOKIE, ""))


def moderators_router() -> APIRouter:
    return APIRouter(prefix=_PREFIX, route_class=_ModeratorRoute)


async def _moderator(request: Request) -> Moderator:
    moderator: Moderator = request.state.moderator
    return moderator


SignedIn = Annotated[Moderator, Depends(_moderator)]
router = APIRouter(prefix=_PREFIX, route_class=_PageRoute)


class Credentials(BaseModel):
    name: str
    password: str


@router.post("/sign-in")
async def sign_in(body: Credentials, request: Request, worker: ThisWorker) -> Response:
    address = request.client.host if request.client else ""
    async with _hashing:
        token = await run_in_threadpool(
            moderators.sign_in, worker.database, body.name.strip(), body.password, address
        )
    response = Response(status_code=204)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(
        _COOKIE, token, limits.SESSION_S, secure=secure, httponly=True, samesite="strict"
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request, worker: ThisWorker) -> Response:
    with worker.database.write() as sql:
        moderators.sign_out(sql, request.cookies.get(_COOKIE, ""))
    response = Response(status_code=204)
    response.delete_cookie(_COOKIE)
    return response
