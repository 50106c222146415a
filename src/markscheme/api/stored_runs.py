"""List, read, stop, rebuild and delete stored runs."""

from collections.abc import Callable
from pathlib import Path

from markscheme.analysis.summary import describe_cost, summarise_run
from markscheme.analysis.tables import Analysis
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.database.batches import Run, list_runs
from markscheme.database.changes import delete_run
from markscheme.database.locks import BatchLock, is_running, request_stop
from markscheme.reports import console, folder, inspection, overview
from markscheme.reports.console import say
from markscheme.reports.grid import show_grids


def show_all(db: Database) -> None:
    runs = [run for run in list_runs(db, kind=None) if run.evaluators or not run.task]
    if not runs:
        say(f"There are no runs in {db.location}.")
    show_grids([inspection.runs_grid(db, [summarise_run(db, run) for run in runs])])


def show(db: Database, run: Run) -> None:
    analysis = Analysis.of(db, [run])
    figures = [*overview.headline(analysis), *overview.sections(analysis, ["cost"])]
    show_grids(
        [inspection.settings_grid(db, analysis.summaries[0]), *figures, inspection.sample_grid(db, run)]
    )


def show_answer(db: Database, run: Run, question: str) -> None:
    for heading, text in inspection.answer_passages(db, run, question):
        console.show(heading, "bold")
        console.show(text + "\n")


def show_failures(db: Database, run: Run) -> None:
    show_grids([inspection.failures_grid(db, run)])


def stop(db: Database, run: Run) -> None:
    if not is_running(db, run.batch.id):
        raise InputError(f"Run {run.id} is not running. `markscheme runs` shows which are.")
    request_stop(db, run.batch.id)
    say(f"Run {run.id} will stop once the replies that it is waiting for are stored.")


def rebuild(db: Database, run: Run, options: Experiment) -> None:
    with BatchLock(db, run.batch.id):
        parent = Path(options.over(run.batch.settings).results_dir).expanduser()
        try:
            path = folder.folder_of(db, run, parent)
            folder.rebuild(db, run, path)
        except OSError as error:
            raise InputError(
                f"Cannot write in {parent}: {error.strerror}. Name another --results-dir."
            ) from error
    say(f"Wrote {path}")


def delete(db: Database, run: Run, is_sure: Callable[[], bool]) -> None:
    """`is_sure` is asked once the user has been told what would be lost."""
    with BatchLock(db, run.batch.id):
        summary = summarise_run(db, run)
        held = f"{counted(summary.answered, 'answer')} and {counted(summary.graded, 'grade')}"
        say(f"Run {run.id}, {run.name}, holds {held}. Their cost: {describe_cost(summary.spending)}.")
        if not is_sure():
            raise InputError("Nothing was deleted. Answer y, or add --yes.")
        delete_run(db, run)
    left = f" Its folder, {run.folder}, is left as it was." if run.folder else ""
    say(f"Deleted run {run.id}.{left}")
