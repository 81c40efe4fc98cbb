"""The optional packages, and the one message for a missing one."""

import shlex
from importlib.util import find_spec

from unmt.errors import UserError

# As in setup.cfg: the module that shows it to be installed, and what to install. pip takes the newest by itself.
EXTRAS = {
    "ctranslate2": ("ctranslate2", "ctranslate2"),
    "faiss": ("faiss", "faiss-cpu"),
    "hub": ("transformers", "transformers"),
    "kenlm": ("kenlm", "kenlm"),  # the tests' and benchmarks' reference; no command needs it
    "optuna": ("hydra_plugins.hydra_optuna_sweeper", "hydra-optuna-sweeper>=1.3,<1.4"),
    "submitit": ("hydra_plugins.hydra_submitit_launcher", "hydra-submitit-launcher>=1.2,<1.4"),
    "tensorboard": ("tensorboard", "tensorboard"),
    "vectors": ("gensim", "gensim @ git+https://github.com/piskvorky/gensim@4.4.0"),
    "wandb": ("wandb", "wandb"),
}


def missing(extra: str, purpose: str) -> UserError:
    return UserError(f"{purpose} needs a package: pip install {shlex.quote(EXTRAS[extra][1])}")


def require(extra: str, purpose: str) -> None:
    """Call it before any slow work. It imports nothing. `purpose` names the option or the job that needs it."""
    if find_spec(EXTRAS[extra][0]) is None:
        raise missing(extra, purpose)
