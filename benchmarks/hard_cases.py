"""Identity words, disguises, long text, spans and other languages, at the default threshold.

The suites are for reporting only, so `--split dev` leaves them out.
"""

import json
import random
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import comity
from benchmarks.common import THE_FIVE, parser, print_table, read_split
from benchmarks.disguises import DISGUISES

Flags = Callable[[list[str]], np.ndarray]
Rows = Iterator[tuple[str, str]]


def suites(model: comity.Model, data: Path, peer: Flags) -> Iterator[tuple[str, str, str]]:
    lines = (data / "suites" / "hard_cases.jsonl").read_text("utf-8").strip().split("\n")
    cases = [json.loads(line) for line in lines]
    texts, labels = [case["text"] for case in cases], np.array([case["label"] for case in cases])
    verdicts = model.score_many(texts)
    excused = np.array([case["kind"] == "other-language" for case in cases]) & ~verdicts.supported
    right = (verdicts.flagged == labels) & verdicts.supported | excused
    yield "hard_cases, right", _share(right), _share(peer(texts) == labels)

    suite = pq.read_table(data / "suites" / "identity_templates.parquet").to_pydict()
    abusive = np.array(suite["label"], bool)
    both = model.score_many(suite["text"]).flagged, np.array(suite["bert_toxicity"]) >= 0
    yield "identity_templates, harmless flagged", *(_share(flags[~abusive]) for flags in both)
    yield "identity_templates, abusive caught", *(_share(flags[abusive]) for flags in both)

    for name in ("hatecheck", "hatemoji_check"):
        suite = pq.read_table(data / "suites" / f"{name}.parquet").to_pydict()
        hateful = np.array(suite["label"], bool)
        own = model.score_many(suite["text"]).attributes["identity_attack"] >= 0.5
        both = own, np.array(suite["bert_identity_attack"]) >= 0
        yield f"{name}, hateful right", *(_share(flags[hateful]) for flags in both)
        yield f"{name}, non-hateful right", *(_share(~flags[~hateful]) for flags in both)


def robustness(flags: Flags, data: Path, split: str, size: int) -> Rows:
    """What happens to `size` comments that `flags` gets right, when they are altered."""
    rng = random.Random(0)
    caught, passed = [], []
    for name in (*THE_FIVE, "wikipedia"):
        corpus = read_split(data, name, split)
        rows = list(zip(corpus["text"], corpus["label"], strict=True))
        texts, labels = zip(*rng.sample(rows, min(len(rows), 2 * size)), strict=True)
        for text, label, flagged in zip(texts, labels, flags(list(texts)), strict=True):
            if label == flagged:
                (caught if label else passed).append(text)
    caught = rng.sample(caught, min(size, len(caught)))
    for name, disguise in DISGUISES.items():
        yield f"Still caught: {name}", _share(flags([disguise(text, rng) for text in caught]))

    def filler() -> list[str]:
        """500 words of harmless comments that pass as a whole."""
        while True:
            words = " ".join(rng.choices(passed, k=80)).split()[:500]
            if not flags([" ".join(words)])[0]:
                return words

    fillers = [filler() for _ in range(max(3, size // 20))]
    buried = []
    for text in caught:
        words, at = rng.choice(fillers), rng.randint(0, 500)
        buried.append(" ".join([*words[:at], text, *words[at:]]))
    yield "Still caught: buried in 500 harmless words", _share(flags(buried))
    bare = [re.sub(r"[.,!?;:]+(?=\s|$)", "", text) for text in buried]
    yield "Still caught: buried, with no punctuation", _share(flags(bare))
    joined = [" ".join(rng.sample(passed, 10)) for _ in range(5 * size)]  # Few are flagged.
    yield "Flagged: ten harmless comments joined", _share(flags(joined))


def spans_and_languages(model: comity.Model, data: Path, split: str) -> Rows:
    corpus = read_split(data, "toxic_spans", split)
    f1s = []
    for verdict, marked in zip(
        model.with_threshold(0).score_many(corpus["text"]), corpus["spans"], strict=True
    ):
        found = {at for span in verdict.spans for at in range(span.start, span.end)}
        truth = {at for start, end in marked for at in range(start, end)}
        f1s.append(2 * len(found & truth) / (len(found) + len(truth)) if found or truth else 1)
    yield "toxic_spans, character F1", f"{np.mean(f1s):.3f}"
    for title, names in [
        ("the five", THE_FIVE),
        ("germeval", ["germeval"]),
        ("told_br", ["told_br"]),
    ]:
        texts = [text for name in names for text in read_split(data, name, split)["text"]]
        yield f"Unsupported: {title}", f"{np.mean(~model.score_many(texts).supported):.2%}"


def _share(hits: np.ndarray) -> str:
    return f"{np.mean(hits):.1%}"


def report(model: comity.Model, data: Path, split: str, *, peer_size: int = 40) -> None:
    from benchmarks.peers import ToxicBertInt8

    bert = ToxicBertInt8()

    def peer(texts: list[str]) -> np.ndarray:
        return bert.scores(texts, 1) >= 0.5

    theirs = dict(robustness(peer, data, split, peer_size)) if peer_size else {}
    ours = chain(
        robustness(lambda texts: model.score_many(texts).flagged, data, split, 2000),
        spans_and_languages(model, data, split),
    )
    print_table(
        ["Measure", "Comity", "toxic-bert"],
        chain(
            suites(model, data, peer) if split == "test" else (),
            ((measure, value, theirs.get(measure, "")) for measure, value in ours),
        ),
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--peer-size", type=int, default=40, help="comments toxic-bert gets")
    options = arguments.parse_args()
    report(comity.load(options.model), options.data, options.split, peer_size=options.peer_size)
