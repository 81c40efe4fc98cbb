import io
import json
import sys

import pytest

from unmt.cli.main import main
from unmt.corpora.demo import generate

TINY = ["model.width=32", "model.feed_forward=32", "model.encoder_layers=1", "model.decoder_layers=1"]


class Commands:
    """Runs the commands in this process, over one cache."""

    def __init__(self, folders, accelerator):
        self.accelerator = accelerator
        self.folders, self.cache = folders, folders.mktemp("cache")

    def arguments(self, *options, output):
        return [
            "train",
            f"cache_dir={self.cache}",
            f"output_dir={output}",
            f"trainer.accelerator={self.accelerator}",
            *options,
        ]

    def train(self, *options, output=None):
        output = output or self.folders.mktemp("run")
        main(self.arguments(*options, output=output))
        return output

    @staticmethod
    def brief(*stages, steps=4):
        """Options for a few updates of a tiny model on little text."""
        schedule = [
            f"system.{stage}.{option}" for stage in stages for option in (f"steps={steps}", "validations=1")
        ]
        return ["data.sentences=1500", "trainer.precision=32-true", *TINY, *schedule]

    @staticmethod
    def metrics(output):
        return json.loads((output / "metrics.json").read_text())


@pytest.fixture(scope="session")
def unmt(tmp_path_factory, pytestconfig):
    return Commands(tmp_path_factory, pytestconfig.getoption("accelerator"))


@pytest.fixture(scope="session")
def neural(unmt):
    return unmt.train(
        "system=xlm_unmt",
        "system.pretraining.steps=30",
        "system.training.steps=250",
        "system.training.validations=2",
    )


@pytest.fixture(scope="session")
def usmt(unmt):
    return unmt.train("system=usmt", "system.refinement.rounds=2")


@pytest.fixture
def short_outputs(monkeypatch):
    """For networks that learn too little ever to stop."""
    monkeypatch.setattr("unmt.models.seq2seq.length_limits", lambda lengths: lengths.clip(max=4))


@pytest.fixture
def translate(monkeypatch, capsysbinary):
    def run(text, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        capsysbinary.readouterr()
        main(["translate", *map(str, arguments)])
        return capsysbinary.readouterr().out.decode()

    return run


@pytest.fixture
def files(tmp_path):
    """A folder with mono.de, mono.cs, test.de and test.cs."""
    for number, (language, lines) in enumerate(generate(3050, 7).items()):
        for name, part in (("test", lines[:50]), ("mono", lines[50:][number % 2 :: 2])):
            (tmp_path / f"{name}.{language}").write_text("\n".join(part) + "\n", encoding="utf-8")
    return tmp_path
