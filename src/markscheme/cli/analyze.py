"""`markscheme analyze`, which is also `python analyze.py`."""

from typing import Any

import click

from markscheme.cli.options import Command, db_option, option
from markscheme.core.text import listed


@click.command("analyze", cls=Command)
@option("--run", "names", metavar="RUN,…", multiple=True, help="Show only these runs, by id or label.")
@option(
    "--export",
    metavar="[DIR]",
    is_flag=False,
    flag_value="reports",
    help="Write CSV files to this folder. Default: reports.",
)
@option(
    "--by",
    metavar="TABLE,…",
    multiple=True,
    help="Show these tables: criterion, judges, evaluator, cost, difficulty, topic, source, speed, labels "
    "or suspects.",
)
@option("--all", "everything", is_flag=True, help="Show every table, for every run.")
@option("--history", is_flag=True, help="List each label's runs by date, and what changed between them.")
@option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@db_option
def command(names: tuple[str, ...], by: tuple[str, ...], **how: Any) -> None:
    """Show scores, confidence intervals, breakdowns and costs.

    \b
    Examples:
      markscheme analyze                     # the latest runs, on one screen
      markscheme analyze --run 3 --by topic
      markscheme analyze --export
    """
    from markscheme.api.analyzing import analyze

    analyze(listed(names), listed(by), **how)
