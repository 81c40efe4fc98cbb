"""Models of the Hugging Face hub, by name or folder. No code of theirs is run, and no pickle is opened."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from unmt.errors import UserError, first_line
from unmt.extras import require

CONFIG = "config.json"
ROBERTAS = ("xlm-roberta", "roberta", "camembert")
FAMILIES = ("bert", "distilbert", *ROBERTAS)  # values of the config's model_type

_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model")
_TOKENIZER_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt")


def fetch(name: str, setting: str) -> Path:
    """The checked folder of a hub model: `name` itself, or a snapshot that is downloaded on first use."""
    folder = Path(name)
    if not folder.exists() and (name.count("/") > 1 or name.startswith(("/", ".")) or _is_beside_us(folder)):
        raise UserError(f"{setting}: {name} not found")
    require("hub", f"{setting}={name}, a hub model,")
    if not folder.exists():
        # The config comes first, so that a model of the wrong kind costs no large download.
        _check_family(_download(name, setting, [CONFIG]), name, setting)
        folder = _download(name, setting, [CONFIG, *_WEIGHTS, *_VOCABULARIES, *_TOKENIZER_SETTINGS])
    _check_family(folder, name, setting)
    if not any(path for pattern in _WEIGHTS for path in folder.glob(pattern)) or _names_a_pickle(folder):
        raise UserError(f"{setting}: {name} has no model.safetensors, and pickled weights are never read")
    if not any((folder / file).is_file() for file in _VOCABULARIES):  # transformers would make an empty one
        raise UserError(f"{setting}: {name} has no tokenizer: none of {', '.join(_VOCABULARIES)}")
    return folder


def load_config(folder: Path) -> Any:
    with _reading(folder) as transformers:
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def load_tokenizer(folder: Path) -> Any:
    """To this tokenizer, `[SEP]` or `<s>` in a sentence is text like any other."""
    with _reading(folder) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False, split_special_tokens=True
        )
    from tokenizers import Regex, models, pre_tokenizers

    backend = tokenizer.backend_tokenizer
    if isinstance(backend.model, models.Unigram):  # its special tokens are ordinary pieces too
        apart = pre_tokenizers.Split(Regex("<(?=s>|/s>|pad>|mask>|unk>)"), "merged_with_previous")
        backend.pre_tokenizer = pre_tokenizers.Sequence([backend.pre_tokenizer, apart])
    return tokenizer


def load_model(folder: Path, with_head: bool = False) -> Any:
    """In float32 and evaluation mode. `with_head` adds the masked language model's output layer."""
    with _reading(folder) as transformers:
        kind = transformers.AutoModelForMaskedLM if with_head else transformers.AutoModel
        model, report = kind.from_pretrained(
            folder,
            trust_remote_code=False,
            use_safetensors=True,
            dtype="float32",
            output_loading_info=True,
            attn_implementation="sdpa",  # whatever the config says: our masks are for it
            output_attentions=False,
        )
    # transformers fills in what is missing with random numbers.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise UserError(f"{folder}: {len(missing)} weights are missing, such as {missing[0]}")
    return model.eval()


def layers_of(model: Any) -> Any:
    base = model.base_model
    return (base.transformer if model.config.model_type == "distilbert" else base.encoder).layer


def first_position(config: Any) -> int:
    """RoBERTa and its kin count positions from after the padding token's id."""
    return (config.pad_token_id or 0) + 1 if config.model_type in ROBERTAS else 0


def _names_a_pickle(folder: Path) -> bool:
    """transformers follows these names even when it is told to use safetensors."""
    index = folder / _WEIGHTS[-1]
    with _reading(folder):
        names = [json.loads((folder / CONFIG).read_bytes()).get("transformers_weights") or _WEIGHTS[0]]
        names += json.loads(index.read_bytes())["weight_map"].values() if index.exists() else []
    return not all(str(name).endswith(".safetensors") for name in names)


def _is_beside_us(path: Path) -> bool:
    """Whether `a/b` is a mistyped path, which should not be sent to the hub."""
    return len(path.parts) > 1 and path.parent.is_dir()


def _download(name: str, setting: str, files: list[str]) -> Path:
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):
        """Only on a terminal, and not for files that are there already."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": None, "delay": 1, "leave": False})

    try:
        return Path(snapshot_download(name, allow_patterns=files, tqdm_class=Bar))
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UserError(f"{setting}: {name} is not a folder, nor a hub model that you may read") from None
    except (OSError, errors.HTTPError) as error:
        cause = first_line(error.__cause__ or error)
        raise UserError(
            f"{setting}: {name} is not a folder, and the hub did not supply it: {cause}"
        ) from None


def _check_family(folder: Path, name: str, setting: str) -> None:
    if not (folder / CONFIG).is_file():
        raise UserError(f"{setting}: {name} is not a model folder: it has no unmt.json or {CONFIG}")
    try:
        family = json.loads((folder / CONFIG).read_bytes())["model_type"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{setting}: {folder / CONFIG} is damaged or names no model_type") from None
    if family not in FAMILIES:
        raise UserError(f"{setting}: {name} is a {family} model; supported are {', '.join(FAMILIES)}")


@contextmanager
def _reading(folder: Path) -> Iterator[Any]:
    """transformers, without its reports of unused weights, and with damaged files as one-line errors."""
    import transformers

    verbosity, bars = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise UserError(f"{folder} cannot be loaded: {first_line(error)}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)
        if bars:
            transformers.logging.enable_progress_bar()
