"""The table of a grid's factors."""

from markscheme.analysis.comparison import Comparison, compare_runs
from markscheme.analysis.factors import effects
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import gap_text
from markscheme.reports.grid import Grid


def effects_grid(comparison: Comparison) -> Grid:
    measure = comparison.measure
    rows = [
        [
            each.factor.capitalize(),
            f"{each.against} → {each.level}",
            gap_text(measure, each.gap),
            "yes" if each.is_clear else "no",
        ]
        for each in effects(comparison)
    ]
    return Grid(
        title="The effect of each factor",
        headers=["Factor", "Change", f"Effect on {measure.name}", "Beyond noise"],
        rows=rows,
        text_columns=(0, 1),
        notes=["Question by question, and averaged over the other factors."] if rows else [],
    )


def effects_grids(analysis: Analysis) -> list[Grid]:
    """For the latest batch among these runs."""
    runs = [results.run for results in analysis.results]
    cells = [run for run in runs if run.batch.id == max(each.batch.id for each in runs)]
    if not any(run.notes.get("factors", {}).keys() - {"student"} for run in cells):
        return []
    try:
        return [effects_grid(compare_runs(analysis.only([run.id for run in cells])))]
    except UnlikeRuns:
        return []
