"""The engine for one machine: a pool for answers, one for judges, and one for free evaluators."""

import contextlib
import queue
from collections.abc import Sequence

from markscheme.core.experiment import Experiment
from markscheme.core.machine import usable_cores
from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import Job
from markscheme.database.batches import Run
from markscheme.database.job_inputs import Inputs
from markscheme.engines import Engine, Lane, StopFlags
from markscheme.engines.pool import Pool
from markscheme.llm.directory import Directory
from markscheme.work.loop import JobRunner, Listeners
from markscheme.work.unit import Halt, Outcome

_MOST_WAITING = 16


class ThreadEngine(Engine):
    def __init__(
        self,
        inputs: Inputs,
        runs: Sequence[Run],
        directory: Directory,
        options: Experiment,
        listeners: Listeners | None = None,
        *,
        halts_together: bool = True,
    ) -> None:
        """`halts_together`: what stops one run, such as a bad key, stops them all."""
        self._stops, self._halts_together = StopFlags(), halts_together
        self._outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        self._runner = JobRunner(inputs, runs, directory, RetryPolicy.of(options), self._sleep, listeners)
        parallel_answers, parallel_evaluations = options.pool_sizes
        # Free evaluators bound their own use of the cores; their threads mostly wait for a commit.
        free = max(min(parallel_answers, _MOST_WAITING), usable_cores())
        sizes = {"student": parallel_answers, "judge": parallel_evaluations, "free": free}
        self._pools = {name: Pool(size, self._do) for name, size in sizes.items()}

    def submit(self, job: Job, lane: Lane) -> None:
        self._pools[lane.pool].submit(lane, job)

    def collect(self, wait_seconds: float) -> list[Outcome]:
        outcomes = []
        with contextlib.suppress(queue.Empty):
            outcomes.append(self._outcomes.get(timeout=wait_seconds))
            while True:
                outcomes.append(self._outcomes.get_nowait())
        return outcomes

    def drop(self, lane: Lane) -> None:
        self._stops.of(lane).set()
        for job in self._pools[lane.pool].drop(lane):
            self._outcomes.put(Outcome(job, halt=Halt.STOPPING))

    def stop(self) -> None:
        self._stops.stop_all()

    def close(self) -> None:
        self.stop()
        for pool in self._pools.values():
            pool.close()

    def _do(self, lane: Lane, job: Job) -> None:
        self._stops.this_thread.lane = lane
        outcome = self._runner.do(job)
        if outcome.halt is Halt.RUN and self._halts_together:
            self.stop()  # Before this thread takes another job, and sends a bad key again.
        self._outcomes.put(outcome)

    def _sleep(self, seconds: float) -> None:
        if seconds > 0:
            with self._pools[self._stops.this_thread.lane.pool].asleep():
                self._stops.sleep(seconds)
        self._stops.sleep(0)  # The word may have come while it waited for its place.
