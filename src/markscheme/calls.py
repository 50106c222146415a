"""The one place where money is spent: reserve, send, store and settle, retry."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from markscheme.database import Database, ledger, redo, tables
from markscheme.database.batches import Batch
from markscheme.database.ledger import Charge, CostState, Reservation
from markscheme.database.writer import Row, insert_rows
from markscheme.errors import MarkschemeError
from markscheme.llm.directory import Directory
from markscheme.llm.failures import CallFailure, Cause
from markscheme.llm.outage import Outage
from markscheme.llm.pace import Sleep
from markscheme.llm.replies import OnDelta
from markscheme.llm.retry import RetryPolicy, with_retries
from markscheme.records import Job, ModelSettings, Reply, Request, Usage

STUDENT, EVALUATOR = "student", "evaluator"
_WAIT_FOR_MONEY_SECONDS = 0.1


class CapReached(MarkschemeError):
    """The call's worst cost does not fit under the cap, and no call in flight can change that."""


class Stopped(MarkschemeError):
    """The run is stopping, so the call was not sent."""


def role_of(job: Job) -> str:
    return STUDENT if job.evaluator_id is None else EVALUATOR


@dataclass(frozen=True, slots=True, kw_only=True)
class Calls:
    db: Database
    directory: Directory
    batch: Batch
    policy: RetryPolicy
    sleep: Sleep
    """Raises Stopped once the run is stopping, even for a wait of 0."""

    def buy(
        self,
        job: Job,
        settings: ModelSettings,
        request: Request,
        rows_for: Callable[[Reply], Sequence[Row]],
        on_delta: OnDelta | None = None,
        cut_off_after: int | None = None,
    ) -> None:
        """Get a reply, and store the rows made of it in one transaction with its cost.

        `cut_off_after` is for a reply that replaces one cut off after so many tokens.
        Raises CallFailure, CapReached or Stopped, with every attempt's cost recorded.
        """
        model = self.directory.model(settings.name)
        model.check(request)
        is_capped = self.batch.cap_nano is not None

        def attempt(deadline: Callable[[], float]) -> None:
            self.sleep(0)
            self.db.check_can_store()
            if cut_off_after and (model.output_limit(settings) or math.inf) <= cut_off_after:
                raise CallFailure(Cause.TOO_LONG, f"{settings.name} can write no more than it already has.")
            charge = self._charge(job, settings, model.worst_cost_nano(settings, request))
            if is_capped:
                self._reserve(charge, model.connection.outage)
            began = time.monotonic()
            try:
                reply = model.attempt(
                    settings,
                    request,
                    deadline(),
                    hold_price=is_capped,
                    on_delta=on_delta,
                    cut_off_after=cut_off_after,
                )
            except CallFailure as failure:
                self._record([], _cost_of_failure(charge, failure, time.monotonic() - began))
                raise
            rows: Sequence[Row] = []
            try:
                rows = rows_for(reply)
            finally:
                cost = charge.values(CostState.SETTLED, reply.usage, seconds=reply.latency_seconds)
                self._record(rows, cost, replacing=job if rows and cut_off_after is not None else None)

        with_retries(model, attempt, self.policy, self.sleep)

    def _charge(self, job: Job, settings: ModelSettings, worst_nano: int | None) -> Charge:
        return Charge(
            run_id=job.run_id,
            attempt=ledger.new_attempt_id(),
            position=job.position,
            repeat=job.repeat,
            evaluator_id=job.evaluator_id,
            model=settings.name,
            role=role_of(job),
            started_at=tables.now(),
            worst_nano=worst_nano,
        )

    def _reserve(self, charge: Charge, outage: Outage) -> None:
        if charge.worst_nano is None:
            raise MarkschemeError(f"No price is known here for {charge.model}, so the cap cannot hold.")
        while True:
            live_since = tables.now() - timedelta(seconds=self.policy.timeout)
            reserve = functools.partial(
                ledger.reserve,
                batch_id=self.batch.id,
                epoch=self.batch.epoch,
                charge=charge,
                live_since=live_since,
            )
            match self.db.write([], reserve):
                case Reservation.GRANTED:
                    return
                case Reservation.NO_ROOM:
                    raise CapReached
                case Reservation.STALE:
                    raise Stopped
            self.sleep(_WAIT_FOR_MONEY_SECONDS)
            outage.wait(self.sleep, self.policy.timeout)

    def _record(self, rows: Sequence[Row], cost: dict[str, Any], replacing: Job | None = None) -> None:
        is_reserved = self.batch.cap_nano is not None
        rows = rows if is_reserved else [*rows, (tables.costs, cost)]

        def store(connection: sa.Connection) -> None:
            if replacing:
                redo.make_way(connection, replacing)
                insert_rows(connection, rows)
            if is_reserved:
                ledger.settle(connection, self.batch.id, cost)

        self.db.write([] if replacing else rows, store)


def _cost_of_failure(charge: Charge, failure: CallFailure, seconds: float) -> dict[str, Any]:
    if failure.usage and failure.usage.cost_nano is not None:
        state, usage = CostState.SETTLED, failure.usage
    elif failure.may_be_billed:
        state, usage = CostState.FORFEITED, failure.usage or Usage()
    else:
        state, usage = CostState.REFUSED, Usage(cost_nano=0)
    return charge.values(state, usage, seconds=seconds, cause=failure.cause.value)
