"""`markscheme runs`: list, read, stop, rebuild and delete runs."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from markscheme.cli.options import Command, db_option, experiment_options, option
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted

if TYPE_CHECKING:
    from markscheme.database import Database
    from markscheme.database.batches import Run


class _Group(click.Group, Command):
    command_class = Command


@click.group("runs", cls=_Group, invoke_without_command=True)
@db_option
@click.pass_context
def command(context: click.Context, db: str) -> None:
    """List runs with their state, progress and cost, or look into one.

    RUN is an id or a label.

    \b
    Examples:
      markscheme runs
      markscheme runs show 3
    """
    if context.invoked_subcommand:
        return
    from markscheme.analysis.summary import summarise_run
    from markscheme.database import Database
    from markscheme.database.batches import list_runs
    from markscheme.reports.console import say
    from markscheme.reports.grid import show_grids
    from markscheme.reports.inspection import runs_grid

    with Database(db, create=False) as database:
        runs = [run for run in list_runs(database, kind=None) if run.evaluators or not run.task]
        if not runs:
            say(f"There are no runs in {database.location}.")
        show_grids([runs_grid(database, [summarise_run(database, run) for run in runs])])


@contextlib.contextmanager
def _opened(db: str, name: str) -> Iterator[tuple["Database", "Run"]]:
    from markscheme.database import Database
    from markscheme.database.batches import find_run

    # --db may stand before the subcommand or after it.
    context = click.get_current_context()
    if context.parent and context.get_parameter_source("db") is not ParameterSource.COMMANDLINE:
        db = context.parent.params["db"]
    with Database(db, create=False) as database:
        yield database, find_run(database, name)


@command.command()
@click.argument("run")
@db_option
def show(run: str, db: str) -> None:
    """A run's settings, scores and costs."""
    from markscheme.analysis.tables import Analysis
    from markscheme.reports import inspection, overview
    from markscheme.reports.grid import show_grids

    with _opened(db, run) as (database, found):
        analysis = Analysis.of(database, [found])
        figures = [*overview.headline(analysis), *overview.sections(analysis, ["cost"])]
        settings = inspection.settings_grid(database, analysis.summaries[0])
        show_grids([settings, *figures, inspection.sample_grid(database, found)])


@command.command()
@click.argument("run")
@click.argument("question")
@db_option
def answer(run: str, question: str, db: str) -> None:
    """One answer with all its grades. QUESTION is a question_id, or the start of one."""
    from markscheme.reports import console
    from markscheme.reports.inspection import answer_passages

    with _opened(db, run) as (database, found):
        for heading, text in answer_passages(database, found, question):
            console.show(heading, "bold")
            console.show(text + "\n")


@command.command()
@click.argument("run")
@db_option
def failures(run: str, db: str) -> None:
    """A run's failures, by cause."""
    from markscheme.reports.grid import show_grids
    from markscheme.reports.inspection import failures_grid

    with _opened(db, run) as (database, found):
        show_grids([failures_grid(database, found)])


@command.command()
@click.argument("run")
@db_option
def stop(run: str, db: str) -> None:
    """Stop a run that another process is working on."""
    from markscheme.database.locks import is_running, request_stop
    from markscheme.reports.console import say

    with _opened(db, run) as (database, found):
        if not is_running(database, found.batch.id):
            raise InputError(f"Run {found.id} is not running. `markscheme runs` shows which are.")
        request_stop(database, found.batch.id)
        say(f"Run {found.id} will store its replies in flight, and stop.")


@command.command()
@click.argument("run")
@experiment_options(results_dir="Where the folder goes. Default: where the run put it.")
@db_option
def rebuild(run: str, experiment: Experiment, db: str) -> None:
    """Write a run's folder again from the database."""
    from markscheme.database.locks import BatchLock
    from markscheme.reports import folder
    from markscheme.reports.console import say

    with _opened(db, run) as (database, found), BatchLock(database, found.batch.id):
        parent = Path(experiment.over(found.batch.settings).results_dir).expanduser()
        try:
            path = folder.folder_of(database, found, parent)
            folder.rebuild(database, found, path)
        except OSError as error:
            raise InputError(
                f"Cannot write in {parent}: {error.strerror}. Name another --results-dir."
            ) from error
        say(f"Wrote {path}")


@command.command()
@click.argument("run")
@option("--yes", is_flag=True, help="Do not ask first.")
@db_option
def delete(run: str, yes: bool, db: str) -> None:
    """Delete a run with its answers, grades and costs."""
    from markscheme.analysis.summary import describe_cost, summarise_run
    from markscheme.database.changes import delete_run
    from markscheme.database.locks import BatchLock
    from markscheme.reports.console import say

    with _opened(db, run) as (database, found), BatchLock(database, found.batch.id):
        summary = summarise_run(database, found)
        held = f"{counted(summary.answered, 'answer')} and {counted(summary.graded, 'grade')}"
        say(f"Run {found.id}, {found.name}, holds {held}. Their cost: {describe_cost(summary.spending)}.")
        try:
            is_sure = yes or click.confirm("Delete it for good?", err=True)
        except click.Abort:
            is_sure = False
        if not is_sure:
            raise InputError("Nothing was deleted. Answer y, or add --yes.")
        delete_run(database, found)
        say(
            f"Deleted run {found.id}."
            + (f" Its folder, {found.folder}, is left as it was." if found.folder else "")
        )
