"""A list that is kept on disk, so that a file of any length takes little memory."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(Sequence[Item]):
    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  # It lasts as long as the list.
        weakref.finalize(self, self._file.close)
        self._starts, self._end = array("q"), 0
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        self._starts.append(0)
        self[len(self) - 1] = item

    def __setitem__(self, index: int, item: Item) -> None:
        self._starts[index] = self._file.seek(self._end)
        self._end += self._file.write(pickle.dumps(item))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        self._file.seek(self._starts[index])
        return pickle.load(self._file)  # noqa: S301  # Only this process has ever seen the file.

    def __len__(self) -> int:
        return len(self._starts)
