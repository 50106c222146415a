"""A function that a Python program gives to its `Experiment` as a student."""

from markscheme.core.lent import borrowed
from markscheme.core.records import Json
from markscheme.core.text import shorten
from markscheme.llm.directory import Directory
from markscheme.students.apps.function import Function


class LentFunction(Function):
    @classmethod
    def locate(cls, name: str, directory: Directory) -> Json:
        return {"function": name, "returns_context": True, "returns_cost": True}

    def as_it_is_now(self) -> Json:
        lent = borrowed(self.name)
        version = getattr(lent.thing, "version", None)
        return {
            "hash": lent.hash,
            "own_version": None if version is None else shorten(str(version), 100),
            "takes_row": self._takes_row(lent.thing),
        }

    def _load(self) -> None:
        self._take(borrowed(self.name).thing)
