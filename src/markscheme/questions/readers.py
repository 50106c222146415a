"""The kinds of suite that bring their own task and evaluators. Any other file holds plain questions."""

from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Suite

READERS: tuple[str, ...] = (
    # Modules of this package, in the order in which they are tried.
    "markscheme.features.suite_files.benchy",
    "markscheme.features.code.mbpp",
    "markscheme.features.code.humaneval",
    "markscheme.features.code.vera_bench",
    "markscheme.features.suite_files.recognising",
    "markscheme.features.chains.recognising",
)


class SuiteReader(Protocol):
    """A module. `document` is a JSON or YAML file as parsed, or the list of a JSON Lines file's values."""

    def recognises(self, document: Any) -> bool:
        """Whether the document is meant to be of this kind, even if it has faults. Never raises."""

    def read(self, document: Any, path: Path, source_file: str, options: QuestionOptions) -> Suite:
        """Raise InputError with every fault. `source_file` is the name to show and store."""


def reader_for(document: Any) -> SuiteReader | None:
    readers = (cast(SuiteReader, import_module(name)) for name in READERS)
    return next((reader for reader in readers if reader.recognises(document)), None)
