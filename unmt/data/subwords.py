"""Subword vocabularies. Ours is a joint SentencePiece BPE that loses nothing: no NFKC, bytes for unseen characters."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import batched
from pathlib import Path

import numpy as np
import sentencepiece
from numpy.typing import ArrayLike, NDArray

from unmt.data.ragged import Ragged
from unmt.data.words import UNSPACED_CHARACTER

UNKNOWN, START, END, MASK = SPECIALS = range(4)
TAG = START  # marks a source as synthetic; no other source has it
POSITIONS = 256  # pieces that a model takes in one sequence
MAX_PIECES = 120  # per sentence, so that a pair, or a translation twice as long, fits in POSITIONS
BATCH = 4000  # sentences that are encoded at a time
FILE = "subwords.model"
_SPACE = "\u2581"  # how SentencePiece writes a space
_ESCAPED = "\x01"  # stands in for a real one in the text, where no control character is left


def length_limits(lengths: ArrayLike) -> NDArray[np.int64]:
    """The most pieces that the translations of sources of these lengths may have."""
    return np.minimum(2 * np.asarray(lengths, np.int64) + 8, POSITIONS - 2)


class Subwords(ABC):
    """Pieces, numbered after SPECIALS."""

    truecased = True  # whether its models read sentences without their first capital

    @staticmethod
    def learn(sentences: Iterable[str], size: int) -> "Subwords":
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
        return SentencePieces(model.getvalue())

    @staticmethod
    def load(folder: Path) -> "Subwords":
        if (folder / FILE).exists():
            return SentencePieces((folder / FILE).read_bytes())
        from unmt.data.hub_subwords import HubSubwords  # here, as it builds on this module

        return HubSubwords.read(folder)

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _encode(self, sentences: Iterator[str]) -> Iterator[list[int]]: ...

    @abstractmethod
    def decode(self, sentences: Ragged) -> list[str]: ...

    @abstractmethod
    def _text(self, piece: int) -> str: ...

    def fits(self, sentence: str, limit: int = MAX_PIECES) -> bool:
        return len(next(self._encode(iter([sentence])))) <= limit

    def encode(self, sentences: Iterable[str]) -> Ragged:
        return Ragged.from_rows(self._encode(iter(sentences)))

    @cached_property
    def texts(self) -> list[str]:
        """What each piece writes, with the space before it; nothing for a special piece or a byte."""
        return ["" if piece in SPECIALS else self._text(piece) for piece in range(len(self))]

    @cached_property
    def starts_word(self) -> NDArray[np.bool_]:
        """For each piece, whether a space comes before it or its script has no spaces."""
        return np.array([text[:1] == " " or bool(UNSPACED_CHARACTER.match(text)) for text in self.texts])


class SentencePieces(Subwords):
    def __init__(self, model: bytes) -> None:
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(self._model)

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    def fits(self, sentence: str, limit: int = MAX_PIECES) -> bool:
        return len(sentence.encode()) < limit or len(self.split(sentence)) <= limit

    @cached_property
    def names(self) -> list[str]:
        """The pieces as `split` spells them."""
        return [self._processor.id_to_piece(piece) for piece in range(len(self))]

    def split(self, text: str) -> list[str]:
        return self._processor.encode(text.replace(_SPACE, _ESCAPED), out_type=str)

    def join(self, pieces: list[str]) -> str:
        text = "".join(pieces)  # only bytes and special pieces need the library
        text = self._processor.decode(pieces) if "<" in text else text.replace(_SPACE, " ").lstrip(" ")
        return text.replace(_ESCAPED, _SPACE)

    def _encode(self, sentences: Iterator[str]) -> Iterator[list[int]]:
        for block in batched(sentences, BATCH):
            yield from self._processor.encode([line.replace(_SPACE, _ESCAPED) for line in block])

    def decode(self, sentences: Ragged) -> list[str]:
        return [self._processor.decode(row.tolist()).replace(_ESCAPED, _SPACE) for row in sentences]

    def _text(self, piece: int) -> str:
        return (
            "" if self._processor.is_byte(piece) else self._processor.id_to_piece(piece).replace(_SPACE, " ")
        )
