"""N-gram language models: estimation, ARPA files and queries."""

from unmt.smt.lm.arpa import read_arpa, write_arpa
from unmt.smt.lm.estimation import estimate
from unmt.smt.lm.lookup import Automaton, query
from unmt.smt.lm.model import LanguageModel

__all__ = ["Automaton", "LanguageModel", "estimate", "query", "read_arpa", "write_arpa"]
