"""The effect of each factor of a grid, question by question, with everything else held equal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markscheme.analysis.comparison import Comparison, Entry
from markscheme.analysis.statistics.means import ALPHA, Estimate, Floats, mean_along
from markscheme.analysis.statistics.paired import compare, deciding_interval, holm
from markscheme.analysis.summary import bounded_gap


@dataclass(frozen=True, slots=True, kw_only=True)
class Effect:
    factor: str
    level: str
    against: str
    gap: Estimate
    is_clear: bool


def effects(comparison: Comparison) -> list[Effect]:
    """Of each level against its factor's first. None for a race, whose runs stopped early."""
    entries = sorted(comparison.entries, key=lambda entry: entry.run.id)
    factors = dict.fromkeys(name for entry in entries for name in _levels(entry))
    if (
        comparison.is_sequential
        or len({entry.run.batch.id for entry in entries}) > 1
        or factors.keys() <= {"student"}
    ):
        return []
    contrasts = [(factor, *contrast) for factor in factors for contrast in _contrasts(entries, factor)]
    tested = [(contrast, test) for contrast in contrasts if (test := compare(contrast[-1], 0))]
    adjusted = holm([test.p_value for _, test in tested]).tolist()
    scores = [entry.scores for entry in entries]
    return [
        Effect(
            factor=factor,
            level=level,
            against=first,
            gap=bounded_gap(deciding_interval(gaps, 0, p) or test.gap, comparison.measure.scale, *scores),
            is_clear=p < ALPHA,
        )
        for ((factor, level, first, gaps), test), p in zip(tested, adjusted, strict=True)
    ]


def _contrasts(entries: Sequence[Entry], factor: str) -> list[tuple[str, str, Floats]]:
    """Each level, the first, and by question the mean gap between cells that differ in nothing else."""
    cells: dict[str, dict[frozenset[tuple[str, str]], Entry]] = defaultdict(dict)
    for entry in (entry for entry in entries if factor in _levels(entry)):
        others = frozenset(item for item in _levels(entry).items() if item[0] != factor)
        cells[_levels(entry)[factor]][others] = entry
    first, *rest = cells
    gaps = {
        level: [
            entry.scores - cells[first][others].scores
            for others, entry in cells[level].items()
            if others in cells[first]
        ]
        for level in rest
    }
    return [(level, first, mean_along(np.stack(own), 0)) for level, own in gaps.items() if own]


def _levels(entry: Entry) -> dict[str, str]:
    return dict(entry.run.notes.get("factors", {}))
