"""Under a cap, start a question only if there is likely to be money to finish it for every student.

Reservations alone keep the bill under the cap. This keeps the last dollars from going on answers
that could then not be graded.
"""

from collections.abc import Collection, Sequence

from markscheme.database import Database, ledger
from markscheme.database.batches import Batch
from markscheme.records import NANO, Job
from markscheme.runs.ceiling import Ceiling, WorstCall
from markscheme.text import dollars

_ENOUGH_TO_JUDGE_BY = 5
_MARGIN = 3
"""A question is allowed this many times the average so far, or its worst cost if that is less."""


class Budget:
    def __init__(self, db: Database, batch: Batch, cap_nano: int, ceiling: Ceiling) -> None:
        self._db, self._batch_id, self._cap, self._ceiling = db, batch.id, cap_nano, ceiling
        self._allowances: dict[int, int] = {}
        self._jobs: Sequence[Job] = ()
        self._calls: list[WorstCall] = []

    def admits(self, jobs: Sequence[Job], open_positions: Collection[int]) -> bool:
        """Whether to start one question's jobs now. With no question open, a refusal is final."""
        if self._jobs != jobs:
            self._jobs, self._calls = jobs, [call for job in jobs for call in self._ceiling.calls_for(job)]
        worst_calls, position = [call.nano or 0 for call in self._calls], jobs[0].position
        worst, dearest = sum(worst_calls), max(worst_calls, default=0)
        committed = ledger.committed_nano(self._db, self._batch_id)
        finished = position - len(open_positions)
        likely = sum(call.likely_nano or 0 for call in self._calls)
        usual = _MARGIN * committed // finished if finished > 0 else likely
        allowance = min(worst, usual) if finished >= _ENOUGH_TO_JUDGE_BY else worst
        self._allowances = {open_: self._allowances[open_] for open_ in open_positions}
        others = sum(self._allowances.values())
        # The question's last call must still be able to reserve its worst cost.
        needed = others + allowance + dearest if open_positions else min(worst, usual + dearest)
        if worst and committed + needed > self._cap:
            return False
        self._allowances[position] = allowance
        return True

    def why_stopped(self) -> str:
        left = max(self._cap - ledger.committed_nano(self._db, self._batch_id), 0)
        reason = (
            f"The cap of {dollars(self._cap / NANO)} is reached: "
            f"the {dollars(left / NANO)} left may not finish another question."
        )
        if (worst := sum(call.nano or 0 for call in self._calls)) > self._cap / 4:
            reason += (
                f" One question could cost {dollars(worst / NANO)};"
                " a lower --max-tokens or --evaluator-max-tokens lets a small cap go further."
            )
        if ledger.has_forfeits(self._db, self._batch_id):
            reason += " Requests whose reply was lost count at their worst cost."
        return reason
