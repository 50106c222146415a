"""`markscheme compare`."""

from typing import Any

import click

from markscheme.cli.gates import gate_options
from markscheme.cli.options import Command, db_option, option
from markscheme.text import listed


@click.command("compare", cls=Command)
@click.argument("names", metavar="[RUN…]", nargs=-1)
@option(
    "--by",
    metavar="SCORE",
    help="overall, accuracy or a criterion. Default: overall; with no judge, accuracy.",
)
@option("--gap", metavar="SIZE", help="Count the questions needed to see this gap. Default: 5% of the scale.")
@option("--all", "in_full", is_flag=True, help="Every pair and every table, beyond one screen.")
@option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
@db_option
@gate_options
def command(
    names: tuple[str, ...], gap: str | None, in_full: bool, as_json: bool, db: str, **gate_flags: Any
) -> int:
    """Say which run is best, and whether the gap is real.

    With no RUN, it takes the latest run of each label and setting on the latest questions.

    \b
    Examples:
      markscheme compare
      markscheme compare 3 7 --by accuracy
      markscheme compare nightly --fail-under 7.5 --fail-if-worse-than 3
    """
    from markscheme.analysis.contest import compare_runs
    from markscheme.analysis.gates import Gates, check_gates
    from markscheme.analysis.lineup import latest_of_each_name
    from markscheme.analysis.tables import Analysis
    from markscheme.database import Database
    from markscheme.database.batches import chosen_runs
    from markscheme.reports import comparing, contest_json
    from markscheme.reports.console import say, show_json
    from markscheme.reports.gating import record_checks, say_checks

    gates = Gates(**gate_flags)
    with Database(db, create=False) as database:
        runs, others = (chosen_runs(database, listed(names)), []) if names else latest_of_each_name(database)
        baseline = gates.baseline(database, runs)
        is_extra = baseline is not None and baseline.id not in {run.id for run in runs}
        analysis = Analysis.of(database, [*runs, baseline] if baseline and is_extra else runs)
        contest = compare_runs(analysis, gates.by)
        size = comparing.chosen_gap(contest.measure, gap)
        checks = check_gates(analysis.only([run.id for run in runs]), gates)
        record_checks(database, checks)
        for line in others:
            say(line, "dim")
        if as_json:
            show_json(contest_json.as_json(contest, size, checks))
        else:
            spare_lines = len(others) + len({check.run.id for check in checks})
            comparing.show_contest(contest, size, in_full=bool(in_full), spare_lines=spare_lines)
    return say_checks(checks)
