"""CSV and TSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from markscheme.questions.columns import find_columns
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import Contents, Row, suffix_of
from markscheme.questions.formats.decimal_commas import with_decimal_points
from markscheme.questions.formats.decoding import read_text
from markscheme.questions.formats.tables import (
    HEADER_WITHIN,
    Grid,
    find_header,
    rows_of_table,
    without_blank_rows,
)
from markscheme.questions.limits import MEGABYTE, MOST_FILE_BYTES, check_rows, check_values

_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*(?=\n)', re.IGNORECASE)
_MOST_FAULTS = 1000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def read(source: Source) -> Contents:
    csv.field_size_limit(MOST_FILE_BYTES)
    text = read_text(source)
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = separator_of(text[: 2 * MEGABYTE], source)
    check_values(text.count(separator))
    grid = _grid(text, separator, source)

    def tables() -> list[list[Row]]:
        rows = rows_of_table(grid, source, separated=True)
        return [with_decimal_points(rows, source) if separator == ";" else rows]

    return Contents(tables)


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def separator_of(text: str, source: Source) -> str:
    """The one that gives the best and earliest header; failing that, rows of equal length."""

    def merit(separator: str) -> tuple[int, int, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += islice(csv.reader(_lines(text), delimiter=separator, skipinitialspace=True), 200)
        grid = without_blank_rows(list(enumerate(rows)))
        header = find_header(grid, source.options)
        if header is not None:
            number, names = grid[header]
            return 1 + find_columns(names, source.options).has_reference, -number, len(names)
        widths = [len(cells) for _, cells in grid[: 3 * HEADER_WITHIN]]
        return 0, 0, widths.count(widths[0]) / len(widths) if widths and widths[0] > 1 else 0

    # Of equals the first wins. Prose and numbers hold commas by chance far more often than tabs.
    return max("\t;,|" if suffix_of(source.path) == ".csv" else "\t,;|", key=merit)


def _grid(text: str, separator: str, source: Source) -> Grid:
    """Rows are numbered as a spreadsheet shows them: a cell with line breaks is still one row."""
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    grid: list[tuple[int, list[str]]] = []
    faults: list[str] = []
    while len(faults) < _MOST_FAULTS:
        line = reader.line_num + 1
        try:
            for cells in reader:
                grid.append((source.rows_before + len(grid) + 1, cells))
                check_rows(len(grid))
                line = reader.line_num + 1
            break
        except csv.Error:
            grid.append((source.rows_before + len(grid) + 1, []))
            lines = f" (line {line})" if line != len(grid) else ""
            if (
                source.options.skip_unreadable and reader.line_num > line
            ):  # An open quote takes in later rows.
                lines = f" (lines {line} to {reader.line_num})"
            faults.append(f"row {grid[-1][0]}" + ("" if source.rows_before else lines))
    if faults and separator == "\t" and (unquoted := _unquoted(text)):
        return unquoted
    advice = 'has a stray or unclosed quote. Put the whole cell in quotes, and write a quote inside it as "".'
    for place in faults:
        source.bad_row(advice, place)
    if len(faults) == _MOST_FAULTS or (faults and not without_blank_rows(grid)):
        raise Unreadable(advice, faults[0])
    return grid


def _unquoted(text: str) -> Grid:
    """Many programs write tab-separated files with no quoting at all, so a quote is just a character."""
    check_rows(text.count("\n"))
    grid = without_blank_rows([(n, line.split("\t")) for n, line in enumerate(text.split("\n"), 1)])
    return grid if len({len(cells) for _, cells in grid}) == 1 else []
