"""Starting the server: uvicorn's workers, and one thread that does the housekeeping for all."""

import os
import signal
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvicorn

from comity.errors import InputError, needs_extra
from comity.server.first_start import greeting
from comity.server.housekeeping import Housekeeper
from comity.server.storage.database import Database

_LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"comity.server": {"level": "INFO"}},
}


def serve(
    folder: Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    proxies: str = "127.0.0.1,::1",
    say: Callable[[str], None] = print,
    to_terminal: bool = False,
) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in hand and return."""
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        database = Database(folder, create=True)
        stack.callback(database.close)
        if workers > 1:
            shared = stack.enter_context(tempfile.TemporaryDirectory(prefix="comity-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
        with needs_extra("server"):  # Only now, as the metrics read that variable on import.
            from comity.server.app import DATA_VARIABLE, create_app
        os.environ[DATA_VARIABLE] = str(database.folder)

        config = uvicorn.Config(
            f"{create_app.__module__}:{create_app.__name__}",
            factory=True,
            workers=workers,
            ws="none",
            log_config=_LOGGING,
            access_log=False,  # Perspective's clients put their key in the URL.
            server_header=False,
            forwarded_allow_ips=proxies,
            timeout_keep_alive=75,  # Longer than clients and proxies keep idle connections.
            timeout_graceful_shutdown=20,
            timeout_worker_healthcheck=30,
        )
        say(greeting(database, _address(listener), to_terminal=to_terminal))
        stack.enter_context(Housekeeper(database))
        if workers > 1:
            from uvicorn.supervisors import Multiprocess

            Multiprocess(config, sockets=[listener]).run()
        else:
            server = uvicorn.Server(config)
            # Uvicorn raises the signal again once it has stopped, and a clean stop is no failure.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: setattr(server, "should_exit", True))
            server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(
            f"Can't listen on {host} port {port}: {cause}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
