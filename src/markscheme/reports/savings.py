"""What some runs spent, and what each way of spending less saved."""

from collections.abc import Iterable, Sequence

from markscheme.analysis.summary import RunSummary, describe_cost, total_cost
from markscheme.analysis.tables import Analysis
from markscheme.core.records import EVALUATOR
from markscheme.core.text import counted, dollars
from markscheme.database.spending import load_savings


def spent_and_saved(analysis: Analysis) -> str:
    """What was never bought is priced at the same run's own average."""
    summaries = analysis.summaries
    flex, cache = load_savings(analysis.db, [summary.run for summary in summaries])
    said = [
        f"Spent {describe_cost(part for summary in summaries for part in summary.spending)}.",
        by_stopping(summaries),
        _by_dealing(summaries),
        _by_settling(summaries),
        flex and f"The flex tier saved {dollars(flex)}.",
        cache and f"Prompt caching {'saved' if cache > 0 else 'added'} {dollars(abs(cache))}.",
    ]
    return " ".join(str(sentence) for sentence in said if sentence)


def by_stopping(summaries: Sequence[RunSummary]) -> str:
    """Calls that were in flight at the stop were bought."""
    unasked = [(s, _unasked(s)) for s in summaries]
    if not (answers := sum(count for _, count in unasked)):
        return ""
    grades = sum(count * s.run.judges_per_answer for s, count in unasked)
    of_grades = f" and {counted(grades, 'grade')}" if grades else ""
    worth = _about((s.cost_usd, s.answered, count) for s, count in unasked)
    in_full = counted(sum(map(_in_full, summaries)), "answer")
    return f"Stopping early saved {answers:,} of {in_full}{of_grades}{worth}."


def _in_full(summary: RunSummary) -> int:
    return summary.run.question_count * summary.run.batch.repeats


def _unasked(summary: RunSummary) -> int:
    return 0 if summary.run.horizon is None else _in_full(summary) - summary.expected_answers


def _by_dealing(summaries: Sequence[RunSummary]) -> str:
    dealt = [s for s in summaries if s.run.deal]
    # On the answers that stopping early spared too, which its own figure prices at the dealt judges alone.
    spared = [(s.answered + _unasked(s)) * (len(s.run.judges) - s.run.judges_per_answer) for s in dealt]
    if not any(spared):
        return ""
    costs = (total_cost(part for part in s.spending if part.role == EVALUATOR) for s in dealt)
    worth = _about(zip(costs, (s.graded for s in dealt), spared, strict=True))
    return f"Sharing the answers among the judges saved {counted(sum(spared), 'grade')}{worth}."


def _by_settling(summaries: Sequence[RunSummary]) -> str:
    settling = [s for s in summaries if s.run.settler]
    answers, settled = sum(s.answered for s in settling), sum(s.settled for s in settling)
    return (
        f"The checker needed a model's help on {settled:,} of {counted(answers, 'answer')}."
        if answers
        else ""
    )


def _about(parts: Iterable[tuple[float | None, int, int]]) -> str:
    """From each run's cost, the number that it bought for that, and the number that it did not buy."""
    amounts = [
        cost / bought * spared if cost is not None and bought else None
        for cost, bought, spared in parts
        if spared
    ]
    return "" if None in amounts else f", about {dollars(sum(filter(None, amounts)))}"
