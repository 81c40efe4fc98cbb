"""Training steps of the full-size model on one GPU, beside XLM's. It needs no data, and no peer to time ours."""

from collections.abc import Iterator
from dataclasses import replace

import torch

from benchmarks.comparison import Row, Setup
from benchmarks.steps import Work
from unmt.models.architecture import Architecture

FULL = Architecture(1024, 8, 4096, 6, 6, pre_norm=False, shared_embeddings=False)
UNMT = Work(FULL, 60_000, 28, 2400, "cuda", half=True, warm_up=5, rounds=25)
MLM = replace(UNMT, shape=replace(FULL, decoder_layers=0, shared_embeddings=True), tokens=8192, rounds=50)


def run(setup: Setup) -> Iterator[Row]:
    for name, work in (("UNMT round, full size, one GPU", UNMT), ("MLM round, full size, one GPU", MLM)):
        if torch.cuda.is_available():
            yield replace(work.compare(name, setup.xlm), quality=torch.cuda.get_device_name())
        else:
            yield Row(name, "XLM", None, None, "there is no GPU")
