"""Building the head that scoring uses from what was fitted."""

from dataclasses import replace

import numpy as np

from comity.adaptation.decisions import Decisions, is_content
from comity.adaptation.features import Features
from comity.adaptation.fitting import Blend, fit_classes
from comity.adaptation.sample import Sample
from comity.adaptation.start import ANY_LENGTH, NO_FLOOR, Start
from comity.scoring.head import MAX_LOGIT, LinearHead, Weights
from comity.text.tokens import Floats

_ALWAYS_WHOLE_WORDS, _LONG_WORDS, _STRETCH_WORDS = 24, 128, (8, 30)
_BEYOND_RARE = 1.25  # A comment only a little longer than the longest labelled is still like them.
_REACH_BELOW_FLOOR = 2.0  # A comment this many logits milder than all labelled is never flagged.
_BLATANT = 1.4  # the network's logit, from which labels must show that a comment is allowed
_WORDS_SHOWN = 15
_LEAST_SHIFT = 0.05


def scored_by(
    start: Start, sample: Sample, correction: Weights, blend: Blend, threshold: float
) -> LinearHead:
    """The starting head, with its logit of abuse calibrated and corrected."""
    weights = Weights(*(np.array(table, np.float32) for table in start.head.weights))
    for table, change in zip(weights, correction, strict=True):
        table[..., :1] = blend.slope * table[..., :1] + change
    weights.bias[0] += blend.bias
    old, lengths = start.head, sample.tokens.lengths
    floor = float(np.quantile(sample.readings.logits[:, 0], 0.005))
    cut = float(np.log(threshold / (1 - threshold)))
    approved = sample.readings.logits[~sample.abusive].max(axis=0) + 0.01  # to allow for rounding
    reordered = blend.shares.any() or old.bar > -MAX_LOGIT
    head = replace(
        old,
        weights=weights,
        floor=floor if old.floor == NO_FLOOR else min(floor, old.floor),
        ceiling=min(cut + _REACH_BELOW_FLOOR, MAX_LOGIT),
        approved=tuple(np.maximum(approved, old.approved or _BLATANT).tolist()),
        bar=cut if reordered else -MAX_LOGIT,
    )
    if not blend.shares.any():
        return head
    # The fit is of whole comments, so at least nine in ten like those labelled are read whole.
    common, rare = np.quantile(lengths, [0.9, 0.99])
    most = max(_ALWAYS_WHOLE_WORDS, int(np.clip(_LONG_WORDS, common, _BEYOND_RARE * rare)))
    return replace(
        head,
        usual_words=int(np.clip(np.median(lengths[sample.abusive]), *_STRETCH_WORDS)),
        most_words=most if old.most_words == ANY_LENGTH else max(most, old.most_words),
    )


def with_classes(
    head: LinearHead,
    decisions: Decisions,
    sample: Sample,
    features: Features,
    weights: Floats,
    penalty: float,
) -> LinearHead:
    """`head` with a column for each class. Classes that it already has are built upon."""
    names, abusive = decisions.class_names, decisions.abusive_classes
    familiar = set(abusive) <= set(head.abusive_classes) and (
        set(names) - set(abusive) <= set(head.class_names) - set(head.abusive_classes)
    )
    if familiar:
        names, abusive = head.class_names, head.abusive_classes
    members = (np.array(decisions.classes)[sample.places, None] == names).astype(np.float32)
    same_side = sample.abusive[:, None] == np.isin(names, abusive)
    offsets = head.logits(sample.tokens, sample.readings)[:, 1:] if familiar else 0 * members
    fitted = fit_classes(features, members, weights[:, None] * same_side, offsets, penalty)
    tables = (
        np.concatenate([old[..., :1], new + old[..., 1:] if familiar else new], axis=-1)
        for old, new in zip(head.weights, features.fold(fitted), strict=True)
    )
    return replace(head, weights=Weights(*tables), class_names=names, abusive_classes=abusive)


def telling_words(start: Start, sample: Sample, correction: Weights) -> list[tuple[str, float]]:
    """The recurring words that `correction` moves furthest up and down, with their shifts."""
    tokens = sample.tokens
    ids = (np.bincount(tokens.ids) >= 3).nonzero()[0]
    recurring = replace(tokens, ids=ids, bounds=np.array([0, len(ids)]))
    shifts = replace(start.head, weights=correction).word_shifts(recurring).tolist()
    pairs = zip(tokens.spell(ids), shifts, strict=True)
    ranked = sorted((pair for pair in pairs if is_content(pair[0])), key=lambda p: -p[1])
    more = [pair for pair in ranked[:_WORDS_SHOWN] if pair[1] > _LEAST_SHIFT]
    return more + [pair for pair in ranked[-_WORDS_SHOWN:] if pair[1] < -_LEAST_SHIFT]
