"""Prometheus metrics. They name no community, since /metrics needs no key."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_OWN = CollectorRegistry()
_REQUESTS = Histogram(
    "comity_request_seconds",
    "Time to answer a request.",
    ["route", "status"],
    buckets=[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.8, 3],
    registry=_OWN,
)
_COMMENTS = Counter("comity_comments", "Comments scored.", ["result"], registry=_OWN)
_DECISIONS = Counter("comity_decisions", "Decisions recorded.", ["source"], registry=_OWN)
QUEUE_DROPPED = Counter(
    "comity_queue_dropped",
    "Comments that were not queued because the database could not be written.",
    registry=_OWN,
)

requests = cache(_REQUESTS.labels)
comments = cache(_COMMENTS.labels)
decisions = cache(_DECISIONS.labels)


def render() -> bytes:
    """The figures of all workers together."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_OWN)
    together = CollectorRegistry()
    MultiProcessCollector(together)  # type: ignore[no-untyped-call]
    return generate_latest(together)
