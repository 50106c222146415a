"""The whole run's cost and time, projected from the questions that a pilot finished."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from markscheme.analysis.results import Flags, RunResults
from markscheme.analysis.statistics.means import Estimate, Floats, projected_total
from markscheme.analysis.tables import Analysis
from markscheme.core.records import EVALUATOR, FINAL, NANO, STUDENT, Status
from markscheme.database.ledger import CostState
from markscheme.database.spending import load_attempts
from markscheme.database.transcripts import failures_by_cause
from markscheme.work.unit import CUT_OFF


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    role: str
    cost_usd: Estimate | None
    seconds: Estimate | None
    share_cut_off: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Projection:
    piloted: int
    parts: Sequence[Part]
    cost_usd: Estimate | None
    seconds: Estimate | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Throttle:
    """Something that requests queue for: a pool, a provider that takes few at once, a fixed pace."""

    name: str
    at_once: float = math.inf
    seconds_apart: float = 0


def project(analysis: Analysis, throttles: Callable[[str, str], Sequence[Throttle]]) -> Projection:
    """The runs are of one batch. `throttles` gives those that hold back a model in a role."""
    end = min(results.run.end for results in analysis.results)
    questions = analysis.results[0].run.question_count
    # A question left half done would make the run look cheaper than it is.
    is_whole = np.all([_finished(results)[:end] for results in analysis.results], axis=0)
    dollars: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros(end))  # By name and role.
    seconds: dict[tuple[str, str, str], Floats] = defaultdict(lambda: np.zeros(end))  # And by throttle.
    for run in (results.run for results in analysis.results):
        for model, role, position, state, cost_nano, took in load_attempts(analysis.db, run, end):
            nano = 0 if state in (CostState.FORFEITED, CostState.REFUSED) else cost_nano
            name = run.label if role == STUDENT else model
            dollars[name, role][position] += np.nan if nano is None else nano / NANO
            for throttle in throttles(model, role):
                held = max((took or 0) / throttle.at_once, throttle.seconds_apart)
                seconds[name, role, throttle.name][position] += held

    def total(tables: Iterable[Floats]) -> Estimate | None:
        values = sum((table[is_whole] for table in tables), np.zeros(is_whole.sum()))
        return None if np.isnan(values).any() else projected_total(values, questions)

    def time_for(parts: Collection[tuple[str, str]]) -> Estimate | None:
        """The busiest throttle sets the time."""
        mine = {key: table for key, table in seconds.items() if key[:2] in parts}
        times = (total(t for key, t in mine.items() if key[2] == name) for name in {key[2] for key in mine})
        return max(filter(None, times), key=lambda estimate: estimate.value, default=None)

    cut_off = _shares_cut_off(analysis)
    parts = [
        Part(*key, cost_usd=total([table]), seconds=time_for([key]), share_cut_off=cut_off.get(key))
        for key, table in sorted(dollars.items(), key=lambda item: item[0][1] != STUDENT)
    ]
    return Projection(
        piloted=int(is_whole.sum()), parts=parts, cost_usd=total(dollars.values()), seconds=time_for(dollars)
    )


def _shares_cut_off(analysis: Analysis) -> dict[tuple[str, str], float]:
    cut: Counter[tuple[str, str]] = Counter()
    replies: Counter[tuple[str, str]] = Counter()
    for results in analysis.results:
        run, answered = results.run, results.answers.count(Status.OK)
        cut[run.label, STUDENT], replies[run.label, STUDENT] = int(results.cut_off.sum()), answered
        failures = [group for group in failures_by_cause(analysis.db, run) if group["cause"] == CUT_OFF]
        for judge in run.judges:
            key = judge.judge.name if judge.judge else "", EVALUATOR
            cut[key] += sum(group["count"] for group in failures if group["model"] == judge.name)
            replies[key] += answered
    return {key: cut[key] / count for key, count in replies.items() if count}


def _finished(results: RunResults) -> Flags:
    is_done = results.answers.are(*FINAL)
    for judge in results.judges:
        is_done &= results.is_done_by(judge, *FINAL, Status.FAILED) | ~results.answers.are(Status.OK)
    return np.asarray(is_done.all(axis=1))
