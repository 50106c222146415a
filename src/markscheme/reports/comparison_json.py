"""A comparison as `compare --json` prints it. Its keys are public."""

from collections.abc import Mapping

from markscheme.analysis import run_differences
from markscheme.analysis.breakdowns import spelt_out
from markscheme.analysis.comparison import Comparison, Entry, Pair
from markscheme.analysis.verdict import verdict
from markscheme.core.records import Json
from markscheme.reports.comparison_tables import doubts, warnings


def as_json(comparison: Comparison, gap: float) -> Json:
    # A default label is spelt out only beside a run that shares it.
    labels = [entry.run.label for entry in comparison.entries]
    names = {e: e.run.name if labels.count(e.run.label) > 1 else e.run.label for e in comparison.entries}
    return {
        "by": comparison.measure.name,
        "method": "betting" if comparison.is_sequential else "paired",
        "questions": comparison.question_count,
        "gap": gap,
        "verdict": verdict(comparison),
        "warnings": [*doubts(comparison), *warnings(comparison)],
        "runs": [_entry_json(entry, names[entry]) for entry in comparison.entries],
        "pairs": [_pair_json(pair, gap, names) for pair in comparison.pairs],
        "differences": run_differences.differences(comparison),
    }


def _entry_json(entry: Entry, name: str) -> Json:
    return {
        "run": entry.run.id,
        "label": name,
        **spelt_out("score", entry.score),
        "left_out": entry.left_out,
        "best_rank": entry.ranks[0],
        "worst_rank": entry.ranks[1],
        "cost_per_thousand_usd": entry.cost_per_thousand,
        "on_frontier": entry.is_on_frontier,
    }


def _pair_json(pair: Pair, gap: float, names: Mapping[Entry, str]) -> Json:
    return {
        "a": names[pair.a],
        "b": names[pair.b],
        "winner": pair.winner and names[pair.winner],
        "difference": pair.gap and pair.gap.value,
        "low": pair.gap and pair.gap.low,
        "high": pair.gap and pair.gap.high,
        "deciding_low": pair.deciding and pair.deciding.low,
        "deciding_high": pair.deciding and pair.deciding.high,
        "p_adjusted": pair.p_adjusted,
        "a_run": pair.a.run.id,
        "b_run": pair.b.run.id,
        "winner_run": pair.winner and pair.winner.run.id,
        "questions": pair.gap.count if pair.gap else 0,
        "left_out": pair.left_out,
        "questions_needed": pair.questions_needed(gap),
    }
