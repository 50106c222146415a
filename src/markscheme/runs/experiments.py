"""An experiment behaves like `make`: unchanged, it goes on with its batch; changed, it reuses what it can."""

from collections.abc import Sequence

from markscheme.core.errors import InputError
from markscheme.core.experiment import GATES, PACE, Experiment, options_in
from markscheme.database import Database
from markscheme.database.batches import PlannedRun, Run, current, list_runs
from markscheme.database.reused_answers import question_ids
from markscheme.database.rows import question_values
from markscheme.llm.directory import Directory
from markscheme.runs.plan import Plan
from markscheme.runs.reuse import existing_database, is_reusable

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
_OF_A_BATCH = ("until_decided", "gap", "good_enough")


def unchanged_batch(name: str, plan: Plan, options: Experiment, directory: Directory) -> list[Run]:
    """The runs that are this very experiment, if any."""
    may_stand = options.reuse and all(is_reusable(run, directory) for run in plan.runs)
    if not (db := existing_database(options.db) if may_stand else None):
        return []
    with db:
        return next((runs for runs in _batches(db, name) if _is_unchanged(db, runs, plan, options)), [])


def _is_unchanged(db: Database, runs: Sequence[Run], plan: Plan, options: Experiment) -> bool:
    batch, remembered = runs[0].batch, options.to_remember()
    return (
        list(map(_shape, runs)) == list(map(_shape, plan.runs))
        and (batch.repeats, batch.seed) == (plan.repeats or options.repeats, options.seed)
        and batch.settings.get("judges_per_answer") == options.judges_per_answer
        # A resume can change a cap or a pilot, but not lift the one or begin the other.
        and (batch.cap_nano is None or options.cap_nano is not None)
        and bool(batch.horizon or not options.pilot)
        and all(batch.settings.get(option) == remembered.get(option) for option in _OF_A_BATCH)
        and set(question_ids(db, runs[0])) == {question_values(q, q.name)["id"] for q in plan.questions}
    )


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
