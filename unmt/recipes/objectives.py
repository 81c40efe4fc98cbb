"""Each neural system's defaults for the options under `system.objectives`."""

from unmt.options import Overrides
from unmt.streams.translation import NEVER

ALWAYS = ((0, 1),)

# Lample and Conneau (2019): denoising and back-translation alternate, and denoising fades out.
PUBLISHED: Overrides = {
    "synthetic_share": NEVER,
    "denoising_share": [(0, 0.5)],
    "copied_share": NEVER,
    "denoising_weight": [(0, 1), (1 / 3, 0.1), (1, 0)],
    "word_shuffle": 3,
    "word_drop": 0.1,
    "word_blank": 0.1,
    "label_smoothing": 0,
    "noisy_sources": False,
    "own_pieces_only": False,
    "tags": False,
    "sampling_temperature": 0,
    "sampled_share": 1,
    "frozen_rounds": 0,
    "adversarial_weight": 0,
}
# With little text the published objectives settle on copying, which the target language's own pieces rule out.
WITHOUT_LEXICON = PUBLISHED | {"label_smoothing": 0.1, "own_pieces_only": True}
# Ours: learn to undo the word-by-word translations, then move to the model's own.
FROM_LEXICON = PUBLISHED | {
    "synthetic_share": [(0.25, 1), (0.5, 0.25)],
    "denoising_share": NEVER,
    "denoising_weight": ALWAYS,
    "word_drop": 0.05,
    "word_blank": 0.05,
    "label_smoothing": 0.1,
    "noisy_sources": True,
    "own_pieces_only": True,
}
# Artetxe et al. (2019): the phrase-based model's share falls to zero as the network's own translations take over.
ITERATIVE_HYBRID = FROM_LEXICON | {
    "synthetic_share": [(0.35, 1), (0.6, 0.3), (1, 0)],
    "sampling_temperature": 0.7,
    "sampled_share": 0.5,
}
PLAIN_HYBRID = FROM_LEXICON | {"synthetic_share": ALWAYS}
SUPERVISED = FROM_LEXICON | {"parallel_share": ALWAYS, "synthetic_share": NEVER}
