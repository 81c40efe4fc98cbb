"""Beam search for the best translations under a phrase-based model."""

from unmt.smt.decoder.decoding import NARROW, Search, decode
from unmt.smt.decoder.translations import Translations

__all__ = ["NARROW", "Search", "Translations", "decode"]
