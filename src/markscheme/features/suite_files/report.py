"""What a BENCHY file or a suite file reports: how right, how fast and how dear each model was."""

from markscheme.analysis.statistics.means import present
from markscheme.analysis.tables import Analysis
from markscheme.core.text import dollars
from markscheme.reports.grid import ABSENT, Grid, duration, figure
from markscheme.reports.scores import name_of, other_scores_grid
from markscheme.reports.task_reports import TaskReport


def _grids(analysis: Analysis, in_full: bool) -> list[Grid]:
    rows = []
    for results, summary in zip(analysis.results, analysis.summaries, strict=True):
        marks, seconds = present(results.marks), present(results.latency_seconds)
        if seconds.size:
            rows.append(
                [
                    name_of(summary.run),
                    f"{int(marks.sum()):,}/{marks.size:,}" if marks.size else ABSENT,
                    figure(summary.tokens_per_second, ",.0f"),
                    duration(float(seconds.mean())),
                    duration(float(seconds.sum())),
                    dollars(summary.cost_usd),
                ]
            )
    headers = ["Run", "Right", "Tokens/s", "Mean duration", "Total duration", "Spent"]
    return [Grid(title="By model", headers=headers, rows=rows), other_scores_grid(analysis.summaries)]


REPORT = TaskReport(grids=_grids)
