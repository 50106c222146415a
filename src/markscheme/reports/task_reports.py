"""Reporting that only one kind of task has. One module a kind, and one entry in REPORTERS."""

from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from typing import Protocol, cast

from markscheme.analysis.tables import Analysis
from markscheme.core.records import Json
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.reports.grid import Grid

REPORTERS: dict[str, str] = {
    # The task's kind: a module of this package.
    "code": "markscheme.features.code.report",
    "prompt": "markscheme.features.suite_files.report",
    "tools_json": "markscheme.features.chains.report",
    "tools_loop": "markscheme.features.chains.report",
    "tools_native": "markscheme.features.chains.report",
}


class TaskReporter(Protocol):
    def grids(self, analysis: Analysis, *, in_full: bool) -> list[Grid]:
        """For runs of this kind alone. `in_full` is for files: it adds what a screen has no room for."""

    def lines(self, db: Database, run: Run, positions: Collection[int]) -> Mapping[str, Iterable[Json]]:
        """More JSON Lines for the run's folder, by file name. Asked once these positions are all graded."""


def reporter_for(run: Run) -> TaskReporter | None:
    module = REPORTERS.get(run.task.get("kind", ""))
    return cast(TaskReporter, import_module(module)) if module else None


def task_grids(analysis: Analysis, *, in_full: bool) -> list[Grid]:
    reporters = {results.run.id: reporter_for(results.run) for results in analysis.results}
    return [
        grid
        for reporter in dict.fromkeys(filter(None, reporters.values()))
        for grid in reporter.grids(
            analysis.only([i for i in reporters if reporters[i] is reporter]), in_full=in_full
        )
    ]
