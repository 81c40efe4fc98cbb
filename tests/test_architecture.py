import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = [  # each imports only from itself and from later ones
    *(
        "cli",
        "recipes",
        "stages",
        "pipeline",
        "systems",
        "evaluation",
        "encoders",
        "translators",
        "models",
        "smt",
        "embeddings",
    ),
    *("data", "processes", "threads", "hardware", "interruption"),
    *("journal", "console", "options", "extras", "errors"),
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_down_and_only_the_commands_see_hydra():
    for path in (ROOT / "unmt").rglob("*.py"):
        layer = path.relative_to(ROOT / "unmt").parts[0].removesuffix(".py")
        for module in imports(path) if not layer.startswith("__") else ():
            package, _, rest = module.partition(".")
            assert layer == "cli" or package not in ("hydra", "omegaconf"), path
            if package == "unmt":
                assert LAYERS.index(rest.split(".")[0]) >= LAYERS.index(layer), f"{path} imports {module}"
