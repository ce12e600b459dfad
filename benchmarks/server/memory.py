"""A worker's resident memory, after traffic, with one community and with many adapted ones."""

import itertools
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import THE_FIVE
from benchmarks.server import harness, load
from comity.server.learning.promotion import learn
from comity.server.storage import versions
from comity.server.storage.database import Database

_COMMUNITIES, _DECISIONS = 200, 500


def measure(options: Namespace) -> Iterator[harness.Row]:
    comments = harness.mixed_comments(options.data)
    with harness.new_database() as database:
        fits = [fit for corpus in THE_FIVE if (fit := _fit(database, options.data, corpus))]
        keys = [harness.add_community(database, "plain", learning=False)[1]]
        for number, fitted in zip(range(_COMMUNITIES), itertools.cycle(fits)):
            id, key = harness.add_community(database, f"forum {number}", learning=False)
            with database.write() as sql:  # A worker reads and keeps each community's own copy.
                versions.make_live(sql, id, versions.add(sql, id, fitted, 0))
            keys.append(key)
        with harness.serving(database) as server:
            for used, name in (
                (keys[:1], "one community"),
                (keys[1:], f"{_COMMUNITIES} adapted ones"),
            ):
                requests = map(
                    load.encode, itertools.cycle(used), (text for text, _ in comments * 9)
                )
                answered = 0
                while answered < 10_000:
                    answered += len(load.run(server, requests, 1).seconds)
                yield f"Memory with {name}", f"{server.process.memory_info().rss / 1e6:.0f} MB"


def _fit(database: Database, data: Path, corpus: str) -> versions.Fitted | None:
    id, _ = harness.add_community(database, corpus, learning=False)
    harness.add_decisions(database, id, harness.labelled(data, corpus)[:_DECISIONS])
    learn(database, id, asked=True)
    with database.read() as sql:
        if not versions.every(sql, id):
            return None
        return versions.Fitted(versions.model(sql, id, 1), versions.held_out(sql, id, 1), 0, 0)
