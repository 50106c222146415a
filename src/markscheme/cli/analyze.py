"""`markscheme analyze`, which is also `python analyze.py`."""

from typing import Any

import click

from markscheme.cli.options import Command, db_option, option
from markscheme.core.text import listed


@click.command("analyze", cls=Command)
@option("--run", "names", metavar="RUN,…", multiple=True, help="Only these runs, by id or label.")
@option(
    "--export",
    metavar="[DIR]",
    is_flag=False,
    flag_value="reports",
    help="Write the CSV files. Default: reports.",
)
@option(
    "--by",
    metavar="TABLE,…",
    multiple=True,
    help="criterion, judges, evaluator, cost, difficulty, topic, source, speed, labels, suspects.",
)
@option("--all", "everything", is_flag=True, help="Every table, for every run.")
@option("--history", is_flag=True, help="Each label's runs by date, and how each one changed.")
@option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@db_option
def command(names: tuple[str, ...], by: tuple[str, ...], **how: Any) -> None:
    """Show scores, intervals, breakdowns and costs.

    \b
    Examples:
      markscheme analyze                     # the latest runs, on one screen
      markscheme analyze --run 3 --by topic
      markscheme analyze --export
    """
    from markscheme.api.analyzing import analyze

    analyze(listed(names), listed(by), **how)
