"""An experiment behaves like `make`: unchanged, it goes on with its batch; changed, it reuses what it can."""

import dataclasses
from collections.abc import Sequence

from markscheme.core.errors import InputError
from markscheme.core.experiment import GATES, PACE, Experiment, options_in
from markscheme.core.text import digest
from markscheme.database import Database
from markscheme.database.batches import PlannedRun, Run, current, list_runs
from markscheme.database.reused_answers import question_ids
from markscheme.database.rows import question_values
from markscheme.evaluators import class_if_installed
from markscheme.llm.directory import Directory
from markscheme.runs.plan import Plan
from markscheme.runs.reuse import existing_database, is_reusable
from markscheme.runs.source_files import answer_files

_OF_ONE_COMMAND = (
    "db",
    "results_dir",
    "junit",
    "summary",
    "verbose",
    "dry_run",
    "max_cost",
    "pilot",
    "retry_rejected",
    "reuse",
)
_OF_A_BATCH = ("until_decided", "gap", "good_enough", "judges_per_answer")


def unchanged_batch(name: str, plan: Plan, options: Experiment, directory: Directory) -> list[Run]:
    """The runs that are this very experiment, if any."""
    may_stand = options.reuse and all(is_reusable(run, directory) for run in plan.runs)
    if not (db := existing_database(options.db) if may_stand else None):
        return []
    with db:
        same = (runs for runs in _batches(db, name) if _is_the_same(db, runs, plan, options))
        return next((runs for runs in same if _may_stand(runs, plan, options)), [])


def batch_to_resume(name: str, plan: Plan, options: Experiment) -> list[Run]:
    """The user's code may have been mended since. The resume itself decides whether that can go on."""
    shown = name or "This experiment"
    with Database(options.db, create=False) as db:
        if not (batches := _batches(db, name)):
            raise InputError(f"{shown} has no run to resume in {db.location}. Leave out --resume.")
        if same := next((runs for runs in batches if _is_the_same(db, runs, plan, options)), None):
            return same
    ids = ",".join(str(run.id) for run in batches[0])
    raise InputError(
        f"{shown} has changed since it was last run. Leave out --resume, and it buys only what is not "
        f"stored; or, to go on with the earlier version, name no experiment and use --resume --run {ids}."
    )


def _is_the_same(db: Database, runs: Sequence[Run], plan: Plan, options: Experiment) -> bool:
    """In all but the user's code, and how far it is to go."""
    batch, remembered = runs[0].batch, options.to_remember()
    return (
        list(map(_shape, runs)) == list(map(_shape, plan.runs))
        and (batch.repeats, batch.seed) == (plan.repeats or options.repeats, options.seed)
        and all(batch.settings.get(option) == remembered.get(option) for option in _OF_A_BATCH)
        # These say which of a file's cells are the answers, and whose.
        and (not plan.sheets or digest(batch.settings.get("suite")) == digest(remembered["suite"]))
        and set(question_ids(db, runs[0])) == {question_values(q, q.name)["id"] for q in plan.questions}
    )


def _may_stand(runs: Sequence[Run], plan: Plan, options: Experiment) -> bool:
    batch = runs[0].batch
    return (
        list(map(_code, runs)) == list(map(_code, plan.runs))
        # A resume can change a cap or a pilot, but not lift the one or begin the other.
        and (batch.cap_nano is None or options.cap_nano is not None)
        and bool(batch.horizon or not options.pilot)
    )


def without_its_pace(run: Run) -> Run:
    """An experiment sets its own each time, so a line that is taken out of the file must not live on."""
    own = ("results_dir", *options_in(PACE))
    settings = {name: value for name, value in run.batch.settings.items() if name not in own}
    return dataclasses.replace(run, batch=dataclasses.replace(run.batch, settings=settings))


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
    panel = [
        member.name if class_if_installed(member.spec).is_users_own else (member.id, member.judge)
        for member in run.evaluators
    ]
    student = run.student if run.student.kind == "model" else run.student.name
    return run.label, student, run.task, panel, answer_files(run)


def _code(run: PlannedRun) -> object:
    """And the addresses that are asked."""
    scorers = [member.id for member in run.evaluators], run.notes["sources"].get("extra_evaluator")
    return run.student, scorers, run.notes.get("endpoints")
