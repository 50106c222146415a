"""Run a benchmark and read its results from Python."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markscheme.analysis.tables import TABLE_NAMES, Analysis
from markscheme.database import Database
from markscheme.database.batches import chosen_runs
from markscheme.database.core import DEFAULT_DATABASE
from markscheme.reports.opening import announce, show_dry_run
from markscheme.reports.watching import watch
from markscheme.runs.invocation import invoke
from markscheme.runs.options import RunOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class BenchmarkResult:
    run_ids: Sequence[int] = ()
    complete: bool = True
    """Nothing is owed. Otherwise `run_benchmark(resume=True)` continues."""
    stop_reasons: Sequence[str] = ()


def run_benchmark(*, quiet: bool = False, **options: Any) -> BenchmarkResult:
    """Do what `markscheme run` does. Each option is a flag's name: `student_model="X"`, `max_cost=2`.

    Bad input raises MarkschemeError before anything is spent. Ctrl-C stores the replies in flight,
    then raises KeyboardInterrupt.
    """
    with invoke(RunOptions.from_flags(options)) as invocation:
        if invocation is None:
            return BenchmarkResult()
        if not quiet:
            announce(invocation)
        if invocation.options.dry_run:
            show_dry_run(invocation)
            return BenchmarkResult(complete=False)
        finished = watch(invocation, quiet=quiet)
    if finished.ending.is_signalled:
        raise KeyboardInterrupt
    run_ids = [run.id for run in invocation.runs]
    return BenchmarkResult(run_ids=run_ids, complete=not finished.owed, stop_reasons=finished.ending.reasons)


def load_results(
    db: str | Path = DEFAULT_DATABASE, runs: Sequence[str | int] | str | int = ()
) -> dict[str, "pd.DataFrame"]:
    """The exports as data frames, by name: `summary`, `answers`, `evaluations`, `costs`, `by_topic`…"""
    import pandas as pd

    with Database(db, create=False) as database:
        analysis = Analysis.of(
            database, chosen_runs(database, [runs] if isinstance(runs, str | int) else runs)
        )
        return {
            name: pd.DataFrame(analysis.rows(name), columns=analysis.columns(name)) for name in TABLE_NAMES
        }
