"""`unmt evaluate task=score`: score a model folder on a test set."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unmt.cli.config import Config, instantiate
from unmt.cli.evaluate import earlier_metrics, model_name
from unmt.cli.results import score_test_set, write_json
from unmt.errors import UserError
from unmt.options import choose
from unmt.pipeline.cache import Cache
from unmt.translators.folder import load, supervision_label


@dataclass(frozen=True)
class _TopLevel:
    cache_dir: Path
    output_dir: Any = None


def run(config: Config, output: Path) -> None:
    source = instantiate(config, "data")
    folder = Path(model_name(config))
    top = choose(_TopLevel, "", {key: config[key] for key in config if key not in ("data", "folder", "task")})
    translator = load(folder)
    translator.check_direction(source.src, source.tgt)
    with closing(Cache(top.cache_dir)) as cache:  # the test set may be in it
        test = source.locate(cache).test
        if not test:
            raise UserError(f"data.test must be the prefix of PREFIX.{source.src} and PREFIX.{source.tgt}")
        metrics = earlier_metrics(output, folder) | {"supervision": supervision_label(folder)}
        write_json(output / "metrics.json", metrics | {"test": score_test_set(translator, test, output)})
