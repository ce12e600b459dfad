import random

import numpy as np
import pytest

from comity.evaluation.corpora.corpus import UNSPLIT, Corpus, Split
from comity.evaluation.corpora.glove import WordVectors
from comity.training.transfer import from_glove

FILLERS = ["the", "a", "page", "edit", "game", "today", "this", "is", "my", "your", "good", "new"]
# Only the source calls anyone a moron, only the target a turnip, and nobody says imbecile.
VOCABULARY = [*FILLERS, "moron", "turnip", "imbecile"]


@pytest.fixture(scope="session")
def make_corpus():
    def make(word, rows, *, abusive_with_word=True, longest=8):
        rng = random.Random(f"{word}{rows}")
        texts, labels = [], []
        for row in range(rows):
            words = rng.choices(FILLERS, k=rng.randint(3, longest))
            if row % 2:
                words.insert(rng.randrange(3), word)
            texts.append(" ".join(words))
            labels.append(int(bool(row % 2) == abusive_with_word))
        return Corpus(word, {UNSPLIT: Split(texts, np.array(labels))})

    return make


@pytest.fixture(scope="session")
def source(make_corpus):
    return make_corpus("moron", 300, longest=14).for_training()


@pytest.fixture(scope="session")
def target(make_corpus):
    return make_corpus("turnip", 100).for_training()


@pytest.fixture(scope="session")
def vectors():
    table = np.random.default_rng(0).normal(0, 0.3, (len(VOCABULARY), 8)).astype(np.float32)
    table[-3, 0] = table[-2, 1] = 3
    table[-1] = table[-3] + 0.05
    return WordVectors(VOCABULARY, table)


@pytest.fixture(scope="session")
def start(vectors):
    return from_glove(vectors, cells=6)
