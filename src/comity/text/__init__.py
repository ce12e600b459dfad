"""The one path from a comment to its words, shared by training, adapting and scoring."""

from comity.text.grams import GRAM_BUCKETS, Grams, hash_grams
from comity.text.tokenizer import MAX_COMMENT_CHARS, Tokenizer, check_comments, list_comments
from comity.text.tokens import Tokens, WordTable

__all__ = [
    "GRAM_BUCKETS",
    "MAX_COMMENT_CHARS",
    "Grams",
    "Tokenizer",
    "Tokens",
    "WordTable",
    "check_comments",
    "hash_grams",
    "list_comments",
]
