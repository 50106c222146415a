"""Runs that end before their last question: what a pilot projects, and what `--until-decided` saved."""

import math
from collections.abc import Callable, Sequence

from markscheme.analysis.comparison import Comparison
from markscheme.analysis.picks import own_aim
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
        headers=["Model", "Role", "Will spend", "Time", "Cut off"],
        rows=rows,
        text_columns=(0, 1),
        notes=notes,
    )


def _range(estimate: Estimate | None, spell: Callable[[float | None], str]) -> str:
    if estimate is None:
        return "unknown"
    span = "" if estimate.low is None else f" ({spell(estimate.low)}–{spell(estimate.high)})"
    return spell(estimate.value) + span


def ending_grids(analysis: Analysis, comparison: Comparison | None) -> list[Grid]:
    """How a batch's race ended, if it was one."""
    runs = [summary.run for summary in analysis.summaries]
    if not (comparison and may_stop_early(runs[0])):
        return []
    has_aim = own_aim(comparison) is not None
    if all(run.horizon is not None for run in runs):
        title = f"Decided after {counted(max(run.horizon or 0 for run in runs), 'question')}"
    elif any(s.owed or is_a_pilot(s.run) for s in analysis.summaries):
        title = "Not decided yet"
    else:
        title = "Decided on all the questions" if has_aim else "Undecided: the questions ran out"
    return [Grid(title=title, notes=[] if has_aim else [verdict(comparison)])]
