"""Excel workbooks. Every visible sheet with a question column is read, and cells read as they are shown."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet._reader import WorkSheetParser

from markscheme.core.text import shorten
from markscheme.questions.cells import Misread
from markscheme.questions.findings import Source, Unreadable
from markscheme.questions.formats import Contents, Row
from markscheme.questions.formats.decoding import read_bytes
from markscheme.questions.formats.tables import Grid, find_header, rows_of_table
from markscheme.questions.limits import check_rows, check_size, check_values

_BECAME_A_DATE = (
    "is stored as a date or time, which is what Excel makes of 1/2 or 3:4. "
    "Format the column as Text and type the value again."
)
_PADDED = re.compile(r"(0+)(?:\.(0+))?%?")
_SCRIPTS = {"superscript": "^", "subscript": "_"}


def read(source: Source) -> Contents:
    data = read_bytes(source)
    try:
        sheets = _sheets(data, source)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # A damaged workbook raises whatever the part of openpyxl that meets it does.
        raise Unreadable(
            f"cannot be opened as an Excel workbook ({shorten(str(error), 80)}). "
            "Save it again as .xlsx, without a password."
        ) from error
    return Contents(lambda: _tables(sheets, source))


def _tables(sheets: dict[str, Grid], source: Source) -> list[list[Row]]:
    headed = [name for name, grid in sheets.items() if find_header(grid, source.options) is not None]
    chosen = headed or list(sheets)[:1]
    tables = []
    for name, grid in sheets.items():
        if name not in chosen:
            source.notice("has no question column, and was left out.", f"sheet '{name}'")
            continue
        rows = rows_of_table(grid, source, unit=f"sheet '{name}' row" if len(sheets) > 1 else "row")
        tables.append([(place, {"sheet": name} | row) for place, row in rows] if len(chosen) > 1 else rows)
    return tables


def _sheets(data: bytes, source: Source) -> dict[str, Grid]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()))
    sheets = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They concern styles and extensions, which are not read.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, rich_text=True)
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                source.notice("is hidden, and was left out.", f"sheet '{sheet.title}'")
            elif grid := _grid(sheet):
                sheets[sheet.title] = grid
    return sheets


def _grid(sheet: Any) -> Grid:
    grid: list[tuple[int, list[str | None]]] = []
    cell_count = 0
    for number, cells in _numbered_rows(sheet):
        cell_count += len(cells)
        check_values(cell_count + number)
        shown = [_shown(cell) for cell in cells]
        if any(text and not text.isspace() for text in shown):
            grid.append((number, shown))
            check_rows(len(grid))
    return grid


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    """In place of `iter_rows`, which in read-only mode drops the formatting of inline strings."""
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    book = sheet.parent
    with sheet._get_source() as xml:
        parser = WorkSheetParser(
            xml,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
            rich_text=True,
        )
        for number, cells in parser.parse():
            yield number, sheet._get_row(cells)


def _shown(cell: Any) -> str | None:
    value = cell.value
    if isinstance(value, CellRichText):
        value = "".join(map(_with_script, value))
    if value is None or isinstance(value, str):
        return value and openpyxl.utils.escape.unescape(value).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format or "")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return Misread(str(value), _BECAME_A_DATE)


def _with_script(run: Any) -> str:
    """A raised 2 is a power: dropping the formatting would turn 10² into 102."""
    sign = None if isinstance(run, str) else _SCRIPTS.get(run.font.vertAlign)
    return f"{sign}{{{run}}}" if sign else str(run)


def _number(value: float, number_format: str) -> str:
    """With the zeros, percent sign or fraction that the cell shows, but never rounded."""
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel keeps 15 digits.
    if "?/" in number_format and abs((fraction := Fraction(value).limit_denominator(9999)) - value) < 1e-12:
        return str(fraction)
    percent = "%" if number_format.endswith("%") else ""
    whole, _, decimals = f"{(exact * 100).normalize() if percent else exact:f}".partition(".")
    if padded := _PADDED.fullmatch(number_format.replace("#,##", "")):
        whole = whole.zfill(len(padded[1]) + whole.startswith("-"))
        decimals = decimals.ljust(len(padded[2] or ""), "0")
    return whole + ("." + decimals if decimals else "") + percent
