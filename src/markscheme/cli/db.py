"""`markscheme db`: move a history between SQLite and PostgreSQL."""

import click

from markscheme.core.text import counted


@click.group("db")
def command() -> None:
    """Move your history between SQLite and PostgreSQL."""


@command.command()
@click.argument("source")
@click.argument("target")
def copy(source: str, target: str) -> None:
    """Copy every run from SOURCE to TARGET, which must be new or empty.

    Each is a SQLite file or a postgresql:// URL. SOURCE is left as it was.

    \b
    Example:
      markscheme db copy benchmarking.db postgresql://USER@HOST/NAME
    """
    from markscheme.database.copying import copy_history
    from markscheme.database.location import Location
    from markscheme.reports.console import say

    rows = copy_history(source, target)
    say(
        f"Copied {counted(rows['runs'], 'run')}, with {counted(rows['student_answers'], 'answer')} "
        f"and {counted(rows['evaluations'], 'evaluation')}, to {Location.parse(target)}"
    )
