"""`markscheme schemes`."""

from pathlib import Path

import click

from markscheme.cli.options import Command, db_option, experiment_options, option
from markscheme.core.experiment import PACE, Experiment, options_in


@click.group("schemes")
def command() -> None:
    """Draft mark schemes, or write a mark book and feedback sheets.

    To mark by schemes, use `markscheme run --marking scheme`.
    """


@command.command("draft", cls=Command)
@option("--model", metavar="MODEL", help="The model that writes them. Default: deepseek/deepseek-v3.")
@option("--output", metavar="FILE", help="A .csv, .yaml or .json file to write. Default: schemes.csv.")
@experiment_options(
    *("data_dir", "max_cost", "dry_run", "limit", "where", "question_field", "solution_field"),
    *("context_field", "options_field", "answer_numbers", "skip_unreadable", "db", "results_dir", "verbose"),
    *options_in(PACE),
    marks="What each scheme adds up to, where there is no marks column. Default: the model's choice.",
    max_tokens="The most tokens in each reply.",
    resume="Continue the latest draft.",
    missing_solutions="If questions have no solution: refuse the file (the default), or draft the others.",
)
def draft(model: str | None, output: str | None, experiment: Experiment) -> int:
    """Have a model write schemes from reference solutions, into a file for you to edit.

    A scheme that the same model has already drafted is not paid for again, and a file that
    you have edited is not written over.

    \b
    Example:
      markscheme schemes draft --data-dir questions.csv --model A --max-cost 1

    Exit status: 0 every question is drafted, 1 some are not, 2 bad input, 130 interrupted.
    """
    from markscheme.api.running import run
    from markscheme.features.schemes.draft import Drafting
    from markscheme.reports.console import say

    drafting = Drafting(experiment, model, Path(output).expanduser() if output else None)
    status = run(work, drafting.plan, show=lambda *_: None).exit_status if (work := drafting.work) else 0
    if experiment.dry_run:
        if not work:
            say("Every scheme is drafted already, so writing the file costs nothing.")
        return status
    return max(status, min(drafting.write(), 1))


@command.command("sheets", cls=Command)
@click.argument("name", metavar="[RUN]", required=False)
@option("--output", metavar="DIR", default="marked", help="The folder to write in. Default: marked.")
@db_option
def sheets(name: str | None, output: str, db: str) -> None:
    """Write a mark book, and a feedback sheet for each pupil or model.

    It takes every run that was started together with RUN. With no RUN, it takes the latest runs
    that were marked by schemes. It spends nothing.

    \b
    Example:
      markscheme schemes sheets --output class-9b
    """
    from markscheme.database import Database
    from markscheme.features.schemes.sheets import write_sheets

    with Database(db, create=False) as database:
        write_sheets(database, name, Path(output).expanduser())
