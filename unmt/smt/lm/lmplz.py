"""Estimation by KenLM's `lmplz`, which counts on disk and so suits corpora beyond memory."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from unmt.data.text import write_lines
from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.lm.arpa import escape, read_arpa
from unmt.smt.lm.kneser_ney import FALLBACK_DISCOUNTS
from unmt.smt.lm.model import LanguageModel

MEMORY = "1G"  # its default is 80% of the machine's, whatever the limit on this process


def find_lmplz(program: str) -> str:
    """The executable at a path, or of that name on PATH."""
    found = shutil.which(Path(program).expanduser())
    if found is None:
        raise UserError(f"lmplz: no program {program!r}; build KenLM and put lmplz on PATH or give its path")
    return found


def estimate_on_disk(corpus: WordCorpus, thresholds: Sequence[int], program: str) -> LanguageModel:
    """The model of `estimate_in_memory`, but for the order of its words. Work files go under TMPDIR."""
    command = [find_lmplz(program), "--order", str(len(thresholds)), "--memory", MEMORY]
    command += ["--prune", *map(str, thresholds), "--discount_fallback", *map(str, FALLBACK_DISCOUNTS)]
    names = [escape(word) for word in corpus.words]
    with tempfile.TemporaryDirectory() as folder:
        text, arpa = Path(folder, "text"), Path(folder, "lm.arpa")
        write_lines(text, (" ".join([names[i] for i in row.tolist()]) for row in corpus.sentences))
        command += ["--temp_prefix", f"{folder}/", "--text", str(text), "--arpa", str(arpa)]
        run = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if run.returncode:
            reason = " ".join(run.stderr.split())[-300:]
            raise UserError(f"{program} failed with status {run.returncode}: {reason}")
        return read_arpa(arpa)
