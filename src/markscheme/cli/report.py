"""`markscheme report`."""

from pathlib import Path

import click

from markscheme.cli.options import Command, db_option, option


@click.command("report", cls=Command)
@click.argument("names", metavar="[RUN|FOLDER…]", nargs=-1)
@option("--output", "-o", metavar="DIR", default="reports", help="Where to write. Default: reports.")
@option("--title", metavar="TEXT", default="Benchmark report", help="The heading.")
@option("--by", metavar="SCORE", help="The score to rank by, as for compare.")
@option("--gap", metavar="SIZE", help="The gap to count the questions needed for, as for compare.")
@db_option
def command(
    names: tuple[str, ...], output: str, title: str, by: str | None, gap: str | None, db: str
) -> None:
    """Write a report to send: one HTML file that opens offline, and summary.md.

    \b
    Examples:
      markscheme report                  # the runs of the latest command
      markscheme report 3 7 --title "Which model for algebra?"
      markscheme report benchmarking     # every run in a results folder
    """
    from markscheme.analysis.verdict import joined
    from markscheme.api.reporting import comparisons_for
    from markscheme.database import Database
    from markscheme.reports.console import say, show
    from markscheme.reports.document import write_report
    from markscheme.reports.document.contents import part_for

    with Database(db, create=False) as database:
        comparisons, strays = comparisons_for(database, names, by)
        parts = [part_for(comparison, gap) for comparison in comparisons]
        if strays:
            say(f"Left out, as not in {database.location}: {joined([str(path) for path in strays])}.")
    paths = write_report(parts, title, Path(output).expanduser())
    for part in parts:
        for doubt in part.doubts:
            show(doubt, "bold yellow")
        show(part.verdict)
    say(f"Wrote {paths[0]} and {paths[1]}.")
