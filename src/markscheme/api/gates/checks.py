"""A gate's result, and the gates that need no baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

from markscheme.analysis.measures import Measure, choose_measure, read_amount
from markscheme.analysis.results import ACCURACY, RunResults
from markscheme.analysis.run_differences import reused
from markscheme.analysis.statistics.means import ROUNDING
from markscheme.analysis.summary import RunSummary, is_a_pilot
from markscheme.analysis.verdict import amount, aside, joined
from markscheme.core.errors import InputError
from markscheme.core.records import Status
from markscheme.core.text import counted
from markscheme.database.batches import Run


@dataclass(frozen=True, slots=True, kw_only=True)
class WorseQuestion:
    id: str
    text: str
    before: str
    after: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    run: Run
    gate: str
    terms: str = ""
    """Its threshold or baseline."""
    passed: bool
    reason: str
    worse_count: int = 0
    worst: Sequence[WorseQuestion] = ()
    """The few of those questions that fell furthest from the baseline."""
    next_steps: Sequence[str] = ()


def why_unfinished(summary: RunSummary) -> str | None:
    run = summary.run
    if summary.owed:
        return f"work is still owed; continue with --resume --run {run.id}"
    if is_a_pilot(run):
        return f"it is only a pilot; do the rest with --resume --run {run.id}"
    if summary.has_only_failures:
        return f"every answer failed; try again with --resume --run {run.id} --retry-rejected"
    return None


def is_complete(summary: RunSummary) -> Check:
    why_not = why_unfinished(summary)
    reason = "; ".join(filter(None, [why_not or "nothing is owed", reused(summary.run)]))
    return Check(run=summary.run, gate="complete", passed=not why_not, reason=reason)


def count_failed(results: RunResults) -> tuple[int, int]:
    """The answers and grades that failed, and the answers that are missing."""
    tables = [results.answers, *(grades.statuses for grades in results.grades)]
    failed = sum(int(table.are(Status.FAILED, Status.REJECTED)[: results.run.end].sum()) for table in tables)
    return failed, results.answers.count(Status.MISSING)


def few_failed(results: RunResults, most: int) -> Check:
    failed, missing = count_failed(results)
    found = counted(failed, "failure") + (f" and {counted(missing, 'missing answer')}" if missing else "")
    return Check(
        run=results.run,
        gate="max_failed",
        terms=str(most),
        passed=failed + missing <= most,
        reason=f"{found}, and --max-failed is {most:,}",
    )


def is_high_enough(results: RunResults, summary: RunSummary, threshold: str, by: str | None) -> Check:
    least, is_percentage = read_amount(threshold, "--fail-under")
    is_accuracy = is_percentage and not results.run.gives_shares
    measure = choose_measure([results.run], ACCURACY if is_accuracy else by)
    _require_on_scale(least, threshold, measure)
    passed, reason = False, f"it has no {measure.name} score"
    if score := measure.mean(results, measure.counted(results)):
        passed = score.value >= least - 1000 * ROUNDING
        figures = [amount(measure, value) for value in (score.value, least)]
        if not passed and figures[0] == figures[1]:
            figures = [f"{score.value:.8g}", f"{least:.8g}"]
        standing = f"{measure.name} {figures[0]} is {'not ' * passed}under {figures[1]}"
        basis = f"on {counted(score.count, 'question')}{aside(int(measure.left_out(results).sum()))}"
        reason = f"{doubts(measure, [summary])}{standing}, {basis}"
    terms = f"{threshold} {by or ''}".strip()
    return Check(run=results.run, gate="fail_under", terms=terms, passed=passed, reason=reason)


def doubts(measure: Measure, summaries: Sequence[RunSummary]) -> str:
    doubted = (judge for summary in summaries for judge in summary.doubted_judges)
    names = list(dict.fromkeys(d.name for d in doubted if d.evaluator_id in measure.evaluator_ids))
    return f"the checker plainly contradicts {joined(names)}, by whose scores " if names else ""


def _require_on_scale(value: float, typed: str, measure: Measure) -> None:
    low, high = measure.scale.low, measure.scale.high
    if not low <= value <= high:
        raise InputError(
            f"--fail-under is {typed}, but {measure.name} runs from {low:g} to {high:g}. "
            "Give a score on that scale, or a percentage such as 80% for accuracy or marks."
        )
