"""Throughput and latency of analyze on one worker, with the key checked and queueing on."""

import itertools
import time
from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from benchmarks.server import harness, load
from comity.server.learning import schedule
from comity.server.storage import communities

_FITTED_DECISIONS = 2000


def measure(options: Namespace) -> Iterator[harness.Row]:
    comments, seconds = harness.mixed_comments(options.data), options.seconds
    with harness.new_database() as database:
        id, key = harness.add_community(database, "forum", learning=False)
        requests = itertools.cycle([load.encode(key, text) for text, _ in comments])
        bare_app = ("uvicorn", "benchmarks.server.bare:app", "--no-access-log")
        with harness.running(*bare_app) as server:
            load.run(server, requests, 0.5)
            bare = load.run(server, requests, seconds)
        with harness.serving(database) as server:
            load.run(server, requests, 1)
            ours = load.run(server, requests, seconds)
            rates = [len(each.seconds) / each.wall_s for each in (ours, bare)]
            costs = [1e6 * each.server_cpu_s / len(each.seconds) for each in (ours, bare)]
            yield "Requests a second / bare FastAPI's", _pair(*rates, rates[0] / rates[1])
            yield "CPU µs a request / bare FastAPI's", _pair(*costs, costs[1] / costs[0])
            half = rates[0] / 2
            yield "Latency at half that load", _latency(load.run(server, requests, seconds, half))

            harness.add_decisions(database, id, comments[:_FITTED_DECISIONS])
            with database.write() as sql:
                schedule.ask(sql, id)
            during, deadline, swapped = load.Result(), time.monotonic() + 60, False
            while not swapped and time.monotonic() < deadline:
                with database.read() as sql:  # Read first, so that the load goes on past the swap.
                    swapped = communities.get(sql, id).live_version > 0
                during.seconds += load.run(server, requests, 2, half).seconds
            note = "" if swapped else " (the fit didn't finish)"
            yield "The same while a model is fitted and swapped in", _latency(during) + note


def _pair(ours: float, bare: float, ratio: float) -> str:
    return f"{ours:,.0f} / {bare:,.0f}: {ratio:.2f}× its speed"


def _latency(result: load.Result) -> str:
    median, p99, most = 1000 * np.quantile(result.seconds, [0.5, 0.99, 1])
    return f"p99 {p99:.1f} ms (median {median:.1f}, longest {most:.0f})"
