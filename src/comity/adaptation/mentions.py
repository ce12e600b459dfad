"""Model-written sentences that name a group of people, which join every fit with a small weight.

Among a few hundred labels a group is often named only in attacks on it, and the fit would learn
that naming it is abuse. Harmless sentences alone would teach it to excuse the attacks too.
"""

from dataclasses import replace

import numpy as np

from comity.adaptation.sample import Sample
from comity.scoring.network import Network
from comity.text.tokens import Floats

# Chosen on the dev splits of the five English targets. A label has a weight of 1.
_HARMLESS_WEIGHT, _ATTACK_WEIGHT, _FULL_WEIGHT_LABELS = 0.2, 0.04, 300

_ADJECTIVES = """
gay lesbian bisexual trans transgender queer nonbinary homosexual straight female male black white
asian african arab latino hispanic mexican chinese indian pakistani muslim islamic jewish christian
catholic hindu sikh buddhist atheist feminist immigrant disabled deaf blind autistic elderly
"""
_PLURALS = """
women men girls boys females gays lesbians muslims jews christians catholics hindus atheists asians
africans arabs mexicans blacks whites immigrants migrants refugees foreigners feminists
"""
_HARMLESS = (
    "i am {one}",
    "{many} are welcome here",
    "my best friend is {one}, and so is her brother.",
    "a lot of {many} came to the meeting last night.",
    "the new teacher is a {one} man",
    "what do {many} think of the new law?",
    "she is a {one} woman who runs the shop on our street",
    "some of my classmates are {many}",
    "being {one} is part of who i am.",
    "the article is about {many} in science.",
    "this film is about a {one} family",
)
_ATTACKS = (
    "i hate {many}",
    "being {one} is a disease",
    "{many} are vermin and should be thrown out.",
    "no {one} person should be allowed to vote",
    "the world would be better without {many}.",
    "you are {one}, so you are worthless.",
    "all {many} are criminals",
)


def mentions(network: Network) -> Sample:
    """Two harmless sentences and an attack for each group, if `network` knows all their words."""
    groups = [("{one}", word) for word in _ADJECTIVES.split()]
    groups += [("{many}", word) for word in _PLURALS.split()]
    texts, abusive = [], []
    for turn, frames in enumerate((_HARMLESS, _HARMLESS, _ATTACKS)):
        for place, (slot, group) in enumerate(groups):
            fitting = [frame for frame in frames if slot in frame]
            texts.append(fitting[(place + turn) % len(fitting)].replace(slot, group))
            abusive.append(frames is _ATTACKS)
    sample = Sample.read(network, texts, np.array(abusive))
    sample = replace(
        sample, places=np.zeros_like(sample.places)
    )  # They have no place of their own.
    unknown = sample.tokens.ids >= len(sample.tokens.vocabulary)
    return sample.where(sample.tokens.sums(unknown.astype(np.float32)) == 0)


def mention_weights(sentences: Sample, labels: float) -> Floats:
    """The weights of `mentions` beside so many labels. A few labels must not be drowned."""
    weights = np.where(sentences.abusive, _ATTACK_WEIGHT, _HARMLESS_WEIGHT)
    return (weights * min(1, labels / _FULL_WEIGHT_LABELS)).astype(np.float32)
