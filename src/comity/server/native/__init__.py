"""Comity's own JSON API, under /v1, and its OpenAPI docs."""
