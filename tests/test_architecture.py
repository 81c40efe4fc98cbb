"""The direction of imports, read from the source: at the top of a file, in a function or named in a string."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = """
cli recipes stages pipeline systems streams evaluation encoders translators models
smt embeddings guards corpora data
"""
PLUMBING = "atomic processes threads hardware interruption journal console options extras errors"
LAYERS = f"{PACKAGES} {PLUMBING}".split()  # each imports only from itself and from later ones
TOP = ("__init__", "__main__")  # above all layers, so no layer may import `unmt` itself
# The pipeline knows nothing of translation, so of the layers below it, it may use only these.
GENERAL = [f"unmt.{name}" for name in ("pipeline", *PLUMBING.split())]
NAMED = re.compile(rf"(unmt\.(?:{'|'.join(LAYERS)})\b[\w.]*)(:\w+)?")  # for import_module or resolve_name
ONLY_IN = {  # libraries, and the parts of `unmt` that may import them
    "hydra": ("cli",),
    "omegaconf": ("cli",),
    "pytorch_lightning": ("cli", "pipeline", "systems", "streams"),
    "torch": (*LAYERS[: LAYERS.index("smt")], "embeddings.device", "hardware"),
    "benchmarks": (),
    "tests": (),
}


def imports(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and (named := NAMED.fullmatch(str(node.value))):
            yield named[1]


def within(module, packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def faults(module, source):
    """The imports that the module `unmt.MODULE` must not have."""
    layer = module.partition(".")[0]
    below = [f"unmt.{name}" for name in LAYERS[0 if layer in TOP else LAYERS.index(layer) :]]
    for imported in imports(source, f"unmt.{module}".rpartition(".")[0]):
        library = imported.partition(".")[0]
        if library == "unmt" and not within(imported, GENERAL if layer == "pipeline" else below):
            yield imported
        if library in ONLY_IN and not within(module, ONLY_IN[library]):
            yield imported


def modules():
    paths = (ROOT / "unmt").rglob("*.py")
    return {".".join(path.relative_to(ROOT / "unmt").with_suffix("").parts): path for path in paths}


def test_every_package_and_top_level_module_has_its_place():
    assert {module.partition(".")[0] for module in modules()} == {*LAYERS, *TOP}


def test_imports_point_down_and_libraries_stay_in_their_layers():
    found = {module: list(faults(module, path.read_bytes())) for module, path in modules().items()}
    assert {module: wrong for module, wrong in found.items() if wrong} == {}


def test_the_manual_lists_the_packages_in_that_order():
    rows = re.findall(r"^\| `(\w+)/?` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert [name for name in rows if name in PACKAGES.split()] == PACKAGES.split()


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("data.text", "import unmt.cli.main"),
        ("data.text", "from unmt import load"),
        ("data.text", "import unmt"),
        ("data.__init__", "from .. import smt"),
        ("smt.lm.model", "def late():\n    from ...models import base"),
        ("models.base", "import_module('unmt.stages.text')"),
        ("models.base", "KIND = 'unmt.translators.neural:NeuralTranslator'"),
        ("pipeline.cache", "from unmt.data.words import tokenize"),
        ("smt.model", "import torch.nn"),
        ("recipes.base", "from omegaconf import DictConfig"),
        ("cli.train", "from benchmarks import steps"),
    ],
)
def test_each_way_of_importing_upwards_is_seen(module, source):
    assert len(list(faults(module, source))) == 1
