"""Routes that need an API key."""

from fastapi import APIRouter, Request

from comity.server.bodies import api_key
from comity.server.native import schemas
from comity.server.routing import GuardedRoute, worker_of
from comity.server.storage.keys import Key


class KeyedRoute(GuardedRoute):
    full_key = True  # Whether a key that is limited to scoring is refused.

    async def guard(self, request: Request) -> None:
        secret = api_key(request.scope["query_string"], request.scope["headers"])
        request.scope["key"] = worker_of(request).registry.key(secret, full=self.full_key)


def keyed_router(route_class: type[KeyedRoute]) -> APIRouter:
    return APIRouter(
        prefix="/v1",
        route_class=route_class,
        responses={
            "4XX": {"model": schemas.Error, "description": "A bad request or key."},
            503: {"model": schemas.Error, "description": "A locked database or a full disk."},
        },
    )


def key_of(request: Request) -> Key:
    key: Key = request.scope["key"]
    return key
