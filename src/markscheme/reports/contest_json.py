"""A contest as `compare --json` prints it. Its keys are public."""

from collections.abc import Sequence

from markscheme.analysis import contrasts
from markscheme.analysis.breakdowns import spelt_out
from markscheme.analysis.contest import Contest, Entry, Pair
from markscheme.analysis.gates import Check
from markscheme.analysis.wording import verdict
from markscheme.records import Json
from markscheme.reports.comparing import warnings


def as_json(contest: Contest, gap: float, checks: Sequence[Check]) -> Json:
    return {
        "by": contest.measure.name,
        "method": "betting" if contest.is_sequential else "paired",
        "questions": contest.question_count,
        "gap": gap,
        "verdict": verdict(contest),
        "warnings": warnings(contest),
        "runs": [_entry_json(entry) for entry in contest.entries],
        "pairs": [_pair_json(pair, gap) for pair in contest.pairs],
        "differences": contrasts.differences(contest),
        "gates": [
            {"run": check.run.id, "gate": check.gate, "passed": check.passed, "reason": check.reason}
            for check in checks
        ],
    }


def _entry_json(entry: Entry) -> Json:
    return {
        "run": entry.run.id,
        "label": entry.run.label,
        **spelt_out("score", entry.score),
        "best_rank": entry.ranks[0],
        "worst_rank": entry.ranks[1],
        "cost_per_thousand_usd": entry.cost_per_thousand,
        "on_frontier": entry.is_on_frontier,
    }


def _pair_json(pair: Pair, gap: float) -> Json:
    return {
        "a": pair.a.run.label,
        "b": pair.b.run.label,
        "winner": pair.winner and pair.winner.run.label,
        "difference": pair.gap and pair.gap.value,
        "low": pair.gap and pair.gap.low,
        "high": pair.gap and pair.gap.high,
        "p_adjusted": pair.p_adjusted,
        "a_run": pair.a.run.id,
        "b_run": pair.b.run.id,
        "winner_run": pair.winner and pair.winner.run.id,
        "questions": pair.gap.count if pair.gap else 0,
        "left_out": pair.left_out,
        "questions_needed": pair.questions_needed(gap),
    }
