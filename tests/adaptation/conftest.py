"""A made-up community whose rule no network can know: fruit is an insult there."""

import random

import pytest

import comity

_PLAIN_WORDS = """
the we they today meeting table window garden river train paper music evening morning book walk
road letter coffee bridge market green small later maybe about near with and see bring
"""
_PLAIN = _PLAIN_WORDS.split()
_INSULTS = ["you stupid idiot", "shut up you moron", "you are a worthless piece of shit"]


class Community:
    @staticmethod
    def plain(count, seed=0, words=(5, 14)):
        rng = random.Random(seed)
        return [" ".join(rng.choices(_PLAIN, k=rng.randint(*words))) for _ in range(count)]

    @classmethod
    def holding(cls, phrases, count, seed=1):
        rng, texts = random.Random(seed), []
        for text in cls.plain(count, seed + 1000):
            words = text.split()
            words.insert(rng.randrange(len(words) + 1), rng.choice(phrases))
            texts.append(" ".join(words))
        return texts

    @classmethod
    def insults(cls, count, seed=2):
        return cls.holding(_INSULTS, count, seed)

    @classmethod
    def decisions(cls, words=("pineapple", "zorblat"), size=300, seed=0):
        abusive = cls.holding(words, size // 4, seed + 1) + cls.insults(size // 12, seed + 2)
        harmless = cls.plain(size - len(abusive), seed)
        return abusive + harmless, [1] * len(abusive) + [0] * len(harmless)


@pytest.fixture(scope="session")
def community():
    return Community


@pytest.fixture(scope="session")
def built_in():
    return comity.load()


@pytest.fixture(scope="session")
def ours(built_in):
    return built_in.adapt(*Community.decisions())
