"""Replaying each community's comments in order, with only the queue labelled."""

import random
from argparse import Namespace
from collections.abc import Iterator
from statistics import mean

import httpx

from benchmarks.common import THE_FIVE
from benchmarks.server import harness
from comity.evaluation.metrics import confusion
from comity.server.learning.promotion import learn
from comity.server.perspective.scores import toxicity
from comity.server.storage.database import Database

_DECISIONS, _BETWEEN_FITS, _AT_ONCE = 500, 50, 20
_CUTOFF = 0.8


def measure(options: Namespace, spam: float = 0) -> Iterator[harness.Row]:
    changes = {}
    with harness.new_database() as database:
        sites = [harness.add_community(database, name, learning=False) for name in THE_FIVE]
        with harness.serving(database) as server:
            for corpus, (id, key) in zip(THE_FIVE, sites, strict=True):
                test = harness.labelled(options.data, corpus, options.split)
                with server.client(key) as client:
                    before = _macro_f1(client, test)
                    _replay(client, database, id, harness.labelled(options.data, corpus), spam)
                    changes[corpus] = _macro_f1(client, test) - before
    each = ", ".join(f"{corpus} {change:+.3f}" for corpus, change in changes.items())
    name = f"Change in {options.split} macro-F1 after {_DECISIONS} decisions"
    name = "The same, with a fifth of rejections harmless" if spam else name
    yield name, f"mean {mean(changes.values()):+.3f} ({each})"


def measure_with_spam(options: Namespace) -> Iterator[harness.Row]:
    return measure(options, spam=0.2)


def _replay(
    client: httpx.Client, database: Database, id: int, rows: list[tuple[str, int]], spam: float
) -> None:
    """Spam is any harmless comment, queued or not, that is rejected as if it were abuse."""
    chance, decided, rejected, spammed = random.Random(0), 0, 0, 0
    for start in range(0, len(rows), _AT_ONCE):
        some = rows[start : start + _AT_ONCE]
        for (text, label), result in zip(some, _score(client, some)["results"], strict=True):
            is_spam = not label and spammed + 1 <= spam * (rejected + 1) and chance.random() < 0.5
            if not result["queued"] and not is_spam:
                continue
            decision = "rejected" if label or is_spam else "approved"
            client.post(
                "/v1/feedback", json={"text": text, "decision": decision}
            ).raise_for_status()
            decided, rejected, spammed = decided + 1, rejected + label + is_spam, spammed + is_spam
            if decided % _BETWEEN_FITS == 0:
                learn(database, id, asked=True)
            if decided == _DECISIONS:
                return
    learn(database, id, asked=True)


def _macro_f1(client: httpx.Client, rows: list[tuple[str, int]]) -> float:
    """As a Perspective client sees it, which publishes a comment that gets no score."""
    flagged = []
    for start in range(0, len(rows), 1000):
        answer = _score(client, rows[start : start + 1000], do_not_store=True)
        scores = (result["score"] or 0 for result in answer["results"])
        flagged += [toxicity(score, answer["threshold"], _CUTOFF) > _CUTOFF for score in scores]
    return confusion([label for _, label in rows], flagged).macro_f1


def _score(client: httpx.Client, rows: list[tuple[str, int]], **options: bool) -> dict:
    body = {"comments": [{"text": text} for text, _ in rows], "spans": False, **options}
    return client.post("/v1/score/batch", json=body).raise_for_status().json()
