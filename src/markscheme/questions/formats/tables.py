"""From a grid of cells to rows: find the header, and leave out what only decorates the table."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.core.text import counted, shorten
from markscheme.questions.columns import find_columns, names_a_question
from markscheme.questions.findings import Source, Unreadable, quoted
from markscheme.questions.formats import Row
from markscheme.questions.limits import MOST_COLUMNS

Grid = Sequence[tuple[int, Sequence[Any]]]
"""Each row's number and cells."""

HEADER_WITHIN = 30
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_READS_AS_A_QUESTION = re.compile(r".*[?？.。।:]$|.*\d *[-+*/×÷=^] *\d|.*\s.*\s.*\d|.{40}", re.DOTALL)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def without_blank_rows(grid: Grid) -> Grid:
    return [(number, cells) for number, cells in grid if not all(map(is_blank, cells))]


def find_header(grid: Grid, options: QuestionOptions) -> int | None:
    """The first row to name both a question and a reference, else the fullest to name a question."""
    if _by_number(options) or _names_of_options(grid, options):
        return None
    rows = [_names(cells[:MOST_COLUMNS]) for _, cells in grid[:HEADER_WITHIN]]
    naming = [index for index, names in enumerate(rows) if names_a_question(names, options)]
    whole = (index for index in naming if find_columns(rows[index], options).has_reference)
    # In a table with no header, an answer may happen to be 'q' or 'text'.
    partial = (index for index in naming if not _is_question_and_answer(rows[index]))
    return next(whole, max(partial, key=lambda index: sum(map(bool, rows[index])), default=None))


def _names_of_options(grid: Grid, options: QuestionOptions) -> list[str]:
    """For rows with no header that hold perhaps a number, then a question, its options and a letter."""
    rows = [_names(cells[:30]) for _, cells in grid[:HEADER_WITHIN]]
    for cells in rows:
        while cells and not cells[-1]:
            cells.pop()
    if not rows or options.question_field or names_a_question(rows[0][:1], options):
        return []
    opening = ["id", "question"] if all(cells and cells[0].isdecimal() for cells in rows) else ["question"]
    letters = list(ascii_uppercase[: max(len(rows[0]) - len(opening) - 1, 0)])
    fits = [len(cells) == len(rows[0]) and "".join(cells[-1:]).upper() in letters for cells in rows]
    if len(letters) < 2 or not fits[0] or 2 * sum(fits) <= len(fits):
        return []
    return [*opening, *(f"option {letter}" for letter in letters), "answer"]


def _by_number(options: QuestionOptions) -> bool:
    return (options.question_field or "").isdecimal()


def _is_question_and_answer(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) == 2 and _READS_AS_A_QUESTION.match(filled[0][:200]) is not None


def rows_of_table(grid: Grid, source: Source, *, unit: str = "row", separated: bool = False) -> list[Row]:
    """`separated` says that a stray separator could have moved cells, as it cannot in a workbook."""
    if wide := next((number for number, cells in grid if len(cells) > MOST_COLUMNS), None):
        raise Unreadable(f"has more than {MOST_COLUMNS:,} columns. Remove the surplus.", f"{unit} {wide}")
    grid = without_blank_rows(grid)
    if not grid:
        return []
    header = find_header(grid, source.options)
    if header is None:
        names, body = _names_without_header(grid, source), grid
    else:
        names, body = _names(grid[header][1]), grid[header + 1 :]
        if header:
            source.notice(
                f"is the header; {counted(header, 'row')} above it left out.", f"{unit} {grid[header][0]}"
            )
    while not names[-1]:
        names.pop()
    if repeated := next((name for name, count in Counter(names).items() if name and count > 1), None):
        raise Unreadable(f"has two columns named '{shorten(repeated, 40)}'. Rename or remove one.")
    if separated:
        body = _aligned(body, len(names), source, unit)
    if body and _TOTAL.fullmatch(next(filter(None, _names(body[-1][1])))):
        source.notice("looks like a row of totals, and was left out.", f"{unit} {body[-1][0]}")
        body = body[:-1]
    return _records(body, names, source, unit)


def _names(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _names_without_header(grid: Grid, source: Source) -> list[str]:
    first = _names(grid[0][1])
    if _by_number(source.options):
        return [str(number) for number in range(1, max(len(cells) for _, cells in grid[:HEADER_WITHIN]) + 1)]
    if names := _names_of_options(grid, source.options):
        source.notice("has no header, so its columns were read as question, options and correct letter.")
        return names
    if _is_question_and_answer(first) and not source.options.question_field:
        source.notice("has no header, so its two columns were read as question and solution.")
        roles = iter(["question", "solution"])
        return [next(roles) if cell else "" for cell in first]
    wanted = f"'{source.options.question_field}'" if source.options.question_field else "for the question"
    raise Unreadable(
        f"has no column {wanted}; its first row holds {quoted(first)}. "
        "Name the columns with --question-field, --solution-field and any --options-field "
        "(by number, if there is no header)."
    )


def _aligned(body: Grid, width: int, source: Source, unit: str) -> Grid:
    """The rows whose cells can be trusted to lie under their own headings."""
    kept = []
    seen: list[set[Any]] = []
    for number, cells in body:
        if len(cells) > width and not all(map(is_blank, cells[width:])):
            source.bad_row(
                f"has more cells than the table's {counted(width, 'column')}. "
                'Put a cell that holds the separator in double quotes, such as "1,500".',
                f"{unit} {number}",
            )
            continue
        if len(cells) < width:
            seen = seen or [{full[i] for _, full in body if len(full) >= width} for i in range(width)]
            if any(cell and cell in seen[i + 1] and cell not in seen[i] for i, cell in enumerate(cells)):
                source.bad_row(
                    "has too few cells, and some seem to belong one column to the right. "
                    "Look for a misplaced quote or a missing separator.",
                    f"{unit} {number}",
                )
                continue
            source.notice(
                "has fewer cells than the header; the last were taken as empty.", f"{unit} {number}"
            )
        kept.append((number, cells))
    return kept


def _records(body: Grid, names: list[str], source: Source, unit: str) -> list[Row]:
    width = max([len(names), *(len(cells) for _, cells in body)])
    keys = [name or f"column {n}" for n, name in enumerate(names + [""] * (width - len(names)), 1)]
    columns = find_columns(keys, source.options)
    rows: list[Row] = []
    for number, cells in body:
        values = {key: cell for key, cell in zip(keys, cells, strict=False) if not is_blank(cell)}
        if columns.question and values.get(columns.question[0]) == columns.question[0]:
            continue  # The header again, where files were joined.
        if columns.question and columns.used.isdisjoint(values):
            source.notice("has neither a question nor a solution, and was left out.", f"{unit} {number}")
        else:
            # The first row keeps its empty cells, so that every column is known by name.
            rows.append((f"{unit} {number}", values if rows else dict.fromkeys(keys) | values))
    return rows
