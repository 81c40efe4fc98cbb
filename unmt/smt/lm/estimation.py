"""From a corpus to a language model, by either estimator."""

from collections.abc import Sequence

from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.lm.kneser_ney import estimate_in_memory
from unmt.smt.lm.lmplz import estimate_on_disk
from unmt.smt.lm.model import LanguageModel


def estimate(
    corpus: WordCorpus, order: int = 5, prune: Sequence[int] = (0, 0, 1), lmplz: str | None = None
) -> LanguageModel:
    """An interpolated modified Kneser-Ney model without the n-grams seen at most `prune[n - 1]` times.

    The last threshold holds for all higher orders. `lmplz` is the name or path of KenLM's estimator, to use
    instead of ours.
    """
    thresholds = pruning_thresholds(order, prune)
    if not len(corpus.sentences):
        raise UserError("a language model needs at least one sentence")
    if lmplz is None:
        return estimate_in_memory(corpus, thresholds)
    return estimate_on_disk(corpus, thresholds, lmplz)


def pruning_thresholds(order: int, prune: Sequence[int]) -> list[int]:
    """One threshold per order."""
    if order < 1:
        raise UserError(f"the language model's order must be at least 1, not {order}")
    given = list(prune) or [0]
    if given[0] < 0 or given != sorted(given):
        raise UserError(f"the language model's prune={given} must not be negative or decrease")
    return (given + given[-1:] * order)[:order]
