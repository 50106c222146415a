"""Pass or fail, for CI. A run that is incomplete, or has no score, never passes."""

from collections.abc import Sequence
from dataclasses import dataclass

from markscheme.analysis.contest import Contest, compare_runs
from markscheme.analysis.measures import Measure, choose_measure, read_amount
from markscheme.analysis.results import ACCURACY, RunResults
from markscheme.analysis.states import is_a_pilot
from markscheme.analysis.statistics.means import ROUNDING
from markscheme.analysis.summary import RunSummary
from markscheme.analysis.tables import Analysis
from markscheme.analysis.wording import amount, gap_text
from markscheme.database import Database
from markscheme.database.batches import BENCHMARK, Run, find_run, list_runs
from markscheme.errors import InputError
from markscheme.records import Status
from markscheme.text import counted

GATE_FAILED = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Gates:
    """Each field is the flag of the same name."""

    fail_under: str | None = None
    fail_if_worse_than: str | None = None
    max_failed: int | None = None
    by: str | None = None

    def __bool__(self) -> bool:
        return (self.fail_under, self.fail_if_worse_than, self.max_failed) != (None, None, None)

    def baseline(self, db: Database, runs: Sequence[Run]) -> Run | None:
        """Where the name fits the only run being checked, it means the one before with that label."""
        name = self.fail_if_worse_than
        if name is None:
            return None
        found = find_run(db, name, kind=BENCHMARK)
        if [run.id for run in runs] != [found.id]:
            return found
        earlier = [
            run for run in list_runs(db) if run.id < found.id and name in (run.label, run.student.name)
        ]
        if not earlier:
            raise InputError(
                f"--fail-if-worse-than {name} is run {found.id}, the only one being checked, so the gate "
                "could never fail. Name an earlier run; `markscheme runs` lists them."
            )
        return earlier[-1]


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    run: Run
    gate: str
    passed: bool
    reason: str


def check_gates(analysis: Analysis, gates: Gates) -> list[Check]:
    """Every gate on every run but the baseline. Raises InputError for a gate that cannot be applied."""
    if not gates:
        return []
    db = analysis.db
    baseline = gates.baseline(db, [results.run for results in analysis.results])
    base = Analysis.of(db, [baseline] if baseline else [])
    checks = []
    for results, summary in zip(analysis.results, analysis.summaries, strict=True):
        if baseline and results.run.id == baseline.id:
            continue
        outcomes = {"complete": _is_complete(summary), "max_failed": _few_failed(results, gates.max_failed)}
        if gates.fail_under is not None:
            outcomes["fail_under"] = _is_high_enough(results, gates.fail_under, gates.by)
        if baseline:
            both = Analysis(db, [results, *base.results], [summary, *base.summaries])
            outcomes["fail_if_worse_than"] = _is_no_worse(compare_runs(both, gates.by), base.summaries[0])
        checks += [
            Check(run=results.run, gate=gate, passed=passed, reason=reason)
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
    return failed <= (most or 0), f"{counted(failed, 'failure')}, and --max-failed is {most or 0:,}"


def _is_high_enough(results: RunResults, threshold: str, by: str | None) -> tuple[bool, str]:
    least, is_percentage = read_amount(threshold, "--fail-under")
    measure = choose_measure([results.run], ACCURACY if is_percentage else by)
    _require_on_scale(least, threshold, measure)
    score = measure.mean(results, measure.counted(results))
    if score is None:
        return False, f"it has no {measure.name} score"
    passed = score.value >= least - 1000 * ROUNDING
    figures = [amount(measure, value) for value in (score.value, least)]
    if not passed and figures[0] == figures[1]:
        figures = [f"{score.value:.8g}", f"{least:.8g}"]
    standing = f"{measure.name} {figures[0]} is {'not ' * passed}under {figures[1]}"
    return passed, f"{standing}, on {counted(score.count, 'question')}"


def _require_on_scale(value: float, typed: str, measure: Measure) -> None:
    low, high = measure.scale.low, measure.scale.high
    if not low <= value <= high:
        raise InputError(
            f"--fail-under is {typed}, but {measure.name} runs from {low:g} to {high:g}. "
            "Give a score on that scale, or a percentage such as 80% for accuracy."
        )


def _is_no_worse(contest: Contest, baseline: RunSummary) -> tuple[bool, str]:
    pair, name = contest.pairs[0], f"run {baseline.run.id}"
    is_complete, why_not = _is_complete(baseline)
    if not is_complete:
        return False, f"{name} cannot be a baseline yet: {why_not}"
    if pair.gap is None:
        return False, f"no question has a score both here and in {name}"
    gap = f"by {gap_text(contest.measure, pair.gap)} on {counted(pair.gap.count, 'question')}"
    standing = (
        f"{contest.measure.name} is {'below' if pair.a.run.id == baseline.run.id else 'above'} {name}'s"
    )
    is_worse = pair.winner is not None and pair.winner.run.id == baseline.run.id
    return not is_worse, f"{standing} {gap}{'' if pair.winner else ', which is within noise'}"
