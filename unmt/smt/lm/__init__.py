"""N-gram language models: estimation, ARPA files and queries."""

from unmt.smt.lm.model import LanguageModel
from unmt.smt.lm.lookup import Automaton, query

__all__ = ["Automaton", "LanguageModel", "query"]
