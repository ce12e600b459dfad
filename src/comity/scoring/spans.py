"""Choosing the stretches of a comment that offend."""

from dataclasses import dataclass

import numpy as np

from comity.text import Tokenizer
from comity.text.tokens import Floats

_OFFENDS = 0.4  # chosen on the dev split of toxic_spans
_NEARBY = np.arange(-8, 9)[:, None]


@dataclass(frozen=True, slots=True)
class Span:
    """`text[start:end]` offends, with probability `score`."""

    start: int
    end: int
    score: float


def choose_spans(
    text: str, tokenizer: Tokenizer, abuse: Floats, offence: Floats
) -> tuple[Span, ...]:
    """Join the offending words into stretches. There is always at least one.

    For each word, `abuse` is the probability that the comment is abusive at that place, and
    `offence` the probability that the word itself is what offends.
    """
    if not len(abuse):
        return (Span(0, len(text), 0.0),) if text else ()
    nearby = abuse.take(_NEARBY + np.arange(len(abuse)), mode="clip").max(axis=0)
    # A rude word in a harmless sentence is not why the comment as a whole is abusive.
    weights = offence * np.minimum(1, nearby / max(min(0.25, abuse.max()), 1e-9))
    chosen = (weights >= min(_OFFENDS, weights.max())).nonzero()[0].tolist()
    spans: list[Span] = []
    for word, (start, end) in zip(chosen, tokenizer.offsets(text, chosen), strict=True):
        score = float(max(offence[word], abuse[word]))
        if spans and not text[spans[-1].end : start].strip():
            last = spans.pop()
            start, end, score = last.start, max(last.end, end), max(last.score, score)
        spans.append(Span(start, end, score))
    return tuple(spans)
