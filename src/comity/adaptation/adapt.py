"""From a starting model and a community's decisions to the adapted model's contents."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from comity.adaptation import heads
from comity.adaptation.decisions import Decisions, deal_folds
from comity.adaptation.features import Features
from comity.adaptation.fitting import NEVER_LEFT_OUT, Blend, Rows, fit_correction
from comity.adaptation.mentions import mention_weights, mentions
from comity.adaptation.outcome import Change, Outcome
from comity.adaptation.sample import Sample
from comity.adaptation.start import Start
from comity.adaptation.thresholds import Aim, choose_cut
from comity.errors import InputError
from comity.scoring.folder import Contents
from comity.scoring.language import UNDETERMINED
from comity.scoring.scorer import Probabilities, sigmoid
from comity.text.tokens import Floats

# A model for all comers is too sure of itself in any one community; an adapted one is not.
_PRIOR_SLOPE, _PRIOR_SLOPE_IF_ADAPTED = 0.6, 0.95
_CALIBRATION_GAIN = 2.0  # in log-likelihood
_PROBABLY, _CLEARLY, _BEYOND_DOUBT = 1.6, 2.3, 3.1  # standard errors of an AUC above chance
# A language needs a fair share of the labels or, given plenty, of the foreign ones: a smaller share
# may be slang, or a related language misnamed.
_LANGUAGE_COMMENTS, _PLENTY, _LANGUAGE_SHARE = 20, 300, 0.15

_REASONS: dict[Change, str] = {
    "adapted": "The model is adapted: it does better on comments left out of the fit.",
    "calibrated": "The labels show no gain in ranking comments, so the model keeps its order, "
    "and only its scores and threshold are set to yours. More labels may show one.",
    "threshold": "The labels show no gain, so the scores stay those of the starting model, "
    "and only the threshold is set. More labels may show one.",
    "none": "The labels show no gain, so the result stays at the starting model. "
    "More labels may show one.",
}


def adapt(
    contents: Contents, decisions: Decisions, aim: Aim, everything: Sample | None = None
) -> tuple[Contents, Outcome]:
    """`everything` is the comments as already read, by any network with the same vocabulary."""
    given = Start(contents)
    everything = everything or Sample.read(given.network, decisions.texts, decisions.abusive)
    start, sample, notes = _choose_start(given, everything, decisions)
    taught, all_rows = _with_mentions(start, sample, decisions.weights[sample.places])
    rows = all_rows.judged
    _check_not_inverted(sample, rows.start, start.languages)
    features = Features(sample.network, taught.tokens, taught.readings, all_rows.start)
    fit = fit_correction(features, all_rows)
    languages = _languages(sample, fit.blend, start.languages)
    readable = np.isin(sample.languages, languages)
    if readable.any():
        rows = replace(rows, weights=rows.weights * readable)
    change, blend = _choose_change(sample, rows, fit.blend, readable)
    if languages != start.languages:
        change, blend = "adapted", fit.blend

    rescored = change != "none"
    if aim and not rescored:
        change = "threshold"

    contents, words, threshold = start.contents, [], start.threshold
    if change != "none":
        threshold = _threshold(sample, rows, blend, aim, change)
    if rescored or decisions.classes:
        head = start.head
        if rescored:
            correction = features.fold(features.weighted(fit.coefficients[:, -1:], blend.shares))
            head = heads.scored_by(start, sample, correction, blend, threshold)
            words = heads.telling_words(start, sample, correction)
        else:
            notes.append("Its verdicts now also carry a probability for each of your classes.")
        if decisions.classes:
            weights = all_rows.weights * (all_rows.folds != NEVER_LEFT_OUT)
            head = heads.with_classes(head, decisions, taught, features, weights, fit.penalty)
        contents = start.with_head(head, languages, sample.fingerprints)
    contents = Contents({**contents.settings, "threshold": threshold}, contents.files)

    before = start.scores(sample)
    after = sigmoid(blend.logits) if rescored else before
    outcome = Outcome(
        change,
        _REASONS[change],
        notes + _language_notes(sample, start.languages, languages),
        decisions.texts,
        decisions.abusive,
        np.isin(everything.places, sample.places[sample.firsts]),
        _for_every_row(everything, sample, before, start.languages),
        _for_every_row(everything, sample, after, languages),
        start.threshold,
        threshold,
        words,
        {name: name in decisions.abusive_classes for name in decisions.class_names},
    )
    doubts = aim.doubts(outcome.after.precision, outcome.after.recall) if aim else []
    return contents, replace(outcome, notes=[*outcome.notes, *doubts])


def _choose_start(
    given: Start, everything: Sample, decisions: Decisions
) -> tuple[Start, Sample, list[str]]:
    """A model can't be judged on what it was fitted on: either its head goes, or those rows do."""
    sample = everything.where((everything.tokens.lengths > 0) & (decisions.weights > 0))
    sample.check_enough()
    if given.is_superseded_by(sample.keys):
        note = (
            "These labels include those that the starting model was adapted on, so it is fitted "
            "afresh on all of them, and compared with the model before any adapting."
        )
        return given.without_head(), sample, [note]
    known = np.isin(sample.fingerprints, given.seen)
    if not known.any():
        return given, sample, []
    sample = sample.where(~known)
    sample.check_enough("comments that are new to the starting model")
    return given, sample, [f"The starting model already knows {known.sum():,} of these labels."]


def _with_mentions(start: Start, sample: Sample, weights: Floats) -> tuple[Sample, Rows]:
    """All that the fit learns from: the labelled comments, then the sentences that name groups."""
    weights, sentences = weights * sample.shares(), mentions(start.network)
    both = sample.followed_by(sentences)
    return both, Rows(
        start.logits(both),
        both.abusive.astype(np.float32),
        np.append(weights, mention_weights(sentences, weights.sum())),
        np.append(deal_folds(sample.keys, sample.abusive), np.full(len(sentences), NEVER_LEFT_OUT)),
        _PRIOR_SLOPE_IF_ADAPTED if start.adapted else _PRIOR_SLOPE,
    )


def _check_not_inverted(sample: Sample, logits: NDArray[np.floating], languages: list[str]) -> None:
    readable = np.isin(sample.languages, languages)
    area, errors = sample.where(readable).agreement(logits[readable])
    # Among flagged comments alone the order may be reversed, while most labels still agree.
    agreeing = ((logits > 0) == sample.abusive)[readable]
    if area < 0.35 and errors < -_CLEARLY and agreeing.mean() < 0.6:
        raise InputError(
            "The labels look inverted: the comments marked harmless read as the abusive ones "
            f"(AUC {area:.2f}). 1 means abusive; name any other such label with --positive."
        )


def _choose_change(
    sample: Sample, rows: Rows, adapted: Blend, readable: NDArray[np.bool_]
) -> tuple[Change, Blend]:
    """The largest change that the labels bear out."""
    calibrated, sample = rows.calibrated, sample.where(readable)
    area_before, errors_before = sample.agreement(rows.start[readable])
    area, errors = sample.agreement(adapted.logits[readable])
    gain = rows.loss(calibrated.logits) - rows.loss(adapted.logits)
    # Labels that the starting model finds no sense in may be noise, so they must show more.
    needed = _CLEARLY if errors_before > _PROBABLY else _BEYOND_DOUBT
    if gain > 0 and area > area_before and errors > needed:
        return "adapted", adapted
    gain = rows.loss(rows.start) - rows.loss(calibrated.logits)
    if gain > _CALIBRATION_GAIN and errors_before > _CLEARLY:
        return "calibrated", calibrated
    return "none", replace(calibrated, logits=rows.start)


def _threshold(sample: Sample, rows: Rows, blend: Blend, aim: Aim, change: Change) -> float:
    chances = sigmoid((rows.calibrated if change == "threshold" else blend).logits)
    unseen = sample.unseen_mild() * rows.weights.sum()
    cut = choose_cut(blend.logits, chances, rows.labels, rows.weights, aim, unseen)
    if not aim:
        # Unlabelled comments score below these, or among the lowest if a correction lifts them.
        lowest = 0.15 if unseen and change == "adapted" else 0
        cut = max(cut, float(np.quantile(blend.logits, lowest)))
    return float(sigmoid(np.array(cut)))


def _for_every_row(
    everything: Sample, sample: Sample, scores: Probabilities, languages: list[str]
) -> Probabilities:
    """The sample's scores in their places. An empty comment has 0, and any other left out NaN."""
    spread = np.where(everything.tokens.lengths > 0, np.nan, 0)
    spread[sample.places] = np.where(np.isin(sample.languages, languages), scores, np.nan)
    return spread


def _languages(sample: Sample, adapted: Blend, known: list[str]) -> list[str]:
    """The known languages, and those in which the fit clearly tells abuse from the rest."""
    counts = Counter(sample.languages[sample.firsts & (sample.languages != "en")].tolist())
    needed = min(_LANGUAGE_SHARE * len(sample), max(_PLENTY, _LANGUAGE_SHARE * counts.total()))
    needed = max(needed, _LANGUAGE_COMMENTS)
    learned = []
    for language in sorted(counts.keys() - {*known, UNDETERMINED}):
        own = sample.languages == language
        if (
            counts[language] >= needed
            and sample.where(own).agreement(adapted.logits[own])[1] > _CLEARLY
        ):
            learned.append(language)
    return known + learned


def _language_notes(sample: Sample, before: list[str], after: list[str]) -> list[str]:
    notes = [f"The model now reads the language '{code}'." for code in after[len(before) :]]
    unread = Counter(sample.languages[~np.isin(sample.languages, after)].tolist())
    return notes + [
        f"{count:,} comments are in the language '{code}', which these labels don't suffice to "
        "teach. Such comments stay unscored until more of them are labelled."
        for code, count in unread.most_common()
        if count > 0.1 * len(sample)
    ]
