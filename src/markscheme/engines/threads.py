"""The engine for one machine: a pool for answers, one for judges, and one for free evaluators."""

import contextlib
import functools
import queue
import threading
from collections.abc import Sequence
from typing import Any

from markscheme.core.experiment import Experiment
from markscheme.core.machine import usable_cores
from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import Job
from markscheme.database.batches import Run
from markscheme.database.job_inputs import Inputs
from markscheme.engines import Engine, Lane
from markscheme.engines.pool import Pool
from markscheme.llm.directory import Directory
from markscheme.work.calls import Stopped
from markscheme.work.loop import JobRunner, Listeners
from markscheme.work.unit import Halt, Outcome

_MOST_WAITING = 32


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
        self._is_stopping, self._halts_together = False, halts_together
        self._lane_stops: dict[Lane, threading.Event] = {}
        self._outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        self._this_thread = threading.local()
        self._runner = JobRunner(inputs, runs, directory, RetryPolicy.of(options), self._sleep, listeners)
        parallel_answers, parallel_evaluations = options.pool_sizes
        # Free evaluators bound their own use of the cores; their threads mostly wait for a commit.
        free = max(min(parallel_answers, _MOST_WAITING), usable_cores())
        sizes = {"student": parallel_answers, "judge": parallel_evaluations, "free": free}
        self._pools = {name: Pool(size, functools.partial(self._do, name)) for name, size in sizes.items()}

    def submit(self, job: Job, lane: Lane) -> None:
        if lane not in self._lane_stops:
            self._lane_stops[lane] = threading.Event()
        self._pools[lane.pool].submit(lane.name, job)

    def collect(self, wait_seconds: float) -> list[Outcome]:
        outcomes = []
        with contextlib.suppress(queue.Empty):
            outcomes.append(self._outcomes.get(timeout=wait_seconds))
            while True:
                outcomes.append(self._outcomes.get_nowait())
        return outcomes

    def drop(self, lane: Lane) -> None:
        self._lane_stops[lane].set()
        for job in self._pools[lane.pool].drop(lane.name):
            self._outcomes.put(Outcome(job, halt=Halt.STOPPING))

    def stop(self) -> None:
        self._is_stopping = True
        for stopping in list(self._lane_stops.values()):
            stopping.set()

    def close(self) -> None:
        self.stop()
        for pool in self._pools.values():
            pool.close()

    def _do(self, pool: Any, lane: str, job: Job) -> None:
        self._this_thread.pool = self._pools[pool]
        self._this_thread.stopping = self._lane_stops[Lane(pool, lane)]
        outcome = self._runner.do(job)
        if outcome.halt is Halt.RUN and self._halts_together:
            self.stop()  # Before this thread takes another job, and sends a bad key again.
        self._outcomes.put(outcome)

    def _sleep(self, seconds: float) -> None:
        if seconds > 0:
            with self._this_thread.pool.asleep():
                self._this_thread.stopping.wait(seconds)
        if self._is_stopping or self._this_thread.stopping.is_set():
            raise Stopped
