"""A worker's resident memory, after traffic, with one community and with many adapted ones."""

import itertools
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.server import harness, load
from comity.server.learning.promotion import learn
from comity.server.storage import communities

_COMMUNITIES, _DECISIONS = 200, 300


def measure(options: Namespace) -> Iterator[harness.Row]:
    comments = harness.mixed_comments(options.data)
    with harness.new_database() as database:
        keys = []
        for start in range(0, len(comments) - _DECISIONS, 100):
            id, key = harness.add_community(database, f"forum {start}", learning=False)
            harness.add_decisions(database, id, comments[start : start + _DECISIONS])
            learn(database, id, asked=True)
            with database.read() as sql:
                keys += [key] * bool(communities.get(sql, id).live_version)
            if len(keys) == _COMMUNITIES:
                break
        with harness.serving(database) as server:
            for used, name in (keys[:1], "one community"), (keys, f"{len(keys)} adapted ones"):
                requests = map(
                    load.encode, itertools.cycle(used), (text for text, _ in comments * 9)
                )
                answered = 0
                while answered < 10_000:
                    answered += len(load.run(server, requests, 1).seconds)
                yield f"Memory with {name}", f"{server.process.memory_info().rss / 1e6:.0f} MB"
