"""One command's hold on a batch: checked, stored, locked, and ready to be worked on."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.records import NANO, STUDENT
from markscheme.core.settings import NO_APPLICATIONS, Settings
from markscheme.database import Database
from markscheme.database.batches import BENCHMARK, Run, find_run, list_runs, reloaded
from markscheme.database.changes import add_note
from markscheme.database.locks import BatchLock
from markscheme.database.owed import Owed, count_owed, is_unfinished
from markscheme.engines.cluster import require_cluster
from markscheme.evaluators.custom import forget_loaded
from markscheme.llm.directory import Directory
from markscheme.runs import early_stopping, experiments, reuse
from markscheme.runs import plan as planning
from markscheme.runs.budget import refuse_a_hopeless_cap
from markscheme.runs.cost_estimate import require_prices
from markscheme.runs.grid import as_a_grid
from markscheme.runs.plan import Plan
from markscheme.runs.resume import apply_changes, end_a_finished_pilot, runs_to_resume
from markscheme.students import build_responder
from markscheme.students.choosing import change_between, require_askable
from markscheme.tasks import build_task

Planner = Callable[[Experiment, Directory], Plan]


@dataclass(frozen=True, slots=True, kw_only=True)
class Invocation:
    db: Database
    directory: Directory
    options: Experiment
    """With the batch's remembered options filled in."""
    runs: Sequence[Run]
    owed: Mapping[int, Owed]
    """By run, at the start."""
    notices: Sequence[str]
    lock: BatchLock | None
    """None in a dry run."""


@contextlib.contextmanager
def invoke(
    options: Experiment, planner: Planner = planning.plan_benchmark, experiment: str | None = None
) -> Iterator[Invocation | None]:
    """Start or resume a batch; None if a resume finds nothing owed. A dry run leaves no trace.

    `experiment` names the file that the options are from, or is empty for an experiment in Python.
    """
    forget_loaded()
    with contextlib.ExitStack() as held:
        if options.resume and experiment is not None:
            anew = options.changed(resume=None, retry_rejected=None)
            directory = directory_for(anew)
            plan = _as_stored(planner(anew, directory), anew, experiment, directory)
            options = experiments.resuming(experiments.batch_to_resume(experiment, plan, anew), options)
        elif experiment is not None and not options.fresh and options.reuse is None:
            options = options.changed(reuse=True)
        yield _resume(options, held) if options.resume else _start(options, planner, experiment, held)


def _start(
    options: Experiment, planner: Planner, experiment: str | None, held: contextlib.ExitStack
) -> Invocation | None:
    is_race_typed = bool(options.until_decided)
    if options.like:
        with Database(options.db, create=False) as history:
            earlier = find_run(history, options.like, kind=BENCHMARK)
            directory = directory_for(options.over(earlier.batch.settings))
            plan = planning.plan_like(history, earlier, options, directory)
        batch = earlier.batch
        cap = None if batch.cap_nano is None else batch.cap_nano / NANO
        options = options.over({**batch.settings, "repeats": batch.repeats, "max_cost": cap})
    else:
        directory = directory_for(options)
        plan = planner(options, directory)
    plan = _as_stored(plan, options, experiment, directory)
    if experiment is not None and (same := experiments.unchanged_batch(experiment, plan, options, directory)):
        resumed = _resume(experiments.resuming(same, options), held, keeps_pace=False)
        said = f"{experiment or 'The experiment'} is unchanged, so its stored answers and grades are kept."
        return resumed and dataclasses.replace(resumed, notices=[said, *resumed.notices])
    for run in plan.runs:
        require_askable(run.student, build_task(run.task), plan.questions, directory)
    options = early_stopping.for_new_batch(options, plan, is_typed=is_race_typed)
    if options.max_cost is not None:
        require_prices(directory, plan.runs)
        if options.max_cost or not options.reuse:  # A cap of 0 then means "only what is stored".
            refuse_a_hopeless_cap(plan, options, directory)
    if not options.is_on_cluster:  # There it is the workers that need compilers and a sandbox.
        planning.check_machine(plan)
    db = _database_for(options, held)
    runs = planning.store_plan(db, plan, options)
    lock = None if options.dry_run else held.enter_context(BatchLock(db, runs[0].batch.id))
    notices = list(plan.notices)
    if options.reuse:
        notices += reuse.reuse(db, runs, directory)
    elif not options.fresh:
        is_offered = plan.kind == BENCHMARK and not options.like
        notices += [*_unfinished_twin(db, runs[0]), *(reuse.offer(db, runs, directory) if is_offered else ())]
    return invocation_of(db, directory, options, runs, notices, lock)


def _as_stored(plan: Plan, options: Experiment, experiment: str | None, directory: Directory) -> Plan:
    if plan.kind != BENCHMARK:
        return plan
    noted = [reuse.with_endpoints(run, directory) for run in plan.runs]
    return dataclasses.replace(plan, runs=as_a_grid(noted, options, experiment))


def _database_for(options: Experiment, held: contextlib.ExitStack) -> Database:
    if not options.dry_run:
        db = held.enter_context(Database(options.db))
        check_results_dir(options)
        return db
    if options.reuse and (stored := reuse.existing_database(options.db)):
        held.enter_context(stored)
        held.enter_context(stored.rehearsal())
        return stored
    return held.enter_context(Database(Path(held.enter_context(tempfile.TemporaryDirectory())) / "dry.db"))


def _resume(options: Experiment, held: contextlib.ExitStack, *, keeps_pace: bool = True) -> Invocation | None:
    db = held.enter_context(Database(options.db, create=False))
    runs = runs_to_resume(db, options, directory_for(options))
    if not runs:
        return None
    lock = held.enter_context(BatchLock(db, runs[0].batch.id))
    runs = reloaded(db, runs)  # The process that held the lock may have changed them.
    runs = runs if keeps_pace else [experiments.without_its_pace(run) for run in runs]
    whole = options.over(runs[0].batch.settings)
    directory = directory_for(whole)
    if options.dry_run:
        held.enter_context(db.rehearsal())
    else:
        check_results_dir(whole)
    notices = apply_changes(db, runs, options, directory)
    notices += [
        f"{change}. Run {before.id} has no answer yet, so it goes on with the new one."
        for before, after in zip(runs, reloaded(db, runs), strict=True)
        if (change := change_between(before.student, after.student))
    ]
    if runs[0].batch.horizon and not options.pilot:
        end_a_finished_pilot(db, reloaded(db, runs))
    notices += reuse.reuse(db, reloaded(db, runs), directory) if whole.reuse else []
    return invocation_of(db, directory, whole, reloaded(db, runs), notices, None if options.dry_run else lock)


def invocation_of(
    db: Database,
    directory: Directory,
    options: Experiment,
    runs: Sequence[Run],
    notices: Sequence[str],
    lock: BatchLock | None,
) -> Invocation:
    owed = {run.id: count_owed(db, run) for run in runs}
    for run in runs:
        names = {None: STUDENT} | {judge.id: judge.name for judge in run.paid}
        for key, spec in run.responders.items():
            if owed[run.id].answers or key in owed[run.id].grades:
                responder = build_responder(spec, directory)
                notices = [*notices, *responder.prepare()]
                if options.service_tier == "flex" and spec.name and spec.kind != "model":
                    notices.append(f"--service-tier flex has no effect on {spec.name}, which is not a model.")
                for kind, value in responder.unapplied().items():
                    add_note(db, run.id, kind, names[key], value)
    runs = reloaded(db, runs)
    if runs[0].batch.cap_nano is not None:
        require_prices(directory, [run for run in runs if owed[run.id]])
    return Invocation(
        db=db,
        directory=directory,
        options=options,
        runs=runs,
        owed=owed,
        notices=list(dict.fromkeys(notices)),
        lock=lock,
    )


def directory_for(options: Experiment) -> Directory:
    if options.is_on_cluster and not options.dry_run:
        require_cluster(options.db, ", or --engine threads")
    # A cluster's workers make the calls, with keys of their own.
    is_offline = options.dry_run or options.is_on_cluster
    settings = Settings.load()
    return Directory(
        settings,
        requests_per_minute=options.requests_per_minute,
        service_tier=options.service_tier,
        offline=is_offline,
        may_run_code=not (options.dry_run or settings.variable(NO_APPLICATIONS)),
    )


def check_results_dir(options: Experiment) -> None:
    folder = Path(options.results_dir).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write results in {folder}: {error.strerror}. Name another --results-dir."
        ) from error


def _unfinished_twin(db: Database, new: Run) -> list[str]:
    twins = [
        run
        for run in list_runs(db, kind=new.batch.kind)
        if run.batch.fingerprint == new.batch.fingerprint and run.batch.id != new.batch.id
    ]
    latest = next((run for run in reversed(twins) if is_unfinished(db, run)), None)
    if latest is None:
        return []
    ids = ",".join(str(run.id) for run in twins if run.batch.id == latest.batch.id)
    return [
        f"Run {latest.id} has the same settings and is unfinished. This new run buys its answers again; "
        f"to continue that one instead, press Ctrl-C and use --resume --run {ids}."
    ]
