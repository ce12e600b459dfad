"""Comments a second through each API's batch route, on one worker with queueing on."""

import json
import time
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.server import harness
from comity.server.limits import BATCH_COMMENTS

_BATCHES = 10


def measure(options: Namespace) -> Iterator[harness.Row]:
    """One client sends one batch at a time. Each route has a new server and the same comments."""
    texts = [text for text, _ in harness.mixed_comments(options.data)]
    batches = [texts[at * BATCH_COMMENTS :][:BATCH_COMMENTS] for at in range(1 + _BATCHES)]
    for name, path, encode in (
        ("native", "/v1/score/batch", lambda some: _native(some, spans=False)),
        ("native with spans", "/v1/score/batch", lambda some: _native(some, spans=True)),
        ("Perspective", "/batch", _multipart),
    ):
        warm_up, *requests = map(encode, batches)
        with harness.new_database() as database, harness.serving(database) as server:
            _, key = harness.add_community(database, "forum", learning=False)
            with server.client(key) as client:
                client.post(path, **warm_up).raise_for_status()
                started, before = time.perf_counter(), server.cpu_s()
                for request in requests:
                    client.post(path, **request).raise_for_status()
                wall_s, cpu_s = time.perf_counter() - started, server.cpu_s() - before
        count = _BATCHES * BATCH_COMMENTS
        yield (
            f"Comments a second in batches of {BATCH_COMMENTS:,}, {name}",
            f"{count / wall_s:,.0f} ({1e6 * cpu_s / count:.0f} CPU µs each)",
        )


def _native(texts: list[str], *, spans: bool) -> dict:
    return {"content": json.dumps({"comments": [{"text": text} for text in texts], "spans": spans})}


def _multipart(texts: list[str]) -> dict:
    head = f"Content-Type: application/http\r\n\r\nPOST {harness.ANALYZE} HTTP/1.1\r\n\r\n"
    parts = (f"--part\r\n{head}{json.dumps(harness.question(text))}\r\n" for text in texts)
    return {
        "content": "".join(parts) + "--part--",
        "headers": {"Content-Type": "multipart/mixed; boundary=part"},
    }
