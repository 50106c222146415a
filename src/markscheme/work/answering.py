"""An answer in the making: the task's requests, and the student's replies."""

import dataclasses
from collections.abc import Sequence

from markscheme.core.protocols import Responder, Task
from markscheme.core.records import Answer, Job, Message, Question, Reply, Request, Status, Turn
from markscheme.database.batches import Run
from markscheme.database.job_inputs import Inputs
from markscheme.database.owed import keep_old_answer
from markscheme.database.rows import answer_row, turn_row
from markscheme.database.writer import Row
from markscheme.work.unit import Outcome, Unit


class Answering(Unit):
    question: Question

    def __init__(self, job: Job, inputs: Inputs, run: Run, task: Task, student: Responder) -> None:
        self._inputs, self._run, self._task, self._stored = inputs, run, task, inputs.to_answer(job)
        self.job, self.responder, self.name = job, student, run.student.name
        self.status, self.cut_off_after = self._stored.status, self._stored.cut_off_after
        self.question, self._turns = self._stored.question, list(self._stored.turns)
        self._sent: list[Message] = []
        self._whole: Answer | None = None

    def next_step(self) -> Request | Outcome:
        job, db, turns = self.job, self._inputs.db, self._turns
        if self._whole:
            self._inputs.note_answer(self._run.grading_of(job), self._stored, self._whole)
            return Outcome(job, Status.OK)
        if self._task.observes and turns and turns[-1].observation is None:
            turns[-1] = dataclasses.replace(turns[-1], observation=self._task.observe(self.question, turns))
            db.write([turn_row(job, len(turns) - 1, turns[-1])])
        step = self._task.next_step(self.question, turns)
        if isinstance(step, str):
            db.write([answer_row(job, Status.OK, turns, text=step)])
            return Outcome(job, Status.OK)
        self._sent = _new_messages(step)
        return step

    def take(self, reply: Reply) -> Sequence[Row]:
        job, task, turns = self.job, self._task, self._turns
        turns.append(Turn(sent=self._sent, reply=reply))
        self.cut_off_after = None
        is_one_reply = task.most_turns == len(turns) == 1 and not task.observes
        if is_one_reply and isinstance(text := task.next_step(self.question, turns), str):
            # The usual case needs one write, and no second copy of the reply as a turn.
            self._whole = Answer(text=text, finish_reason=reply.finish_reason, columns=reply.columns)
            return [answer_row(job, Status.OK, turns, text=text, turns_stored=False)]
        return []

    def rows_so_far(self) -> Sequence[Row]:
        job, turns = self.job, self._turns
        return [answer_row(job, Status.STARTED, turns), turn_row(job, len(turns) - 1, turns[-1])]

    def give_up(self, outcome: Outcome) -> Outcome:
        job, db = self.job, self._inputs.db
        if self.cut_off_after is None:
            status = outcome.status or Status.FAILED
            error = f"{outcome.message}\n\n{outcome.detail}" if outcome.detail else outcome.message
            db.write([answer_row(job, status, self._turns, cause=outcome.cause, error=error)])
        elif outcome.status is Status.REJECTED:
            keep_old_answer(db, job)
            return Outcome(job, Status.OK)
        return outcome


def _new_messages(request: Request) -> list[Message]:
    new: list[Message] = []
    for message in request.messages:
        if message["role"] == "assistant":
            new = []
        elif message["role"] != "system":
            new.append(message)
    return new
