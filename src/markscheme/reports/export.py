"""The CSV files: UTF-8 that Excel opens, with no cell that it would run."""

import csv
import errno
import re
from pathlib import Path
from typing import IO, Any

from markscheme.analysis.tables import Analysis, table_names
from markscheme.core.errors import InputError
from markscheme.core.files import drafts_of

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d[\d,]*(\.\d*)?|\.\d+)([eE][+-]?\d+)?%?")


def safe_cell(value: Any) -> Any:
    """A leading apostrophe makes a spreadsheet show text that it would otherwise run."""
    if isinstance(value, float):
        return f"{value:.9f}".rstrip("0").rstrip(".")
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def write_csv(analysis: Analysis, table: str, file: IO[str]) -> None:
    writer = csv.writer(file)
    writer.writerow(map(safe_cell, analysis.columns(table)))
    writer.writerows(map(safe_cell, row.values()) for row in analysis.rows(table))


def export(analysis: Analysis, folder: Path) -> list[Path]:
    paths = [folder / f"{table}.csv" for table in table_names()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with drafts_of(*paths) as drafts:
            for table, draft in zip(table_names(), drafts, strict=True):
                with draft.open("w", encoding="utf-8-sig", newline="") as file:
                    write_csv(analysis, table, file)
    except OSError as error:
        remedy = "Free some space" if error.errno == errno.ENOSPC else "Close it if a spreadsheet has it open"
        raise InputError(
            f"Cannot write {error.filename or folder}: {error.strerror}. "
            f"{remedy}, or give --export another folder."
        ) from error
    return paths
