"""A load generator that is light enough to share a small machine with the server."""

import asyncio
import json
import time
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import uvloop

from benchmarks.server.harness import ANALYZE, Running, question

CONNECTIONS = 64


@dataclass
class Result:
    seconds: list[float] = field(default_factory=list)  # of each request
    statuses: Counter[int] = field(default_factory=Counter)
    wall_s: float = 0
    server_cpu_s: float = 0


def encode(key: str, text: str) -> bytes:
    body = json.dumps(question(text)).encode()
    head = f"POST {ANALYZE}?key={key} HTTP/1.1\r\nHost: localhost\r\n"
    return (
        f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        + body
    )


def run(server: Running, requests: Iterator[bytes], seconds: float, rate: float = 0) -> Result:
    """Send as fast as answers come or, given a `rate`, on a schedule.

    A scheduled request that finds no free connection has its wait counted.
    """
    before = server.cpu_s()
    result = uvloop.run(_run(server.port, requests, seconds, rate))
    result.server_cpu_s = server.cpu_s() - before
    if failed := {status for status in result.statuses if status not in (200, 400)}:
        raise RuntimeError(f"The server answered {failed}.")  # A 400 is another language.
    return result


async def _run(port: int, requests: Iterator[bytes], seconds: float, rate: float) -> Result:
    result, loop = Result(), asyncio.get_running_loop()
    idle: deque[Any] = deque()  # of connections
    waiting: deque[float] = deque()

    class Connection(asyncio.Protocol):
        received, since = b"", 0.0

        def connection_made(self, transport: asyncio.Transport) -> None:
            self.transport = transport

        def send(self, since: float) -> None:
            self.since = since
            self.transport.write(next(requests))

        def data_received(self, data: bytes) -> None:
            self.received += data
            head, _, body = self.received.partition(b"\r\n\r\n")
            if not body or len(body) < int(head.partition(b"content-length: ")[2].split()[0]):
                return
            now, self.received = time.perf_counter(), b""
            result.seconds.append(now - self.since)
            result.statuses[int(head[9:12])] += 1
            if waiting:
                self.send(waiting.popleft())
            elif not rate and now < end:
                self.send(now)
            else:
                idle.append(self)

    for _ in range(CONNECTIONS):
        idle.append((await loop.create_connection(Connection, "127.0.0.1", port))[1])
    await asyncio.sleep(0.2)  # Lets the server accept them all before the clock starts.
    started, sent = time.perf_counter(), 0
    end = started + seconds
    while (now := time.perf_counter()) < end:
        while sent < ((now - started) * rate if rate else CONNECTIONS):
            idle.popleft().send(now) if idle else waiting.append(now)
            sent += 1
        await asyncio.sleep(0.001 if rate else 0.05)
    async with asyncio.timeout(60):
        while len(idle) < CONNECTIONS:
            await asyncio.sleep(0.001)
    result.wall_s = time.perf_counter() - started
    for connection in idle:
        connection.transport.close()
    return result
