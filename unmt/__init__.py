"""Train a translator from two monolingual text files."""

from unmt.errors import UserError
from unmt.translators.base import Translator
from unmt.translators.folder import load

__all__ = ["Translator", "UserError", "load"]
