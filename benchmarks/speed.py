"""Speed on one thread beside the peers, in one run; then start-up."""

import os
import random
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

import comity
from benchmarks.common import THE_FIVE, parser, print_table, read_split, seconds
from benchmarks.peers import Peer, ProfanityCheck, ToxicBert, ToxicBertInt8
from comity.scoring.folder import BUILT_IN

_BERT_COMMENTS = 200
_ROUNDS = 7


def batch_seconds(model: comity.Model, texts: list[str], earlier: list[str]) -> float:
    """The memo of words starts with those of `earlier` alone."""
    model.network.tokenizer.forget()
    model.network.tokenizer.encode(earlier)
    return seconds(model.score_many, texts)


def call_ms(call: Callable[[str], object], texts: list[str]) -> float:
    """The median time of a call."""
    return 1000 * statistics.median(seconds(partial(call, text)) for text in texts)


def peer_speed(peer: Peer, texts: list[str]) -> tuple[float, int, float]:
    """Comments a second at the best batch size, that size, and one call's time."""
    if isinstance(peer, ToxicBert):
        # Evenly spaced by length, so that the sample has the lengths of the whole.
        step = len(texts) // _BERT_COMMENTS
        sample = random.Random(0).sample(sorted(texts, key=len)[step // 2 :: step], _BERT_COMMENTS)
    else:
        sample = texts
    peer.batch(sample[:2])
    rate, size = max(
        (len(sample) / seconds(partial(peer.scores, sample, size)), size)
        for size in peer.batch_sizes
    )
    return rate, size, call_ms(lambda text: peer.batch([text]), sample[:60])


def beside_peers(model: comity.Model, texts: list[str], others: list[str]) -> Iterator[list[str]]:
    starts = {"first batch": [], f"after {len(others):,} other comments": others, "repeated": texts}
    closest = ProfanityCheck()
    _, size, call = peer_speed(closest, texts)
    # The closest peer takes turns with Comity, so that a busy spell slows both.
    timers = [partial(batch_seconds, model, texts, earlier) for earlier in starts.values()]
    timers.append(partial(seconds, closest.scores, texts, size))
    rounds = [[timer() for timer in timers] for _ in range(_ROUNDS)]
    *rates, theirs = (len(texts) / min(times) for times in zip(*rounds, strict=True))
    speeds = {closest.name: (theirs, size, call)}
    calls = []
    for (name, earlier), rate in zip(starts.items(), rates, strict=True):
        model.network.tokenizer.forget()
        model.network.tokenizer.encode(earlier)
        calls.append(call_ms(model.score, texts[:5000]))
        yield [f"**Comity**, {name}", f"{rate:,.0f}", "", f"{calls[-1]:.3f}", ""]
    speeds |= {peer.name: peer_speed(peer, texts) for peer in (ToxicBertInt8(), ToxicBert())}
    for name, (rate, size, call) in speeds.items():
        digits = 0 if rates[0] > 10 * rate else 2
        yield [
            f"{name}, batches of {size:,}",
            f"{rate:,.0f}",
            " / ".join(f"{ours / rate:,.{digits}f}×" for ours in rates),
            f"{call:.2f}",
            " / ".join(f"{call / ours:,.0f}×" for ours in calls),
        ]


def start_up(folder: Path) -> Iterator[list[str]]:
    # A child's peak memory counts its parent's at the fork, so a small Python starts the command.
    measure = (
        "import resource, subprocess, sys, time; t = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [Path(sys.executable).with_name("comity"), "score", "hello", "--model", folder]
    runs = [subprocess.check_output([sys.executable, "-c", measure, *command]) for _ in range(9)]
    took, kilobytes = (statistics.median(float(run.split()[at]) for run in runs) for at in (0, 1))
    yield ['`comity score "hello"`, whole process', f"{took:.2f} s, {kilobytes / 1024:.0f} MB"]
    yield ["The model on disk", f"{sum(map(os.path.getsize, folder.iterdir())) / 1e6:.1f} MB"]


def report(folder: Path | None, data: Path, split: str) -> None:
    model = comity.load(folder)
    texts = [text for name in THE_FIVE for text in read_split(data, name, split)["text"]]
    random.Random(0).shuffle(texts)
    others = [text for name in THE_FIVE for text in read_split(data, name, "train")["text"]]
    with threadpool_limits(1):
        header = ["", "Comments a second", "Comity's lead", "One call, ms", "Comity's lead"]
        print_table(header, beside_peers(model, texts, others))
    print_table(["Measure", "Comity"], start_up(folder or BUILT_IN))


if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    report(options.model, options.data, options.split)
