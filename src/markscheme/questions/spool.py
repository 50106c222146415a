"""A list that is kept on disk, so that a file of any length takes little memory."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(Sequence[Item]):
    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  # It lasts as long as the list.
        weakref.finalize(self, self._file.close)
        self._starts, self._sizes, self._end, self._is_at_the_end = array("q"), array("I"), 0, True
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        self._starts.append(0)
        self._sizes.append(0)
        self[-1] = item

    def __setitem__(self, index: int, item: Item) -> None:
        if not self._is_at_the_end:  # A seek would flush each item to the disk by itself.
            self._file.seek(self._end)
        self._starts[index], self._sizes[index] = self._end, self._file.write(pickle.dumps(item))
        self._end, self._is_at_the_end = self._end + self._sizes[index], True

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        self._is_at_the_end = False
        self._file.seek(self._starts[index])
        return pickle.loads(self._file.read(self._sizes[index]))  # noqa: S301  # The file is this process's own.

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self._starts)


def like(model: Sequence[Any], items: Iterable[Item]) -> "list[Item] | Spool[Item]":
    """The items, on disk if the model is."""
    return Spool(items) if isinstance(model, Spool) else list(items)
