"""`markscheme baseline`: keep a run's scores in a file, for CI to gate against."""

import click

from markscheme.cli.options import Command, db_option
from markscheme.core.text import counted


@click.group("baseline")
def command() -> None:
    """Save a run's scores in a file, for CI to compare with."""


@command.command(cls=Command)
@click.argument("run")
@click.argument("file")
@db_option
def save(run: str, file: str, db: str) -> None:
    """Write each question's scores in RUN to FILE, with no answers.

    RUN is an id or a label. A FILE that is already a baseline is replaced.

    \b
    Example:
      markscheme baseline save nightly baseline.json
      markscheme run study.yaml --fail-if-worse-than baseline.json --max-drop 2%
    """
    from markscheme.api.gates import save_baseline
    from markscheme.database import Database
    from markscheme.database.batches import BENCHMARK, find_run
    from markscheme.reports.console import say

    with Database(db, create=False) as database:
        found = find_run(database, run, kind=BENCHMARK)
        save_baseline(database, found, file)
    say(f"Saved the scores of run {found.id}, on {counted(found.question_count, 'question')}, to {file}.")
