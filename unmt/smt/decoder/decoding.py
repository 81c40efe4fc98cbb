"""Decoding many sentences on all cores. No result depends on the batch or on the number of threads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.decoder.features import read_derivations
from unmt.smt.decoder.nbest import distinct_paths
from unmt.smt.decoder.options import WordMap, collect_options
from unmt.smt.decoder.stacks import ARC, Lattice, Rules, search_sentences
from unmt.smt.decoder.translations import Translations
from unmt.smt.model import PhraseModel
from unmt.threads import own_cores, thread_map

BATCH_TOKENS = 50_000  # they share the scoring of their options
BATCH_STEPS = 1_000_000  # tokens times hypotheses
NBEST_ARCS = 32  # ways into a node that an n-best search remembers


@dataclass(frozen=True)
class Search:
    """Search effort. `margin` and `optimism` are in language-model nats, and so scale with the weights."""

    beam: int = 100  # hypotheses per number of source words covered
    table_limit: int = 20  # options per source phrase; 0 for all
    margin: float = 10.0  # how far behind the best of its stack a hypothesis may fall
    optimism: float = 4.0  # an option is tried if it would get in with context adding this to its estimate

    def __post_init__(self) -> None:
        for name, least in ("beam", 1), ("table_limit", 0), ("margin", 0), ("optimism", 0):
            if not getattr(self, name) >= least:
                raise UserError(f"the decoder's {name} is {getattr(self, name)}; use {least} or more")


NARROW = Search(beam=8, margin=6.0, optimism=4.0)  # for back-translation


def decode(
    model: PhraseModel,
    sentences: WordCorpus | Iterable[Sequence[str]],
    search: Search = Search(),
    nbest: int = 1,
    keep_literals: bool = False,
) -> Translations:
    """Up to `nbest` distinct translations of each tokenised sentence. Unknown words are passed through.

    With `keep_literals`, a phrase pair is used only if both its sides hold the same numbers and addresses.
    """
    if nbest < 1:
        raise UserError(f"nbest is {nbest}; use 1 or more")
    corpus = sentences if isinstance(sentences, WordCorpus) else WordCorpus.from_tokens(sentences)
    words = WordMap.between(corpus, model)
    work = partial(_decode_batch, model, words, search, nbest, keep_literals)
    batches = _batches(corpus.sentences, min(BATCH_TOKENS, BATCH_STEPS // nbest + 1))
    return Translations.concatenate(list(thread_map(work, batches)))


def _batches(sentences: Ragged, most_tokens: int) -> list[Ragged]:
    """Runs of sentences of about equal size, as many for each thread. There is always one."""
    threads, total = own_cores(), sentences.offsets[-1]
    count = threads * (1 + total // (threads * most_tokens))
    cuts = np.unique(np.searchsorted(sentences.offsets, total * np.arange(count) // count))
    return [sentences.take(np.arange(*ends)) for ends in pairwise([*cuts, len(sentences)])]


def _rules(model: PhraseModel, search: Search) -> Rules:
    # Where tuning has left the language model little say, the table's weights give the scale.
    nat = max(abs(model.weight("lm")), np.abs(model.weights[model.groups["table"]]).sum() / 4) or 1.0
    return Rules(
        model.weight("lm"),
        model.weight("distortion"),
        int(model.distortion_limit),
        model.table.reordering is not None,
        float(search.margin * nat),
        float(search.optimism * nat),
    )


def _decode_batch(
    model: PhraseModel, words: WordMap, search: Search, nbest: int, keep_literals: bool, sentences: Ragged
) -> Translations:
    options = collect_options(model, words, sentences, search.table_limit, keep_literals)
    lengths, arcs = sentences.lengths, 1 if nbest == 1 else NBEST_ARCS
    lattice = Lattice.allocate(int(lengths.max(initial=0)), search.beam, arcs, model.distortion_limit)
    run = partial(search_sentences, options, model.lm.automaton, _rules(model, search), lattice)
    best = np.zeros(len(sentences.values), ARC)  # a step that is left unwritten has a `stop` of 0
    empty_score = model.weight("lm") * model.lm.score([[]])[0]
    sizes = np.ones(len(sentences), np.int64)  # hypotheses per sentence
    if nbest == 1:
        run(sentences.offsets, best)
        steps, counts = best[best["stop"] > 0], sentences.keep(best["stop"] > 0).lengths
        scores: NDArray = np.full(len(sentences), empty_score)
        scores[lengths > 0] = best["score"][sentences.offsets[1:][lengths > 0] - 1]
    else:
        found = [(best[:0], sizes[:0], np.zeros(0))]
        for i, length in enumerate(lengths):
            paths, path_scores = np.zeros((nbest, length), ARC), np.full(nbest, empty_score)
            if length:
                run(sentences.offsets[i : i + 2], best)
                sizes[i] = distinct_paths(options, lattice, paths, path_scores)
            written = paths["stop"] > 0
            found.append((paths[written], written[: sizes[i]].sum(axis=1), path_scores[: sizes[i]]))
        steps, counts, scores = map(np.concatenate, zip(*found, strict=True))
    tokens, features, segments = read_derivations(model, words, options, steps, counts)
    return Translations(words.words, offsets_of(sizes), tokens, features, scores, segments)
