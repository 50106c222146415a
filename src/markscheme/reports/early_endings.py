"""Runs that end before their last question: what a pilot projects, and what `--until-decided` saved."""

import math
from collections.abc import Callable, Sequence

from markscheme.analysis.comparison import compare_runs
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.projection import Throttle, project
from markscheme.analysis.results import may_stop_early
from markscheme.analysis.statistics.means import Estimate
from markscheme.analysis.summary import is_a_pilot
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import verdict
from markscheme.core.records import NANO, STUDENT
from markscheme.core.text import counted, dollars
from markscheme.llm.directory import Directory
from markscheme.reports.grid import Grid, duration, figure


def pilot_grid(analysis: Analysis, directory: Directory, pool_sizes: tuple[int, int]) -> Grid:
    def throttles(model: str, role: str) -> list[Throttle]:
        provider, pace = directory.locate(model)[0], directory.pace_of(model)
        spacing = 60 / provider.requests_per_minute if provider.requests_per_minute else 0
        return [
            Throttle(name=f"{role} pool", at_once=pool_sizes[role != STUDENT]),
            Throttle(name=provider.name, at_once=provider.max_parallel or math.inf, seconds_apart=spacing),
            Throttle(name=f"pace of {model}", seconds_apart=60 / pace if pace else 0),
        ]

    projection = project(analysis, throttles)
    run = analysis.results[0].run
    rows: list[Sequence[str]] = [
        [
            *(part.name, part.role, _range(part.cost_usd, dollars), _range(part.seconds, duration)),
            figure(part.share_cut_off, ".0%"),
        ]
        for part in projection.parts
    ]
    rows.append(
        ["Whole run", "", _range(projection.cost_usd, dollars), _range(projection.seconds, duration), ""]
    )
    notes = [
        f"Times are with up to {pool_sizes[0]} answers and {pool_sizes[1]} grades in parallel, which overlap."
    ]
    if run.batch.cap_nano is not None and projection.cost_usd:
        cap, total = run.batch.cap_nano / NANO, projection.cost_usd.value
        bought = "all" if total <= cap else f"about {int(run.question_count * cap / total):,} of the"
        notes.append(
            f"The cap of {dollars(cap)} would buy {bought} {counted(run.question_count, 'question')}."
        )
    return Grid(
        title=f"Estimate for all {counted(run.question_count, 'question')}, from {projection.piloted:,}",
        headers=["Model", "Role", "Cost", "Time", "Cut off"],
        rows=rows,
        text_columns=(0, 1),
        notes=notes,
    )


def _range(estimate: Estimate | None, spell: Callable[[float | None], str]) -> str:
    if estimate is None:
        return "unknown"
    span = "" if estimate.low is None else f" ({spell(estimate.low)}–{spell(estimate.high)})"
    return spell(estimate.value) + span


def decision_grids(analysis: Analysis) -> list[Grid]:
    """One for each batch that was free to stop early."""
    batches: dict[int, list[int]] = {}
    for summary in analysis.summaries:
        if may_stop_early(summary.run):
            batches.setdefault(summary.run.batch.id, []).append(summary.run.id)
    return [_decision(analysis.only(ids)) for ids in batches.values() if len(ids) > 1]


def saving(analysis: Analysis) -> list[str]:
    """At each stopped run's own mean cost for an answer and its grades."""
    answers = grades = in_full = 0
    costs: list[float | None] = []
    for summary in analysis.summaries:
        run = summary.run
        in_full += run.question_count * run.batch.repeats
        if run.horizon is not None:
            unasked = run.question_count * run.batch.repeats - summary.expected_answers
            answers, grades = answers + unasked, grades + unasked * len(run.judges)
            cost = summary.cost_usd
            costs.append(cost / summary.answered * unasked if cost is not None and summary.answered else None)
    if not answers:
        return []
    of_grades = f" and {counted(grades, 'grade')}" if grades else ""
    worth = "" if None in costs else f", about {dollars(sum(filter(None, costs)))}"
    return [f"Stopping early saved {answers:,} of {counted(in_full, 'answer')}{of_grades}{worth}."]


def _decision(analysis: Analysis) -> Grid:
    runs = [summary.run for summary in analysis.summaries]
    if all(run.horizon is not None for run in runs):
        title = f"Decided after {counted(max(run.horizon or 0 for run in runs), 'question')}"
    elif any(s.owed or is_a_pilot(s.run) for s in analysis.summaries):
        title = "Not decided yet"
    else:
        title = "Undecided: the questions ran out"
    try:
        said = verdict(compare_runs(analysis))
    except UnlikeRuns as error:
        said = str(error)
    return Grid(title=title, notes=[said, *saving(analysis)])
