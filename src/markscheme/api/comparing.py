"""Compare stored runs, and apply any gates to them."""

from collections.abc import Sequence

from markscheme.analysis.comparable_runs import latest_of_each_name
from markscheme.analysis.comparison import compare_runs
from markscheme.analysis.tables import Analysis
from markscheme.api import gates
from markscheme.core.experiment import Experiment
from markscheme.database import Database
from markscheme.database.batches import chosen_runs
from markscheme.reports import comparison_tables
from markscheme.reports.console import say, show_json


def compare(
    names: Sequence[str],
    options: Experiment,
    *,
    by: str | None,
    gap: str | None,
    in_full: bool,
    as_json: bool,
) -> list[gates.Check]:
    with Database(options.db, create=False) as db:
        runs, others = (chosen_runs(db, names), []) if names else latest_of_each_name(db)
        baseline, ids = gates.find_baseline(db, options.fail_if_worse_than, runs), [run.id for run in runs]
        analysis = Analysis.of(db, [*runs, baseline] if baseline and baseline.id not in ids else runs)
        comparison = compare_runs(analysis, by)
        size = comparison_tables.chosen_gap(comparison.measure, gap)
        checks = gates.apply(analysis.only(ids), options, by)
        for line in others:
            say(line, "dim")
        if as_json:
            gated = [
                {"run": c.run.id, "gate": c.gate, "passed": c.passed, "reason": c.reason} for c in checks
            ]
            show_json({**comparison_tables.as_json(comparison, size), "gates": gated})
        else:
            spare_lines = len(others) + len({check.run.id for check in checks})
            comparison_tables.show_comparison(comparison, size, in_full=in_full, spare_lines=spare_lines)
    return checks
