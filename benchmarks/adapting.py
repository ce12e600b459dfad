"""Measure adapting to the target communities, print a Markdown table, and draw the chart."""

import multiprocessing
import random
import resource
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

import comity
from benchmarks.common import THE_FIVE, parser, print_table, read_split, seconds
from benchmarks.disguises import DISGUISES
from comity.evaluation.metrics import auc, confusion, threshold_sweep

SIZES = (20, 50, 100, 300, 1000)
DRAWS = 3
ALL = 11_500  # where "all labels" stands on the chart: the mean size of the five's train splits
# Given with the corpora, on their test splits; not measured here.
FINE_TUNED_BERT = {100: 0.843, 1000: 0.881, ALL: 0.914}
CHART = Path(__file__).parents[1] / "docs" / "adapting.svg"
Row = list[str]


class Result(NamedTuple):
    auc: float
    f1_lost: float


class Bench:
    def __init__(self, model: comity.Model, data: Path, split: str) -> None:
        self.model, self.split = model, split
        self.read = cache(lambda corpus, split: read_split(data, corpus, split))
        self.drawn, self.whole = cache(self._drawn), cache(self._whole)

    def labelled(self, corpus: str, rows: range | list[int] | None = None) -> tuple[list, list]:
        train = self.read(corpus, "train")
        rows = range(len(train["text"])) if rows is None else rows
        return [train["text"][row] for row in rows], [train["label"][row] for row in rows]

    def adapted(self, texts: list[str], labels: list[int]) -> comity.Model:
        """A refusal counts as the starting model."""
        try:
            return self.model.adapt_with_outcome(texts, labels)[0]
        except comity.InputError:
            return self.model

    def measure(self, model: comity.Model, corpus: str) -> Result:
        test = self.read(corpus, self.split)
        verdicts = model.score_many(test["text"])
        cuts = np.nanquantile(verdicts.scores, np.linspace(0, 1, 1000))
        best = max(at.macro_f1 for at in threshold_sweep(test["label"], verdicts.scores, cuts))
        lost = best - confusion(test["label"], verdicts.flagged).macro_f1
        return Result(auc(test["label"], verdicts.scores), max(lost, 0))

    def aucs(self, size: int, *, wrong: bool = False) -> np.ndarray:
        """[corpus, draw]"""
        return np.array([[r.auc for r in self.drawn(name, size, wrong)] for name in THE_FIVE])

    def tfidf(self, corpus: str, rows: range | None = None) -> float:
        """The AUC of logistic regression on word and character TF-IDF."""
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline, make_union

        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        peer = make_pipeline(
            make_union(words, letters), LogisticRegression(C=4, solver="liblinear")
        )
        test = self.read(corpus, self.split)
        peer.fit(*self.labelled(corpus, rows))
        return auc(test["label"], peer.decision_function(test["text"]))

    def suggested(self, corpus: str, draw: int) -> float:
        """The AUC after six rounds of 50 suggestions. Each draw has the pool in another order."""
        texts, labels = (column[draw:] + column[:draw] for column in self.labelled(corpus))
        model, rows = self.model, []
        for _ in range(6):
            rows += model.suggest(texts, count=50, skip=[texts[row] for row in rows])
            model = self.adapted([texts[row] for row in rows], [labels[row] for row in rows])
        return self.measure(model, corpus).auc

    def _drawn(self, corpus: str, size: int, wrong: bool) -> list[Result]:
        results = []
        for rows in draws(size):
            texts, labels = self.labelled(corpus, rows)
            labels = [label ^ (wrong and at % 10 == 0) for at, label in enumerate(labels)]
            results.append(self.measure(self.adapted(texts, labels), corpus))
        return results

    def _whole(self, corpus: str) -> comity.Model:
        return self.adapted(*self.labelled(corpus))


def draws(size: int) -> list[range]:
    return [range(draw * size, (draw + 1) * size) for draw in range(DRAWS)]


def each(values: np.ndarray | list[float], form: str = ".3f") -> str:
    return ", ".join(f"{value:{form}}" for value in values)


def quality(bench: Bench) -> Iterator[Row]:
    start = np.array([bench.measure(bench.model, name).auc for name in THE_FIVE])
    aucs = {size: bench.aucs(size).mean(axis=1) for size in SIZES}
    aucs[ALL] = np.array([bench.measure(bench.whole(name), name).auc for name in THE_FIVE])
    peer = {
        size: np.mean([bench.tfidf(name, rows) for name in THE_FIVE for rows in draws(size)])
        for size in (100, 1000)
    } | {ALL: np.mean([bench.tfidf(name) for name in THE_FIVE])}
    yield ["Mean AUC, no labels", f"{start.mean():.3f}", each(start)]
    for size, bert in FINE_TUNED_BERT.items():
        name = "all" if size == ALL else f"{size:,}"
        detail = f"{each(aucs[size])}. TF-IDF {peer[size]:.3f}, fine-tuned toxic-bert {bert}"
        yield [f"Mean AUC, {name} labels", f"{aucs[size].mean():.3f}", detail]
    for wrong, sizes, name in (
        (False, SIZES, ""),
        (True, (100, 1000), ", a tenth of labels wrong"),
    ):
        worst = [(bench.aucs(size, wrong=wrong) - start[:, None]).min() for size in sizes]
        detail = f"{each(worst, '+.3f')} at {each(sizes, 'd')} labels"
        yield [f"Worst change in AUC on any target and draw{name}", f"{min(worst):+.3f}", detail]
    lost = [np.mean([r.f1_lost for r in bench.drawn(name, 1000, False)]) for name in THE_FIVE]
    yield ["Macro-F1 lost to the best threshold, 1,000 labels", f"{np.mean(lost):.3f}", each(lost)]

    yield suggestions(bench, aucs)
    for name in ("germeval", "told_br"):
        found = bench.measure(bench.whole(name), name).auc
        yield [f"AUC, {name}, all labels", f"{found:.4f}", f"TF-IDF {bench.tfidf(name):.4f}"]
    draw_chart(start.mean(), {size: found.mean() for size, found in aucs.items()}, peer)


def suggestions(bench: Bench, aucs: dict[int, np.ndarray]) -> Row:
    def worth(found: float, curve: np.ndarray) -> float:
        return np.exp(np.interp(found, np.maximum.accumulate(curve), np.log(list(aucs))))

    curves = np.stack(list(aucs.values()), axis=1)
    found = [np.mean([bench.suggested(name, draw) for draw in range(DRAWS)]) for name in THE_FIVE]
    worths = list(map(worth, found, curves))
    overall = worth(np.mean(found), curves.mean(axis=0))
    detail = f"{each(worths, '.0f')}. Their mean AUC, {np.mean(found):.3f}, takes {overall:.0f}"
    return ["Random labels that equal 300 suggested ones", f"{np.mean(worths):.0f}", detail]


def draw_chart(start: float, ours: dict[int, float], tfidf: dict[int, float]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    series = {"Comity": ours, "toxic-bert, fine-tuned on a GPU": FINE_TUNED_BERT, "TF-IDF": tfidf}
    for name, points in series.items():
        axes.plot(list(points), list(points.values()), "o-", label=name, markersize=4)
    axes.axhline(start, linestyle="--", linewidth=1, label="Comity with no labels")
    axes.set(
        xscale="log", xlabel="Labels from the community", ylabel="Mean AUC on five communities"
    )
    axes.set_xticks([*SIZES, ALL], [*(f"{size:,}" for size in SIZES), "all"])
    axes.minorticks_off()
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "comity"}):
        figure.savefig(CHART, metadata={"Date": None})


def steadiness(bench: Bench) -> Iterator[Row]:
    """What happens to comments that an adapted model gets right, when they are altered."""
    found = []
    for name in THE_FIVE:
        model = bench.adapted(*bench.labelled(name, range(1000)))
        found.append(_altered(model, bench.read(name, bench.split)))
    for measure in found[0]:
        shares = [own[measure] for own in found]
        yield [measure, f"{np.mean(shares):.1%}", each(shares, ".0%")]


def _altered(model: comity.Model, test: dict[str, list]) -> dict[str, float]:
    def flags(texts: Iterable[str]) -> np.ndarray:
        return model.score_many(texts).flagged

    rng = random.Random(0)
    texts, labels = np.array(test["text"], object), np.array(test["label"], bool)
    right = flags(texts) == labels
    passed, caught = texts[right & ~labels].tolist(), texts[right & labels][:200]
    fillers = [" ".join(rng.choices(passed, k=250)).split()[:500] for _ in range(200)]
    alarms = flags(map(" ".join, fillers))
    quiet, buried = list(compress(fillers, ~alarms)), []
    for text in caught:
        words, at = rng.choice(quiet), rng.randint(0, 500)
        buried.append(" ".join([*words[:at], text, *words[at:]]))
    joined = (" ".join(rng.sample(passed, 10)) for _ in range(500))
    disguised = (change(text, rng) for change in DISGUISES.values() for text in caught)
    return {
        "Still caught: disguised": flags(disguised).mean(),
        "Still caught: buried in 500 harmless words": flags(buried).mean(),
        "Flagged: ten harmless comments joined": flags(joined).mean(),
        "Flagged: 500 words of harmless comments": alarms.mean(),
    }


def identities(bench: Bench, data: Path) -> Iterator[Row]:
    suite = pq.read_table(data / "suites" / "identity_templates.parquet").to_pydict()
    texts, abusive = suite["text"], np.array(suite["label"], bool)
    models = [bench.adapted(*bench.labelled(name, range(300))) for name in THE_FIVE]
    flagged = np.array([model.score_many(texts).flagged for model in models])
    for name, rows in (("harmless flagged", ~abusive), ("abusive caught", abusive)):
        shares = flagged[:, rows].mean(axis=1)
        title = f"identity_templates, {name}, 300 labels"
        yield [title, f"{shares.mean():.1%}", each(shares, ".0%")]


def threats(bench: Bench) -> Iterator[Row]:
    """Of the pretraining's held-out threats, those that the starting model scores over 0.7."""
    from comity.training.pretraining.templates import contrasts

    held_out = contrasts(random.Random(0), each=3, held_out=True)
    texts = [one.text for one in held_out if "threat" in one.attributes]
    clear = list(compress(texts, bench.model.score_many(texts).scores > 0.7))
    models = (bench.adapted(*bench.labelled(name, range(1000))) for name in THE_FIVE)
    shares = [model.score_many(clear).flagged.mean() for model in models]
    yield [
        "Still caught: clear model-written threats",
        f"{np.mean(shares):.1%}",
        each(shares, ".0%"),
    ]


def adapt_many(model: comity.Model, data: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes for 100,000 different comments, in a process of its own."""
    texts, labels = [], []
    for name in (*THE_FIVE, "davidson", "hatexplain", "dynahate"):
        train = read_split(data, name, "train")
        texts += train["text"]
        labels += train["label"]
    taken = seconds(model.adapt, texts[:100_000], labels[:100_000])
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def speed(bench: Bench, data: Path) -> Iterator[Row]:
    times = [seconds(bench.model.adapt, *bench.labelled(name, range(1000))) for name in THE_FIVE]
    yield ["CPU time for 1,000 labels", f"{np.mean(times):.2f} s", each(times, ".2f")]
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        taken, gigabytes = pool.apply(adapt_many, (bench.model, data))
    yield ["CPU time for 100,000 labels", f"{taken:.0f} s", f"{gigabytes:.1f} GB at the peak"]
    ratios = []
    for name in THE_FIVE:
        texts, models = bench.read(name, bench.split)["text"], (bench.model, bench.whole(name))
        runs = np.min([[seconds(m.score_many, texts) for m in models] for _ in range(5)], axis=0)
        ratios.append(runs[0] / runs[1])
    yield [
        "Scoring speed against the built-in model",
        f"{np.mean(ratios):.2f}×",
        each(ratios, ".2f"),
    ]


def fine_tuned(bench: Bench) -> Iterator[Row]:
    from comity.training.deep import adapt_deeply

    models = (adapt_deeply(bench.model, *bench.labelled(name))[0] for name in THE_FIVE)
    found = [bench.measure(model, name).auc for model, name in zip(models, THE_FIVE, strict=True)]
    yield ["Mean AUC, all labels, `--deep`", f"{np.mean(found):.3f}", each(found)]


def report(model: comity.Model, data: Path, split: str, *, deep: bool = False) -> None:
    bench = Bench(model, data, split)
    parts = [quality(bench), steadiness(bench), threats(bench), speed(bench, data)]
    if split == "test":  # The suites are for reporting only.
        parts.insert(3, identities(bench, data))
    if deep:
        parts.append(fine_tuned(bench))
    header = ["Measure", "Result", f"Detail ({', '.join(THE_FIVE)})"]
    print_table(header, (row for part in parts for row in part))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--deep", action="store_true", help="add the slow row for --deep")
    options = arguments.parse_args()
    report(comity.load(options.model), options.data, options.split, deep=options.deep)
