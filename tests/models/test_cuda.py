"""The GPU's way of back-translating, on a CPU. A recording of operators stands in for the CUDA graph."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from unmt.data.ragged import Ragged
from unmt.data.subwords import END
from unmt.models import cuda, output, search
from unmt.models.packed import Packed

RNG = np.random.default_rng(0)
SOURCES = Ragged.from_rows(RNG.integers(4, 24, RNG.integers(1, 9)) for _ in range(30))
READS_THE_DEVICE = {"_local_scalar_dense", "item", "nonzero", "masked_select", "is_nonzero", "lift_fresh"}


class Recording(TorchDispatchMode):
    """Like a graph, it replays the same operators on the same memory, with no Python between them."""

    def __init__(self):
        super().__init__()
        self.calls, self.before = [], []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        assert operator.overloadpacket.__name__ not in READS_THE_DEVICE
        if operator._schema.is_mutable:
            self.before.append((args[0], args[0].clone()))
        result = operator(*args, **kwargs or {})
        self.calls.append((operator, args, kwargs or {}, result))
        return result

    def undo(self):
        for tensor, value in reversed(self.before):
            tensor.copy_(value)

    def replay(self):
        for operator, args, kwargs, result in self.calls:
            fresh = operator(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(fresh), strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)


def record(step):
    step()
    with Recording() as recording:
        step()
    recording.undo()  # capturing runs nothing
    return recording.replay


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("half", [False, True])
@torch.no_grad()
def test_a_replayed_step_with_fixed_shapes_gives_the_same_translations(model, monkeypatch, sampled, half):
    limits = torch.from_numpy(2 * SOURCES.lengths + 1)
    draws = torch.rand(len(SOURCES), 20, generator=torch.Generator().manual_seed(0)) if sampled else None

    def translate(static):
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            decoder = model.start(Packed.of(SOURCES.appended(END), 0, model.device), 1, 20, static)
            return [row.tolist() for row in search.greedy_search(decoder, limits, 0.7, draws)]

    expected = translate(static=False)
    monkeypatch.setitem(output.ALIGNMENT, "cpu", 16)
    monkeypatch.setattr(cuda, "record", record)
    monkeypatch.setitem(search.UNWATCHED, "cpu", search.UNWATCHED["cuda"])
    same = [a == b for a, b in zip(translate(static=True), expected, strict=True)]
    assert sum(same) >= (27 if half else 30) and len(set(map(len, expected))) > 2
