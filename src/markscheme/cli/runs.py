"""`markscheme runs`: list, read, stop, rebuild and delete runs."""

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from markscheme.cli.options import Command, db_option, experiment_options, option
from markscheme.core.experiment import Experiment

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
    from markscheme.api import stored_runs
    from markscheme.database import Database

    with Database(db, create=False) as database:
        stored_runs.show_all(database)


def _opened(db: str, name: str) -> tuple["Database", "Run"]:
    """The database is closed when the command ends."""
    from markscheme.database import Database
    from markscheme.database.batches import find_run

    # --db may stand before the subcommand or after it.
    context = click.get_current_context()
    if context.parent and context.get_parameter_source("db") is not ParameterSource.COMMANDLINE:
        db = context.parent.params["db"]
    database = context.with_resource(Database(db, create=False))
    return database, find_run(database, name)


@command.command()
@click.argument("run")
@db_option
def show(run: str, db: str) -> None:
    """Show a run's settings, scores and costs."""
    from markscheme.api import stored_runs

    stored_runs.show(*_opened(db, run))


@command.command()
@click.argument("run")
@click.argument("question")
@db_option
def answer(run: str, question: str, db: str) -> None:
    """Show one answer with all its grades.

    QUESTION is the id or number in your question file, or the first characters of a question_id in an export.
    """
    from markscheme.api import stored_runs

    stored_runs.show_answer(*_opened(db, run), question)


@command.command()
@click.argument("run")
@db_option
def failures(run: str, db: str) -> None:
    """List a run's failures, by cause."""
    from markscheme.api import stored_runs

    stored_runs.show_failures(*_opened(db, run))


@command.command()
@click.argument("run")
@db_option
def stop(run: str, db: str) -> None:
    """Stop a run that another process is working on."""
    from markscheme.api import stored_runs

    stored_runs.stop(*_opened(db, run))


@command.command()
@click.argument("run")
@experiment_options(results_dir="Where the folder goes. Default: where the run put it.")
@db_option
def rebuild(run: str, experiment: Experiment, db: str) -> None:
    """Write a run's folder again from the database."""
    from markscheme.api import stored_runs

    stored_runs.rebuild(*_opened(db, run), experiment)


@command.command()
@click.argument("run")
@option("--yes", is_flag=True, help="Do not ask first.")
@db_option
def delete(run: str, yes: bool, db: str) -> None:
    """Delete a run with its answers, grades and costs."""
    from markscheme.api import stored_runs

    stored_runs.delete(*_opened(db, run), lambda: yes or _confirm("Delete it for good?"))


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        return False
