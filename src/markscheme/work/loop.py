"""Do one job: take its next step, buy the reply, store it, and go round. It knows nothing of threads."""

import logging
from collections.abc import Mapping, Sequence

from markscheme.core.errors import MarkschemeError
from markscheme.core.protocols import RetryPolicy, Sleep
from markscheme.core.records import FINAL, NOBODY, STUDENT, Job, Request, Status
from markscheme.database import changes, ledger
from markscheme.database.batches import Run
from markscheme.database.job_inputs import Inputs
from markscheme.database.reused_grades import HeldGrades
from markscheme.evaluators import build_evaluator
from markscheme.llm.directory import Directory
from markscheme.llm.failures import OF_THE_ACCOUNT, OF_THE_QUESTION, CallFailure, Cause
from markscheme.students import build_responder
from markscheme.tasks import build_task
from markscheme.work.answering import Answering
from markscheme.work.calls import Calls, CapReached, Listener, Stopped
from markscheme.work.grading import Grading
from markscheme.work.unit import CRASHED, Halt, Outcome, Unit

log = logging.getLogger(__name__)

Listeners = Mapping[int, Listener]
"""By run."""


class JobRunner:
    """For the runs of one batch, rebuilt from their specifications. Any number of threads may share it."""

    def __init__(
        self,
        inputs: Inputs,
        runs: Sequence[Run],
        directory: Directory,
        policy: RetryPolicy,
        sleep: Sleep,
        listeners: Listeners | None = None,
        run_count: int | None = None,
    ) -> None:
        """Raises SetupError if this machine cannot do the work. `run_count` includes others' runs."""
        self._inputs, self._listeners, self._directory = inputs, listeners or {}, directory
        batch = runs[0].batch
        answers = (run_count or len(runs)) * batch.repeats
        self._calls = Calls(
            db=inputs.db, batch=batch, policy=policy, sleep=sleep, answers_per_question=answers
        )
        self._answering = {
            run.id: (run, build_task(run.task), build_responder(run.student, directory)) for run in runs
        }
        self._members = {(run.id, member.id): member for run in runs for member in run.evaluators}
        specs = {member.id: member.spec for member in self._members.values()}
        evaluators = {key: build_evaluator(spec) for key, spec in specs.items()}
        self._grading = {
            key: (evaluators[member.id], build_responder(judge, directory), judge.name)
            for key, member in self._members.items()
            for judge in [member.judge or NOBODY]
        }
        self._held = {
            run.id: HeldGrades(inputs.db, run, {judge.id: evaluators[judge.id].columns for judge in run.paid})
            for run in runs
            if run.batch.settings.get("reuse")
        }
        self._noted: set[tuple[object, ...]] = set()
        for _, task, _ in self._answering.values():
            task.prepare()
        for evaluator in evaluators.values():
            evaluator.prepare()

    def do(self, job: Job) -> Outcome:
        """Never raises: whatever goes wrong, the work stays owed and the outcome says why."""
        try:
            self._calls.sleep(0)
            if job.evaluator_id is None:
                return self._finish(Answering(job, self._inputs, *self._answering[job.run_id]))
            # A new answer may be one that has been judged before, as a steady application's often is.
            is_judged = job.run_id in self._held and self._members[job.run_id, job.evaluator_id].judge
            if is_judged and self._held[job.run_id].copy([job.position], only=job):
                return Outcome(job, Status.OK)
            return self._finish(Grading(job, self._inputs, *self._grading[job.run_id, job.evaluator_id]))
        except Stopped:
            return Outcome(job, halt=Halt.STOPPING)
        except CapReached:
            return Outcome(job, halt=Halt.CAP)
        except MarkschemeError as error:
            return Outcome(job, message=str(error), halt=Halt.RUN)
        except BaseException as error:
            # Even sys.exit(): a unit with no outcome would be waited for for ever.
            log.debug("%s went wrong.", job, exc_info=True)
            return Outcome(job, Status.FAILED, CRASHED, f"{type(error).__name__}: {error}")

    def _finish(self, unit: Unit) -> Outcome:
        if unit.status in FINAL:
            return Outcome(unit.job, unit.status)
        while isinstance(step := unit.next_step(), Request):
            try:
                self._calls.buy(unit, step, self._listeners.get(unit.job.run_id))
            except CallFailure as failure:
                log.info("%s: gave up, %s (%s)", unit.name, failure.cause, failure)
                if failure.cause in OF_THE_ACCOUNT:  # The unit is not to blame, so nothing is stored.
                    key = self._directory.about_key(unit.name) if failure.cause is Cause.BAD_KEY else ""
                    return Outcome(unit.job, None, failure.cause.value, f"{failure}{key}", Halt.RUN)
                return unit.give_up(self._outcome_of(unit, failure))
            self._note_unapplied(unit, step)
        return step

    def _outcome_of(self, unit: Unit, failure: CallFailure) -> Outcome:
        job, cause = unit.job, failure.cause
        # An unexplained refusal is the question's fault only if the model has accepted others.
        is_for_good = cause in OF_THE_QUESTION or (
            cause is Cause.BAD_REQUEST
            and ledger.has_ever_replied(self._inputs.db, job.run_id, unit.name, job.role)
        )
        status = Status.REJECTED if is_for_good else Status.FAILED
        return Outcome(
            job,
            status,
            cause.value,
            str(failure),
            has_failed_before=unit.status is Status.FAILED,
            detail=failure.detail,
        )

    def _note_unapplied(self, unit: Unit, request: Request) -> None:
        """A judge that is not held to a schema may grade otherwise, so the run's settings say so."""
        job = unit.job
        for kind, value in unit.responder.unapplied(request).items():
            if (key := (job.run_id, job.evaluator_id, kind, value)) not in self._noted:
                name = self._members[job.run_id, job.evaluator_id].name if job.evaluator_id else STUDENT
                changes.add_note(self._inputs.db, job.run_id, kind, name, value)
                self._noted.add(key)
