"""Compare stored runs, and apply any gates to them."""

from collections.abc import Sequence

from markscheme.analysis.aims import chosen_gap
from markscheme.analysis.comparable_runs import latest_of_each_name
from markscheme.analysis.comparison import Comparison
from markscheme.analysis.decision import comparison_to_decide_by, decide
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.tables import Analysis
from markscheme.api import gates
from markscheme.core.experiment import Experiment
from markscheme.core.records import Json
from markscheme.database import Database
from markscheme.database.batches import chosen_runs
from markscheme.features.pairwise import records, report
from markscheme.features.pairwise.figures import preferences_among
from markscheme.reports import comparison_tables
from markscheme.reports.closing import command_line
from markscheme.reports.console import say, show, show_json
from markscheme.reports.grid import show_grids


def compare(
    names: Sequence[str],
    options: Experiment,
    *,
    by: str | None,
    gap: str | None,
    good_enough: str | None = None,
    in_full: bool,
    as_json: bool,
) -> list[gates.Check]:
    with Database(options.db, create=False) as db:
        runs, others = (chosen_runs(db, names), []) if names else latest_of_each_name(db)
        baseline, ids = gates.find_baseline(db, options.fail_if_worse_than, runs), [run.id for run in runs]
        analysis = Analysis.of(db, [*runs, baseline] if baseline and baseline.id not in ids else runs)
        preferences = preferences_among(db, runs)
        is_enough = bool(preferences.pairs) and not (by or options.has_gates)
        comparison, unranked = scored_comparison(analysis, by, gap, good_enough, has_preferences=is_enough)
        size = comparison and chosen_gap(comparison.measure, gap)
        decision = comparison and decide(comparison, gap, good_enough)
        checks = gates.apply(analysis.only(ids), options, by)
        for line in [*others, *([] if as_json else unranked)]:
            say(line, "dim")
        if as_json:
            scores = (
                comparison_tables.as_json(comparison, decision, size)
                if comparison and decision and size
                else _no_scores(unranked)
            )
            gated = [
                {"run": c.run.id, "gate": c.gate, "passed": c.passed, "reason": c.reason} for c in checks
            ]
            preferred = records.as_json(preferences) if preferences.pairs else None
            show_json({**scores, "gates": gated, "preferences": preferred})
            return checks
        if comparison and decision and size and (has_a_score(comparison) or not is_enough):
            spare_lines = len(others) + len({check.run.id for check in checks})
            comparison_tables.show_comparison(
                comparison, decision, size, in_full=bool(in_full), spare_lines=spare_lines
            )
            if preferences.pairs:
                show("")
        if preferences.pairs:
            show_grids(report.grids(preferences))
            show(f"\n{report.verdict(preferences)}", "bold")
        elif comparison and len(runs) > 1 and not has_a_score(comparison):
            say(f"To have judges compare the answers: {command_line(db, 'pairwise', *map(str, ids))}")
    return checks


def scored_comparison(
    analysis: Analysis, by: str | None, gap: str | None, good_enough: str | None, *, has_preferences: bool
) -> tuple[Comparison | None, list[str]]:
    """Runs that share no score are refused, unless they have preferences to show. Then this says why."""
    try:
        return comparison_to_decide_by(analysis, by, gap, good_enough), []
    except UnlikeRuns as error:
        if by or not has_preferences:
            raise
        is_graded = any(results.run.judges for results in analysis.results)
        return None, [
            str(error) if is_graded else "These runs share no score, so only preferences are shown."
        ]


def has_a_score(comparison: Comparison) -> bool:
    return any(entry.score for entry in comparison.entries)


def _no_scores(why: Sequence[str]) -> Json:
    """The keys of a comparison, which are about scores alone."""
    unknown = dict.fromkeys(("by", "method", "questions", "gap", "pick", "pick_run"))
    return unknown | {
        "decision": "These runs share no score.",
        "verdict": "These runs share no score.",
        "warnings": why,
        "runs": [],
        "pairs": [],
        "differences": {},
    }
