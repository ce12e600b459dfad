"""The ASGI application.

Every request passes `Server`, which times it and turns errors into JSON. Perspective's calls and
native scoring are answered from there directly, as FastAPI's routing would cost more than scoring
does. All else goes on to FastAPI, and gets the safety headers that a browser needs.
"""

import gc
import logging
import os
import sys
import time
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from comity.errors import ComityError
from comity.server import metrics, operations
from comity.server.errors import log_failure, status_of
from comity.server.native import api, docs, scoring
from comity.server.perspective import routes as perspective
from comity.server.review import comments, models, page, session
from comity.server.routing import invalid, json_response
from comity.server.storage import versions
from comity.server.storage.database import Database
from comity.server.worker import Worker

log = logging.getLogger(__name__)

DATA_VARIABLE = "COMITY_DATA"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_SAFETY_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


def create_app() -> "Server":
    """Uvicorn calls this in each worker process."""
    sys.setswitchinterval(0.001)  # How long a busy thread can keep the event loop waiting.
    server = Server(Worker(Database(Path(os.environ[DATA_VARIABLE]))))
    versions.built_in().score("ready")
    gc.freeze()  # Full collections would otherwise walk every imported module.
    return server


class Server:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._fastapi = _fastapi(worker)
        self._scoring = {
            ("POST", route.path): route
            for route in scoring.router.routes
            if isinstance(route, scoring.ScoringRoute)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._fastapi(scope, receive, send)
        started, status, route = time.perf_counter(), 0, "other"

        async def send_safely(message: Message) -> None:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], *_SAFETY_HEADERS]
            await send(message)

        scope["worker"], called = self._worker, (scope["method"], scope["path"])
        try:
            if handler := perspective.HANDLERS.get(called):
                route = handler.__name__
                status, kind, body = await perspective.answer(handler, self._worker, scope, receive)
                headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body))]
                await send({"type": "http.response.start", "status": status, "headers": headers})
                await send({"type": "http.response.body", "body": body})
            elif native := self._scoring.get(called):
                route = native.name
                response = await native.answer(Request(scope, receive))
                status = response.status_code
                await response(scope, receive, send)
            else:
                await self._fastapi(scope, receive, send_safely)
                route = getattr(scope.get("route"), "name", None) or route
        except ClientDisconnect:
            return None
        except Exception as error:
            if not isinstance(error, ComityError):
                log_failure(log, error, "answering a request")
            if not status:
                await _failed(error)(scope, receive, send_safely)
        metrics.requests(route, status).observe(time.perf_counter() - started)
        return None


def _fastapi(worker: Worker) -> FastAPI:
    app = docs.Documented(
        title="Comity",
        version="1",
        description=api.DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=lambda _: worker.running(),
        exception_handlers=dict.fromkeys(
            [ComityError, HTTPException, RequestValidationError, 500], _answer_error
        ),
    )
    app.include_router(scoring.router)
    app.include_router(api.router)
    app.include_router(operations.router)
    for module in (docs, page, session, comments, models):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=page.STATIC))
    return app


async def _answer_error(_: Request, error: Exception) -> Response:
    return _failed(error)


def _failed(error: Exception) -> Response:
    status, message, headers = 500, "The server failed. Its log says where.", {}
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = invalid(first["loc"][1:] or first["loc"], first["msg"])
    if isinstance(error, ComityError):
        status, message = status_of(error), str(error)
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
    message = message.encode(errors="replace").decode()
    response = json_response({"error": {"code": status, "message": message}}, status)
    response.headers.update(headers)
    return response
