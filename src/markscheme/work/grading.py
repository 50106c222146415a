"""A grade in the making: the evaluator's requests, if it has any, and the judge's replies."""

import logging
import math
from collections.abc import Sequence

from markscheme.core.errors import MarkschemeError, UnreadableGrade
from markscheme.core.protocols import Evaluator, Responder
from markscheme.core.records import Case, Grade, Job, Reply, Request, Status
from markscheme.database.job_inputs import Inputs
from markscheme.database.rows import grade_rows
from markscheme.database.writer import Row
from markscheme.work.unit import CRASHED, CUT_OFF, UNREADABLE, Outcome, Unit

log = logging.getLogger(__name__)


class Grading(Unit):
    def __init__(self, job: Job, inputs: Inputs, evaluator: Evaluator, judge: Responder, name: str) -> None:
        self._db, self._evaluator, self._stored = inputs.db, evaluator, inputs.to_grade(job)
        self.job, self.responder, self.name, self.status = job, judge, name, self._stored.status
        self._case = Case(question=self._stored.question, answer=self._stored.answer)
        self._every_reply = list(self._stored.raw_replies)
        self._readable = [Reply(text=text) for text in self._stored.readable_replies]
        self._may_ask_again = True
        self._step: Request | Outcome | None = None

    def next_step(self) -> Request | Outcome:
        if self._step is None:
            self._step, rows = self._advance(self._readable)
            if isinstance(self._step, Outcome):
                self._db.write(rows)
        return self._step

    def rows_for(self, reply: Reply) -> Sequence[Row]:
        self._every_reply.append(reply.text)
        self._step, rows = self._advance([*self._readable, reply])
        return rows or self._rows(Status.STARTED)

    def give_up(self, outcome: Outcome) -> Outcome:
        self._db.write(self._rows(outcome.status or Status.FAILED, outcome.cause, outcome.message))
        return outcome

    def _advance(self, replies: list[Reply]) -> tuple[Request | Outcome, list[Row]]:
        try:
            step = self._checked(self._evaluator.next_step(self._case, replies), len(replies))
        except UnreadableGrade as fault:
            outcome, rows = self._failed(
                CUT_OFF if replies and replies[-1].cut_off else UNREADABLE, str(fault)
            )
            log.info("%s: %s (%s)", self.name, outcome.cause, fault)
            again, self._may_ask_again = self._may_ask_again and self._step, False
            return again or outcome, rows
        except MarkschemeError:
            raise
        except (Exception, SystemExit) as error:
            log.debug("%s went wrong.", self.job, exc_info=True)
            return self._failed(CRASHED, f"{type(error).__name__}: {error}")
        if isinstance(step, Request):
            self._readable, self._may_ask_again = replies, True
            return step, []
        rows = grade_rows(self.job, self._stored.question_version, step, raw_replies=self._every_reply)
        return Outcome(self.job, step.status), rows

    def _checked(self, step: Request | Grade, replies: int) -> Request | Grade:
        if isinstance(step, Request):
            if replies >= self._evaluator.most_requests:
                raise ValueError(f"its most_requests do not allow request {replies + 1}")
            return step
        ranges = {criterion.name: (criterion.low, criterion.high) for criterion in self._evaluator.criteria}
        for name, value in step.scores.items():
            low, high = ranges.get(name, (math.inf, -math.inf))
            if not low <= value <= high:
                raise ValueError(f"its criteria do not allow {name} = {value}")
        return step

    def _failed(self, cause: str, message: str) -> tuple[Outcome, list[Row]]:
        return Outcome(self.job, Status.FAILED, cause, message), self._rows(Status.FAILED, cause, message)

    def _rows(self, status: Status, cause: str | None = None, message: str = "") -> list[Row]:
        """Of an unfinished grade. Its readable replies are kept, so that a resume buys only the rest."""
        kept = {"readable_replies": [reply.text for reply in self._readable]} if self._readable else {}
        grade, version = Grade(status=status, feedback=message, detail=kept), self._stored.question_version
        return grade_rows(self.job, version, grade, cause=cause, raw_replies=self._every_reply)
