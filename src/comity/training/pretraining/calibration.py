"""Turning a pretrained network's logits into probabilities."""

import logging

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from comity.scoring.scorer import sigmoid
from comity.text import Tokens
from comity.text.tokens import Floats
from comity.training.pretraining.examples import GENERAL, IDENTITY, SCORE, TEACHER, TEMPERATURE
from comity.training.pretraining.task import Pretraining, predict

log = logging.getLogger(__name__)

# Chosen on dev splits. Three readings of the whole comment rank better together than any alone.
_OWN_SHARE, _SIDE_SHARES = 0.25, {TEACHER: 0.5 * TEMPERATURE, GENERAL: 0.25}
_PEAK_SHIFT = 0.12  # balances missed abuse against false flags
_IDENTITY_SHIFT = 0.35  # Hate is rare in training, and missing it is the worse mistake.


@torch.no_grad()
def calibrate(task: Pretraining, tokens: Tokens, labels: Floats) -> None:
    """Platt scaling of both readings on dev comments, folded into the network's head.

    The peak's intercept is not fitted: where its sign changes was learned from every corpus, and
    one corpus's share of abuse should not move it.
    """
    head = task.network.head
    for own, side in zip(head.overall.parameters(), task.side_heads.parameters(), strict=True):
        others = sum(share * side[column - TEACHER] for column, share in _SIDE_SHARES.items())
        own.copy_(own * _OWN_SHARE + others)
    for layer, logits in zip((head, head.overall), predict(task.network, tokens).T, strict=False):
        platt = LogisticRegression(fit_intercept=layer is not head).fit(logits[:, None], labels)
        scale, shift = max(platt.coef_.item(), 0.1), np.sum(platt.intercept_)
        log.info("Calibration: scale %.3f, shift %.3f", scale, shift)
        layer.weight[SCORE] *= scale
        layer.bias[SCORE] = layer.bias[SCORE] * scale + shift
        if layer is head and head.hidden is not None:
            head.hidden.get_parameter("2.weight")[SCORE] *= scale
    head.bias[SCORE] += _PEAK_SHIFT
    head.bias[IDENTITY] += _IDENTITY_SHIFT
    # Bounding the overall reading by the peak raises the mean score. Bring it back to the labels'.
    for _ in range(12):
        scores = sigmoid(predict(task.network, tokens)[:, -1])
        step = (scores.mean() - labels.mean()) / (scores * (1 - scores) + 1e-9).mean()
        head.overall.bias.sub_(float(np.clip(step, -0.5, 0.5)))
