"""A unit of work as the loop sees it, and the ways in which one can end."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from markscheme.core.protocols import Responder
from markscheme.core.records import Job, Question, Reply, Request, Status
from markscheme.database.writer import Row

UNREADABLE, CUT_OFF, CRASHED = "unreadable grade", "grade cut off", "internal error"


class Halt(StrEnum):
    """Why a unit could not be finished, where that bears on other units too."""

    STOPPING = "stopping"  # The run was already stopping.
    CAP = "cap"
    RUN = "run"  # Nothing more can be done: a bad key, no credit, a full disk.


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a unit ended, for the feeder's decisions. Results themselves are only in the database."""

    job: Job
    status: Status | None = None
    cause: str | None = None
    message: str = ""
    halt: Halt | None = None
    has_failed_before: bool = False
    detail: str = ""
    """To store under the message: an application's traceback."""


class Unit(Protocol):
    """An answer or a grade in the making. It begins from whatever is stored, so it can be run twice."""

    job: Job
    status: Status | None
    """As it was stored."""
    responder: Responder
    name: str
    """The responder's."""
    question: Question | None = None
    """The one that a student is answering."""
    cut_off_after: int | None = None
    """While the next reply is to replace one that was cut off after so many tokens."""

    def next_step(self) -> Request | Outcome:
        """An outcome has been stored."""

    def take(self, reply: Reply) -> Sequence[Row]:
        """Take in the reply to the last request. Returns the rows of any result that it leads to."""

    def rows_so_far(self) -> Sequence[Row]:
        """What keeps the reply where `take` gave no rows, or raised."""

    def give_up(self, outcome: Outcome) -> Outcome:
        """Store that the last request got no reply."""
