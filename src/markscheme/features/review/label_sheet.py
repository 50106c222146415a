"""A blind sample as a sheet for someone to mark, and the marks read back however the sheet was saved."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markscheme.core.conversations import as_asked
from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.files import drafts_of, writing_in
from markscheme.core.records import Job
from markscheme.core.text import shorten
from markscheme.database import Database
from markscheme.features.review.sampling import Item, Label, Sample, find_item, load_item, save_labels
from markscheme.questions.columns import plain_name
from markscheme.questions.findings import Findings, Source, Unreadable
from markscheme.questions.formats import FORMATS, Row, read_contents, suffix_of
from markscheme.reports.export import safe_cell

COLUMNS = ("item", "question", "reference", "answer", "mark", "note")
_LONGEST_CELL = 32_000
"""Excel spills a longer one into the next row."""
_WORDS = {
    1.0: "right correct y yes true pass ok ✓ ✔ ✅ wahr vrai verdadero vero waar",
    0.5: "partly partial half p ½ 1/2",
    0.0: "wrong incorrect n no false fail ✗ ✘ ❌ falsch faux falso onwaar",
    None: "skip s ? unsure",
}
_MARKS = {word: mark for mark, words in _WORDS.items() for word in words.split()}
_NUMBER = re.compile(r"\+?((?:\d{1,3}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:e[+-]?\d{1,2})?)\s*(%?)")
_NOT_OURS = (
    "lacks the columns 'item' and 'mark'. Use a sheet from `markscheme review --export`, with its header."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    run_ids: list[int]
    new: int
    changed: int
    unchanged: int
    blank: int
    notices: list[str]


def export_sheet(db: Database, sample: Sample, path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"The sheet is a CSV file, so {path} needs to end in .csv.")
    with writing_in(path.parent, "Name another file."):
        if path.is_file():
            raise InputError(f"{path} exists, and may hold someone's marks. Name another file.")
        with drafts_of(path) as [draft], draft.open("w", encoding="utf-8-sig", newline="") as file:
            items = [load_item(db, job) for job in sample.jobs]
            columns = (
                (*COLUMNS[:-1], "out of", COLUMNS[-1]) if any(item.out_of for item in items) else COLUMNS
            )
            sheet = csv.DictWriter(file, columns, extrasaction="ignore")
            sheet.writeheader()
            sheet.writerows(map(_cells, items))


def import_sheet(db: Database, path: Path) -> Imported:
    """Store every mark in the sheet, or refuse with all its problems and store none."""
    findings = Findings()
    source = Source(path, path.name, QuestionOptions(question_field="item", solution_field="mark"), findings)
    found: dict[Job, tuple[Item, Label]] = {}
    blank = 0
    for place, cells in _rows(source):
        try:
            entry = _entry(db, cells)
        except Unreadable as fault:
            source.problem(str(fault), place)
            continue
        if entry is None:
            blank += 1
        elif found.setdefault(entry[0].job, entry)[1].mark != entry[1].mark:
            source.problem("gives an item a second, different mark. Keep one of the two rows.", place)
    if findings.problems:
        raise findings.problems.refusal(path)
    if not found:
        raise InputError(
            f"{path} has no marks. Put 1 (right), 0 (wrong) or 0.5 in its 'mark' column, and save."
        )
    different = [(item, label) for item, label in found.values() if label != item.label]
    save_labels(db, different)
    new = sum(item.label is None for item, _ in different)
    counts = {"new": new, "changed": len(different) - new, "unchanged": len(found) - len(different)}
    run_ids = sorted({job.run_id for job in found})
    return Imported(run_ids=run_ids, **counts, blank=blank, notices=findings.notices.lines())


def _rows(source: Source) -> Iterator[Row]:
    if suffix_of(source.path) not in FORMATS:
        raise InputError(f"Cannot read {source.path}. Save the sheet as .csv or .xlsx.")
    try:
        rows = [row for table in read_contents(source).rows() for row in table]
    except OSError as error:
        raise InputError(f"Cannot read {source.path}: {error.strerror}. Check the path.") from error
    except Unreadable as fault:
        # The readers' advice on a missing column is about question files.
        source.problem(_NOT_OURS if "--question-field" in str(fault) else str(fault), fault.place)
        return
    if rows and not {"item", "mark"} <= {plain_name(name) for _, cells in rows for name in cells}:
        source.problem(_NOT_OURS)
        return
    for place, cells in rows:
        yield place, {plain_name(name): cell for name, cell in cells.items()}


def _entry(db: Database, cells: dict[str, Any]) -> tuple[Item, Label] | None:
    name, mark, note = (
        "" if cells.get(column) is None else str(cells[column]).strip() for column in ("item", "mark", "note")
    )
    if not mark:
        return None
    if not name:
        raise Unreadable("has a mark but no item. Copy the item's cell from a fresh export.")
    if (item := find_item(db, name)) is None:
        raise Unreadable(
            f"is not an answer in {db.location}, or its answer or reference has changed since the export. "
            "Check --db, or clear the mark."
        )
    note = note[1:] if safe_cell(note[1:]) == note else note  # Without the apostrophe that the export adds.
    return item, item.relabelled(_share(mark, item) if item.out_of else _mark(mark), note)


def _mark(cell: str) -> float | None:
    text = cell.casefold().removeprefix("'").rstrip(".!\ufe0f")
    if text in _MARKS:
        return _MARKS[text]
    if number := _NUMBER.fullmatch(text):
        value = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if value <= 1:
            return value
    raise Unreadable(
        f"has the mark {shorten(cell, 20)!r}. Write 1 or right, 0 or wrong, a share such as 0.5, or skip."
    )


def _share(cell: str, item: Item) -> float | None:
    text = cell.casefold().removeprefix("'")
    if (share := item.share_for(text)) is not None or _MARKS.get(text, 0) is None:
        return share
    least, most = item.marks_allowed
    raise Unreadable(
        f"has the mark {shorten(cell, 20)!r}. Write a number from {least:g} to {most:g}, or skip."
    )


def _cells(item: Item) -> dict[str, Any]:
    label, texts = item.label, (as_asked(item.question), item.reference, item.answer)
    mark = "" if label is None else "skip" if label.mark is None else item.marks_given
    cells = (item.name, *map(_fitted, texts), mark, label.note if label else "", item.out_of)
    return dict(zip((*COLUMNS, "out of"), map(safe_cell, cells), strict=True))


def _fitted(text: str) -> str:
    """The end is kept as well as the start, since that is where the result is."""
    if len(text) <= _LONGEST_CELL:
        return text
    half = _LONGEST_CELL // 2 - 50
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
