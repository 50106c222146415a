"""`markscheme compare`."""

from typing import Any

import click

from markscheme.cli.options import Command, experiment_options, option
from markscheme.core.experiment import GATES, Experiment, options_in
from markscheme.core.text import listed


@click.command("compare", cls=Command)
@click.argument("names", metavar="[RUN…]", nargs=-1)
@option(
    "--by",
    metavar="SCORE",
    help="Rank by overall, accuracy or a criterion. Default: overall, or accuracy if there is no judge.",
)
@option(
    "--gap",
    metavar="SIZE",
    help="Pick the cheapest run within this much of the best, such as 2%. With --all, it also shows how "
    "many questions would detect a gap of this size.",
)
@option("--good-enough", metavar="SCORE", help="Pick the cheapest run that reaches this score, such as 80%.")
@option("--all", "in_full", is_flag=True, help="Show every pair of runs and every table.")
@option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
@experiment_options("db", "junit", "summary", *options_in(GATES))
def command(names: tuple[str, ...], experiment: Experiment, **how: Any) -> int:
    """Say which run to use, and whether the gap is real.

    With no RUN, it takes the latest run of each label and setting on the latest questions.
    Preferences from `markscheme pairwise` are shown too.

    \b
    Examples:
      markscheme compare
      markscheme compare 3 7 --by accuracy
      markscheme compare --good-enough 80%
      markscheme compare nightly --fail-under 7.5 --fail-if-worse-than 3
    """
    from markscheme.api import comparing, gates

    checks = comparing.compare(listed(names), experiment, **how)
    gates.say_checks(checks)
    return gates.exit_status(checks)
