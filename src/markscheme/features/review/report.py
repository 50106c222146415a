"""Each labelled run's share of right answers, before and after the correction."""

from collections.abc import Sequence

from markscheme.analysis.tables import Analysis
from markscheme.core.text import counted
from markscheme.features.review.labels import FEWEST_LABELS, Correction, corrections
from markscheme.reports.grid import Grid, percent
from markscheme.reports.scores import name_of


def labels_grids(analysis: Analysis) -> list[Grid]:
    return [corrections_grid(corrections(analysis.db, analysis.results))]


def corrections_grid(found: Sequence[Correction], *, with_advice: bool = True) -> Grid:
    """The Review page gives advice of its own on how to go on."""
    rows = [
        [name_of(c.run), f"{c.sampled:,}", *map(percent, (c.agreement, c.uncorrected, c.corrected))]
        for c in found
    ]
    what = (
        "Share of the marks" if all(c.run.gives_shares for c in found) else "Share of answers that are right"
    )
    return Grid(
        title=f"{what}, corrected by your labels",
        headers=["Run", "Labels", "Agree with you", "Uncorrected", "Corrected"],
        rows=rows,
        notes=[f"Run {c.run.id}: {' '.join(said)}" for c in found if (said := _on_labels(c, with_advice))],
    )


def _on_labels(correction: Correction, with_advice: bool) -> list[str]:
    said = []
    if correction.outside:
        said.append(
            f"{counted(correction.outside, 'label')} left out, as outside the random sample: "
            "chosen answers would bias the figure."
        )
    if with_advice and not correction.corrected:
        said.append(
            f"A corrected score needs {FEWEST_LABELS} random labels or more; "
            f"`markscheme review {correction.run.id}` continues, as does the web app's Review page."
        )
    elif correction.corrected and correction.gaps:
        said.append(f"The interval allows for any mark on {counted(correction.gaps, 'skipped answer')}.")
    return said
