"""Work on an invocation's batch until nothing more can be done, or somebody says stop."""

import contextlib
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from markscheme.core.errors import StorageError
from markscheme.core.protocols import RetryPolicy
from markscheme.database import changes
from markscheme.database.locks import should_stop
from markscheme.database.read_ahead import ReadAhead
from markscheme.engines import Engine
from markscheme.engines.threads import ThreadEngine
from markscheme.runs.budget import Budget
from markscheme.runs.cost_estimate import Ceiling
from markscheme.runs.early_stopping import Referee
from markscheme.runs.feeder import Feeder
from markscheme.runs.invocation import Invocation
from markscheme.work.unit import Outcome

log = logging.getLogger(__name__)

INTERRUPTED = 130
_TICK_SECONDS = 0.1
_CHECK_IN_SECONDS = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Ending:
    reasons: Sequence[str] = ()
    """Why work was left undone, where there is more to say than that some of it failed."""
    is_interrupted: bool = False
    """By a signal, or by a request through the database."""
    is_signalled: bool = False
    advised_cap: float | None = None
    """Where the cap stopped it."""


def execute(
    invocation: Invocation,
    watchers: Sequence[Callable[[Sequence[Outcome]], None]],
    before_quitting: Callable[[], None],
) -> Ending:
    """`before_quitting` tidies the terminal when a second signal ends the process on the spot."""
    db, batch = invocation.db, invocation.runs[0].batch
    starts = [owed.first_position for owed in invocation.owed.values() if owed.first_position is not None]
    if not starts:
        return Ending()
    db.prepare_for_a_run()
    budget = None
    if batch.cap_nano is not None:
        budget = Budget(db, batch, batch.cap_nano, Ceiling(db, invocation.directory, invocation.runs))
    with contextlib.closing(_engine(invocation)) as engine, stop_signals(before_quitting) as signalled:
        sizes = invocation.options.pool_sizes
        referee = Referee(db, batch.id) if invocation.options.until_decided else None
        feeder = Feeder(
            db,
            invocation.runs,
            engine,
            start=min(starts),
            pool_sizes=sizes,
            budget=budget,
            referee=referee,
            is_flex=invocation.options.service_tier == "flex",
        )
        is_interrupted, next_check_in = False, 0.0
        while True:
            try:
                if not is_interrupted and (signalled or time.monotonic() > next_check_in):
                    next_check_in = time.monotonic() + _CHECK_IN_SECONDS
                    is_interrupted = bool(signalled) or _is_told_to_stop(invocation)
                    if is_interrupted:
                        feeder.stop("Stopped on request.")
                        log.warning(
                            "Waiting for calls already sent, then stopping. Ctrl-C again stops at once."
                        )
                if (outcomes := feeder.step(_TICK_SECONDS)) is None:
                    break
                for watcher in watchers:
                    watcher(outcomes)
            except (StorageError, OSError) as error:
                feeder.stop(str(error))  # The replies in flight may yet be stored.
    reasons = feeder.reasons + ([budget.why_stopped()] if budget and feeder.is_capped else [])
    with contextlib.suppress(StorageError):
        db.transact(
            lambda connection: changes.update_batch(
                connection, batch.id, stop_reason=" ".join(reasons) or None, stop_requested=False
            )
        )
    return Ending(
        reasons=reasons,
        is_interrupted=is_interrupted,
        is_signalled=bool(signalled),
        advised_cap=budget.cap_to_advise() if budget and feeder.is_capped else None,
    )


def _engine(invocation: Invocation) -> Engine:
    options, runs = invocation.options, invocation.runs
    if options.is_on_cluster:
        from markscheme.engines.cluster.coordinator import ClusterEngine

        return ClusterEngine(
            *(invocation.db, runs, invocation.directory),
            policy=RetryPolicy.of(options),
            pool_sizes=options.pool_sizes,
            per_worker=options.parallel_per_worker,
        )

    return ThreadEngine(ReadAhead(invocation.db), runs, invocation.directory, options)


def _is_told_to_stop(invocation: Invocation) -> bool:
    batch, lock = invocation.runs[0].batch, invocation.lock
    return should_stop(invocation.db, batch.id, batch.epoch) or not (lock and lock.renew())


@contextlib.contextmanager
def stop_signals(before_quitting: Callable[[], None]) -> Iterator[list[int]]:
    """A list that gains the first Ctrl-C, SIGTERM or hang-up. Only the main thread can listen."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        # A closing terminal can hang up twice, and that is not the user insisting.
        if received and number in (signal.SIGINT, signal.SIGTERM):
            before_quitting()
            os._exit(INTERRUPTED)
        received.append(number)

    numbers = [signal.SIGINT, signal.SIGTERM]
    hang_up = getattr(signal, "SIGHUP", None)
    if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(hang_up)
    with contextlib.ExitStack() as restore:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            restore.callback(signal.signal, number, signal.signal(number, note))
        yield received
