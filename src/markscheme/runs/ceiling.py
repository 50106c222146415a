"""The most that owed work can cost, retries aside."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from markscheme.calls import EVALUATOR, STUDENT
from markscheme.database import Database
from markscheme.database.batches import Run, RunEvaluator, stored_questions
from markscheme.database.owed import owed_jobs
from markscheme.database.units import Inputs
from markscheme.errors import InputError
from markscheme.evaluators.rubric import RubricJudge
from markscheme.llm.directory import Directory
from markscheme.records import Answer, Job, ModelSettings, Question, Request
from markscheme.tasks import build_task


class HasModels(Protocol):
    @property
    def student(self) -> ModelSettings: ...
    @property
    def evaluators(self) -> Sequence[RunEvaluator]: ...


@dataclass(frozen=True, slots=True)
class WorstCall:
    model: str
    role: str
    request: Request
    nano: int | None
    likely_nano: int | None
    """Its cost if replies are of an ordinary length."""


def require_prices(directory: Directory, runs: Sequence[HasModels]) -> None:
    """A cap means nothing without a price for every model."""
    models = [
        model
        for run in runs
        for model in (run.student, *(member.model for member in run.evaluators))
        if model
    ]
    for name in dict.fromkeys(model.name for model in models if model.name):
        if directory.price(*directory.locate(name)) is None:
            raise InputError(
                f"--max-cost cannot hold, because no price is known for {name}. Give its input_price and "
                f'output_price, in dollars a million tokens, under [models."{name}"] in markscheme.toml.'
            )


class Ceiling:
    def __init__(self, db: Database, directory: Directory, runs: Sequence[Run]) -> None:
        self._db, self._directory = db, directory
        self._runs = {run.id: run for run in runs}
        self._tasks = {run.id: build_task(run.task) for run in runs}
        self._judges = {judge.id: RubricJudge(judge.spec["prompt"]) for run in runs for judge in run.judges}

    def calls_for(self, job: Job, question: Question | None = None) -> list[WorstCall]:
        """The paid calls that a job can lead to: for an answer, its grades as well."""
        run = self._runs[job.run_id]
        if job.evaluator_id is not None:
            if job.evaluator_id not in self._judges:
                return []
            stored = Inputs(self._db).to_grade(job)
            judges = [judge for judge in run.judges if judge.id == job.evaluator_id]
            return self._grading(judges, stored.question, stored.answer, 0)
        question = question or Inputs(self._db).to_answer(job).question
        task, limit = self._tasks[run.id], run.student.max_tokens or 0
        step = task.next_step(question, [])
        if isinstance(step, str):
            return self._grading(run.judges, question, Answer(text=step), 0)
        # Each later turn carries the replies before it, and what was observed of them.
        observed = task.observed_bytes(question)
        asking = [
            self._call(run.student, STUDENT, step, turn and turn * limit + observed)
            for turn in range(task.turns_for(question))
        ]
        return asking + self._grading(run.judges, question, Answer(text="[the student's answer]"), limit)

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
                for call in (
                    call for job in owed.get(position, ()) for call in self.calls_for(job, question)
                ):
                    key = call.model, call.role
                    so_far = totals.get(key, 0)
                    totals[key] = None if so_far is None or call.nano is None else so_far + call.nano
                    counts[key] += 1
                    samples.setdefault(call.role, call.request)
        return totals, counts, samples

    def _grading(
        self, judges: Sequence[RunEvaluator], question: Question, answer: Answer, unseen_tokens: int
    ) -> list[WorstCall]:
        return [
            self._call(
                judge.model, EVALUATOR, self._judges[judge.id].request(question, answer), unseen_tokens
            )
            for judge in judges
            if judge.model
        ]

    def _call(self, settings: ModelSettings, role: str, request: Request, unseen_tokens: int) -> WorstCall:
        model, call = self._directory.model(settings.name), (settings, request, unseen_tokens)
        return WorstCall(
            settings.name, role, request, model.worst_cost_nano(*call), model.likely_cost_nano(*call)
        )
