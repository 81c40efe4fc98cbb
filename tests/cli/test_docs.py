"""The README's and the manual's commands and Python examples, run at demo size on stand-ins for the files they name."""

import io
import re
import shlex
import shutil
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tests.cli.rank_hooks import economise
from unmt.cli.main import main
from unmt.corpora.demo import generate
from unmt.corpora.demo.subjects import subject_of
from unmt.data.text import write_lines
from unmt.recipes import wiring
from unmt.recipes.phrase_based import Usmt
from unmt.recipes.sizing import Sizing
from unmt.smt.unsupervised import RefinementSettings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"^```(sh|python)\n(.*?)^```|`((?:unmt|python) (?:train|evaluate)(?:\.py)? [^`]+)`", re.M | re.S
)
COMMAND = re.compile(r"(?:^| )(?:unmt (\w+)|(train|evaluate)\.py)(.*)")
SCRIPT = re.compile(
    r"^(?:\w+=\S+ )*(?:python (benchmarks/\w+\.py)|python -m (benchmarks)|make (\w+)|pip |export |\. )"
)
# These need a cluster, a download or the published sizes, so their options are only composed.
OUT_OF_REACH = re.compile(r"trainer\.devices|hydra/|wmt19|experiment=hindi")
CHOICES = {
    "MODEL": "hub",
    "SYSTEM": "usmt",
    "OPTIONS": "",
    "VARIANT": "system=unmt",
    "NAME": "hindi_nepali",
    "UPDATES": "2",
}
SMALL_DATA = (
    "data=text data.src=de data.tgt=cs data.mono_src=a data.mono_tgt=b data.test=PREFIX data.parallel=pairs"
)
SMALLER = {
    r"data=multi30k system=pivot": "data=demo data.sentences=600 system=pivot",
    r"data=multi30k": SMALL_DATA,
    r"model\.(width|feed_forward|\w+_layers)=\d+ ": "",
    r"output_dir=DIR": "output_dir=OTHER/DIR",
    r"(xlm_classifier.*test.tsv) $": r"\1 system.pretrained=hub",
    r"(xlm_classifier) (output_dir)": r"\1 data.sentences=1500 system.training.steps=2 \2",
    r"(xnli.test.tsv)": r"\1 system.training.steps=2",
    r"(steps)=\d+": r"\1=2",
    r"(supervision.pairs)=\d+": r"\1=100",
    r"(google-bert|FacebookAI|sentence-transformers)/[\w.-]+": "hub",
    r"(layer)=\d+": r"\1=2",
    r"layers=\[4, 8\]": "layers=[1, 2]",
    r"\$UNMT_DATA/multi30k/val": "PREFIX",
}
TEXT = generate(3060, 1)
VECTORS = np.random.default_rng(0).normal(size=(217, 16))
AS = {"de": "de", "cs": "cs", "en": "en", "hi": "de", "ne": "cs"}


def examples(page):
    for kind, block, inline in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if kind == "python":
            yield kind, block
        else:
            yield from (("sh", line) for line in (block or inline).replace("\\\n", " ").splitlines())


def smaller(text):
    for pattern, replacement in SMALLER.items():
        text = re.sub(pattern, replacement, text)
    return text


def write_inputs(options):
    """Demo text under the names that a command gives."""
    for key, value in (option.partition("=")[::2] for option in options):
        if key in ("data.mono_src", "data.mono_tgt"):
            write_lines(Path(value), TEXT["de"][60::2] if key.endswith("src") else TEXT["cs"][61::2])
        elif key.startswith("data.") and value.endswith(".tsv"):
            rows = [
                f"{text}\t{subject_of(text)}\t{code}" for code in ("de", "en") for text in TEXT["en"][:200]
            ]
            part = rows[::2] if key == "data.train" else rows[1::4] if key == "data.valid" else rows[3::4]
            write_lines(Path(value), ["text\tlabel\tlanguage", *part])
        elif key in ("data.valid", "data.test", "probe.text") or key.startswith("data.parallel"):
            rows = slice(60, 560) if "parallel" in key else slice(0, 30) if "valid" in key else slice(30, 60)
            for code, language in AS.items():
                write_lines(Path(f"{value}.{code}"), TEXT[language][rows])
        elif key.endswith("dictionary"):
            write_lines(Path(value), ["mann\tmuž", "hund\tpes"])


def run_line(line, monkeypatch):
    line = line.partition("  #")[0].strip()
    if not (command := COMMAND.search(line)):
        script = SCRIPT.match(line)
        assert script, f"no test knows how to run this: {line}"
        assert (ROOT / (script[1] or script[2] or "")).exists()
        assert not script[3] or f"\n{script[3]}:" in (ROOT / "Makefile").read_text()
        return
    name, text = (
        command[1] or command[2],
        re.sub(r"\b[A-Z]+\b", lambda m: CHOICES.get(m[0], m[0]), command[3]),
    )
    text, redirected = re.subn(r" < \S+( > \S+)?", "", smaller(text))
    options = shlex.split(text)
    if OUT_OF_REACH.search(text) or "--cfg" in options:
        options = [
            re.sub(r"=(\w+),.*|=tag\(.*", lambda m: f"={m[1] or 0.1}", o) for o in options if o != "-m"
        ]
        options += [] if "--cfg" in options else ["--cfg", "job"]
    elif name in ("train", "evaluate"):
        if name == "train" and not re.search(r"data[=.]", text):
            options += SMALL_DATA.split()
        options = [
            option.replace("PREFIX", "pairs") if "parallel=" in option else option for option in options
        ]
        write_inputs(options)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO("Der Mann schläft .\n".encode() * redirected))
    )
    main([name, *options])


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_hub):
    """Where the examples run, with tiny default sizes and the models that they take for granted."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("docs"))
        economise(patch.setattr)
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        sizes = {"width": 16, "heads": 2, "feed_forward": 16, "encoder_layers": 1, "decoder_layers": 1}
        planned = Sizing.optimization
        patch.setattr(Sizing, "architecture", sizes)
        patch.setattr(Sizing, "optimization", lambda *given: planned(*given) | {"steps": 2, "validations": 1})
        patch.setattr(wiring, "MAX_SYNTHETIC", 300)
        improve, one_round = Usmt.improve, RefinementSettings(rounds=1)
        patch.setattr(
            Usmt, "improve", lambda usmt, *rest: improve(replace(usmt, refinement=one_round), *rest)
        )
        shutil.copytree(tiny_hub("bert"), "hub")
        words = ["muž", *map("".join, product("abcdef", repeat=3))]
        for language in ("de", "cs"):
            write_lines(Path(f"text.{language}"), TEXT[language][60:1560])
            rows = (f"{word} {' '.join(map(str, row))}" for word, row in zip(words, VECTORS, strict=True))
            write_lines(Path(f"{language}.vec"), rows)
        write_lines(Path("cs-de.tsv"), ["muž\tmann"])
        run_line("unmt train system=xlm_unmt output_dir=outputs/demo", patch)
        run_line("unmt train system=usmt output_dir=./DIR", patch)
        main(["export", "DIR/model", "moses", "--format", "moses"])
        for name in "AB":
            shutil.copytree("DIR/model", f"{name}/model")
        write_lines(Path("output.txt"), TEXT["cs"][:30])
        shutil.copytree("moses/de-cs", ".", dirs_exist_ok=True)
        yield folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, folder, monkeypatch):
    names = {}
    for kind, example in examples(page):
        print(example)
        if kind == "python":
            exec(smaller(example), names)
        else:
            run_line(example, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / (target or page.name)).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", text, re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
