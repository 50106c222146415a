"""`markscheme review`."""

from pathlib import Path

import click

from markscheme.cli.options import Command, db_option, option
from markscheme.core.errors import InputError
from markscheme.core.text import listed


@click.command("review", cls=Command)
@click.argument("names", metavar="[RUN…]", nargs=-1)
@option("--count", metavar="N", type=click.IntRange(1), help="How many to mark in each run. Default: 50.")
@option("--again", is_flag=True, help="Start from the first answer, to correct earlier marks.")
@option("--export", metavar="FILE.csv", help="Write the sample as a sheet for someone to mark.")
@option("--import", "sheet", metavar="FILE", help="Read the marks from such a sheet, as CSV or Excel.")
@db_option
def command(
    names: tuple[str, ...], count: int | None, again: bool, export: str | None, sheet: str | None, db: str
) -> None:
    """Mark a random sample of answers yourself, to check the judges.

    You see neither the model's name nor the judges' grades, and your marks correct the judges'
    score. With no RUN, it takes the runs of the latest command. Each mark is stored at once, so
    you can stop and continue later.

    \b
    Examples:
      markscheme review
      markscheme review 3 --count 100 --export sample.csv
      markscheme review --import sample.csv
    """
    from markscheme.database import Database
    from markscheme.features.review import terminal

    if sheet is not None and (names or count or again or export is not None):
        raise InputError("--import goes alone: the sheet itself says which answers its marks are for.")
    with Database(db, create=False) as database:
        if sheet is None:
            terminal.review(database, listed(names), count, again=again, export=export)
        else:
            terminal.take_sheet(database, Path(sheet).expanduser())
