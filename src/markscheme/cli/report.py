"""`markscheme report`."""

from typing import Any

import click

from markscheme.cli.options import Command, db_option, option


@click.command("report", cls=Command)
@click.argument("names", metavar="[RUN|FOLDER…]", nargs=-1)
@option("--output", "-o", metavar="DIR", default="reports", help="The folder to write in. Default: reports.")
@option("--title", metavar="TEXT", default="Benchmark report", help="The report's heading.")
@option("--by", metavar="SCORE", help="The score to rank by, as for compare.")
@option("--gap", metavar="SIZE", help="Pick the cheapest run within this much of the best, such as 2%.")
@option("--good-enough", metavar="SCORE", help="Pick the cheapest run that reaches this score.")
@db_option
def command(names: tuple[str, ...], **how: Any) -> None:
    """Write a report to share.

    It is one HTML file that opens offline, with a short summary.md beside it.

    \b
    Examples:
      markscheme report                  # the runs of the latest command
      markscheme report 3 7 --title "Which model for algebra?"
      markscheme report benchmarking     # every run in a results folder
    """
    from markscheme.api.reporting import report

    report(names, **how)
