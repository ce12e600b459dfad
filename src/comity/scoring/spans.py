"""Choosing the stretches of a comment that offend."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from comity.text import Tokenizer, Tokens
from comity.text.tokens import Floats, Indices

_OFFENDS = 0.4  # chosen on the dev split of toxic_spans
_NEARBY = np.arange(-8, 9)[:, None]


@dataclass(frozen=True, slots=True)
class Span:
    """`text[start:end]` offends, with probability `score`."""

    start: int
    end: int
    score: float


Spans = tuple[Span, ...]


def choose_spans(
    texts: Sequence[str], tokenizer: Tokenizer, tokens: Tokens, abuse: Floats, offence: Floats
) -> list[Spans]:
    """Join each comment's offending words into stretches. A comment with any text has one.

    For each word, `abuse` is the probability that the comment is abusive at that place, and
    `offence` the probability that the word itself is what offends.
    """
    chosen = _offending(tokens, abuse, offence)
    scores = np.maximum(abuse, offence)[chosen].tolist()
    cuts = chosen.searchsorted(tokens.bounds).tolist()
    found = []
    for text, first, (start, end) in zip(texts, tokens.bounds, pairwise(cuts), strict=False):
        if start < end:
            offsets = tokenizer.offsets(text, (chosen[start:end] - first).tolist())
            found.append(_joined(text, offsets, scores[start:end]))
        else:
            found.append((Span(0, len(text), 0.0),) if text else ())
    return found


def _offending(tokens: Tokens, abuse: Floats, offence: Floats) -> Indices:
    """The places of the words that offend, or of a comment's worst word if none does."""
    lengths = tokens.lengths
    starts, lengths = tokens.bounds[:-1][lengths > 0], lengths[lengths > 0]

    def highest(values: Floats) -> Floats:
        return np.maximum.reduceat(values, starts).repeat(lengths)

    around = np.maximum(_NEARBY + np.arange(len(abuse)), starts.repeat(lengths))
    nearby = abuse.take(np.minimum(around, (starts + lengths - 1).repeat(lengths))).max(axis=0)
    # A rude word in a harmless sentence is not why the comment as a whole is abusive.
    weights = offence * np.minimum(1, nearby / np.maximum(np.minimum(0.25, highest(abuse)), 1e-9))
    return (weights >= np.minimum(_OFFENDS, highest(weights))).nonzero()[0]


def _joined(text: str, offsets: list[tuple[int, int]], scores: list[float]) -> Spans:
    spans: list[Span] = []
    for (start, end), score in zip(offsets, scores, strict=True):
        if spans and not text[spans[-1].end : start].strip():
            last = spans.pop()
            start, end, score = last.start, max(last.end, end), max(last.score, score)
        spans.append(Span(start, end, score))
    return tuple(spans)
