"""Perspective's v1alpha1 protocol: analyze, suggestscore, discovery and batch."""
