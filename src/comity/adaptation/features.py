"""The features of labelled comments, and folding their coefficients into a head's tables.

Features are scaled so that one penalty suits them all: a larger scale is a wider prior.
"""

import numpy as np
from scipy import sparse

from comity.scoring.head import (
    PAIR_BUCKETS,
    Terms,
    Weights,
    reading_columns,
    spelling_rows,
    word_codes,
)
from comity.scoring.network import Network, Readings
from comity.text import GRAM_BUCKETS, Tokens, hash_grams
from comity.text.tokens import Floats, Indices

LOGIT_SCALE = 0.05
STATE_SCALE = 1.0
VECTOR_SCALE = 1.0
WORD_SCALE = 2.0
GRAM_SCALE = 3.0
PAIR_SCALE = 1.0
BIAS_SCALE = 2.0
SLOPE_SCALE = 0.2


class Lexicon:
    """Comments by terms, and terms by features. Their product is never formed.

    A term is a word or a pair of words. A word's features are itself and its character n-grams.
    """

    def __init__(self, tokens: Tokens) -> None:
        terms = Terms(tokens)
        self.words, columns = _renumber(terms.words)
        pairs, pair_columns = _renumber(terms.distinct_pairs)
        rows = np.concatenate([terms.word_rows, terms.pair_rows])
        columns = np.concatenate([columns, len(self.words) + pair_columns])
        self.terms = _matrix(terms.scales[rows], rows, columns, len(tokens))

        # Features are first numbered by their place in the head's tables, laid end to end.
        grams = hash_grams(tokens.spell(self.words))
        places = [
            GRAM_BUCKETS + PAIR_BUCKETS + word_codes(tokens, self.words),
            GRAM_BUCKETS + pairs,
            grams.buckets.astype(np.intp),
        ]
        owners = [np.arange(self.terms.shape[1]), np.arange(len(self.words)).repeat(grams.counts)]
        values = [np.ones(self.terms.shape[1]), (grams.counts**-0.5).repeat(grams.counts)]
        self.places, columns = _renumber(np.concatenate(places))
        self.parts = _matrix(
            np.concatenate(values), np.concatenate(owners), columns, self.terms.shape[1]
        )
        counts = self.parts.sign().T @ np.bincount(self.terms.indices)
        rarity = np.log1p(len(tokens) / counts) / np.log1p(len(tokens))
        kinds = np.searchsorted([GRAM_BUCKETS, GRAM_BUCKETS + PAIR_BUCKETS], self.places, "right")
        scales = np.array([GRAM_SCALE, PAIR_SCALE, WORD_SCALE])[kinds] * rarity
        self.scales = scales.astype(np.float32)
        self.parts.data *= self.scales[self.parts.indices]


class Features:
    """The design: a constant, the starting logit, the network's readings, and the lexicon."""

    def __init__(self, network: Network, tokens: Tokens, readings: Readings, start: Floats) -> None:
        self.network = network
        self.lexicon = lexicon = Lexicon(tokens)
        known = lexicon.words[lexicon.words < len(tokens.vocabulary)]
        vectors = lexicon.terms[:, : len(known)] @ network.vectors.known[known]
        values = np.concatenate([reading_columns(readings), vectors], axis=1)
        self._means = values.mean(axis=0)
        values -= self._means
        scales = np.repeat(
            [
                LOGIT_SCALE,
                STATE_SCALE / _spread(readings.features),
                VECTOR_SCALE / _spread(vectors),
            ],
            [readings.logits.shape[1], network.feature_count, vectors.shape[1]],
        ).astype(np.float32)
        # Turning the readings to their principal axes changes no result, and speeds up the solver.
        axes = np.linalg.eigh((values.T @ values) * np.outer(scales, scales))[1]
        self._axes = scales[:, None] * axes
        self._start_mean = start.mean()
        fixed = [np.full_like(start, BIAS_SCALE), (start - self._start_mean) * SLOPE_SCALE]
        self.dense = np.column_stack([*fixed, values @ self._axes])
        self._split = self.dense.shape[1]

    def __len__(self) -> int:
        return self._split + len(self.lexicon.places)

    def times(self, coefficients: Floats) -> Floats:
        return self.dense @ coefficients[: self._split] + self._lexicon_times(coefficients)

    def transposed_times(self, values: Floats) -> Floats:
        lexicon = self.lexicon
        return np.concatenate([self.dense.T @ values, lexicon.parts.T @ (lexicon.terms.T @ values)])

    def squares_times(self, values: Floats) -> Floats:
        parts, terms = self.lexicon.parts.power(2), self.lexicon.terms.power(2)
        return np.concatenate([np.square(self.dense).T @ values, parts.T @ (terms.T @ values)])

    def kernel(self) -> Floats:
        """[rows, rows]: the prior covariance of the rows' corrections."""
        lexicon = self.lexicon.terms @ self.lexicon.parts
        return self.dense @ self.dense.T + (lexicon @ lexicon.T).toarray()  # type: ignore[no-any-return]

    def corrections(self, coefficients: Floats) -> Floats:
        """[rows, columns, 2]: what the readings and what the lexicon add to each logit."""
        from_readings = self.dense[:, 2:] @ coefficients[2 : self._split]
        return np.stack([from_readings, self._lexicon_times(coefficients)], axis=2)

    def weighted(self, coefficients: Floats, shares: Floats) -> Floats:
        """Coefficients that give `corrections(coefficients) @ shares`, and nothing else."""
        counts = [2, self._split - 2, len(self) - self._split]
        return coefficients * np.repeat([0, *shares], counts).astype(np.float32)[:, None]

    def fold(self, coefficients: Floats) -> Weights:
        """Tables that give the same logits, apart from the starting logit's part."""
        network, lexicon = self.network, self.lexicon
        vocabulary, vectors = network.tokenizer.vocabulary, network.vectors.known
        dense = self._axes @ coefficients[2 : self._split]
        slopes = coefficients[1] * SLOPE_SCALE
        bias = coefficients[0] * BIAS_SCALE - self._means @ dense - self._start_mean * slopes
        size = GRAM_BUCKETS + PAIR_BUCKETS + len(Weights.neutral(network).words)
        tables = np.zeros((size, coefficients.shape[1]), np.float32)
        tables[lexicon.places] = coefficients[self._split :] * lexicon.scales[:, None]
        grams, pairs, words = np.split(tables, [GRAM_BUCKETS, GRAM_BUCKETS + PAIR_BUCKETS])
        readings, by_vector = np.split(dense, [-vectors.shape[1]])
        words[: len(vocabulary)] += spelling_rows(grams, hash_grams(vocabulary))
        words[: len(vocabulary)] += vectors @ by_vector
        return Weights(bias, readings, words, grams, pairs)

    def _lexicon_times(self, coefficients: Floats) -> Floats:
        return self.lexicon.terms @ (self.lexicon.parts @ coefficients[self._split :])  # type: ignore[no-any-return]


def _spread(values: Floats) -> float:
    return float(np.sqrt(values.var(axis=0).sum())) + 0.1


def _renumber(values: Indices) -> tuple[Indices, Indices]:
    """The distinct values, and the place of each value among them."""
    present = np.bincount(values) > 0
    return present.nonzero()[0], (present.cumsum() - 1)[values]


def _matrix(values: np.ndarray, rows: Indices, columns: Indices, height: int) -> sparse.csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((values.astype(np.float32), places), (height, columns.max() + 1))
