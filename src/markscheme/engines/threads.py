"""The engine for one machine: a pool for answers, one for judges, and one for free evaluators."""

import contextlib
import functools
import queue
import threading
from collections.abc import Callable
from typing import Any

from markscheme.calls import Stopped
from markscheme.engines import Engine, Lane
from markscheme.engines.pool import Pool
from markscheme.llm.pace import Sleep
from markscheme.machine import keep_to_one_core, usable_cores
from markscheme.records import Job
from markscheme.work import Halt, Outcome, Workplace, do_job

_MOST_WAITING = 32


class ThreadEngine(Engine):
    def __init__(
        self, make_workplace: Callable[[Sleep], Workplace], parallel_answers: int, parallel_evaluations: int
    ) -> None:
        self._is_stopping = False
        self._lane_stops: dict[Lane, threading.Event] = {}
        self._outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        self._this_thread = threading.local()
        self._workplace = make_workplace(self._sleep)
        self._workplace.prepare()
        runs_programs = any(task.observes for task in self._workplace.tasks.values())
        self._only_calling = {"judge"} if runs_programs else {"judge", "student"}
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
        if not hasattr(self._this_thread, "pool"):
            self._this_thread.pool = self._pools[pool]
            if pool in self._only_calling:
                keep_to_one_core()
        self._this_thread.stopping = self._lane_stops[Lane(pool, lane)]
        outcome = do_job(self._workplace, job)
        if outcome.halt is Halt.RUN:
            self.stop()  # Before this thread takes another job, and sends a bad key again.
        self._outcomes.put(outcome)

    def _sleep(self, seconds: float) -> None:
        if seconds > 0:
            with self._this_thread.pool.asleep():
                self._this_thread.stopping.wait(seconds)
        if self._is_stopping or self._this_thread.stopping.is_set():
            raise Stopped
