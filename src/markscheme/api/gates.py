"""Pass or fail, for CI. A run that is incomplete, or has no score, never passes."""

from collections.abc import Sequence
from dataclasses import dataclass

from markscheme.analysis.comparison import Comparison, compare_runs
from markscheme.analysis.measures import Measure, choose_measure, read_amount
from markscheme.analysis.results import ACCURACY, RunResults
from markscheme.analysis.statistics.means import ROUNDING
from markscheme.analysis.summary import RunSummary, is_a_pilot
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import amount, aside, gap_text, joined
from markscheme.core.errors import InputError, MarkschemeError
from markscheme.core.experiment import Experiment
from markscheme.core.records import Status
from markscheme.core.text import counted
from markscheme.database import Database, changes, gate_results
from markscheme.database.batches import BENCHMARK, Run, runs_called
from markscheme.reports.console import say
from markscheme.runs.invocation import Invocation

GATE_FAILED = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    run: Run
    gate: str
    terms: str
    """Its threshold or baseline."""
    passed: bool
    reason: str


def apply(analysis: Analysis, gates: Experiment, by: str | None = None) -> list[Check]:
    """Check every gate on every run but the baseline, and record the results."""
    return _recorded(analysis.db, _check(analysis, gates, by))


def raise_if_failed(checks: Sequence[Check]) -> None:
    if failed := [check.reason for check in checks if not check.passed]:
        raise AssertionError(f"A gate failed: {'; '.join(failed)}.")


def exit_status(checks: Sequence[Check]) -> int:
    return 0 if all(check.passed for check in checks) else GATE_FAILED


def say_checks(checks: Sequence[Check]) -> None:
    for run in {check.run.id: check.run for check in checks}.values():
        own = [check for check in checks if check.run.id == run.id]
        failed = [check for check in own if not check.passed]
        asked_for = [check for check in own if check.gate.startswith("fail_")]
        reasons = "; ".join(check.reason for check in failed or asked_for or own)
        outcome, style = ("FAILED", "bold red") if failed else ("passed", "green")
        say(f"Gate {outcome} for run {run.id}, {run.name}: {reasons}.", style)


def require_usable(invocation: Invocation) -> None:
    """Try the gates before anything is bought. If they cannot be applied, a new batch is not kept."""
    db, options = invocation.db, invocation.options
    if not options.has_gates or options.dry_run:
        return
    try:
        checks = _check(Analysis.of(db, invocation.runs), options, None)
    except InputError:
        for run in () if options.resume else invocation.runs:
            changes.delete_run(db, run)
        raise
    # So that a run that is killed before its gates does not become a baseline unchecked.
    _recorded(db, [check for check in checks if check.gate == "complete"])


def find_baseline(db: Database, name: str | None, runs: Sequence[Run]) -> Run | None:
    """A label means its latest run that has failed no gate, and is not the only one being checked."""
    if name is None:
        return None
    named = runs_called(db, name, kind=BENCHMARK)
    others = [run for run in named if [checked.id for checked in runs] != [run.id]]
    if not others:
        raise InputError(
            f"--fail-if-worse-than {name} is run {named[0].id}, the only one being checked, so the gate "
            "could never fail. Name an earlier run; `markscheme runs` lists them."
        )
    failed = set() if name == str(named[0].id) else gate_results.runs_that_failed(db)
    if found := next((run for run in others if run.id not in failed), None):
        return found
    raise InputError(
        f"Every other run called {name!r} has failed a gate, or not finished one, so none is a baseline. "
        f"To take one all the same, name it by its id: --fail-if-worse-than {others[0].id}."
    )


def _recorded(db: Database, checks: list[Check]) -> list[Check]:
    try:
        gate_results.record(db, ((c.run.id, c.gate, c.terms, c.passed, c.reason) for c in checks))
    except MarkschemeError as error:
        if exit_status(checks):
            say(f"The failed gate is not on record, so its run could become a baseline. {error}", "yellow")
    return checks


def _check(analysis: Analysis, gates: Experiment, by: str | None) -> list[Check]:
    """Raises InputError for a gate that cannot be applied."""
    if not gates.has_gates:
        return []
    db = analysis.db
    baseline = find_baseline(db, gates.fail_if_worse_than, [results.run for results in analysis.results])
    base = Analysis.of(db, [baseline] if baseline else [])
    terms = {
        "complete": "",
        "max_failed": str(gates.max_failed or 0),
        "fail_under": f"{gates.fail_under} {by or ''}".strip(),
        "fail_if_worse_than": f"{baseline and baseline.id} {by or ''}".strip(),
    }
    checks = []
    for results, summary in zip(analysis.results, analysis.summaries, strict=True):
        if baseline and results.run.id == baseline.id:
            continue
        outcomes = {"complete": _is_complete(summary), "max_failed": _few_failed(results, gates.max_failed)}
        if gates.fail_under is not None:
            outcomes["fail_under"] = _is_high_enough(results, summary, gates.fail_under, by)
        if baseline:
            both = Analysis(db, [results, *base.results], [summary, *base.summaries])
            outcomes["fail_if_worse_than"] = _is_no_worse(compare_runs(both, by), base.summaries[0])
        checks += [
            Check(run=results.run, gate=gate, terms=terms[gate], passed=passed, reason=reason)
            for gate, (passed, reason) in outcomes.items()
        ]
    return checks


def _is_complete(summary: RunSummary) -> tuple[bool, str]:
    run = summary.run
    if summary.owed:
        return False, f"work is still owed; continue with --resume --run {run.id}"
    if is_a_pilot(run):
        return False, f"it is only a pilot; do the rest with --resume --run {run.id}"
    return True, "nothing is owed"


def _few_failed(results: RunResults, most: int | None) -> tuple[bool, str]:
    tables = [results.answers, *(grades.statuses for grades in results.grades)]
    failed = sum(int(table.are(Status.FAILED, Status.REJECTED)[: results.run.end].sum()) for table in tables)
    missing = results.answers.count(Status.MISSING)
    found = counted(failed, "failure") + (f" and {counted(missing, 'missing answer')}" if missing else "")
    return failed + missing <= (most or 0), f"{found}, and --max-failed is {most or 0:,}"


def _is_high_enough(
    results: RunResults, summary: RunSummary, threshold: str, by: str | None
) -> tuple[bool, str]:
    least, is_percentage = read_amount(threshold, "--fail-under")
    is_accuracy = is_percentage and not results.run.gives_shares
    measure = choose_measure([results.run], ACCURACY if is_accuracy else by)
    _require_on_scale(least, threshold, measure)
    score = measure.mean(results, measure.counted(results))
    if score is None:
        return False, f"it has no {measure.name} score"
    passed = score.value >= least - 1000 * ROUNDING
    figures = [amount(measure, value) for value in (score.value, least)]
    if not passed and figures[0] == figures[1]:
        figures = [f"{score.value:.8g}", f"{least:.8g}"]
    standing = f"{measure.name} {figures[0]} is {'not ' * passed}under {figures[1]}"
    basis = f"on {counted(score.count, 'question')}{aside(int(measure.left_out(results).sum()))}"
    return passed, f"{_doubts(measure, [summary])}{standing}, {basis}"


def _doubts(measure: Measure, summaries: Sequence[RunSummary]) -> str:
    doubts = (d for summary in summaries for d in summary.doubted_judges)
    names = list(dict.fromkeys(d.name for d in doubts if d.evaluator_id in measure.evaluator_ids))
    return f"the checker plainly contradicts {joined(names)}, by whose scores " if names else ""


def _require_on_scale(value: float, typed: str, measure: Measure) -> None:
    low, high = measure.scale.low, measure.scale.high
    if not low <= value <= high:
        raise InputError(
            f"--fail-under is {typed}, but {measure.name} runs from {low:g} to {high:g}. "
            "Give a score on that scale, or a percentage such as 80% for accuracy or marks."
        )


def _is_no_worse(comparison: Comparison, baseline: RunSummary) -> tuple[bool, str]:
    pair, name = comparison.pairs[0], f"run {baseline.run.id}"
    is_complete, why_not = _is_complete(baseline)
    if not is_complete:
        return False, f"{name} cannot be a baseline yet: {why_not}"
    if (shown := pair.deciding) is None:
        return False, f"no question has a score both here and in {name}"
    left_out = aside(pair.a.left_out + pair.b.left_out)
    gap = f"by {gap_text(comparison.measure, shown)} on {counted(shown.count, 'question')}{left_out}"
    standing = (
        f"{comparison.measure.name} is {'below' if pair.a.run.id == baseline.run.id else 'above'} {name}'s"
    )
    is_worse = pair.winner is not None and pair.winner.run.id == baseline.run.id
    doubts = _doubts(comparison.measure, comparison.analysis.summaries)
    return not is_worse, f"{doubts}{standing} {gap}{'' if pair.winner else ', which is within noise'}"
