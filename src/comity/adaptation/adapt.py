"""From a starting model and a community's decisions to the adapted model's contents."""


import numpy as np

from comity.adaptation.decisions import Decisions, deal_folds
from comity.adaptation.features import Features
from comity.adaptation.fitting import Rows, fit_correction
from comity.adaptation.outcome import Outcome
from comity.adaptation.sample import Sample
from comity.adaptation.thresholds import Aim, choose_cut
from comity.scoring.folder import Contents
from comity.scoring.head import HEAD, MAX_LOGIT, LinearHead, Weights
from comity.scoring.network import Network
from comity.scoring.scorer import sigmoid

MIN_GAIN = 0.0


def adapt(contents: Contents, decisions: Decisions, aim: Aim) -> tuple[Contents, Outcome]:
    network = Network.shared(contents)
    everything = Sample.read(network, decisions)
    sample = everything.where((everything.tokens.lengths > 0) & (decisions.weights > 0))
    sample.check_enough()
    old = LinearHead.unpack(network, contents) if HEAD in contents.files else None
    old = old or LinearHead(network, Weights.neutral(network), (), (), -MAX_LOGIT, 20, 10**9)
    start = old.logits(sample.tokens, sample.readings)[:, 0]
    rows = Rows(
        start,
        sample.abusive.astype(np.float32),
        decisions.weights[sample.places] * sample.shares(),
        deal_folds(sample.keys, sample.abusive, 5),
    )
    features = Features(network, sample.tokens, sample.readings, start)
    fit = fit_correction(features, rows)
    plain = rows.blend(np.empty((len(start), 0), np.float32))
    before = np.zeros(len(decisions))
    before[sample.places] = sigmoid(start)
    counted = np.zeros(len(decisions), bool)
    counted[sample.places] = sample.firsts
    threshold = contents.settings["threshold"]
    if rows.loss(fit.blend.logits) >= rows.loss(plain.logits) and not aim:
        return contents, Outcome(
            "none",
            "The labels show no gain.",
            (),
            decisions.texts,
            decisions.abusive,
            counted,
            before,
            before,
            threshold,
            threshold,
        )
    blend = fit.blend
    weights = features.fold(features.weighted(fit.coefficients[:, -1:], blend.shares))[0]
    weights = Weights(
        *(new + blend.slope * was[..., :1] for new, was in zip(weights, old.weights, strict=True))
    )
    weights.bias[0] += blend.bias
    floor = float(np.quantile(sample.readings.logits[:, 0], 0.02))
    packed = LinearHead(
        network, weights, (), (), floor, 20, max(64, int(np.quantile(sample.tokens.lengths, 0.98)))
    ).pack()
    after = before.copy()
    after[sample.places] = sigmoid(blend.logits)
    cut = float(
        sigmoid(
            np.array(
                choose_cut(blend.logits, sigmoid(blend.logits), rows.labels, rows.weights, aim)
            )
        )
    )
    new = Contents(
        {**contents.settings, **packed.settings, "threshold": cut},
        {**contents.files, **packed.files},
    )
    return new, Outcome(
        "adapted",
        "The labels show a gain.",
        (),
        decisions.texts,
        decisions.abusive,
        counted,
        before,
        after,
        threshold,
        cut,
    )
