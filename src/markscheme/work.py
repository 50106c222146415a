"""The two units of work. Each takes ids, can be run twice without harm, and knows nothing of threads."""

import dataclasses
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from markscheme.calls import Calls, CapReached, Stopped, role_of
from markscheme.database import ledger, redo, units
from markscheme.database.batches import Run, RunEvaluator
from markscheme.database.changes import add_note
from markscheme.database.rows import answer_row, grade_rows, turn_row
from markscheme.database.writer import Row
from markscheme.errors import MarkschemeError, UnreadableGrade
from markscheme.evaluators import Evaluator, build_evaluator
from markscheme.evaluators.rubric import RubricJudge
from markscheme.llm.failures import OF_THE_ACCOUNT, OF_THE_QUESTION, CallFailure, Cause
from markscheme.llm.replies import OnDelta
from markscheme.records import FINAL, Answer, Grade, Job, Message, ModelSettings, Reply, Request, Status, Turn
from markscheme.tasks import Task, build_task

log = logging.getLogger(__name__)

UNREADABLE, CUT_OFF, CRASHED = "unreadable grade", "grade cut off", "internal error"
_ASKS_FOR_A_GRADE = 2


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


class Workplace:
    """What the units of one batch share: its runs, rebuilt from their specifications, and the till."""

    def __init__(
        self,
        calls: Calls,
        runs: Sequence[Run],
        on_delta: dict[int, OnDelta] | None = None,
        inputs: units.Inputs | None = None,
    ) -> None:
        """`on_delta` gives, by run, who to tell as a student's reply streams in."""
        self.calls, self.db = calls, calls.db
        self.inputs = inputs or units.Inputs(calls.db)
        self.on_delta = on_delta or {}
        self._noted_modes: set[tuple[int, int | None, str]] = set()
        self.runs = {run.id: run for run in runs}
        self.tasks: dict[int, Task] = {run.id: build_task(run.task) for run in runs}
        self.members = {(run.id, member.id): member for run in runs for member in run.evaluators}
        distinct = {member.id: member for member in self.members.values()}.values()
        self.judges = {member.id: RubricJudge(member.spec["prompt"]) for member in distinct if member.model}
        self.checkers: dict[int, Evaluator] = {m.id: build_evaluator(m.spec) for m in distinct if not m.model}

    def note_json_mode(self, job: Job, model: ModelSettings) -> None:
        """A judge that is not held to a schema may grade otherwise, so the run's settings say so."""
        mode = self.calls.directory.model(model.name).plainer_json_mode
        if mode and (noted := (job.run_id, job.evaluator_id, mode)) not in self._noted_modes:
            name = self.members[job.run_id, job.evaluator_id or 0].name
            self.db.write([], lambda connection: add_note(connection, job.run_id, "json_modes", name, mode))
            self._noted_modes.add(noted)

    def prepare(self) -> None:
        """Raise SetupError if this machine cannot do the work."""
        for task in self.tasks.values():
            task.prepare()
        for checker in self.checkers.values():
            checker.prepare()


def do_job(workplace: Workplace, job: Job) -> Outcome:
    """Never raises: whatever goes wrong, the work stays owed and the outcome says why."""
    try:
        workplace.calls.sleep(0)
        return answer_one(workplace, job) if job.evaluator_id is None else evaluate_one(workplace, job)
    except Stopped:
        return Outcome(job, halt=Halt.STOPPING)
    except CapReached:
        return Outcome(job, halt=Halt.CAP)
    except MarkschemeError as error:
        return Outcome(job, message=str(error), halt=Halt.RUN)
    except BaseException as error:  # Even sys.exit(): a unit with no outcome would be waited for for ever.
        log.debug("%s went wrong.", job, exc_info=True)
        return Outcome(job, Status.FAILED, CRASHED, f"{type(error).__name__}: {error}")


def answer_one(workplace: Workplace, job: Job) -> Outcome:
    stored = workplace.inputs.to_answer(job)
    if stored.status in FINAL:
        return Outcome(job, stored.status)
    task, run = workplace.tasks[job.run_id], workplace.runs[job.run_id]
    question, turns = stored.question, list(stored.turns)
    is_one_reply = task.most_turns == 1 and not task.observes
    whole: Answer | None = None
    cut_off_after, on_delta = stored.cut_off_after, workplace.on_delta.get(job.run_id)

    def rows_for(reply: Reply) -> list[Row]:
        nonlocal whole
        turns.append(Turn(sent=_new_messages(step), reply=reply))
        if is_one_reply and isinstance(text := task.next_step(question, turns), str):
            # The usual case needs one write, and no second copy of the reply as a turn.
            whole = Answer(text=text, finish_reason=reply.finish_reason)
            return [answer_row(job, Status.OK, turns, text=text, turns_stored=False)]
        return [answer_row(job, Status.STARTED, turns), turn_row(job, len(turns) - 1, turns[-1])]

    while whole is None:
        if task.observes and turns and turns[-1].observation is None:
            turns[-1] = dataclasses.replace(turns[-1], observation=task.observe(question, turns))
            workplace.db.write([turn_row(job, len(turns) - 1, turns[-1])])
        step = task.next_step(question, turns)
        if isinstance(step, str):
            workplace.db.write([answer_row(job, Status.OK, turns, text=step)])
            return Outcome(job, Status.OK)
        try:
            workplace.calls.buy(job, run.student, step, rows_for, on_delta, cut_off_after)
        except CallFailure as failure:
            outcome = _given_up(workplace, job, run.student, failure, stored.status)
            if cut_off_after is not None and outcome.status is Status.REJECTED:
                workplace.db.write([], lambda connection: redo.keep_old_answer(connection, job))
                return Outcome(job, Status.OK)
            if cut_off_after is None and outcome.status:
                row = answer_row(job, outcome.status, turns, cause=outcome.cause, error=outcome.message)
                workplace.db.write([row])
            return outcome
        cut_off_after = None
    workplace.inputs.note_answer(run.grading_of(job), stored, whole)
    return Outcome(job, Status.OK)


def evaluate_one(workplace: Workplace, job: Job) -> Outcome:
    stored = workplace.inputs.to_grade(job)
    if stored.status in FINAL:
        return Outcome(job, stored.status)
    member = workplace.members[job.run_id, job.evaluator_id or 0]
    if member.model:
        return _judge(workplace, job, stored, workplace.judges[member.id], member.model)
    grade, cause = _check(workplace.checkers[member.id], member, stored)
    workplace.db.write(grade_rows(job, stored.question_version, grade, cause=cause))
    return Outcome(job, grade.status, cause, grade.feedback if cause else "")


def _check(checker: Evaluator, member: RunEvaluator, stored: units.ToGrade) -> tuple[Grade, str | None]:
    try:
        grade = checker.evaluate(stored.question, stored.answer)
        ranges = {criterion.name: (criterion.low, criterion.high) for criterion in member.criteria}
        for name, value in grade.scores.items():
            low, high = ranges.get(name, (math.inf, -math.inf))
            if not low <= value <= high:
                raise ValueError(f"its criteria do not allow {name} = {value}")
    except MarkschemeError:
        raise
    except (Exception, SystemExit) as error:
        log.debug("%s went wrong.", member.name, exc_info=True)
        return Grade(status=Status.FAILED, feedback=f"{type(error).__name__}: {error}"), CRASHED
    return grade, None


def _judge(
    workplace: Workplace, job: Job, stored: units.ToGrade, judge: RubricJudge, model: ModelSettings
) -> Outcome:
    raw_replies, outcomes = list(stored.raw_replies), []

    def rows_for(reply: Reply) -> list[Row]:
        raw_replies.append(reply.text)
        try:
            grade, cause = judge.read(stored.answer, reply), None
        except UnreadableGrade as fault:
            grade = Grade(status=Status.FAILED, feedback=str(fault))
            cause = CUT_OFF if reply.cut_off else UNREADABLE
        outcomes.append(Outcome(job, grade.status, cause, grade.feedback if cause else ""))
        return grade_rows(job, stored.question_version, grade, cause=cause, raw_replies=raw_replies)

    request = judge.request(stored.question, stored.answer)
    for _ in range(_ASKS_FOR_A_GRADE):
        try:
            workplace.calls.buy(job, model, request, rows_for)
        except CallFailure as failure:
            outcome = _given_up(workplace, job, model, failure, stored.status)
            if outcome.status:
                grade = Grade(status=outcome.status, feedback=outcome.message)
                rows = grade_rows(
                    job, stored.question_version, grade, cause=outcome.cause, raw_replies=raw_replies
                )
                workplace.db.write(rows)
            return outcome
        workplace.note_json_mode(job, model)
        if outcomes[-1].status is Status.OK:
            break
        log.info("%s: %s (%s)", model.name, outcomes[-1].cause, outcomes[-1].message)
    return outcomes[-1]


def _given_up(
    workplace: Workplace, job: Job, settings: ModelSettings, failure: CallFailure, before: Status | None
) -> Outcome:
    """The outcome has a status to store only if the unit is to blame. `before` is the one it had."""
    cause = failure.cause
    log.info("%s: gave up, %s (%s)", settings.name, cause, failure)
    if cause in OF_THE_ACCOUNT:
        provider = workplace.calls.directory.model(settings.name).provider
        key_source = provider.key_variable or "key_variable in markscheme.toml"
        remedy = {
            Cause.BAD_KEY: f"refused the key. Check {key_source}",
            Cause.NO_CREDIT: "has no credit left on this key. Add some",
            Cause.DAILY_QUOTA: "has reached its daily quota. Wait for it to reset, or raise it",
        }[cause]
        message = f"{provider.name} {remedy}. It said: {failure}"
        return Outcome(job, None, cause.value, message, Halt.RUN)
    # An unexplained refusal is the question's fault only if the model has accepted others.
    is_for_good = cause in OF_THE_QUESTION or (
        cause is Cause.BAD_REQUEST
        and ledger.has_ever_replied(workplace.db, job.run_id, settings.name, role_of(job))
    )
    status = Status.REJECTED if is_for_good else Status.FAILED
    return Outcome(job, status, cause.value, str(failure), has_failed_before=before is Status.FAILED)


def _new_messages(request: Request | str) -> list[Message]:
    new: list[Message] = []
    for message in request.messages if isinstance(request, Request) else ():
        if message["role"] == "assistant":
            new = []
        elif message["role"] != "system":
            new.append(message)
    return new
