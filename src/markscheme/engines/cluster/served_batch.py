"""A worker's own copy of each invocation that it serves: the runs, its keys, and the word to stop."""

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator

from markscheme.core.errors import MarkschemeError, SetupError
from markscheme.core.protocols import Sleep
from markscheme.core.records import Job
from markscheme.core.settings import Settings
from markscheme.database import Database
from markscheme.database.batches import Run, list_runs
from markscheme.database.cluster import book_turn
from markscheme.database.job_inputs import Inputs
from markscheme.database.locks import is_running, should_stop
from markscheme.engines import Lane, StopFlags
from markscheme.engines.cluster.messages import Terms, aside
from markscheme.evaluators.custom import forget_loaded
from markscheme.llm.directory import Directory
from markscheme.llm.pace import Gate
from markscheme.work.calls import Stopped
from markscheme.work.loop import JobRunner
from markscheme.work.unit import Halt, Outcome

log = logging.getLogger(__name__)


class _SharedGate(Gate):
    """Spaces requests over the whole cluster. DBOS's limiter counts jobs, and so misses retries and turns."""

    def __init__(self, book: Callable[[], float]) -> None:
        super().__init__()
        self._book = book

    @contextlib.contextmanager
    def turn(self, sleep: Sleep) -> Iterator[None]:
        with super().turn(sleep):
            sleep(self._book())
            yield


class ServedBatch:
    """One invocation, as one worker serves it. Its jobs come on many threads."""

    def __init__(
        self,
        db: Database,
        terms: Terms,
        list_queues: Callable[[], Collection[str]],
        *,
        allows_unsafe: bool,
        may_run_code: bool = False,
    ) -> None:
        self._db, self._terms, self._list_queues, self._allows_unsafe = db, terms, list_queues, allows_unsafe
        self._may_run_code = may_run_code
        self._building = threading.Lock()
        self._runners: dict[int, JobRunner] = {}
        self._stops = StopFlags()
        self._last_coordinated = time.monotonic()
        forget_loaded()  # So that an edited evaluator needs no restart.

    def do(self, job: Job, lane: Lane) -> Outcome:
        self._stops.this_thread.lane = lane
        try:
            outcome = self._runner(job.run_id).do(job)
        except Stopped:
            return Outcome(job, halt=Halt.STOPPING)
        except MarkschemeError as error:
            outcome = Outcome(job, message=str(error), halt=Halt.RUN)
        if outcome.halt is Halt.RUN:
            self.stop()  # Before another job sends a bad key again.
        return outcome

    def stop(self) -> None:
        was_stopping = self._stops.is_stopping
        self._stops.stop_all()
        for run_id in [] if was_stopping else list(self._runners):
            log.info("Sending no more requests for run %d.", run_id)

    def is_over(self, patience_seconds: float) -> bool:
        """Whether it has been called off, or its coordinator has been gone for that long.

        One that stopped itself lasts as long too, since its successor would send a bad key again.
        """
        if not self._stops.is_stopping and is_running(self._db, self._terms.batch_id):
            self._last_coordinated = time.monotonic()
        return not self._take_orders() or time.monotonic() - self._last_coordinated > patience_seconds

    def _take_orders(self) -> bool:
        """Stop the lanes that are set aside, and say whether the invocation still wants any work."""
        terms, queues = self._terms, self._list_queues()
        for lane, stopping in self._stops.by_lane.copy().items():
            if terms.prefix + aside(lane) in queues and not stopping.is_set():
                stopping.set()
                log.info("%s is set aside.", lane.name)
        has_queues = any(queue.startswith(terms.prefix) for queue in queues)
        return has_queues and not should_stop(self._db, terms.batch_id, terms.epoch)

    def _runner(self, run_id: int) -> JobRunner:
        """One for each run, since a resume may leave out a run that this machine could not serve."""
        with self._building:
            if run_id not in self._runners:
                self._stops.sleep(0)
                batch_id = self._terms.batch_id
                runs = [run for run in list_runs(self._db, batch_id=batch_id) if run.id == run_id]
                # A killed coordinator leaves its jobs in the queues.
                if not runs or not self._take_orders() or not is_running(self._db, batch_id):
                    raise Stopped
                self._runners[run_id] = self._new_runner(runs[0])
                log.info("Working on run %d, %s.", run_id, runs[0].label)
            return self._runners[run_id]

    def _new_runner(self, run: Run) -> JobRunner:
        specs = [run.task, *(member.spec for member in run.evaluators)]
        if not self._allows_unsafe and any(spec.get("unsafe_no_sandbox") for spec in specs):
            raise SetupError(
                "This run has no sandbox for the model's code. "
                "A worker takes such a run only if it too was started with --unsafe-no-sandbox."
            )
        return JobRunner(
            Inputs(self._db),
            [run],
            self._directory,
            self._terms.policy,
            self._stops.sleep,
            run_count=self._terms.run_count,
        )

    @functools.cached_property
    def _directory(self) -> Directory:
        # Read afresh for each invocation, so that a corrected key needs no restart.
        gates: dict[str, Gate] = {
            name: _SharedGate(functools.partial(book_turn, self._db, self._terms.prefix + name, 60 / pace))
            for name, pace in self._terms.requests_per_minute.items()
        }
        return Directory(
            Settings.load(),
            service_tier=self._terms.service_tier,
            gates=gates,
            may_run_code=self._may_run_code,
        )
