"""The one place where money is spent: reserve, send, store and settle, retry."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from markscheme.core.errors import MarkschemeError
from markscheme.core.protocols import CallContext, OnDelta, RetryPolicy, Sleep
from markscheme.core.records import Reply, Request, Usage
from markscheme.database import Database, ledger
from markscheme.database.batches import Batch
from markscheme.database.ledger import Charge, CostState, Reservation
from markscheme.database.writer import Row
from markscheme.llm.failures import CallFailure
from markscheme.work.unit import Unit

_WAIT_FOR_MONEY_SECONDS = 0.1


class CapReached(MarkschemeError):
    """The call's worst cost does not fit under the cap, and no call in flight can change that."""


class Stopped(MarkschemeError):
    """The run is stopping, so the call was not sent."""


class Listener(Protocol):
    def begin(self) -> OnDelta:
        """An attempt begins. Says who to tell as its reply streams in."""

    def fail(self, failure: CallFailure) -> None:
        """The attempt has failed, and may be made again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Calls:
    db: Database
    batch: Batch
    policy: RetryPolicy
    sleep: Sleep
    """Raises Stopped once the run is stopping, even for a wait of 0."""
    answers_per_question: int = 1

    def buy(self, unit: Unit, request: Request, listener: Listener | None = None) -> None:
        """Get a reply, and store the unit's rows for it in one transaction with its cost.

        Raises CallFailure, CapReached or Stopped, with every attempt's cost recorded.
        """
        job, responder = unit.job, unit.responder
        batch = self.batch if responder.is_covered_by_cap else replace(self.batch, cap_nano=None)
        replied = CostState.SETTLED if responder.is_covered_by_cap else CostState.REPORTED
        is_capped = batch.cap_nano is not None

        def attempt(deadline: Callable[[], float], wait: Sleep) -> Reply:
            self.sleep(0)
            self.db.check_can_store()
            responder.check(request, unit.cut_off_after)  # Each time: a refusal may have revealed a limit.
            charge = Charge(job, unit.name, responder.worst_cost(request))
            if is_capped:
                self._reserve(charge, wait)
            began = time.monotonic()
            context = CallContext(
                deadline=deadline(),
                is_capped=is_capped,
                on_delta=listener.begin() if listener else None,
                cut_off_after=unit.cut_off_after,
                question=unit.question,
                answers_per_question=self.answers_per_question,
            )
            try:
                reply = responder.reply(request, context)
            except CallFailure as failure:
                cost = _cost_of_failure(charge, failure, time.monotonic() - began)
                if not responder.is_covered_by_cap:  # An application may have paid for work before it failed.
                    cost["cost_nano"] = None
                ledger.record(self.db, batch, [], cost)
                if listener:
                    listener.fail(failure)
                raise
            rows: Sequence[Row] = []
            replacing = None if unit.cut_off_after is None else job
            try:
                rows = unit.take(reply)
            finally:  # The reply is paid for, whatever a task or an evaluator makes of it.
                cost = charge.values(replied, reply.usage, seconds=reply.latency_seconds)
                ledger.record(self.db, batch, rows or unit.rows_so_far(), cost, replacing)
            return reply

        responder.keep_trying(attempt, self.policy, self.sleep)

    def _reserve(self, charge: Charge, wait: Sleep) -> None:
        if charge.worst_nano is None:
            raise MarkschemeError(f"No price is known here for {charge.model}, so the cap cannot hold.")
        longest_call = self.policy.flex_timeout or self.policy.timeout
        while True:
            match ledger.try_to_reserve(self.db, self.batch, charge, longest_call):
                case Reservation.GRANTED:
                    return
                case Reservation.NO_ROOM:
                    raise CapReached
                case Reservation.STALE:
                    raise Stopped
            wait(_WAIT_FOR_MONEY_SECONDS)


def _cost_of_failure(charge: Charge, failure: CallFailure, seconds: float) -> dict[str, Any]:
    if failure.usage and failure.usage.cost_nano is not None:
        state, usage = CostState.SETTLED, failure.usage
    elif failure.may_be_billed:
        state, usage = CostState.FORFEITED, failure.usage or Usage()
    else:
        state, usage = CostState.REFUSED, Usage(cost_nano=0)
    return charge.values(state, usage, seconds=seconds, cause=failure.cause.value)
