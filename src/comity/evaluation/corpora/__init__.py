"""Corpora and word vectors: reading, splitting, describing and comparing them."""
