"""`markscheme schemes sheets`: a class's mark book, and a feedback sheet for each pupil, to open or print."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any

from markscheme.analysis.summary import RunSummary, in_marks, out_of
from markscheme.analysis.tables import Analysis
from markscheme.core.conversations import as_asked
from markscheme.core.errors import InputError
from markscheme.core.files import write_whole, writing_in
from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.database.batches import Run, chosen_runs, list_runs
from markscheme.features.schemes import annotated
from markscheme.features.schemes.figures import Paper, QuestionFigures
from markscheme.features.schemes.marked import marked_answers
from markscheme.features.schemes.report import paper_grids
from markscheme.reports.console import say
from markscheme.reports.export import safe_cell
from markscheme.reports.grid import Grid, show_grids
from markscheme.reports.html import html_templates

_COLUMNS_ON_A_SCREEN = 12
_COLUMNS_ON_A_PAGE = 20
_ROOM = 4
_FLAG, _OVERRULED = "*", "†"


def write_sheets(db: Database, name: str | None, folder: Path) -> None:
    """For the run's whole batch, or the latest that was marked by schemes."""
    paper = Paper(Analysis.of(db, _class_of(db, name)))
    pages, summaries = _pages(), paper.analysis.summaries
    sheets = [
        pages.sheet(s.run, paper.final_total(s), _percentage(paper, [s]), marked_answers(db, s.run))
        for s in summaries
    ]
    book = [*book_grids(paper, summaries, _COLUMNS_ON_A_PAGE), *paper_grids(paper, _ROOM)]
    contents = {
        folder / "mark_book.csv": book_csv(paper, summaries),
        folder / "mark_book.html": pages.page("Mark book", [pages.book(book, paper.runs[0])]),
        folder / "feedback.html": pages.page("Feedback", sheets),
    }
    for summary, file, sheet in zip(summaries, _file_names(summaries), sheets, strict=True):
        contents[folder / "feedback" / file] = pages.page(summary.run.name, [sheet])
    with writing_in(
        folder / "feedback", "Close it if a spreadsheet has it open, or give --output another folder."
    ):
        write_whole(contents)
    if len(paper.questions) <= _COLUMNS_ON_A_SCREEN:
        show_grids(list(book_grids(paper, summaries, _COLUMNS_ON_A_SCREEN)))
    say(
        f"Wrote in {folder}: mark_book.html, mark_book.csv, {counted(len(sheets), 'sheet')} in feedback/, "
        "and feedback.html, which prints them all with each on a new page."
    )


def _class_of(db: Database, name: str | None) -> list[Run]:
    marked = [run for run in chosen_runs(db, [name] if name else []) if run.gives_shares]
    if not marked:
        which = f"Run {name} was not" if name else f"No run in {db.location} was"
        raise InputError(f"{which} marked by schemes. Start one with --marking scheme and a judge.")
    return [run for run in list_runs(db, batch_id=marked[-1].batch.id) if run.gives_shares]


def book_grids(paper: Paper, summaries: Sequence[RunSummary], width: int) -> Iterator[Grid]:
    """A long paper is cut into tables of so many questions."""
    questions, notes = paper.questions, []
    if any(question.flagged for question in questions):
        notes.append(f"{_FLAG} To check: a mark was awarded on evidence that is not in the answer.")
    if any(question.overruled for question in questions):
        notes.append(
            f"{_OVERRULED} A person overruled a point. This table counts that; "
            "every other figure is the judges' alone."
        )
    if any(question.gaps for question in questions):
        notes.append("– No answer, or not marked. That question is left out of the total, and is not a 0.")
    for start in range(0, len(questions), width):
        some = questions[start : start + width]
        rows = [
            [
                s.run.name,
                *(_cell(q, s.run.id) for q in some),
                str(paper.final_total(s) or "–"),
                _percentage(paper, [s]),
            ]
            for s in summaries
        ]
        finals = ([marks for of_run in q.final_by_run.values() for marks in of_run] for q in some)
        means = [in_marks(round(fmean(marks), 1)) if marks else "–" for marks in finals]
        yield Grid(
            title="Mark book" + ", continued" * bool(start),
            headers=["", *(question.number for question in some), "Total", "%"],
            rows=[
                [
                    "Out of",
                    *(in_marks(q.available) for q in some),
                    in_marks(sum(q.available for q in questions)),
                    "",
                ],
                *rows,
                *[["Mean", *means, "", _percentage(paper, summaries)]] * (len(rows) > 1),
            ],
            notes=notes if start + width >= len(questions) else (),
        )


def _cell(question: QuestionFigures, run_id: int) -> str:
    marks = question.final_by_run.get(run_id)
    signs = _FLAG * (run_id in question.flagged) + _OVERRULED * (run_id in question.overruled)
    return signs + in_marks(fmean(marks)) if marks else "–"


def _percentage(paper: Paper, summaries: Sequence[RunSummary]) -> str:
    shares = [total.awarded / total.available for total in map(paper.final_total, summaries) if total]
    return f"{max(fmean(shares), 0):.0%}" if shares else "–"


def book_csv(paper: Paper, summaries: Sequence[RunSummary]) -> bytes:
    """Marks are plain numbers, for a spreadsheet to add up, and an unmarked question's cell is empty."""
    questions, text = paper.questions, io.StringIO()
    headers = [f"{question.number} (out of {question.available:g})" for question in questions]
    rows: list[list[object]] = [
        [
            "name",
            *headers,
            "total",
            "out of",
            "percent",
            "to check",
            "not in the total",
            "overruled by a person",
        ]
    ]
    for summary in summaries:
        run_id, total = summary.run.id, paper.final_total(summary)
        rows.append(
            [
                summary.run.name,
                *(
                    round(fmean(marks), 2) if (marks := q.final_by_run.get(run_id)) else None
                    for q in questions
                ),
                *((round(total.awarded, 2), total.available) if total else (None, None)),
                _percentage(paper, [summary]).strip("%–"),
                ", ".join(q.number for q in questions if run_id in q.flagged),
                ", ".join(f"{q.number} ({q.gaps[run_id]})" for q in questions if run_id in q.gaps),
                ", ".join(q.number for q in questions if run_id in q.overruled),
            ]
        )
    csv.writer(text).writerows(map(safe_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _file_names(summaries: Sequence[RunSummary]) -> list[str]:
    """With the run's id, since two pupils' names may differ only in what a file's name cannot hold."""
    names = (re.sub(r"[^\w-]+", "_", summary.run.name)[:50].strip("_") for summary in summaries)
    return [f"{name}_{summary.run.id}.html" for name, summary in zip(names, summaries, strict=True)]


def _pages() -> Any:
    """The template's macros."""
    source = files(__package__).joinpath("sheets.html.j2").read_text(encoding="utf-8")
    helpers = {
        "stretches": annotated.stretches,
        "lines": annotated.lines,
        "marks_in_words": annotated.marks_in_words,
        "out_of": out_of,
        "asked": as_asked,
    }
    return html_templates().from_string(source, globals=helpers).module
