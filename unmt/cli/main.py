"""The `unmt` command. Each subcommand is imported only when it is run, so that `--help` is quick."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from unmt.console import show_progress
from unmt.errors import UserError

COMMANDS = {
    "train": "train a system, e.g. unmt train system=xlm_unmt data=demo",
    "evaluate": "score a model on a test set; task=probe probes an encoder, task=mine mines sentence pairs",
    "translate": "translate standard input, line by line",
    "classify": "label standard input with a classifier, line by line",
    "export": "write a network for CTranslate2, or a phrase-based model for Moses",
    "cache": "list the cached stages, or prune them",
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="unmt",
        description="Train a translator from two monolingual text files.",
        epilog="commands:\n" + "\n".join(f"  {name:<10} {text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="see unmt COMMAND --help")
    parsed = parser.parse_args(arguments)
    if arguments is None and parsed.command == "translate":  # the process is ours, and makes few cycles
        gc.set_threshold(100_000)  # collecting during imports and at exit would take a third of a short job
        atexit.register(gc.freeze)
    show_progress()
    try:
        import_module(f"unmt.cli.{parsed.command}").main(parsed.options)
    except BrokenPipeError:  # as in `unmt translate ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError as error:
        sys.exit(f"error: out of memory: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
