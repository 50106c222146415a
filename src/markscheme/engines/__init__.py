"""An engine decides where the units of work run: on this machine's threads, or on a cluster."""

from dataclasses import dataclass
from typing import Literal, Protocol

from markscheme.core.records import Job
from markscheme.work.unit import Outcome


@dataclass(frozen=True, slots=True)
class Lane:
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
