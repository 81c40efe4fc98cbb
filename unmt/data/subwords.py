"""A joint SentencePiece BPE vocabulary that loses nothing: no NFKC, and bytes for unseen characters."""

import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.data.words import UNSPACED_CHARACTER

UNKNOWN, START, END, MASK = SPECIALS = range(4)
TAG = START  # marks a source as synthetic; no other source has it
POSITIONS = 256  # pieces that a model takes in one sequence
MAX_PIECES = 120  # per sentence, so that a pair, or a translation twice as long, fits in POSITIONS
FILE = "subwords.model"
_SPACE = "\u2581"  # how SentencePiece writes a space
_ESCAPED = "\x01"  # stands in for a real one in the text, where no control character is left


class Subwords:
    def __init__(self, model: bytes) -> None:
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, sentences: Iterable[str], size: int) -> "Subwords":
        """Learn up to `size` pieces; fewer if the text has too few, more if its alphabet needs them."""
        sentences = list(sentences)
        alphabet = set().union(*sentences)
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, len(SPECIALS) + 256 + 2 * len(alphabet)),
            hard_vocab_limit=False,
            character_coverage=0.99995,
            byte_fallback=True,
            split_digits=True,
            normalization_rule_name="identity",
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            control_symbols=["<mask>"],
            minloglevel=2,
        )
        return cls(model.getvalue())

    @classmethod
    def load(cls, folder: Path) -> "Subwords":
        return cls((folder / FILE).read_bytes())

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(self._model)

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    def fits(self, sentence: str, limit: int = MAX_PIECES) -> bool:
        return len(sentence.encode()) < limit or len(next(self._encode(iter([sentence])))) <= limit

    def encode(self, sentences: Iterable[str]) -> Ragged:
        return Ragged.from_rows(self._encode(iter(sentences)))

    def _encode(self, sentences: Iterator[str]) -> Iterator[list[int]]:
        while block := list(islice(sentences, 10_000)):
            yield from self._processor.encode([line.replace(_SPACE, _ESCAPED) for line in block])

    def decode(self, sentences: Ragged) -> list[str]:
        return [self._processor.decode(row.tolist()).replace(_ESCAPED, _SPACE) for row in sentences]

    @cached_property
    def texts(self) -> list[str]:
        """What each piece writes, with the space before it; nothing for a special piece or a byte."""
        processor = self._processor
        return [
            "" if i in SPECIALS or processor.is_byte(i) else processor.id_to_piece(i).replace(_SPACE, " ")
            for i in range(len(self))
        ]

    @cached_property
    def starts_word(self) -> NDArray[np.bool_]:
        """For each piece, whether a space comes before it or its script has no spaces."""
        return np.array([text[:1] == " " or bool(UNSPACED_CHARACTER.match(text)) for text in self.texts])
