"""Batches, their runs and their evaluators, read as plain records."""

import dataclasses
import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from markscheme.core.errors import InputError
from markscheme.core.records import Criterion, Job, Json, ResponderSpec, Spec
from markscheme.database.core import Database
from markscheme.database.run_names import distinct_names, evaluator_names
from markscheme.database.tables import batches, evaluations, evaluators, run_evaluators, runs

BENCHMARK = "benchmark"


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    id: int
    kind: str
    created_at: datetime
    fingerprint: str
    seed: int
    repeats: int
    horizon: int | None
    """Where a pilot stops."""
    cap_nano: int | None
    epoch: int
    stop_reason: str | None
    settings: Json
    """The options that it was started with, for a resume to reuse."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RunEvaluator:
    id: int
    name: str
    spec: Spec
    criteria: Sequence[Criterion]
    judge: ResponderSpec | None = None
    """Whom it asks. A free evaluator has none."""
    fills_accuracy: bool = False

    @property
    def settles(self) -> bool:
        """Whether it marks what the checker cannot. It is paid, but is not one of the panel of judges."""
        return bool(self.spec.get("settles"))


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedRun:
    label: str
    student: ResponderSpec
    task: Spec
    evaluators: Sequence[RunEvaluator]
    notes: Json = dataclasses.field(default_factory=dict)

    @property
    def judges(self) -> list[RunEvaluator]:
        return [evaluator for evaluator in self.paid if not evaluator.settles]

    @property
    def paid(self) -> list[RunEvaluator]:
        return [evaluator for evaluator in self.evaluators if evaluator.judge]

    @property
    def settler(self) -> RunEvaluator | None:
        return next((evaluator for evaluator in self.evaluators if evaluator.settles), None)

    @property
    def checker(self) -> RunEvaluator | None:
        """The evaluator that fills accuracy."""
        return next((evaluator for evaluator in self.evaluators if evaluator.fills_accuracy), None)

    @property
    def gives_shares(self) -> bool:
        """Whether its judges' score is a share of the marks available."""
        return any(criterion.is_share for judge in self.judges for criterion in judge.criteria)

    @property
    def experiment(self) -> str | None:
        """The file that it was made from. Empty for an experiment in Python that has no name."""
        return self.notes.get("experiment")

    @property
    def rubrics(self) -> list[str]:
        """What its judges are told."""
        return list(dict.fromkeys(judge.spec.get("prompt", judge.spec["kind"]) for judge in self.judges))

    @property
    def responders(self) -> dict[int | None, ResponderSpec]:
        """By the evaluator that asks it; the student under None."""
        return {None: self.student, **{member.id: member.judge for member in self.evaluators if member.judge}}


@dataclass(frozen=True, kw_only=True)
class Run(PlannedRun):
    id: int
    batch: Batch
    name: str
    """What to show: the label, and whatever tells it from others with the same default label."""
    timestamp: datetime
    question_count: int
    horizon: int | None
    """Where it was decided, and so stopped for good."""
    folder: str | None

    @property
    def is_resumable(self) -> bool:
        """An exchange has no evaluator, and a run made by `get_or_create_run` no task."""
        return bool(self.task and self.evaluators)

    @property
    def judges_per_answer(self) -> int:
        return min(self.batch.settings.get("judges_per_answer") or len(self.judges), len(self.judges))

    @cached_property
    def deal(self) -> Mapping[int, Sequence[int]]:
        """For each judge, the remainders of `position % len(deal)` that it grades. Empty if it is all.

        They go round by id, so that a question has the same judges in every run, however they were listed.
        """
        ids, each = sorted(judge.id for judge in self.judges), self.judges_per_answer
        turns = {key: [(seat - back) % len(ids) for back in range(each)] for seat, key in enumerate(ids)}
        return turns if each < len(ids) else {}

    def graders_at(self, position: int) -> list[RunEvaluator]:
        deal = self.deal
        return [
            each for each in self.evaluators if each.id not in deal or position % len(deal) in deal[each.id]
        ]

    def grading_of(self, answer: Job) -> list[Job]:
        return [
            Job(self.id, answer.position, answer.repeat, member.id)
            for member in self.graders_at(answer.position)
        ]

    @property
    def end(self) -> int:
        """Work is owed on the positions before this one."""
        return min(
            limit for limit in (self.question_count, self.horizon, self.batch.horizon) if limit is not None
        )


def list_runs(db: Database, *, kind: str | None = BENCHMARK, batch_id: int | None = None) -> list[Run]:
    """Oldest first. A `kind` of None, or a batch's id, lists every kind."""
    wanted = batches.c.id == batch_id if batch_id else batches.c.kind == kind if kind else sa.true()
    batch_columns = [batches.c[field.name] for field in dataclasses.fields(Batch)]
    # Parents are read last, so that a batch being created at this moment is seen whole or not at all.
    run_rows = db.read(sa.select(runs).join(batches).where(wanted).order_by(runs.c.id))
    by_id = {row.id: Batch(**row._asdict()) for row in db.read(sa.select(*batch_columns).where(wanted))}
    panels = defaultdict(list)
    members = sa.select(run_evaluators, evaluators).select_from(
        run_evaluators.join(evaluators).join(runs).join(batches)
    )
    for row in db.read(members.where(wanted).order_by(run_evaluators.c.place)):
        panels[row.run_id].append(_evaluator_from(row))
    labels = sa.select(runs.c.label).join(batches).where(wanted).correlate(None)
    namesakes = sa.select(runs, batches.c.repeats).join(batches).where(batches.c.kind == BENCHMARK)
    names = distinct_names(db.read(namesakes.where(runs.c.label.in_(labels)).order_by(runs.c.id)))
    return [
        Run(
            id=row.id,
            batch=by_id[row.batch_id],
            label=row.label,
            name=names.get(row.id, row.label),
            notes=row.notes or {},
            timestamp=row.timestamp,
            question_count=row.question_count,
            horizon=row.horizon,
            folder=row.folder,
            student=ResponderSpec.from_json(row.student),
            task=row.task,
            evaluators=_named_apart(panels[row.id]),
        )
        for row in run_rows
        if row.batch_id in by_id
    ]


def reloaded(db: Database, stale: Sequence[Run]) -> list[Run]:
    """These runs of one batch, as they now stand."""
    ids = {run.id for run in stale}
    return [run for run in list_runs(db, batch_id=stale[0].batch.id) if run.id in ids]


def find_run(db: Database, name: str | int, *, kind: str | None = None) -> Run:
    """The run with that id, else the latest with that label or name, else that student model's latest."""
    return runs_called(db, name, kind=kind)[0]


def runs_called(db: Database, name: str | int, *, kind: str | None = None) -> list[Run]:
    """All that `find_run` chooses from, latest first."""
    known = list_runs(db, kind=kind)
    # A label means the benchmark that carries it, even if an audit or a prompt has used it since.
    known.sort(key=lambda run: (run.batch.kind == BENCHMARK, run.id), reverse=True)
    for way in map(attrgetter, ("id", "label", "name", "student.name")):
        if found := [run for run in known if str(way(run)) == str(name)]:
            return found
    nearest = difflib.get_close_matches(str(name), {run.label for run in known}, 1)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    raise InputError(f"{db.location} has no run {str(name)!r}. {hint}`markscheme runs` lists them.")


def chosen_runs(db: Database, names: Sequence[str | int]) -> list[Run]:
    """The benchmark runs with these names, or all that are `current`."""
    found = {run.id: run for run in (find_run(db, name, kind=BENCHMARK) for name in names)}
    chosen = list(found.values()) or current(list_runs(db))
    if not chosen:
        raise InputError(f"There are no benchmark runs in {db.location}. Start one with `markscheme run`.")
    return chosen


def current(known: Sequence[Run]) -> list[Run]:
    """Without the runs of an experiment file that has changed and been run again since."""
    latest = {run.experiment: run.batch.id for run in sorted(known, key=attrgetter("id"))}
    return [run for run in known if not run.experiment or run.batch.id == latest[run.experiment]]


def latest_marking(db: Database, run: Run) -> Spec | None:
    """The evaluator that asks its judges; or, if they have all been dropped, the one that last did."""
    if run.judges:
        return run.judges[0].spec
    spec = evaluators.c.spec
    is_judge = spec["model"].as_string().is_not(None) & spec["settles"].as_string().is_(None)
    used = sa.select(evaluators.c.spec).join(evaluations).where(evaluations.c.run_id == run.id, is_judge)
    return next((found for (found,) in db.read(used.order_by(evaluations.c.stored_at.desc()).limit(1))), None)


def has_evaluator(db: Database, evaluator_id: int) -> bool:
    return bool(db.read(sa.select(evaluators.c.id).filter_by(id=evaluator_id)))


def _named_apart(panel: Sequence[RunEvaluator]) -> list[RunEvaluator]:
    names = evaluator_names([member.name for member in panel], [member.spec for member in panel])
    return [dataclasses.replace(member, name=name) for member, name in zip(panel, names, strict=True)]


def _evaluator_from(row: Any) -> RunEvaluator:
    return RunEvaluator(
        id=row.id,
        name=row.name,
        spec=row.spec,
        criteria=[Criterion(**criterion) for criterion in row.criteria],
        judge=ResponderSpec.from_json(row.model) if row.model else None,
        fills_accuracy=row.fills_accuracy,
    )
