"""Killing the server under load, and looking for the decisions that it acknowledged."""

import itertools
import random
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from benchmarks.server import harness
from comity.server.storage import communities, decisions, versions
from comity.server.storage.database import Database

_SENDERS = 3


def measure(options: Namespace) -> Iterator[harness.Row]:
    """Every fifth kill comes just as the learner's new version goes live."""
    comments, chance = harness.mixed_comments(options.data), random.Random(0)
    numbers, acknowledged, in_swaps = itertools.count(), set(), 0
    with harness.new_database() as database:
        id, key = harness.add_community(database, "forum", learning=False)
        harness.add_decisions(database, id, harness.labelled(options.data, "conda")[:500])

        def send(server: harness.Running) -> None:
            with server.client(key) as client, suppress(httpx.TransportError):
                for number in itertools.islice(numbers, 5000):
                    text, _ = comments[number % len(comments)]
                    client.post(harness.ANALYZE, json=harness.question(text))
                    body = {"text": text, "id": str(number), "decision": "rejected", "teach": False}
                    client.post("/v1/feedback", json=body).raise_for_status()
                    acknowledged.add(body["id"])

        for kill in range(options.kills):
            with ThreadPoolExecutor(_SENDERS) as pool, harness.serving(database) as server:
                senders = [pool.submit(send, server) for _ in range(_SENDERS)]
                if kill % 5 == 4:
                    in_swaps += _await_swap(server, database, id, key)
                    time.sleep(chance.uniform(0, 0.01))
                else:
                    time.sleep(chance.uniform(0.1, 0.3))
                database.close()  # Leaves the next server to recover the log by itself.
            for sender in senders:
                sender.result()
        with database.read() as sql:
            lost = acknowledged - {row["id"] for row in decisions.newest(sql, id)}
            integrity = sql.execute("PRAGMA integrity_check").fetchone()[0]
            for version in versions.every(sql, id):
                versions.model(sql, id, version.number)
    yield (
        f"Decisions lost in {options.kills} hard kills, {in_swaps} during a model swap",
        f"{len(lost)} of {len(acknowledged):,} (integrity check: {integrity})",
    )


def _await_swap(server: harness.Running, database: Database, id: int, key: str) -> bool:
    with database.write() as sql:
        versions.make_live(sql, id, 0)
    with server.client(key) as client:
        client.post("/v1/model/learn").raise_for_status()
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with database.read() as sql:
            if communities.get(sql, id).live_version:
                return True
        time.sleep(0.003)
    return False
