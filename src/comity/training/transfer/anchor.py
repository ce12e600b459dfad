"""Keeping attributes and spans meaningful while the score learns other rules.

They share the LSTM with the score and have no labels in a user's corpus, so they are held to what
the starting network says at every word. A corpus may hold no threat or slur at all, so each batch
is joined by a few of pretraining's contrast sentences.
"""

import random
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from comity.text import Tokenizer, Tokens
from comity.training.network import AbuseNetwork, States
from comity.training.pretraining.templates import contrasts

_WEIGHT = 1.0
_SENTENCES, _SENTENCE_WORDS = 16, 20


class Anchor:
    def __init__(self, start: AbuseNetwork) -> None:
        self._start = start
        self._sentences = Tokenizer(start.vocabulary).encode(_sentences())

    def loss(self, network: AbuseNetwork, tokens: Tokens, states: States) -> Tensor:
        """How far `network` has drifted, given its `states` on a batch."""
        rows = torch.randint(len(self._sentences), (_SENTENCES,)).numpy()
        sentences = self._sentences.take(rows, max_words=_SENTENCE_WORDS)
        elsewhere = self._drift(network, sentences, states_of(network, sentences))
        return _WEIGHT * (self._drift(network, tokens, states) + elsewhere)

    def _drift(self, network: AbuseNetwork, tokens: Tokens, states: States) -> Tensor:
        with torch.no_grad():
            before = self._start.head(states_of(self._start, tokens).values)
        drift = smooth_l1_loss(network.head(states.values), before, reduction="none")
        return states.flat(drift[..., 1:]).mean()


def states_of(network: AbuseNetwork, tokens: Tokens) -> States:
    return network.states(network.vectors(tokens), tokens.lengths)


@cache
def _sentences() -> list[str]:
    written = contrasts(random.Random(0), each=1)
    return [sentence.text for sentence in written if any(map(str.isalpha, sentence.text))]
