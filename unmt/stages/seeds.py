"""Stages that bring word pairs into an unsupervised system."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from unmt.data.text import read_lines, write_lines
from unmt.data.words import WordCorpus, lower, lower_tokens, tokenize
from unmt.embeddings.seeds import ENTRY, Seeds, read_entries
from unmt.encoders.word_pairs import likely_pairs
from unmt.errors import UserError
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.smt.real_pairs import aligned_words, number_pairs
from unmt.stages.encoding import Encoded
from unmt.stages.pairs import PairedText
from unmt.stages.text import Monolingual, Words


@dataclass(frozen=True)
class WordPairs(Stage):
    """Writes `Seeds`, with the languages in the order of `words`."""

    words: Mapping[str, Words]

    def corpora(self, work: Workspace) -> list[WordCorpus]:
        return [stage.load(work) for stage in self.words.values()]

    def save(self, work: Workspace, seeds: Seeds) -> Facts:
        seeds.save(work.output / "seeds.tsv")
        return {"word_pairs": len(seeds.pairs), "coverage": round(seeds.coverage(self.corpora(work)), 3)}

    def load(self, work: Workspace) -> Seeds:
        return Seeds.load(work.folder_of(self) / "seeds.tsv")

    def spellings(self, work: Workspace, language: str) -> dict[str, str]:
        """How to write those of its lower-cased words that have a capital."""
        return {}


@dataclass(frozen=True)
class SeedDictionary(WordPairs):
    path: Path
    columns: tuple[str, str]  # their languages

    name = "dictionary"
    supervision = "seed dictionary"

    def run(self, work: Workspace) -> Facts:
        entries = read_entries(self.path)
        if self.columns != tuple(self.words):
            entries = [(b, a) for a, b in entries]
        pairs = list(
            dict.fromkeys((" ".join(lower_tokens(a)), " ".join(lower_tokens(b))) for a, b in entries)
        )
        x, y = (corpus.index.keys() for corpus in self.corpora(work))
        found = sum(x >= set(a.split()) and y >= set(b.split()) for a, b in pairs if a != b)
        swapped = sum(y >= set(a.split()) and x >= set(b.split()) for a, b in pairs if a != b)
        if not found or swapped > found:
            raise UserError(
                f"supervision.dictionary: the texts hold {found:,} entries of {self.path}, and {swapped:,} with "
                f"its columns swapped; its lines must be {self.columns[0]}, then {self.columns[1]}"
            )
        for side, language in enumerate(self.words):
            tokens = (token for entry in entries for token in tokenize(entry[side]))
            write_lines(work.output / f"capitals.{language}", (t for t in tokens if t != lower(t)))
        return self.save(work, Seeds(pairs, [ENTRY] * len(pairs))) | {"in_the_texts": found}

    def spellings(self, work: Workspace, language: str) -> dict[str, str]:
        return {lower(word): word for word in read_lines(work.folder_of(self) / f"capitals.{language}")}


@dataclass(frozen=True)
class AlignedWords(WordPairs):
    text: PairedText

    name = "aligned_words"

    def run(self, work: Workspace) -> Facts:
        corpora, files = self.corpora(work), self.text.written(work)
        pairs = number_pairs((read_lines(files[language]) for language in self.words), corpora)
        return self.save(work, aligned_words(pairs, corpora))


@dataclass(frozen=True)
class EncoderWords(WordPairs):
    encoded: tuple[Encoded, ...]  # for each language

    name = "encoder_words"

    def run(self, work: Workspace) -> Facts:
        a, b = (side.word_vectors(work) for side in self.encoded)
        return self.save(work, likely_pairs(a, b))


@dataclass(frozen=True)
class DictionaryPairs(PairedText):
    """Entries as short sentence pairs, for a network that starts from no lexicon.

    Those with a word that the texts lack are left out: a large dictionary would crowd out the sentences.
    """

    dictionary: SeedDictionary

    name = "dictionary_pairs"

    def run(self, work: Workspace) -> Facts:
        words, corpora = self.dictionary.words, self.dictionary.corpora(work)
        pairs = [
            pair
            for pair in self.dictionary.load(work).pairs
            if all(
                corpus.index.keys() >= set(side.split()) for side, corpus in zip(pair, corpora, strict=True)
            )
        ]
        for side, (language, stage) in enumerate(words.items()):
            forms = Monolingual.orthography(work.folder_of(stage.text)).forms
            lines = (" ".join(forms.get(word, word) for word in pair[side].split()) for pair in pairs)
            write_lines(work.output / f"text.{language}", lines)
        return {"pairs": len(pairs)}
