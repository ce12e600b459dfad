"""Writing scored comments to the queue a moment later, so that scoring never waits on the disk."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor

from comity.server import metrics
from comity.server.errors import StorageError
from comity.server.limits import DATABASE_WAIT_S
from comity.server.storage import communities, deletion, queue
from comity.server.storage.database import Database
from comity.server.storage.queue import Arrival

log = logging.getLogger(__name__)

_DELAY_S = 0.1
_RETRY_S = 1.0
_TRAFFIC_NOTE_S = 30
_WAITING_CHARS = 8_000_000  # Held in memory while the database can't be written.
_CHARS_PER_ARRIVAL = 300


class Intake:
    """For the event loop's thread only."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._thread = ThreadPoolExecutor(1, "intake")
        self._arrivals: deque[tuple[int, Arrival]] = deque()
        self._chars = 0
        self._traffic: dict[tuple[int, bool], float] = {}
        self._traffic_noted: dict[tuple[int, bool], float] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._writing = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._failing = False

    def note_traffic(self, community: int, *, storable: bool) -> None:
        """Note that comments are being scored, so that the page can explain an empty queue."""
        kind, now = (community, storable), time.time()
        if now - self._traffic_noted.get(kind, 0) > _TRAFFIC_NOTE_S:
            self._traffic[kind] = self._traffic_noted[kind] = now
            self._schedule(_DELAY_S)

    def add(self, community: int, arrival: Arrival) -> None:
        if self._chars > _WAITING_CHARS:
            metrics.QUEUE_DROPPED.inc()
            return
        self._chars += len(arrival.text) + _CHARS_PER_ARRIVAL
        self._arrivals.append((community, arrival))
        self._schedule(_DELAY_S)

    async def settle(self, timeout_s: float = 0.25) -> None:
        """Write what is waiting now. If that is slow or fails, go on without it."""
        if self._arrivals or self._traffic or self._writing.locked():
            task = self._start()
            if not self._failing:
                await asyncio.wait([task], timeout=timeout_s)

    async def close(self) -> None:
        """Make a last try at writing what is waiting."""
        await asyncio.wait([self._start()], timeout=2 * DATABASE_WAIT_S)
        if self._arrivals:
            log.error("%d comments could not be queued before stopping.", len(self._arrivals))

    async def discard(self, community: int, *, id: str | None, text: str | None) -> None:
        """Drop a comment that is being deleted, in case it still waits to be written."""
        async with self._writing:  # A write that is under way may fail, and put it back.
            self._arrivals = deque(
                (owner, arrival)
                for owner, arrival in self._arrivals
                if owner != community or (arrival.id != id and arrival.text != text)
            )

    def _schedule(self, delay_s: float) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(delay_s, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._start()

    def _start(self) -> "asyncio.Task[None]":
        if self._failing and self._tasks:
            self._schedule(_RETRY_S)
            return next(iter(self._tasks))
        task = asyncio.create_task(self._flush())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _flush(self) -> None:
        async with self._writing:
            arrivals, traffic, chars = self._arrivals, self._traffic, self._chars
            if not arrivals and not traffic:
                return
            self._arrivals, self._traffic = deque(), {}
            try:
                loop = asyncio.get_running_loop()
                await loop.run_in_executor(self._thread, self._write, arrivals, traffic)
            except StorageError as error:
                if not self._failing:
                    log.error("Comments can't be queued for now. %s", error)
                self._failing = True
                self._arrivals, self._traffic = arrivals + self._arrivals, traffic | self._traffic
                self._schedule(_RETRY_S)
            else:
                self._failing = False
                self._chars -= chars

    def _write(
        self, arrivals: deque[tuple[int, Arrival]], traffic: dict[tuple[int, bool], float]
    ) -> None:
        by_community = defaultdict(list)
        for community, arrival in arrivals:
            by_community[community].append(arrival)
        with self._database.write(durable=False) as sql:
            for (community, storable), at in traffic.items():
                communities.note_traffic(sql, community, at, storable=storable)
            for id, own in by_community.items():
                if found := communities.find(sql, id):
                    queue.add(sql, found, own)
                    deletion.trim_queue(sql, found, time.time())
