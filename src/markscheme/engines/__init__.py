"""An engine decides where the units of work run: on this machine's threads, or on a cluster."""

import threading
from typing import Literal, NamedTuple, Protocol

from markscheme.core.records import Job
from markscheme.work.calls import Stopped
from markscheme.work.unit import Outcome


class Lane(NamedTuple):
    """The jobs that wait on one model, or on one free evaluator."""

    pool: Literal["student", "judge", "free"]
    name: str


class Engine(Protocol):
    """Used from the feeder's thread alone. Every job submitted comes back once as an Outcome."""

    def submit(self, job: Job, lane: Lane) -> None: ...

    def collect(self, wait_seconds: float) -> list[Outcome]:
        """The outcomes so far, waiting at most that long for the first."""

    def drop(self, lane: Lane) -> None:
        """Give back the lane's waiting jobs undone."""

    def stop(self) -> None:
        """Send no more requests. Replies in flight are still stored."""

    def close(self) -> None: ...


class StopFlags:
    """The word to send no more requests, for one lane or for all. It cuts short the waits of their jobs."""

    def __init__(self) -> None:
        self.is_stopping = False
        self.by_lane: dict[Lane, threading.Event] = {}
        self.this_thread = threading.local()
        """Whoever begins a job sets its `lane`."""

    def of(self, lane: Lane) -> threading.Event:
        return self.by_lane.get(lane) or self.by_lane.setdefault(lane, threading.Event())

    def stop_all(self) -> None:
        self.is_stopping = True
        for flag in list(self.by_lane.values()):
            flag.set()

    def sleep(self, seconds: float) -> None:
        flag = self.of(self.this_thread.lane)
        if self.is_stopping or flag.is_set() or (seconds > 0 and flag.wait(seconds)):
            raise Stopped
