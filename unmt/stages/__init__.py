"""Cached steps of a recipe: each reads its inputs, calls the library and writes one folder."""
