"""Measuring a model on labelled comments, and describing corpora."""
