"""Ranking and calibration with no labels from the community, beside the peers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import comity
from benchmarks.common import THE_FIVE, parser, print_table, read_split
from comity.evaluation.metrics import auc, calibration_error
from comity.scoring.scorer import sigmoid


def ranked(model: comity.Model, texts: list[str]) -> np.ndarray:
    """Scores, with an unsupported comment ranked as the median one."""
    scores = model.score_many(texts).scores
    return np.nan_to_num(scores, nan=np.nanmedian(scores))


def rows(model: comity.Model, data: Path, split: str) -> Iterator[list[str]]:
    from profanity_check import predict_prob

    def all_scores(corpus: dict[str, list]) -> list[np.ndarray]:
        texts = corpus["text"]
        return [
            ranked(model, texts),
            sigmoid(np.array(corpus["bert_toxicity"])),
            predict_prob(texts),
        ]

    def row(measure: str, values: list[float]) -> list[str]:
        return [measure, *(f"{value:.4f}" for value in values)]

    aucs = []
    for name in THE_FIVE:
        corpus = read_split(data, name, split)
        aucs.append([auc(corpus["label"], scores) for scores in all_scores(corpus)])
        yield row(f"AUC, {name}", aucs[-1])
    yield row("**Mean AUC of the five**", np.mean(aucs, axis=0).tolist())
    corpus = read_split(data, "wikipedia", split)
    labels, natural = np.array(corpus["label"]), np.array(corpus["natural_sample"], bool)
    found = all_scores(corpus)
    yield row("AUC, wikipedia", [auc(labels, scores) for scores in found])
    errors = [calibration_error(labels[natural], scores[natural]) for scores in found]
    yield row("Calibration error, wikipedia's natural sample", errors)


def report(model: comity.Model, data: Path, split: str) -> None:
    print_table(
        ["Measure", "Comity", "toxic-bert", "alt-profanity-check"], rows(model, data, split)
    )


if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    report(comity.load(options.model), options.data, options.split)
