"""Reading safetensors files a few rows at a time. The format's own library needs PyTorch for bfloat16."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_LARGEST_HEADER = 100_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    number_format: str
    path: Path
    offset: int

    def blocks(self, rows: int) -> Iterator[NDArray[np.float32]]:
        """The matrix in slices of so many rows; a vector is one row."""
        width = self.shape[-1]
        height = self.shape[0] if len(self.shape) > 1 else 1
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for first in range(0, height, rows):
                shape = (min(rows, height - first), width)
                stored = np.fromfile(file, _STORED_AS[self.number_format], shape[0] * width).reshape(shape)
                if self.number_format == "BF16":
                    # A bfloat16 is the upper half of a float32.
                    yield np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
                else:
                    yield stored.astype(np.float32)


def tensors_in(path: Path) -> Iterator[Tensor]:
    """Raises ValueError for a file that is damaged or holds integers."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > _LARGEST_HEADER:
            raise ValueError(f"{path.name} is not a safetensors file")
        header = json.loads(file.read(length))
    for name, entry in header.items():
        if name == "__metadata__":
            continue
        if entry["dtype"] not in _STORED_AS:
            raise ValueError(f"{name} is stored as {entry['dtype']}")
        offset = 8 + length + entry["data_offsets"][0]
        yield Tensor(
            name=name, shape=tuple(entry["shape"]), number_format=entry["dtype"], path=path, offset=offset
        )
