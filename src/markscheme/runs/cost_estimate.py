"""The most that owed work can cost, retries aside."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markscheme.core.records import EVALUATOR, STUDENT, Answer, Case, Job, Question, Request
from markscheme.database import Database
from markscheme.database.batches import PlannedRun, Run
from markscheme.database.job_inputs import Inputs
from markscheme.database.owed import owed_jobs
from markscheme.database.questions import stored_questions
from markscheme.evaluators import build_evaluator
from markscheme.llm.directory import Directory
from markscheme.students import build_responder
from markscheme.tasks import build_task

_ORDINARY_REPLY_BYTES = 2_000
_AROUND_A_TURN = 40


@dataclass(frozen=True, slots=True)
class WorstCall:
    model: str
    role: str
    request: Request
    nano: int | None
    likely_nano: int | None
    """Its cost if replies are of an ordinary length."""
    reserved_nano: int | None
    """What it will have to reserve, if the replies that it carries are of an ordinary length."""


def require_prices(directory: Directory, runs: Sequence[PlannedRun]) -> None:
    """A cap means nothing without a price for every responder."""
    for spec in (spec for run in runs for spec in run.responders.values()):
        build_responder(spec, directory).require_price()


class RunCeiling:
    """The paid calls that one run makes of a question."""

    def __init__(self, directory: Directory, run: PlannedRun) -> None:
        self._specs, self._task = run.responders, build_task(run.task)
        self._responders = {key: build_responder(spec, directory) for key, spec in self._specs.items()}
        self._evaluators = {member.id: build_evaluator(member.spec) for member in run.paid}

    def to_answer(self, question: Question, graders: Iterable[int] | None = None) -> list[WorstCall]:
        """With its grades, by these paid evaluators or by all."""
        graders = self._evaluators if graders is None else graders
        task, limit = self._task, self._specs[None].max_tokens or 0
        step = task.next_step(question, [])
        if isinstance(step, str):
            return self.to_grade(graders, Case(question=question, answer=Answer(text=step)))
        # Each later turn carries the replies before it, and what was observed of them.
        observed = task.observed_bytes(question)
        asking = [
            self._call(None, step, turn and turn * limit + observed)
            for turn in range(task.turns_for(question))
        ]
        unseen = Case(question=question, answer=Answer(text="[the student's answer]"))
        # A judge reads the whole of a conversation that the question scripts.
        whole = limit + sum(limit + len(said.encode()) + _AROUND_A_TURN for said in question.later_turns)
        return asking + self.to_grade(graders, unseen, whole)

    def to_grade(self, evaluator_ids: Iterable[int], case: Case, unseen_tokens: int = 0) -> list[WorstCall]:
        return [
            self._call(key, step, unseen_tokens + asked * (self._specs[key].max_tokens or 0))
            for key in evaluator_ids
            if isinstance(step := self._evaluators[key].dearest_step(case), Request)
            for asked in range(self._evaluators[key].most_requests)
        ]

    def _call(self, key: int | None, request: Request, unseen_tokens: int) -> WorstCall:
        responder, ordinary = self._responders[key], min(unseen_tokens, _ORDINARY_REPLY_BYTES)
        worst = responder.worst_cost(request, unseen_tokens)
        return WorstCall(
            *(self._specs[key].name, STUDENT if key is None else EVALUATOR, request, worst),
            responder.likely_cost(request, unseen_tokens),
            worst if ordinary == unseen_tokens else responder.worst_cost(request, ordinary),
        )


class Ceiling:
    def __init__(self, db: Database, directory: Directory, runs: Sequence[Run]) -> None:
        self._db, self._runs = db, {run.id: run for run in runs}
        self._of_run = {run.id: RunCeiling(directory, run) for run in runs}

    def calls_for(self, job: Job, question: Question | None = None) -> list[WorstCall]:
        """The paid calls that a job can lead to: for an answer, its grades as well."""
        ceiling = self._of_run[job.run_id]
        if job.evaluator_id is None:
            graders = [each.id for each in self._runs[job.run_id].graders_at(job.position) if each.judge]
            return ceiling.to_answer(question or Inputs(self._db).to_answer(job).question, graders)
        if all(judge.id != job.evaluator_id for judge in self._runs[job.run_id].paid):
            return []
        stored = Inputs(self._db).to_grade(job)
        return ceiling.to_grade([job.evaluator_id], Case(question=stored.question, answer=stored.answer))

    def of_all_owed(
        self,
    ) -> tuple[dict[tuple[str, str], int | None], Counter[tuple[str, str]], dict[str, Request]]:
        """By model and role, the ceiling and the most calls; and by role, one request as it would be sent."""
        totals: dict[tuple[str, str], int | None] = {}
        counts: Counter[tuple[str, str]] = Counter()
        samples: dict[str, Request] = {}
        for run in self._runs.values():
            owed: dict[int, list[Job]] = {}
            for job in owed_jobs(self._db, run, 0, run.end):
                owed.setdefault(job.position, []).append(job)
            for position, _, question in stored_questions(self._db, run):
                calls = (call for job in owed.get(position, ()) for call in self.calls_for(job, question))
                for call in calls:
                    key = call.model, call.role
                    so_far = totals.get(key, 0)
                    totals[key] = None if so_far is None or call.nano is None else so_far + call.nano
                    counts[key] += 1
                    samples.setdefault(call.role, call.request)
        return totals, counts, samples
