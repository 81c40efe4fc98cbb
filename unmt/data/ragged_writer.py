"""Writing a `Ragged` block by block, so that a corpus never has to fit in memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from unmt.data.ragged import Ragged


@contextmanager
def _appending(path: Path, dtype: DTypeLike) -> Iterator[Callable[[NDArray], object]]:
    """A .npy file of one dimension. NumPy leaves room in the header for the length to grow."""
    header = np.lib.format.header_data_from_array_1_0(np.empty(0, dtype))
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        yield lambda block: file.write(np.ascontiguousarray(block, dtype).data)
        size = (file.tell() - start) // np.dtype(dtype).itemsize
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (size,)})


@contextmanager
def ragged_writer(prefix: Path) -> Iterator[Callable[[Ragged], None]]:
    """Gives a function that appends rows to what `Ragged.load(prefix)` reads afterwards."""
    with (
        _appending(Path(f"{prefix}.values.npy"), np.int32) as add_values,
        _appending(Path(f"{prefix}.offsets.npy"), np.int64) as add_offsets,
    ):
        add_offsets(np.zeros(1))
        total = 0

        def append(rows: Ragged) -> None:
            nonlocal total
            add_values(rows.values)
            add_offsets(rows.offsets[1:] + total)
            total += len(rows.values)

        yield append
