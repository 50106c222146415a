"""File formats. Each is a module with `read(source) -> Contents`, or a function from text to a document."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markscheme.core.registry import Registry
from markscheme.questions.findings import Source

_ENDINGS = {
    "json_file": ".json .jsonl .ndjson",
    "delimited": ".csv .tsv",
    "excel": ".xlsx .xlsm",
    "parquet": ".parquet",
    "yaml_file": ".yaml .yml",
}
FORMATS: Registry[Any] = Registry(
    "format", {ending: f"{__name__}.{module}" for module, own in _ENDINGS.items() for ending in own.split()}
)

Row = tuple[str, dict[str, Any]]
"""A place in a file ('row 7'), and the values there by column name."""


@dataclass(frozen=True, slots=True)
class Contents:
    rows: Callable[[], list[list[Row]]]
    """The file as plain questions, table by table. Not called for another kind of suite."""
    outline: Any = None
    """A document with its scalars as typed, from which another kind of suite can be recognised."""
    document: Callable[[], Any] | None = None
    """The same document, ordinarily typed, for that suite's reader."""


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_contents(source: Source) -> Contents:
    from markscheme.questions.formats.documents import parsed_by

    reader = FORMATS[suffix_of(source.path)]
    contents: Contents = parsed_by(reader, source) if callable(reader) else reader.read(source)
    return contents
