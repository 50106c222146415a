"""What the Results page says of some runs. Its downloads are made from the same record, so they agree."""

from collections.abc import Sequence
from dataclasses import dataclass

from markscheme.analysis.aims import chosen_gap
from markscheme.analysis.comparison import Comparison
from markscheme.analysis.decision import comparison_to_decide_by, decide
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.tables import Analysis
from markscheme.api.comparing import has_a_score
from markscheme.features.pairwise import document
from markscheme.features.pairwise.figures import preferences_among
from markscheme.reports import comparison_tables
from markscheme.reports.document.contents import Part
from markscheme.ui.wording import reworded


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    analysis: Analysis
    comparison: Comparison | None = None
    """None where no score ranks the runs."""
    preferences: Part | None = None
    gap: str | None = None
    good_enough: str | None = None
    doubts: Sequence[str] = ()
    """To be read before the advice."""
    advice: str = ""
    grounds: str = ""
    warnings: Sequence[str] = ()


def find(analysis: Analysis, by: str | None, gap: str | None, good_enough: str | None) -> Findings:
    """As `compare` does, with these three as its options."""
    runs = [results.run for results in analysis.results]
    preferred = preferences_among(analysis.db, runs)
    preferences = document.part(preferred) if preferred.pairs else None
    try:
        comparison = comparison_to_decide_by(analysis, by, gap, good_enough)
    except UnlikeRuns as error:
        is_expected = preferences and not (by or any(run.judges for run in runs))
        return _unranked(analysis, preferences, [] if is_expected else [reworded(str(error))])
    if preferences and not has_a_score(comparison):
        return _unranked(analysis, preferences, [])
    chosen_gap(comparison.measure, gap)  # The Gaps tab needs it even where the decision does not.
    decision = decide(comparison, gap, good_enough)
    return Findings(
        analysis=analysis,
        comparison=comparison,
        preferences=preferences,
        gap=gap,
        good_enough=good_enough,
        doubts=comparison_tables.doubts(comparison),
        advice=reworded(decision.advice),
        grounds=reworded(decision.grounds),
        warnings=comparison_tables.warnings(comparison),
    )


def _unranked(analysis: Analysis, preferences: Part | None, why: Sequence[str]) -> Findings:
    if preferences is None:
        return Findings(analysis=analysis, advice="These runs are not ranked.", warnings=why)
    return Findings(
        analysis=analysis,
        preferences=preferences,
        advice=preferences.verdict,
        grounds=preferences.basis,
        warnings=[*why, *preferences.warnings],
    )
