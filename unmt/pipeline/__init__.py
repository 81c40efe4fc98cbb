"""Runs a graph of cached stages. Knows nothing of translation."""
