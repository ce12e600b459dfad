"""The features of labelled comments, and folding their coefficients into a head's tables.

Features are scaled so that one penalty suits them all: a larger scale is a wider prior.
"""

import numpy as np
from scipy import sparse

from comity.scoring.head import Weights, reading_columns
from comity.scoring.lexicon import (
    PAIR_BUCKETS,
    spelling_rows,
    table_size,
    term_weights,
    terms_of,
    word_codes,
)
from comity.scoring.network import Network, Readings
from comity.text import GRAM_BUCKETS, Tokens, hash_grams
from comity.text.tokens import Floats, Indices

# Chosen on the dev splits of the five English targets. The first four are each the prior's
# standard deviation for all that a block of features adds to a logit.
_ATTRIBUTE_SCALE, _PEAK_SCALE, _MEAN_SCALE, _VECTOR_SCALE = 1.5, 1.0, 0.5, 0.6
_WORD_SCALE, _GRAM_SCALE, _PAIR_SCALE = 1.9, 2.9, 1.2
_BIAS_SCALE, _SLOPE_SCALE = 2.0, 0.2
_FOLDED_WORDS = 20_000  # at a time, which bounds memory with a large vocabulary
_PRIOR_COMMENTS = 3
_HARMLESS_EVIDENCE = 0.4  # A word is more often a mark of abuse than of its absence.


class Lexicon:
    """Comments by terms, and terms by features. Their product is never formed.

    A term is a word or a pair of words. A word's features are itself and its character n-grams.
    """

    def __init__(self, tokens: Tokens) -> None:
        terms = terms_of(tokens)
        distinct, columns = _renumber(terms.ids)
        values = term_weights(terms.lengths).repeat(terms.lengths)
        self.terms = _matrix(
            values, np.arange(len(terms)).repeat(terms.lengths), columns, len(terms)
        )
        self.pair_count = int(distinct.searchsorted(PAIR_BUCKETS))
        self.words = distinct[self.pair_count :] - PAIR_BUCKETS

        grams = hash_grams(tokens.spell(self.words))
        first_gram = table_size(len(tokens.vocabulary)) - GRAM_BUCKETS
        places = [
            distinct[: self.pair_count],
            PAIR_BUCKETS + word_codes(tokens, self.words),
            first_gram + grams.buckets.astype(np.intp),
        ]
        owners = np.arange(len(distinct))
        owners = np.concatenate([owners, owners[self.pair_count :].repeat(grams.counts)])
        values = np.concatenate([np.ones(len(distinct)), (grams.counts**-0.5).repeat(grams.counts)])
        self.places, columns = _renumber(np.concatenate(places))  # in the head's table
        self.parts = _matrix(values, owners, columns, len(distinct))
        counts = self.counts(np.ones(len(tokens), np.float32))
        rarity = np.log1p(len(tokens) / counts) / np.log1p(len(tokens))
        kinds = np.searchsorted([PAIR_BUCKETS, first_gram], self.places, "right")
        # Where many words are unknown, as in another language, their spelling must say more.
        unknown = np.count_nonzero(tokens.ids >= len(tokens.vocabulary)) / max(len(tokens.ids), 1)
        scales = np.array([_PAIR_SCALE, _WORD_SCALE, _GRAM_SCALE * (1 + unknown)])[kinds] * rarity
        self.scales = scales.astype(np.float32)
        self.parts.data *= self.scales[self.parts.indices]

    def counts(self, weights: Floats) -> Floats:
        """For each feature, the total weight of the comments that have it."""
        return self.parts.sign().T @ (self.terms.sign().T @ weights)

    def telling(self, targets: Floats, weights: Floats) -> Floats:
        """[features, columns]: naive Bayes' view of how well each feature tells the targets."""
        abusive, harmless = weights * targets, weights * (1 - targets)
        totals = [side.sum(axis=0) + 0.5 for side in (abusive, harmless)]
        prior = _PRIOR_COMMENTS / (totals[0] + totals[1])
        ratios = np.log(
            (self.counts(abusive) / totals[0] + prior) / (self.counts(harmless) / totals[1] + prior)
        )
        return np.maximum(ratios, -_HARMLESS_EVIDENCE * ratios)


class Features:
    """The design: a constant, the starting logit, the network's readings, and the lexicon."""

    def __init__(self, network: Network, tokens: Tokens, readings: Readings, start: Floats) -> None:
        self.network = network
        self.lexicon = lexicon = Lexicon(tokens)
        known = lexicon.words[lexicon.words < len(tokens.vocabulary)]
        vectors = network.vectors.known[known]
        counts = lexicon.terms[:, lexicon.pair_count : lexicon.pair_count + len(known)]
        vectors = counts @ (vectors * _vector_weights(vectors, known))
        values = np.concatenate([reading_columns(readings), vectors], axis=1)
        self._means = values.mean(axis=0)
        values -= self._means
        half = network.feature_count // 2
        sizes = [readings.logits.shape[1], half, half, vectors.shape[1]]
        variances = np.add.reduceat(np.square(values).mean(axis=0), np.cumsum([0, *sizes[:-1]]))
        wanted = np.array([_ATTRIBUTE_SCALE, _PEAK_SCALE, _MEAN_SCALE, _VECTOR_SCALE], np.float32)
        scales = np.repeat(wanted / np.sqrt(variances + 0.05), sizes)
        # Turning the readings to their principal axes changes no result, and speeds up the solver.
        axes = np.linalg.eigh((values.T @ values) * np.outer(scales, scales))[1]
        self._axes = scales[:, None] * axes
        self._start_mean = start.mean()
        fixed = [np.full_like(start, _BIAS_SCALE), (start - self._start_mean) * _SLOPE_SCALE]
        self.dense = np.column_stack([*fixed, values @ self._axes])
        self._split = self.dense.shape[1]

    def __len__(self) -> int:
        return int(self._split) + len(self.lexicon.places)

    def times(self, coefficients: Floats) -> Floats:
        return self.dense @ coefficients[: self._split] + self._lexicon_times(coefficients)

    def transposed_times(self, values: Floats) -> Floats:
        lexicon = self.lexicon
        return np.concatenate([self.dense.T @ values, lexicon.parts.T @ (lexicon.terms.T @ values)])

    def squares_times(self, values: Floats) -> Floats:
        parts, terms = self.lexicon.parts.power(2), self.lexicon.terms.power(2)
        return np.concatenate([np.square(self.dense).T @ values, parts.T @ (terms.T @ values)])

    def leeway(self, targets: Floats, weights: Floats) -> Floats:
        """[lexicon's features, columns]: a feature that leans to one side is freer to count.

        Each column rests on the rows that have weight there, so a fold stays unseen.
        """
        return np.square(self.lexicon.telling(targets, weights) + 0.5, dtype=np.float32)

    def penalties(self, leeway: Floats, penalty: float) -> Floats:
        dense = np.full((self._split, leeway.shape[1]), penalty, np.float32)
        dense[:2] = 1
        return np.concatenate([dense, penalty / leeway])

    def kernel(self, readings_weight: float) -> Floats:
        """[rows, rows]: the prior covariance of the rows' corrections."""
        lexicon = self.lexicon.terms @ self.lexicon.parts
        dense = self.dense.copy()
        dense[:, 2:] *= readings_weight
        return dense @ dense.T + (lexicon @ lexicon.T).toarray()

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
        slopes = coefficients[1] * _SLOPE_SCALE
        bias = coefficients[0] * _BIAS_SCALE - self._means @ dense - self._start_mean * slopes
        table = np.zeros((table_size(len(vocabulary)), coefficients.shape[1]), np.float32)
        table[lexicon.places] = coefficients[self._split :] * lexicon.scales[:, None]
        readings, by_vector = np.split(dense, [-vectors.shape[1]])
        known = table[PAIR_BUCKETS : PAIR_BUCKETS + len(vocabulary)]
        known += vectors @ by_vector * _vector_weights(vectors, np.arange(len(vectors)))
        for first in range(0, len(known), _FOLDED_WORDS):
            part = slice(first, first + _FOLDED_WORDS)
            known[part] += spelling_rows(table, hash_grams(vocabulary[part]))
        return Weights(bias, readings, table)

    def _lexicon_times(self, coefficients: Floats) -> Floats:
        return self.lexicon.terms @ (self.lexicon.parts @ coefficients[self._split :])


def _vector_weights(vectors: Floats, ranks: Indices) -> Floats:
    """What brings each word's vector to a length that grows with the word's rarity."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-6
    return (np.log(ranks + 2, dtype=np.float32) / 10 / lengths)[:, None]


def _renumber(values: Indices) -> tuple[Indices, Indices]:
    """The distinct values, and the place of each value among them."""
    present = np.bincount(values) > 0
    return present.nonzero()[0], (present.cumsum() - 1)[values]


def _matrix(values: np.ndarray, rows: Indices, columns: Indices, height: int) -> sparse.csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((values.astype(np.float32), places), (height, columns.max() + 1))
