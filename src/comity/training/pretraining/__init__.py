"""The recipe for the built-in model: from a folder of corpora to a model folder."""
