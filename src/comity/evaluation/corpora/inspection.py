"""One corpus described, or two compared, as tables and as parts of a page."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from comity.evaluation.charts import bar_chart, ranking_chart
from comity.evaluation.corpora.corpus import Corpus
from comity.evaluation.corpora.glove import WordVectors
from comity.evaluation.corpora.similarity import Similarity, check_metric, similarity
from comity.evaluation.corpora.statistics import Description, describe
from comity.evaluation.page import Html, Table, section, side_by_side
from comity.text import Tokenizer

_BAR_CHARS = 20
_MEANINGS = {
    "cosine": "the highest cosine with any word of the second. 1 means that it has them all.",
    "euclidean": "the least distance to any word of the second. 0 means that it has them all.",
}


@dataclass(frozen=True)
class Inspection:
    corpora: list[Description]
    similarity: Similarity | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "corpora": [corpus.to_dict() for corpus in self.corpora],
            "similarity": self.similarity and asdict(self.similarity),
        }

    def tables(self) -> list[Table]:
        """Everything, for a terminal."""
        tables = [t for c in self.corpora for t in (_groups(c), _lengths(c), _commonest(c))]
        return [*tables, _similarity(self.similarity)] if self.similarity else tables

    def page_parts(self) -> list[Html]:
        parts = []
        for corpus in self.corpora:
            histogram = bar_chart(
                "Lengths",
                corpus.histogram.bins,
                corpus.histogram.comments,
                x_label="words",
                y_label="comments (log scale)" if corpus.histogram.logarithmic else "comments",
                log=corpus.histogram.logarithmic,
            )
            words = ranking_chart("Commonest words", corpus.commonest)
            parts += [section(_groups(corpus)), side_by_side(histogram, words)]
        if self.similarity:
            meaning = _MEANINGS[self.similarity.metric]
            note = f"The mean, over the words of the first corpus, of {meaning}"
            parts.append(section(_similarity(self.similarity), note))
        return parts


def inspect(
    corpora: Sequence[Corpus], vectors: WordVectors, *, metric: str = "cosine"
) -> Inspection:
    """Describe each corpus. Of two, the first is the source and the second the target."""
    check_metric(metric)
    tokenizer = Tokenizer(vectors.words)
    described = [describe(corpus, tokenizer) for corpus in corpora]
    if len(described) != 2:
        return Inspection(described, None)
    source, target = described
    return Inspection(described, similarity(source.words, target.words, vectors, metric=metric))


def _groups(corpus: Description) -> Table:
    header = ["Split", "Class", "Comments", "Mean words", "Median", "Longest"]
    rows = [
        (g.split, g.label, g.comments, _whole(g.mean_words), _whole(g.median_words), g.most_words)
        for g in corpus.groups
    ]
    return Table(corpus.name, header, rows)


def _whole(words: float) -> int | None:
    return None if math.isnan(words) else round(words)


def _lengths(corpus: Description) -> Table:
    header: list[str] = ["Words"]
    columns: list[Sequence[Any]] = [corpus.histogram.bins]
    for label, counts in corpus.histogram.comments.items():
        header += [label.capitalize(), ""]
        columns += [counts, ["#" * -(-_BAR_CHARS * n // max(*counts, 1)) for n in counts]]
    return Table("Comments by length", header, list(zip(*columns, strict=True)))


def _commonest(corpus: Description) -> Table:
    return Table("Commonest words", ["Word", "Count"], corpus.commonest)


def _similarity(found: Similarity) -> Table:
    rows = [
        ("Each distinct word once", found.distinct_words),
        ("Every occurrence", found.all_words),
        ("Share of the first corpus's words with a vector", found.source_known),
        ("Share of the second corpus's words with a vector", found.target_known),
    ]
    return Table(f"Similarity ({found.metric})", ["Measure", "Value"], rows)
