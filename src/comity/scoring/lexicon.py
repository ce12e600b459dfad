"""What a community's lexicon sees in a comment: its words and pairs of words, as numbers.

The lexicon is one table. It has a row for each hash of a pair, then for each word of the
vocabulary, then for each hash of any other word, then for each hash of a character n-gram. A known
word's row already includes its n-grams. So no text is stored, and most words cost one look-up.
"""

import numpy as np

from comity.text import GRAM_BUCKETS, Grams, Tokens, WordTable
from comity.text.tokens import Floats, Indices

PAIR_BUCKETS = 1 << 16
NEW_WORD_BUCKETS = 1 << 15
_PRIOR_TERMS = 4  # keeps a word from counting for too much in a very short comment
_START = np.array([-1])


def table_size(vocabulary_size: int) -> int:
    return PAIR_BUCKETS + vocabulary_size + NEW_WORD_BUCKETS + GRAM_BUCKETS


def terms_of(tokens: Tokens) -> Tokens:
    """Each comment's distinct terms: the hash of a pair, or `PAIR_BUCKETS` plus a word's id."""
    known = np.minimum(tokens.ids, len(tokens.vocabulary))
    before = np.concatenate([_START, known])
    before[tokens.bounds] = -1
    pairs = ((before[:-1] * 0x2545F491 + known) * 0x9E3779B1 >> 16) & (PAIR_BUCKETS - 1)
    words = tokens.ids + PAIR_BUCKETS
    if len(tokens) == 1:  # A set is quicker than sorting for the few terms of one comment.
        terms = np.array([*{*pairs.tolist(), *words.tolist()}], np.intp)
        return Tokens(terms, np.array([0, len(terms)]), tokens.vocabulary, tokens.new_words)
    firsts = np.arange(len(tokens) + 1) << 32
    owners = firsts[:-1].repeat(tokens.lengths)
    keys = np.concatenate([owners | pairs, owners | words])
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return Tokens(keys & 0xFFFFFFFF, keys.searchsorted(firsts), tokens.vocabulary, tokens.new_words)


def term_weights(term_counts: Indices) -> Floats:
    """How much each term counts in comments with so many terms."""
    return np.sqrt(2 / (term_counts + _PRIOR_TERMS), dtype=np.float32)


def new_word_codes(tokens: Tokens) -> Indices:
    """For each of `tokens.new_words`, a number past the vocabulary, the same in any batch."""
    grams = tokens.new_grams
    hashes = np.add.reduceat(grams.buckets, grams.starts, dtype=np.intp) % NEW_WORD_BUCKETS
    return hashes + len(tokens.vocabulary)


def word_codes(tokens: Tokens, ids: Indices) -> Indices:
    """`ids`, with those of new words replaced by their codes."""
    return np.concatenate([np.arange(len(tokens.vocabulary)), new_word_codes(tokens)])[ids]


def spelling_rows(table: Floats, grams: Grams) -> Floats:
    """For each word, its n-grams' rows summed and scaled so that long words weigh no more."""
    rows = table[-GRAM_BUCKETS:].take(grams.buckets, axis=0)
    sums = np.add.reduceat(rows, grams.starts, dtype=np.float32)
    sums /= np.sqrt(grams.counts)[:, None]
    return sums


def term_rows(table: Floats, tokens: Tokens, terms: Indices) -> Floats:
    """The lexicon's row for each of `terms`, which come from `tokens`."""
    known = WordTable(table[: PAIR_BUCKETS + len(tokens.vocabulary)], None)
    new_rows = table[:0]
    if tokens.new_words:
        own = table.take(PAIR_BUCKETS + new_word_codes(tokens), axis=0)
        new_rows = own + spelling_rows(table, tokens.new_grams)
    return known.rows(terms, new_rows).astype(np.float32)
