"""Run a benchmark and read its results from Python."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from markscheme.analysis.tables import Analysis, table_names
from markscheme.api.gates import raise_if_failed
from markscheme.api.python.keywords import BenchmarkOptions
from markscheme.api.running import run
from markscheme.core.experiment import Experiment
from markscheme.core.records import DEFAULT_DATABASE
from markscheme.database import Database
from markscheme.database.batches import chosen_runs

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class BenchmarkResult:
    run_ids: Sequence[int] = ()
    complete: bool = True
    """Nothing is owed. Otherwise `run_benchmark(resume=True)` continues."""
    stop_reasons: Sequence[str] = ()


def run_benchmark(*, quiet: bool = False, **options: Unpack[BenchmarkOptions]) -> BenchmarkResult:
    """Do what `markscheme run` does. Each option is a flag's name: `student_model="X"`, `max_cost=2`.

    Bad input raises MarkschemeError before anything is spent. Ctrl-C stores the replies in flight,
    then raises KeyboardInterrupt. A gate that fails raises AssertionError.
    """
    __tracebackhide__ = True
    given: dict[str, Any] = dict(options)
    finished = run(Experiment(**given), quiet=quiet)
    if finished.ending.is_signalled:
        raise KeyboardInterrupt
    raise_if_failed(finished.checks)
    return BenchmarkResult(
        run_ids=[summary.run.id for summary in finished.summaries],
        complete=not (finished.owed or finished.is_dry),
        stop_reasons=finished.ending.reasons,
    )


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
            name: pd.DataFrame(analysis.rows(name), columns=analysis.columns(name)) for name in table_names()
        }
