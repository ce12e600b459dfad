"""Verdicts as Perspective's scores and spans."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise
from typing import Any

from comity.model import Model
from comity.scoring.verdicts import Verdict

_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’)\]]*\s+|\n\s*")
_MARGIN = 1e-6  # Survives a client that reads scores as 32-bit floats.

Piece = tuple[int, int, Verdict]  # Its offsets count UTF-16 code units.


def toxicity(score: float, threshold: float, cutoff: float) -> float:
    """Stretch each side of the threshold, so that a flagged score is one above the cutoff."""
    if score < threshold:
        return (cutoff - _MARGIN) * score / threshold
    above = (score - threshold) / (1 - threshold) if threshold < 1 else 1.0
    return min(1.0, cutoff + _MARGIN + (1 - cutoff - _MARGIN) * above)


def value_of(verdict: Verdict, name: str, threshold: float, cutoff: float) -> float | None:
    """None where the model can't tell, in this language."""
    if name != "score":
        return verdict.attributes.get(name)
    return None if (score := verdict.score) is None else toxicity(score, threshold, cutoff)


def sentences(model: Model, texts: list[str]) -> Iterator[list[Piece]]:
    """For each comment, the sentences that together cover it, each scored alone."""
    comments = [_split(text) for text in texts]
    verdicts = iter(model.score_many(chain.from_iterable(comments)))
    for comment in comments:
        offsets = accumulate(map(utf16_length, comment), initial=0)
        yield [(begin, end, next(verdicts)) for begin, end in pairwise(offsets)]


def _split(text: str) -> list[str]:
    ends = [m.end() for m in _SENTENCE_END.finditer(text, len(text) - len(text.lstrip()))]
    return [text[start:end] for start, end in pairwise(sorted({0, *ends, len(text)}))]


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def entry(
    value: float, spans: list[tuple[int, int, float]], lowest: float
) -> dict[str, Any] | None:
    """An attribute's part of the answer, without the scores under `lowest`."""
    found: dict[str, Any] = {}
    if kept := [
        {"begin": begin, "end": end, "score": {"value": score, "type": "PROBABILITY"}}
        for begin, end, score in spans
        if score >= lowest
    ]:
        found["spanScores"] = kept
    if value >= lowest:
        found["summaryScore"] = {"value": value, "type": "PROBABILITY"}
    return found or None
