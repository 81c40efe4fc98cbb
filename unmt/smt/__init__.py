"""Phrase-based translation in NumPy and Numba."""
