"""What a model says of one comment, and of many."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from comity.scoring.spans import Spans
from comity.text.tokens import blocks

_EXPLAINED_CHARS = 300_000  # enough to fill the network's batches, in a few hundredths of a second


@dataclass(frozen=True)
class Scale:
    """How to read a model's rows of probabilities: the score, then attributes, then classes."""

    threshold: float
    attribute_names: tuple[str, ...]
    class_names: tuple[str, ...]
    explain: Callable[[Sequence[str]], list[Spans]]

    @property
    def doubt(self) -> float:
        """The lowest score that has spans."""
        return self.threshold / 2


class Explanations:
    """The spans of some comments, found together when the first of them is asked for."""

    def __init__(self, texts: Sequence[str], scale: Scale) -> None:
        self._texts = texts
        self._found: dict[str, Spans] = {}
        self.scale = scale

    def of(self, text: str) -> Spans:
        if not self._found:
            self._found = dict(zip(self._texts, self.scale.explain(self._texts), strict=True))
        return self._found[text]


class Verdict:
    """A model's answer for one comment. Read-only."""

    __slots__ = ("_explanations", "_language", "_row", "_scale", "_text")

    def __init__(
        self, text: str, row: list[float], language: str, explanations: Explanations
    ) -> None:
        self._text = text
        self._row = row
        self._language = language
        self._explanations = explanations
        self._scale = explanations.scale

    @property
    def score(self) -> float | None:
        """The probability that the community finds the comment abusive; None if not supported."""
        return self._row[0] if self.supported else None

    @property
    def flagged(self) -> bool:
        """Whether the score reaches the model's threshold."""
        return self._row[0] >= self._scale.threshold

    @property
    def supported(self) -> bool:
        """False for a language that the model can't read."""
        return not math.isnan(self._row[0])

    @property
    def language(self) -> str:
        """The code of the language that the comment seems to be in; "en" when in doubt."""
        return self._language

    @property
    def attributes(self) -> dict[str, float]:
        """A probability for each kind of abuse. Empty where the model doesn't know them."""
        return _named(self._scale.attribute_names, self._row[1:])

    @property
    def classes(self) -> dict[str, float]:
        """A probability for each of the community's own classes, if it has any."""
        return _named(self._scale.class_names, self._row[1 + len(self._scale.attribute_names) :])

    @property
    def spans(self) -> Spans:
        """The offending stretches, found when first read. None below half the threshold."""
        return self._explanations.of(self._text) if self._row[0] >= self._scale.doubt else ()

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON can hold it."""
        return {
            "score": self.score,
            "flagged": self.flagged,
            "supported": self.supported,
            "attributes": self.attributes,
            **({"classes": self.classes} if self._scale.class_names else {}),
            "spans": [{"start": s.start, "end": s.end, "score": s.score} for s in self.spans],
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the spans, in place of the model and the neighbouring comments."""
        scale = replace(self._scale, explain=partial(_given, self.spans))
        return Verdict, (self._text, self._row, self._language, Explanations([self._text], scale))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verdict) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        score = "None" if self.score is None else f"{self.score:.3f}"
        return f"Verdict(score={score}, flagged={self.flagged}, supported={self.supported})"


class Verdicts(Sequence[Verdict]):
    """Verdicts in the order of their comments, also readable as NumPy columns."""

    def __init__(
        self,
        texts: Sequence[str],
        rows: NDArray[np.float64],
        languages: list[str],
        scale: Scale,
        explanations: list[Explanations] | None = None,
    ) -> None:
        rows.flags.writeable = False
        self._texts = texts
        self._rows = rows
        self._languages = languages
        self._scale = scale
        self._explanations = explanations or _in_groups(texts, rows[:, 0] >= scale.doubt, scale)

    @property
    def scores(self) -> NDArray[np.float64]:
        """NaN where a comment is not supported."""
        return self._rows[:, 0].copy()

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return self._rows[:, 0] >= self._scale.threshold

    @property
    def supported(self) -> NDArray[np.bool_]:
        return ~np.isnan(self._rows[:, 0])

    @property
    def languages(self) -> list[str]:
        return list(self._languages)

    @property
    def attributes(self) -> dict[str, NDArray[np.float64]]:
        """A column for each attribute, with NaN where a comment has none."""
        return dict(zip(self._scale.attribute_names, self._rows.T[1:].copy(), strict=False))

    @property
    def classes(self) -> dict[str, NDArray[np.float64]]:
        columns = self._rows.T[1 + len(self._scale.attribute_names) :].copy()
        return dict(zip(self._scale.class_names, columns, strict=True))

    def __len__(self) -> int:
        return len(self._texts)

    @overload
    def __getitem__(self, at: int) -> Verdict: ...
    @overload
    def __getitem__(self, at: slice) -> "Verdicts": ...
    def __getitem__(self, at: int | slice) -> "Verdict | Verdicts":
        if isinstance(at, slice):
            parts = self._texts[at], self._rows[at], self._languages[at]
            return Verdicts(*parts, self._scale, self._explanations[at])
        row = self._rows[at].tolist()
        return Verdict(self._texts[at], row, self._languages[at], self._explanations[at])

    def __iter__(self) -> Iterator[Verdict]:
        rows = map(np.ndarray.tolist, self._rows)
        return map(Verdict, self._texts, rows, self._languages, self._explanations)

    def __repr__(self) -> str:
        return f"Verdicts({len(self)} comments, {self.flagged.sum()} flagged)"


def _in_groups(
    texts: Sequence[str], doubtful: NDArray[np.bool_], scale: Scale
) -> list[Explanations]:
    """For each comment, the explanations that it shares with its neighbours."""
    shared = []
    for block in blocks(texts, _EXPLAINED_CHARS):
        own = [*compress(texts[block], doubtful[block].tolist())]
        shared += [Explanations(own, scale)] * (block.stop - block.start)
    return shared


def _given(spans: Spans, _: Sequence[str]) -> list[Spans]:
    return [spans]


def _named(names: tuple[str, ...], values: list[float]) -> dict[str, float]:
    return {name: value for name, value in zip(names, values, strict=False) if value == value}
