"""Reporting that only one kind of task has. A feature registers a TaskReport under its task's kind."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markscheme.analysis.tables import Analysis
from markscheme.core.records import Json, Question
from markscheme.core.registry import Registry
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.reports.grid import Grid


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskReport:
    grids: Callable[[Analysis, bool], list[Grid]]
    """For runs of this kind alone. The flag is set for files: it adds what a screen has no room for."""
    charts: Callable[[Analysis], list[Any]] = lambda _: []
    files: Mapping[str, Callable[[Database, Run, Collection[int]], Iterable[Json]]] = field(
        default_factory=dict
    )
    """More JSON Lines for the run's folder, by name. Each is asked for the records at some positions."""
    answer_grid: Callable[[Question, str, Sequence[Json]], Grid] | None = None
    """To show in place of an answer's text, given its grades."""
    passages: Callable[[Database, Run, int, int], list[tuple[str, str]]] = lambda *_: []
    """Headings and text for the answer at a position and repeat, in place of it and its grades."""
    positions_of: Callable[[Database, Run, str], list[int]] = lambda *_: []
    """Of the question that its tables call by this name."""
    reference: Callable[[Run, Question], str] | None = None
    """Where what is right depends on how the run asked."""
    replaces_scores: bool = False
    """Whether a mean over the run's answers would say nothing about any model."""
    noun: str = "question"
    """What the run is made of."""


_REPORTS: Registry[TaskReport] = Registry("report")


def report_for(run: Run) -> TaskReport | None:
    return _REPORTS[kind] if (kind := run.task.get("kind", "")) in _REPORTS else None


def marking_report_for(run: Run) -> TaskReport | None:
    """The one registered under its judges' kind of evaluator."""
    return _REPORTS[kind] if run.judges and (kind := run.judges[0].spec["kind"]) in _REPORTS else None


def reference_for(run: Run, question: Question, *, in_short: bool = False) -> str:
    """What a person should mark this run's answer by. `in_short` may leave out the final answer."""
    if (report := report_for(run)) and report.reference:
        return report.reference(run, question)
    if in_short and not (question.later_turns or question.marks_available):
        return question.solution or question.final_answer or ""
    return question.whole_reference


def has_scores(run: Run) -> bool:
    return not ((report := report_for(run)) and report.replaces_scores)


def task_grids(analysis: Analysis, *, in_full: bool) -> list[Grid]:
    return [grid for report, own in _by_report(analysis) for grid in report.grids(own, in_full)]


def task_charts(analysis: Analysis) -> list[Any]:
    return [chart for report, own in _by_report(analysis) for chart in report.charts(own)]


def _by_report(analysis: Analysis) -> Iterator[tuple[TaskReport, Analysis]]:
    reports = {r.run.id: report_for(r.run) or marking_report_for(r.run) for r in analysis.results}
    for report in dict.fromkeys(filter(None, reports.values())):
        yield report, analysis.only([run_id for run_id in reports if reports[run_id] is report])
