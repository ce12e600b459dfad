"""Fitting a head, a lexicon and a threshold to a community's labels, on NumPy and SciPy."""
