"""The files that --answers names, and their rows, whichever tool wrote them."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from markscheme.core.errors import InputError
from markscheme.core.resources import local_or_bundled
from markscheme.core.text import printable, storable
from markscheme.questions.discovery import files_under
from markscheme.questions.findings import Source
from markscheme.questions.formats import read_contents, suffix_of
from markscheme.questions.nesting import Table, flattened, names_in
from markscheme.questions.pieces import pieces_of
from markscheme.questions.recorded import ENDINGS, inspect_logs, own_exports, promptfoo_results

_TOOLS = (inspect_logs, promptfoo_results)
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm")
_ROWS_AT_ONCE = 2_000


def answer_files(given: Sequence[str]) -> dict[Path, str]:
    """Each, with the name to show and store."""
    files: dict[Path, str] = {}
    for path in map(local_or_bundled, given):
        shown = printable(str(path))
        try:
            inside = (
                [file for file in files_under(path) if suffix_of(file) in ENDINGS] if path.is_dir() else []
            )
            is_a_file = path.is_file()
        except OSError as error:
            raise InputError(f"{shown} cannot be opened: {error.strerror}.", option="answers") from error
        if not (inside or (is_a_file and suffix_of(path) in ENDINGS)):
            fault = (
                "holds no file of answers"
                if path.is_dir()
                else "is not a file of answers"
                if is_a_file
                else "does not exist"
            )
            raise InputError(
                f"{shown} {fault}. Give --answers one that ends in {', '.join(ENDINGS)}.", option="answers"
            )
        files |= {file: file.relative_to(path).as_posix() for file in inside} or {path: path.name}
    are_alike = len(set(files.values())) < len(files)
    return {file: storable(file.as_posix() if are_alike else name) for file, name in files.items()}


def tables_of(source: Source) -> Iterator[tuple[Table, bool]]:
    """A few rows at a time; and whether they are of a table in which an empty cell is an empty answer."""
    if tool := next((tool for tool in _TOOLS if tool.recognises(source)), None):
        rows = tool.rows(source)
        while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
            yield [(place, {"response": None} | row) for place, row in some], False
        return
    for piece in pieces_of(source):
        for table in filter(None, read_contents(piece).rows()):
            if own_exports.is_ours(names := names_in(table)):
                yield from ((part, False) for part in own_exports.as_anyones(table, names))
            else:
                yield flattened(table, source.options), suffix_of(source.path) in _TABLES
