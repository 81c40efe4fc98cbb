"""Train a translator from two monolingual text files."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from unmt.errors import UserError

if TYPE_CHECKING:
    from unmt.translators.base import Translator
    from unmt.translators.folder import load

__all__ = ["Translator", "UserError", "load"]

_LAZY = {"Translator": "unmt.translators.base", "load": "unmt.translators.folder"}  # `--help` needs no NumPy


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'unmt' has no attribute {name!r}")
    return resolve_name(f"{_LAZY[name]}:{name}")
