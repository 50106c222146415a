"""Under a cap, decide when to start a question, and what to advise when the money runs out.

Reservations alone keep the bill under the cap. This keeps the last dollars from going on many questions
at once, none of which could then be finished.
"""

import dataclasses
import math
from collections.abc import Collection, Sequence

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.records import NANO, Job, ResponderSpec
from markscheme.core.text import dollars
from markscheme.database import Database, changes, ledger
from markscheme.database.batches import Batch, PlannedRun
from markscheme.llm.directory import Directory
from markscheme.runs.cost_estimate import Ceiling, RunCeiling, WorstCall
from markscheme.runs.plan import Plan

_ENOUGH_TO_JUDGE_BY = 5
_MARGIN = 3
"""A question is allowed this many times the average so far, or its worst cost if that is less."""
_LIMITS_TO_ADVISE = (8_000, 4_000, 2_000, 1_000, 500, 250)


class Budget:
    def __init__(self, db: Database, batch: Batch, cap_nano: int, ceiling: Ceiling) -> None:
        self._db, self._batch_id, self._cap, self._ceiling = db, batch.id, cap_nano, ceiling
        self._allowances: dict[int, int] = {}
        self._jobs: Sequence[Job] = ()
        self._calls: list[WorstCall] = []
        self._refused: list[WorstCall] = []

    def admits(self, jobs: Sequence[Job], open_positions: Collection[int]) -> bool:
        """Whether to start one question's jobs now. With no question open, a refusal is final."""
        if self._jobs != jobs:
            self._jobs, self._calls = jobs, [call for job in jobs for call in self._ceiling.calls_for(job)]
        worst_calls, position = [call.nano or 0 for call in self._calls], jobs[0].position
        worst, dearest = sum(worst_calls), max(worst_calls, default=0)
        committed = ledger.committed_nano(self._db, self._batch_id)
        finished = position - len(open_positions)
        allowance = min(worst, _MARGIN * committed // finished) if finished >= _ENOUGH_TO_JUDGE_BY else worst
        self._allowances = {open_: self._allowances[open_] for open_ in open_positions}
        # Alone, a question needs room for just one call at a time: the others wait for its reservation.
        # Beside others, its last call must still be able to reserve its worst cost.
        needed = (
            sum(self._allowances.values()) + allowance + dearest if open_positions else _to_start(self._calls)
        )
        if worst and committed + needed > self._cap:
            if not open_positions:
                self._refused = max(self._refused, self._calls, key=_to_start)
            return False
        self._allowances[position] = allowance
        return True

    def note_refused(self, job: Job) -> None:
        """One of the job's calls could not reserve its worst cost."""
        own = (call for call in self._ceiling.calls_for(job) if call.role == job.role)
        calls = [dataclasses.replace(call, reserved_nano=call.nano) for call in own]
        self._refused = max(self._refused, calls, key=_to_start)

    def why_stopped(self) -> str:
        left = max(self._cap - ledger.committed_nano(self._db, self._batch_id), 0)
        needed = _to_start(self._refused)
        reason = (
            f"Stopped by the cap of {dollars(self._cap / NANO)}: {dollars(left / NANO)} is left, "
            f"and the next call could cost up to {dollars(needed / NANO)}."
        )
        if needed > self._cap / 4:
            reason += (
                " In a new run, a lower --max-tokens or --evaluator-max-tokens lets a small cap go further."
            )
        if ledger.has_forfeits(self._db, self._batch_id):
            reason += " Requests whose reply was lost count at their worst cost."
        return reason

    def cap_to_advise(self) -> float:
        """In dollars: one under which a resume buys more."""
        committed = ledger.committed_nano(self._db, self._batch_id)
        return max(2 * self._cap / NANO, _rounded_up(committed + _to_finish(self._refused)))


def refuse_a_hopeless_cap(plan: Plan, options: Experiment, directory: Directory) -> None:
    """Raise InputError if the cap could not buy the first question, naming a cap and limits that could."""
    cap = options.cap_nano
    if cap is None or not plan.questions:
        return
    first = plan.questions[changes.asking_order(len(plan.questions), options.seed)[0]]

    def calls(limit: float = math.inf) -> list[WorstCall]:
        runs = (_with_limit(run, limit) for run in plan.runs)
        return [call for run in runs for call in RunCeiling(directory, run).to_answer(first)]

    if _to_start(as_planned := calls()) <= cap:
        return
    dearest = max(as_planned, key=lambda call: call.reserved_nano or 0)
    likely = sum(call.likely_nano or 0 for call in as_planned) * options.repeats
    enough = _rounded_up(_to_start(as_planned) + likely * min(len(plan.questions), options.pilot or math.inf))
    least = _rounded_up(_to_finish(as_planned))
    advice = f"Give --max-cost {least:g} to start" + (
        f"; all of it may need about {dollars(enough)}." if enough > least else "."
    )
    if limit := next((limit for limit in _LIMITS_TO_ADVISE if _to_finish(calls(limit)) <= cap), None):
        flags = {"--max-tokens": any(run.student.max_tokens for run in plan.runs)}
        flags["--evaluator-max-tokens"] = any(run.paid for run in plan.runs)
        limits = " ".join(f"{flag} {limit}" for flag, applies in flags.items() if applies)
        advice += f" Or keep the cap, and allow shorter replies: {limits}"
    raise InputError(
        f"A cap of {dollars(cap / NANO)} can buy nothing: one call to {dearest.model} could cost "
        f"{dollars(_to_start(as_planned) / NANO)} if its reply ran to the token limit. {advice}"
    )


def _to_start(calls: Sequence[WorstCall]) -> int:
    return max((call.reserved_nano or 0 for call in calls), default=0)


def _to_finish(calls: Sequence[WorstCall]) -> int:
    """Room for the dearest call, after all the others have cost what they are likely to."""
    return _to_start(calls) + sum(call.likely_nano or 0 for call in calls)


def _rounded_up(nano: float) -> float:
    """In dollars, to two figures."""
    step = 10 ** max(len(str(int(nano))) - 2, 0)
    return float(math.ceil(nano / step) * step / NANO)


def _with_limit(run: PlannedRun, limit: float) -> PlannedRun:
    def limited(spec: ResponderSpec) -> ResponderSpec:
        return spec.changed(max_tokens=int(min(spec.max_tokens, limit))) if spec.max_tokens else spec

    panel = [dataclasses.replace(each, judge=each.judge and limited(each.judge)) for each in run.evaluators]
    return dataclasses.replace(run, student=limited(run.student), evaluators=panel)
