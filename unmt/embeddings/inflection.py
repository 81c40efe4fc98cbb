"""From translations of stems to a lexicon of their forms.

Every form gets the forms of its stem's translations, for a language model to choose among. A pair of forms
gains where it is more alike than its stems are: two plurals follow "two", and a form that was put with the wrong
stem leans towards its own translation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.embeddings.contexts import group_by
from unmt.embeddings.lexicon import Lexicon
from unmt.embeddings.phrases import Inventory
from unmt.embeddings.retrieval import Matrix, paired_products
from unmt.embeddings.space import SharedSpace
from unmt.embeddings.transport import Joint, log_totals

_AGREEMENT = 9.0  # logits for each unit by which the product of two forms' vectors exceeds their stems'
_STEM_LENGTH = 0.67  # of the stem's direction in a form's vector
_MIN_COUNT = 3  # for a form to get a vector of its own
_MOST_VECTORS = 30_000
_TARGET_FORMS = 14  # offered for each stem
_UNLIKELY = np.log(0.005)  # a pair of stems is dropped if it is below this in both directions
_NEGLIGIBLE = np.log(1e-4)  # the same for a source form's candidates
_BLOCK = 10_000  # source forms expanded at a time


@dataclass(frozen=True, eq=False)
class Paradigms:
    inventory: Inventory
    shares: NDArray[np.float64]  # per form, log p(form | stem)
    vectors: Matrix  # first the stems', then those of the forms that have their own
    vector_of: NDArray[np.int64]  # per form, its row there

    @classmethod
    def describe(
        cls, inventory: Inventory, stem_vectors: Matrix, space: SharedSpace, side: int
    ) -> "Paradigms":
        counts, stem_of = inventory.forms.counts, inventory.stem_of
        shares = np.log(counts / inventory.stems.counts[stem_of])
        rows = np.flatnonzero((counts >= _MIN_COUNT) & (shares < 0))
        rows = rows[np.argsort(-counts[rows], kind="stable")[:_MOST_VECTORS]]
        vectors, stems = space.embed(side, inventory.forms, rows), stem_vectors[stem_of[rows]]
        vectors += stems * (_STEM_LENGTH - np.einsum("ij,ij->i", vectors, stems))[:, None]
        vector_of = stem_of.copy()
        vector_of[rows] = len(stem_vectors) + np.arange(len(rows))
        return cls(inventory, shares, np.vstack([_STEM_LENGTH * stem_vectors, vectors]), vector_of)


def inflect(joint: Joint, languages: list[Paradigms], side: int, candidates: int) -> Lexicon:
    """The lexicon from one side to the other. The last source and the last target are the empty phrase."""
    source, target = languages[side], languages[1 - side]
    stems, forms = len(source.inventory.members), len(source.shares)
    totals = [
        log_totals(joint.scores, joint.pairs[i], len(joint.omissions[i]))[joint.pairs[i]] for i in (0, 1)
    ]
    likely = np.flatnonzero(joint.scores - np.minimum(*totals) > _UNLIKELY)
    pairs_of = group_by(joint.pairs[side, likely], likely, stems)
    bases = joint.scores - _AGREEMENT * paired_products(
        languages[0].vectors, languages[1].vectors, joint.pairs
    )
    members = target.inventory.members
    offered = members.keep(members.positions() < _TARGET_FORMS)

    blocks = []
    for start in range(0, forms, _BLOCK):
        block = np.arange(start, min(start + _BLOCK, forms))
        pairs = pairs_of.take(source.inventory.stem_of[block])
        targets = offered.take(joint.pairs[1 - side, pairs.values])
        owners = targets.row_ids()
        rows, columns = block[pairs.row_ids()[owners]], targets.values
        own = np.stack([source.vector_of[rows], target.vector_of[columns]])
        scores = bases[pairs.values[owners]] + source.shares[rows] + target.shares[columns]
        scores += _AGREEMENT * paired_products(source.vectors, target.vectors, own)
        omitted = joint.omissions[side][source.inventory.stem_of[block]] + source.shares[block]
        rows, columns = np.append(rows, block), np.append(columns, np.full(len(block), len(target.shares)))
        blocks.append(_best(rows - start, columns, np.append(scores, omitted), len(block), candidates))
    inserted = joint.omissions[1 - side][target.inventory.stem_of] + target.shares
    blocks.append(_best(np.zeros(len(inserted), np.int64), np.arange(len(inserted)), inserted, 1, candidates))
    return Lexicon(
        [*source.inventory.forms.names, ""],
        [*target.inventory.forms.names, ""],
        Ragged.concatenate([ranked for ranked, _ in blocks]),
        np.concatenate([scores for _, scores in blocks]),
    )


def _best(rows: NDArray, columns: NDArray, scores: NDArray, size: int, limit: int) -> tuple[Ragged, Matrix]:
    """For each of `size` rows its best columns, and their scores."""
    order = np.flatnonzero(scores > log_totals(scores, rows, size)[rows] + _NEGLIGIBLE)
    order = order[np.lexsort((-scores[order], rows[order]))]
    ranked = Ragged(columns[order].astype(np.int32), offsets_of(np.bincount(rows[order], minlength=size)))
    kept = ranked.positions() < limit
    return ranked.keep(kept), scores[order[kept]].astype(np.float32)
