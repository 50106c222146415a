"""What a pilot says about the whole run."""

import math
from collections.abc import Callable, Sequence

from markscheme.analysis.projection import Throttle, project
from markscheme.analysis.statistics.means import Estimate
from markscheme.analysis.tables import Analysis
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
