"""What a run marked by schemes reports: marks by question, missed points, and doubts about the judges."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from markscheme.analysis.summary import out_of
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import runs_by_id
from markscheme.core.text import counted, shorten
from markscheme.features.schemes.annotated import passages
from markscheme.features.schemes.figures import Paper, PointFigures, QuestionFigures, papers
from markscheme.features.schemes.marked import positions_of
from markscheme.features.schemes.scheme import ROUNDING
from markscheme.reports.closing import command_line
from markscheme.reports.grid import Grid, filled, percent, with_range
from markscheme.reports.task_reports import TaskReport

_QUESTIONS, _POINTS = 12, 8
_TIMES_AS_MANY_IN_FULL = 4


def _grids(analysis: Analysis, in_full: bool) -> list[Grid]:
    found, grids = list(papers(analysis)), []
    for paper in found:
        ids = [run.id for run in paper.runs]
        own = paper_grids(paper, _TIMES_AS_MANY_IN_FULL if in_full else 1)
        grids += (
            [replace(grid, title=f"{grid.title}, {runs_by_id(ids)}") for grid in own] if found[1:] else own
        )
    if grids and not in_full:
        sheets = command_line(analysis.db, "schemes", "sheets", str(found[-1].runs[0].id))
        grids.append(Grid(title="", notes=[f"For a mark book, and each answer with its evidence: {sheets}"]))
    return grids


def paper_grids(paper: Paper, room: int) -> list[Grid]:
    """`room` is 1 for a screen, and more for a longer page."""
    return filled(
        [
            _questions_grid(paper.questions, _QUESTIONS * room, 44 * room),
            _missed_grid(paper.most_missed(), room),
            _disputed_grid(paper.most_disputed(), room),
            _agreement_grid(paper),
        ]
    )


def _questions_grid(questions: Sequence[QuestionFigures], most: int, width: int) -> Grid:
    marked = [question for question in questions if question.awarded]
    is_cut = len(marked) > most
    shown = sorted(marked, key=lambda q: fmean(q.awarded) / q.available)[:most] if is_cut else marked
    are_several = any(len(question.awarded) > 1 for question in shown)
    rows = [
        [
            *(q.number, shorten(q.opening, width), out_of(round(fmean(q.awarded), 1), q.available)),
            *[f"{fmean(q.awarded) / q.available:z.0%}", _with_full_marks(q)] * are_several,
        ]
        for q in shown
    ]
    drafted = sum(question.is_model_written for question in questions)
    return Grid(
        title="The questions with the lowest marks" if is_cut else "Marks by question",
        headers=["", "Question", *(["Mean", "%", "Full marks"] if are_several else ["Marks"])],
        rows=rows,
        text_columns=(0, 1),
        notes=[
            *_the_rest(len(marked) - most, "marks_by_question.csv"),
            *[f"Model-written: {drafted:,} of the {counted(len(questions), 'scheme')}."] * bool(drafted),
        ],
    )


def _with_full_marks(question: QuestionFigures) -> str:
    marks = question.awarded
    return out_of(sum(each >= question.available - ROUNDING for each in marks), len(marks))


def _missed_grid(points: Sequence[PointFigures], room: int) -> Grid:
    shown = points[: _POINTS * room]
    if all(len(point.question.awarded) == 1 for point in points):
        rows = [_row(point, 1, room)[:2] for point in shown]
        notes = _the_rest(len(points) - len(shown), "points.csv")
        return Grid(title="Points missed", headers=["", "Point"], rows=rows, text_columns=(0, 1), notes=notes)
    halves = any(point.missed % 1 for point in shown)
    return Grid(
        title="The points most often missed",
        headers=["", "Point", "Answers"],
        rows=[_row(point, point.missed, room) for point in shown],
        text_columns=(0, 1),
        notes=[
            *["An answer on which the judges differ counts in part."] * halves,
            *_the_rest(len(points) - len(shown), "points.csv"),
        ],
    )


def _disputed_grid(points: Sequence[PointFigures], room: int) -> Grid:
    shown = points[: _POINTS * room]
    return Grid(
        title="The points on which the judges disagree",
        headers=["", "Point", "Answers"],
        rows=[_row(point, point.disputed, room) for point in shown],
        text_columns=(0, 1),
        notes=_the_rest(len(points) - len(shown), "points.csv"),
    )


def _row(point: PointFigures, count: float, room: int) -> list[str]:
    question = point.question
    return [question.number, shorten(point.wording, 110 * room), out_of(count, len(question.awarded))]


def _agreement_grid(paper: Paper) -> Grid:
    found = paper.agreements()
    rows = [
        [
            each.judge,
            f"{each.answers:,}",
            percent(each.same),
            percent(each.within_one),
            with_range(each.bias, "+z.2f"),
        ]
        for each in found
    ]
    notes = ["Bias is the judge's marks less yours, for an answer: above 0 is generous."] * bool(rows)
    if paper.unusable_marks:
        notes.append(
            f"Left out, as not a mark for that question: {counted(paper.unusable_marks, 'entry', 'entries')}."
        )
    return Grid(
        title="Against the marks awarded in your file",
        headers=["Judge", "Answers", "Same mark", "Within 1", "Bias"],
        rows=rows,
        notes=notes,
    )


def _the_rest(count: int, file: str) -> list[str]:
    return [f"{count:,} more are in {file}, from --export."] if count > 0 else []


REPORT = TaskReport(grids=_grids, passages=passages, positions_of=positions_of)
