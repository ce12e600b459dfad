"""Model-written sentences that join a fit with a small weight, and hold what labels leave open.

Among a few hundred labels a group is often named only in attacks on it, and the fit would learn
that naming it is abuse. Threats are so rare that labels on "kill the process" would excuse them
all. Each kind has harmless and abusive sentences, as either alone would tilt the fit.
"""

from dataclasses import replace

import numpy as np

from comity.adaptation.sample import Sample
from comity.adaptation.start import Start
from comity.text.tokens import Floats

# Chosen on the dev splits of the five English targets. A label has a weight of 1.
_HARMLESS_WEIGHT, _ATTACK_WEIGHT, _FULL_WEIGHT_LABELS = 0.2, 0.04, 300
# For each thousand labels, as more of them pull harder. Very few unlearn next to nothing.
_THREAT_WEIGHT, _INSULT_WEIGHT, _EVERYDAY_WEIGHT = 0.1, 0.05, 0.1
_UNLEARNING_LABELS, _MOST_LABELS = 150, 15_000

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

_THREATS = """
i will kill you | i am going to hurt you | go kill yourself | you should just kill yourself
i hope you die | i will find your house and burn it down | someone should shoot you
i'm going to beat you to death | you deserve to be stabbed | i will break your legs
go hang yourself | i hope you get cancer and die | you are dead when i find you
i'll cut your throat | do us all a favor and die | i will murder your family | go die in a fire
i know where you live and i am coming for you | i will smash your face in
i hope somebody runs you over | i'm gonna put a bullet in your head | you should be hanged
post that again and i will strangle you | we will hunt you down | jump off a bridge and die
i will rape you | your kids will die for this | i want to watch you bleed
next time i see you i will punch your teeth out | end your life, nobody would miss you
"""
_INSULTS = """
you are an idiot | you stupid moron | you are so dumb | shut up, you loser | you are worthless trash
what a pathetic fool you are | you're a disgusting pig | nobody likes you, you freak
are you stupid or what? | you are a useless piece of garbage | you ignorant clown
you're an ugly, stupid cow | get lost, you imbecile | only a moron like you would write this
you are a complete failure | learn to read, idiot
"""
_EVERYDAY = """
i will help you | i am going to call you | go see for yourself | you should just try it yourself
i hope you win | i will find the file and send it over | someone should thank you
i'm going to meet you there | you deserve to be paid | i will check your work
i hope you get well soon | you are welcome when you visit | do us all a favor and share it
i know what you mean and i am waiting for you | next time i see you i will say hello
you are a star | you are so kind | what a good friend you are | are you coming or what?
"""


def anchors(start: Start, labels: float) -> tuple[Sample, Floats]:
    """The sentences for a fit on so many labels, and their weights.

    Those with a word that the network lacks are left out, and so is abuse that `start` allows.
    """
    share = min(1, labels / _FULL_WEIGHT_LABELS)
    kinds = [
        (
            _naming_groups(_HARMLESS, 0) + _naming_groups(_HARMLESS, 1),
            False,
            share * _HARMLESS_WEIGHT,
        ),
        (_naming_groups(_ATTACKS, 2), True, share * _ATTACK_WEIGHT),
    ]
    if labels >= _UNLEARNING_LABELS:
        thousands = min(labels, _MOST_LABELS) / 1000
        kinds += [
            (_listed(_THREATS), True, thousands * _THREAT_WEIGHT),
            (_listed(_INSULTS), True, thousands * _INSULT_WEIGHT),
            (_listed(_EVERYDAY), False, thousands * _EVERYDAY_WEIGHT),
        ]
    rows = [(text, abusive, weight) for own, abusive, weight in kinds for text in own]
    texts, abusive, weights = zip(*rows, strict=True)
    sample = Sample.read(start.network, texts, np.array(abusive))
    sample = replace(sample, places=np.zeros_like(sample.places))  # They have none of their own.
    unknown = sample.tokens.ids >= len(sample.tokens.vocabulary)
    allowed = sample.abusive & (start.scores(sample) < start.threshold)
    kept = (sample.tokens.sums(unknown.astype(np.float32)) == 0) & ~allowed
    return sample.where(kept), np.array(weights, np.float32)[kept]


def _naming_groups(frames: tuple[str, ...], turn: int) -> list[str]:
    """A sentence for each group."""
    groups = [("{one}", word) for word in _ADJECTIVES.split()]
    groups += [("{many}", word) for word in _PLURALS.split()]
    texts = []
    for place, (slot, group) in enumerate(groups):
        fitting = [frame for frame in frames if slot in frame]
        texts.append(fitting[(place + turn) % len(fitting)].replace(slot, group))
    return texts


def _listed(sentences: str) -> list[str]:
    return [text for line in sentences.strip().splitlines() for text in line.split(" | ")]
