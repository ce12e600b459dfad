"""Work that no request asks for: expiring old records, and starting the learner when it is due."""

import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from comity.server import first_start
from comity.server.errors import StorageError
from comity.server.learning import schedule
from comity.server.storage import communities, deletion, moderators
from comity.server.storage.database import Database

log = logging.getLogger(__name__)

_TICK_S = 0.5
_SWEEP_S = 60


class Housekeeper:
    """Runs in a thread for the length of a `with` block."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="housekeeping")
        self._learner: subprocess.Popen[bytes] | None = None
        self._learn_after = 0.0

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        if self._learner is not None:
            self._learner.kill()  # It writes in one transaction, and starts over next time.
            self._learner.wait()

    def _run(self) -> None:
        sweep_after = 0.0
        while not self._stop.is_set():
            try:
                if time.monotonic() >= sweep_after:
                    sweep_after = time.monotonic() + _SWEEP_S
                    sweep(self._database, time.time())
                self._mind_learner()
            except (StorageError, OSError) as error:
                log.error("Housekeeping will try again. %s", error)
                self._stop.wait(10)
            self._stop.wait(_TICK_S)

    def _mind_learner(self) -> None:
        """Fitting has a process of its own, so it takes neither the GIL nor memory from workers."""
        if self._learner is not None:
            if (status := self._learner.poll()) is None:
                return
            self._learner = None
            if status:
                log.error("Learning stopped with status %d, and restarts in a minute.", status)
                self._learn_after = time.monotonic() + 60
        with self._database.read() as sql:
            due = schedule.due(sql, time.time())
        if due and time.monotonic() >= self._learn_after:
            command = [sys.executable, "-P", "-m", "comity.server.learning"]
            self._learner = subprocess.Popen(
                [*command, str(self._database.folder)],
                stdin=subprocess.DEVNULL,
                env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            )


def sweep(database: Database, now: float) -> None:
    """Delete whatever has outlived its stated time."""
    file = database.folder / first_start.FILE_NAME
    with suppress(FileNotFoundError):
        if now - file.stat().st_mtime > first_start.FILE_KEPT_S:
            file.unlink()
    with database.erase() as sql:
        moderators.expire(sql, now)
        for community in communities.every(sql):
            deletion.trim_queue(sql, community, now)
