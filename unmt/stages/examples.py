"""Stages that prepare a classifier's labelled text."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from unmt.corpora.demo.subjects import subject_of
from unmt.corpora.files import Files
from unmt.corpora.labelled import (
    Example,
    check_like,
    hold_out,
    labels_of,
    load_examples,
    read_examples,
    save_examples,
)
from unmt.data.ragged import Ragged
from unmt.data.text import Encoding, read_lines, write_lines
from unmt.data.vocabulary import Vocabulary
from unmt.data.words import count_words
from unmt.errors import UserError
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.translators.classifier import encode_examples

MIN_EXAMPLES = 10


@dataclass(frozen=True)
class Examples(Stage):
    """Checked `train`, `held_out` and `test` examples. No text is in more than one of them."""

    language: str  # of the first two
    train: Path
    valid: Path | None
    tests: tuple[tuple[Path, str | None], ...]  # each with its language, unless a column gives that
    encoding: Encoding

    name = "examples"

    @property
    def supervision(self) -> str:
        return f"labels ({self.language})"

    def run(self, work: Workspace) -> Facts:
        dropped: Counter[str] = Counter()
        training = self._own(self.train, dropped)
        labels, texts = labels_of(training, self.train), len(training[0].texts)
        tests = [
            (path, read_examples(path, language, dropped, self.encoding)) for path, language in self.tests
        ]
        valid = [(self.valid, self._own(self.valid, dropped))] if self.valid else []
        for path, examples in tests + valid:
            check_like(examples, path, labels, texts)
        test = [example for _, examples in tests for example in examples]

        def without(examples: list[Example], others: list[Example], reason: str) -> list[Example]:
            taken = {example.texts for example in others}
            kept = [example for example in examples if example.texts not in taken]
            if reason and len(kept) < len(examples):
                dropped[reason] += len(examples) - len(kept)
            return kept

        training = without(training, test, "training rows that a test file has")
        if len(training) < MIN_EXAMPLES:
            raise UserError(
                f"{self.train} has {len(training)} examples that no test file has; {MIN_EXAMPLES} are needed"
            )
        held_out = without(valid[0][1], test, "validation rows that a test file has") if valid else []
        reason = "training rows that data.valid has" if held_out else ""
        held_out = held_out or hold_out(training)
        training = without(training, held_out, reason)
        if not training:
            raise UserError(f"{self.train}: no example is left to train on besides the held-out ones")
        for name, examples in (("train", training), ("held_out", held_out), ("test", test)):
            save_examples(work.output / f"{name}.jsonl", examples)
        write_lines(work.output / "test.txt", (text for example in test for text in example.texts))
        (work.output / "task.json").write_text(json.dumps({"labels": labels, "texts": texts}))
        return {
            "examples": len(training),
            "words": round(sum(count_words(text) for example in training for text in example.texts)),
            "held_out": len(held_out),
            "labels": labels,
            "dropped": dict(dropped),
        }

    def _own(self, path: Path, dropped: Counter[str]) -> list[Example]:
        """The rows in the training language. No other language's labels may train or select."""
        examples = read_examples(path, self.language, dropped, self.encoding)
        own = [example for example in examples if example.language == self.language]
        if not own:
            found = ", ".join(sorted({example.language for example in examples})[:20])
            raise UserError(f"{path} has no rows in data.src={self.language}, only in {found}")
        if len(own) < len(examples):
            dropped["training or validation rows in other languages"] += len(examples) - len(own)
        return own

    @staticmethod
    def read(folder: Path, name: str) -> list[Example]:
        return load_examples(folder / f"{name}.jsonl")

    @staticmethod
    def task(folder: Path) -> dict:
        return json.loads((folder / "task.json").read_bytes())


@dataclass(frozen=True)
class ExamplePieces(Stage):
    """The training examples as rows of piece ids, `inputs`, and of one label number, `labels`."""

    vocabulary: Stage | Path
    examples: Examples

    name = "example_pieces"

    def run(self, work: Workspace) -> None:
        vocabulary, folder = Vocabulary.load(work.folder_of(self.vocabulary)), work.folder_of(self.examples)
        examples = Examples.read(folder, "train")
        numbers = {label: number for number, label in enumerate(Examples.task(folder)["labels"])}
        inputs = encode_examples(vocabulary, [example.texts for example in examples], self.examples.language)
        inputs.save(work.output / "inputs")
        Ragged.from_rows([numbers[example.label]] for example in examples).save(work.output / "labels")


@dataclass(frozen=True)
class DemoExamples(Stage):
    """`train.tsv` and `test.tsv`: whether a demo sentence is about an adult, a child or an animal."""

    train: Files  # these two have the English too, which the labels are read from
    test: Files
    languages: tuple[str, str]

    name = "demo_examples"

    def run(self, work: Workspace) -> None:
        for name, files in (("train", self.train), ("test", self.test)):
            labels = list(map(subject_of, read_lines(files["en"])))
            rows = (
                f"{language}\t{text}\t{label}"
                for language in (self.languages[:1] if name == "train" else self.languages)
                for text, label in zip(read_lines(files[language]), labels, strict=True)
            )
            write_lines(work.output / f"{name}.tsv", ["language\ttext\tlabel", *rows])
