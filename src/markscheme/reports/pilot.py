"""What a pilot says about the whole run."""

from collections.abc import Callable, Sequence

from markscheme.analysis.projection import project
from markscheme.analysis.statistics.means import Estimate
from markscheme.analysis.tables import Analysis
from markscheme.records import NANO
from markscheme.reports.grid import Grid, duration, figure
from markscheme.text import counted, dollars


def pilot_grid(analysis: Analysis, pool_sizes: tuple[int, int]) -> Grid:
    projection = project(analysis, pool_sizes)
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
    notes = [f"Times are at {pool_sizes[0]} answers and {pool_sizes[1]} grades in parallel, which overlap."]
    if run.batch.cap_nano is not None and projection.cost_usd:
        cap, total = run.batch.cap_nano / NANO, projection.cost_usd.value
        bought = "all" if total <= cap else f"about {int(run.question_count * cap / total):,} of"
        notes.append(
            f"The cap of {dollars(cap)} would buy {bought} the {counted(run.question_count, 'question')}."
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
