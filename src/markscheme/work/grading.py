"""A grade in the making: the evaluator's requests, if it has any, and the judge's replies."""

import dataclasses
import logging
import math
from collections.abc import Sequence

from markscheme.core.errors import MarkschemeError, UnreadableGrade
from markscheme.core.protocols import Evaluator, Responder
from markscheme.core.records import Case, Grade, Job, Reply, Request, Status
from markscheme.database.job_inputs import KEPT_REPLIES, Inputs
from markscheme.database.rows import grade_rows
from markscheme.database.writer import Row
from markscheme.work.unit import CRASHED, CUT_OFF, UNREADABLE, Outcome, Unit

log = logging.getLogger(__name__)


class Grading(Unit):
    def __init__(self, job: Job, inputs: Inputs, evaluator: Evaluator, judge: Responder, name: str) -> None:
        self._db, self._evaluator, stored = inputs.db, evaluator, inputs.to_grade(job)
        self.job, self.responder, self.name, self.status = job, judge, name, stored.status
        self._case, self._version = (
            Case(question=stored.question, answer=stored.answer),
            stored.question_version,
        )
        self._raw_replies, self._replies = list(stored.raw_replies), list(stored.kept_replies)
        # A reply that the evaluator crashes on is kept for a mended one. After a second crash it is to blame.
        self._suspect = self._replies[-1] if self._replies and self.status is Status.FAILED else None
        self._asked_again: set[int] = set()
        self._step: Request | Outcome | None = None

    def next_step(self) -> Request | Outcome:
        while self._step is None:
            if rows := self._advance():
                self._db.write(rows)
        return self._step

    def take(self, reply: Reply) -> Sequence[Row]:
        self._raw_replies.append(reply.text)
        self._replies.append(reply)
        return self._advance()

    def rows_so_far(self) -> Sequence[Row]:
        return self._unfinished(Outcome(self.job, Status.STARTED))

    def give_up(self, outcome: Outcome) -> Outcome:
        self._db.write(self._unfinished(outcome))
        return outcome

    def _advance(self) -> list[Row]:
        """Ask the evaluator for its next step, and return the rows of any grade or failure."""
        last = self._replies[-1] if self._replies else None
        try:
            step = self._checked(self._evaluator.next_step(self._case, tuple(self._replies)))
        except UnreadableGrade as fault:
            cause = CUT_OFF if last and last.cut_off else UNREADABLE
            log.info("%s: %s (%s)", self.name, cause, fault)
            return self._fail(cause, str(fault), blames_reply=True)
        except MarkschemeError:
            raise
        except (Exception, SystemExit) as error:
            log.debug("%s went wrong.", self.job, exc_info=True)
            return self._fail(CRASHED, f"{type(error).__name__}: {error}", blames_reply=last is self._suspect)
        if isinstance(step, Request):
            self._step = step
            return []
        self._step = Outcome(self.job, step.status)
        return grade_rows(self.job, self._version, step, raw_replies=self._raw_replies)

    def _checked(self, step: Request | Grade) -> Request | Grade:
        if isinstance(step, Request):
            if len(self._replies) >= self._evaluator.most_requests:
                raise ValueError(f"its most_requests do not allow request {len(self._replies) + 1}")
            return step
        lowest_share = self._case.question.lowest_share
        ranges = {
            criterion.name: (lowest_share if criterion.is_share else criterion.low, criterion.high)
            for criterion in (*self._evaluator.criteria, *self._evaluator.tallies)
        }
        for name, value in step.scores.items():
            low, high = ranges.get(name, (math.inf, -math.inf))
            if not low <= value <= high:
                raise ValueError(f"its criteria do not allow {name} = {value}")
        return step

    def _fail(self, cause: str, message: str, *, blames_reply: bool) -> list[Row]:
        """A reply that is to blame is dropped, and its request made once more."""
        self._step = outcome = Outcome(self.job, Status.FAILED, cause, message)
        if blames_reply and self._replies:
            self._replies.pop()
            if len(self._replies) not in self._asked_again:
                self._asked_again.add(len(self._replies))
                self._step = None
        return self._unfinished(outcome)

    def _unfinished(self, outcome: Outcome) -> list[Row]:
        """Its replies are kept whole, so that a resume buys only the rest."""
        kept = {KEPT_REPLIES: [dataclasses.asdict(reply) for reply in self._replies]} if self._replies else {}
        grade = Grade(status=outcome.status or Status.FAILED, feedback=outcome.message, detail=kept)
        return grade_rows(self.job, self._version, grade, cause=outcome.cause, raw_replies=self._raw_replies)
