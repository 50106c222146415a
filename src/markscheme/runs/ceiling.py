"""The most that owed work can cost, retries aside."""

from collections import Counter
from collections.abc import Iterable, Sequence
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
from markscheme.records import Answer, Job, ModelSettings, Question, Request, Spec
from markscheme.tasks import build_task

_ORDINARY_REPLY_BYTES = 2_000


class HasModels(Protocol):
    @property
    def task(self) -> Spec: ...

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
    reserved_nano: int | None
    """What it will have to reserve, if the replies that it carries are of an ordinary length."""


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


class RunCeiling:
    """The paid calls that one run makes of a question."""

    def __init__(self, directory: Directory, run: HasModels) -> None:
        self._directory, self._student, self._task = directory, run.student, build_task(run.task)
        self._judges = {m.id: (m.model, RubricJudge(m.spec["prompt"])) for m in run.evaluators if m.model}

    def to_answer(self, question: Question) -> list[WorstCall]:
        """With its grades."""
        task, limit = self._task, self._student.max_tokens or 0
        step = task.next_step(question, [])
        if isinstance(step, str):
            return self.to_grade(self._judges, question, Answer(text=step))
        # Each later turn carries the replies before it, and what was observed of them.
        observed = task.observed_bytes(question)
        asking = [
            self._call(self._student, STUDENT, step, turn and turn * limit + observed)
            for turn in range(task.turns_for(question))
        ]
        return asking + self.to_grade(self._judges, question, Answer(text="[the student's answer]"), limit)

    def to_grade(
        self, evaluator_ids: Iterable[int], question: Question, answer: Answer, unseen_tokens: int = 0
    ) -> list[WorstCall]:
        judges = (self._judges[member] for member in evaluator_ids)
        return [
            self._call(model, EVALUATOR, judge.request(question, answer), unseen_tokens)
            for model, judge in judges
        ]

    def _call(self, settings: ModelSettings, role: str, request: Request, unseen_tokens: int) -> WorstCall:
        model, ordinary = self._directory.model(settings.name), min(unseen_tokens, _ORDINARY_REPLY_BYTES)
        worst = model.worst_cost_nano(settings, request, unseen_tokens)
        return WorstCall(
            *(settings.name, role, request, worst),
            model.likely_cost_nano(settings, request, unseen_tokens),
            worst if ordinary == unseen_tokens else model.worst_cost_nano(settings, request, ordinary),
        )


class Ceiling:
    def __init__(self, db: Database, directory: Directory, runs: Sequence[Run]) -> None:
        self._db, self._runs = db, {run.id: run for run in runs}
        self._of_run = {run.id: RunCeiling(directory, run) for run in runs}

    def calls_for(self, job: Job, question: Question | None = None) -> list[WorstCall]:
        """The paid calls that a job can lead to: for an answer, its grades as well."""
        ceiling = self._of_run[job.run_id]
        if job.evaluator_id is None:
            return ceiling.to_answer(question or Inputs(self._db).to_answer(job).question)
        if all(judge.id != job.evaluator_id for judge in self._runs[job.run_id].judges):
            return []
        stored = Inputs(self._db).to_grade(job)
        return ceiling.to_grade([job.evaluator_id], stored.question, stored.answer)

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
