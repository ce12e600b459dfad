"""From comments to probabilities and spans: the network, with the rules around it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from comity.scoring.language import ENGLISH
from comity.scoring.network import Network, Readings
from comity.scoring.spans import Spans, choose_spans
from comity.text import Tokens
from comity.text.tokens import Floats

Probabilities = NDArray[np.float64]


class Head(Protocol):
    """A community's own judgement, laid over a network's readings."""

    @property
    def class_names(self) -> tuple[str, ...]: ...

    def judge(self, tokens: Tokens, readings: Readings) -> Probabilities:
        """For each comment, the probability of abuse and then of each class."""

    def word_shifts(self, tokens: Tokens) -> Floats:
        """For each of `tokens.ids`, how much it adds to the logit of abuse in this community."""


@dataclass(frozen=True)
class Scorer:
    network: Network
    head: Head | None
    languages: Collection[str]
    threshold: float

    def score(self, texts: Sequence[str]) -> tuple[Probabilities, dict[int, str]]:
        """Rows of score, attributes and classes; and the language of each row not in English.

        What the model can't know is NaN.
        """
        tokens = self.network.tokenizer.encode(texts)
        rows = self._probabilities(tokens)
        foreign = self.network.languages.foreign(tokens)
        if foreign:
            rows[list(foreign), 1 : 1 + len(self.network.attribute_names)] = np.nan
            unread = [row for row, language in foreign.items() if language not in self.languages]
            rows[unread] = np.nan
            if unread:
                self._score_english_within(tokens.take(np.array(unread)), unread, rows)
        return rows, foreign

    def explain(self, texts: Sequence[str]) -> list[Spans]:
        tokenizer = self.network.tokenizer
        tokens = tokenizer.encode(texts)
        logits = self.network.word_logits(tokens)
        if self.head is not None:
            logits += self.head.word_shifts(tokens)[:, None]
        abuse, offence = sigmoid(logits).astype(np.float32).T
        return choose_spans(texts, tokenizer, tokens, abuse, offence)

    def _probabilities(self, tokens: Tokens) -> Probabilities:
        readings = self.network.read(tokens, features=self.head is not None)
        rows = sigmoid(readings.logits)
        if self.head is not None:
            judged = self.head.judge(tokens, readings)
            rows = np.concatenate([judged[:, :1], rows[:, 1:], judged[:, 1:]], axis=1)
        return rows

    def _score_english_within(self, tokens: Tokens, places: list[int], rows: Probabilities) -> None:
        """Foreign padding must not hide English abuse: a flagged stretch scores for its comment."""
        owners, stretches = self.network.languages.english_stretches(tokens)
        if not owners or ENGLISH not in self.languages:
            return
        for owner, row in zip(owners, self._probabilities(stretches), strict=True):
            if row[0] >= self.threshold and not rows[places[owner], 0] >= row[0]:
                rows[places[owner]] = row


def sigmoid(logits: NDArray[np.floating[Any]]) -> Probabilities:
    return 0.5 + 0.5 * np.tanh(np.multiply(logits, 0.5, dtype=np.float64))
