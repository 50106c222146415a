"""An experiment behaves like `make`: unchanged, it goes on with its batch; changed, it reuses what it can."""

import dataclasses
from collections.abc import Sequence

from markscheme.core.errors import InputError
from markscheme.core.experiment import GATES, PACE, Experiment, options_in
from markscheme.database import Database
from markscheme.database.batches import PlannedRun, Run, current, list_runs
from markscheme.database.reused_answers import question_ids
from markscheme.database.rows import question_values
from markscheme.llm.directory import Directory
from markscheme.runs.plan import Plan
from markscheme.runs.reuse import is_reusable

_OF_ONE_COMMAND = ("db", "results_dir", "verbose", "dry_run", "max_cost", "pilot", "retry_rejected", "reuse")
_OF_A_BATCH = ("until_decided",)


def of_experiment(plan: Plan, name: str) -> Plan:
    """Its labels are its own, whatever earlier versions of it were called."""
    runs = [
        dataclasses.replace(run, notes={**run.notes, "experiment": name, "is_labelled": True})
        for run in plan.runs
    ]
    return dataclasses.replace(plan, runs=runs)


def unchanged_batch(
    db: Database, name: str, plan: Plan, options: Experiment, directory: Directory
) -> list[Run]:
    """The runs that are this very experiment, if any."""
    if not (options.reuse and all(is_reusable(run, directory) for run in plan.runs)):
        return []
    wanted = (
        [_shape(run) for run in plan.runs],
        plan.repeats or options.repeats,
        options.seed,
        options.cap_nano is None,
    )
    for runs in _batches(db, name):
        batch = runs[0].batch
        if (
            ([_shape(run) for run in runs], batch.repeats, batch.seed, batch.cap_nano is None) == wanted
            and all(batch.settings.get(option) == options.to_remember().get(option) for option in _OF_A_BATCH)
            and (batch.horizon or not options.pilot)
            and set(question_ids(db, runs[0])) == {question_values(q, q.name)["id"] for q in plan.questions}
        ):
            return runs
    return []


def latest_batch_of(db: Database, name: str) -> list[Run]:
    if not (batches := _batches(db, name)):
        raise InputError(
            f"{name or 'This experiment'} has no run to resume in {db.location}. Leave out --resume."
        )
    return batches[0]


def resuming(runs: Sequence[Run], options: Experiment) -> Experiment:
    own = (*_OF_ONE_COMMAND, *options_in(PACE, GATES))
    kept = {name: value for name, value in options.given.items() if name in own}
    return Experiment(**kept, resume=True, run=tuple(str(run.id) for run in runs))


def _batches(db: Database, name: str) -> list[list[Run]]:
    """Latest first."""
    batches: dict[int, list[Run]] = {}
    for run in current(list_runs(db)):
        if run.experiment == name:
            batches.setdefault(run.batch.id, []).append(run)
    return list(reversed(batches.values()))


def _shape(run: PlannedRun) -> object:
    panel = [(member.id, member.judge) for member in run.evaluators]
    return (
        run.label,
        run.student,
        run.task,
        panel,
        run.notes["sources"].get("answers"),
        run.notes.get("endpoints"),
    )
