"""The stored results of some runs, for a program or a notebook."""

import contextlib
import dataclasses
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from rich.console import Console

from markscheme.analysis.aims import chosen_gap
from markscheme.analysis.comparable_runs import latest_batch
from markscheme.analysis.decision import comparison_to_decide_by, decide
from markscheme.analysis.tables import Analysis, table_names
from markscheme.analysis.verdict import runs_by_id, verdict
from markscheme.api import gates, reporting
from markscheme.api.python.keywords import FilePath
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.records import DEFAULT_DATABASE
from markscheme.database import Database
from markscheme.database.batches import chosen_runs
from markscheme.reports import comparison_tables, overview
from markscheme.reports.factors import effects_grid
from markscheme.reports.grid import Grid, filled, for_terminal

if TYPE_CHECKING:
    import pandas as pd


class _Drawn:
    """Text in a terminal, and tables in a notebook."""

    def _grids(self) -> Sequence[Grid]:
        raise NotImplementedError

    def __repr__(self) -> str:
        out = io.StringIO()
        console = Console(file=out, width=100, force_jupyter=False, color_system=None)
        for grid in self._grids():
            console.print(for_terminal(grid), "")
        return "\n".join(line.rstrip() for line in out.getvalue().splitlines()).strip()

    def _repr_html_(self) -> str:
        # Without these classes, a notebook takes whatever lies between two prices for mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_as_html, self._grids()))}</div>'


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(_Drawn):
    verdict: str
    leaderboard: "pd.DataFrame"
    gaps: "pd.DataFrame"
    """A row for each pair of runs. The columns of these two are the keys of `compare --json`."""
    _drawn: Sequence[Grid]
    pick: str | None = None
    """The label of the run to use, if one has been shown to be."""
    decision: str = ""

    def _grids(self) -> Sequence[Grid]:
        return self._drawn


class Results(_Drawn):
    def __init__(self, db: FilePath = DEFAULT_DATABASE, runs: Sequence[str | int] | str | int = ()) -> None:
        """Of stored runs, by id or label. With none, those of the latest command."""
        self._db, names = os.fspath(db), [runs] if isinstance(runs, str | int) else runs
        with Database(self._db, create=False) as database:
            self._db = str(database.location.path.resolve()) if database.location.path else self._db
            self.run_ids = [
                run.id for run in (chosen_runs(database, names) if names else latest_batch(database))
            ]
        self.stop_reasons: Sequence[str] = ()

    @property
    def complete(self) -> bool:
        """Whether nothing is owed. Otherwise running the experiment again goes on."""
        with self._analysis() as analysis:
            return not any(summary.owed for summary in analysis.summaries)

    @property
    def summary(self) -> "pd.DataFrame":
        """A row for each run."""
        return self.table("summary")

    @property
    def answers(self) -> "pd.DataFrame":
        """A row for each answer, with its scores and your own columns."""
        return self.table("answers")

    def table(self, name: str) -> "pd.DataFrame":
        """Any of the exports, such as `evaluations`, `costs` or `by_topic`."""
        import pandas as pd

        if name not in table_names():
            raise InputError(f"There is no table {name!r}. Choose from {', '.join(table_names())}.")
        with self._analysis() as analysis:
            return pd.DataFrame(analysis.rows(name), columns=analysis.columns(name))

    def compare(
        self,
        *others: "Results | str | int",
        by: str | None = None,
        gap: float | str | None = None,
        good_enough: float | str | None = None,
    ) -> Comparison:
        """These runs with each other, and with any others of the same database, question by question."""
        import pandas as pd

        more = [run for other in others for run in (other.run_ids if isinstance(other, Results) else [other])]
        if any(isinstance(other, Results) and other._db != self._db for other in others):
            raise InputError("Those results are in different databases. Give both experiments the same db.")
        with self._analysis(more) as analysis:
            comparison = comparison_to_decide_by(analysis, by, _typed(gap), _typed(good_enough))
            size, decision = (
                chosen_gap(comparison.measure, _typed(gap)),
                decide(comparison, _typed(gap), _typed(good_enough)),
            )
            figures = comparison_tables.as_json(comparison, decision, size)
            cautions = [*comparison_tables.doubts(comparison), *comparison_tables.warnings(comparison)]
            grids = [
                dataclasses.replace(comparison_tables.leaderboard_grid(comparison), warnings=cautions),
                effects_grid(comparison),
                comparison_tables.gaps_grid(comparison, size, in_full=False),
            ]
            return Comparison(
                verdict(comparison),
                pd.DataFrame(figures["runs"]),
                pd.DataFrame(figures["pairs"]),
                [
                    Grid(
                        title=decision.advice, notes=list(filter(None, [decision.grounds, decision.evidence]))
                    ),
                    *filled(grids),
                ],
                pick=figures["pick"],
                decision=str(decision),
            )

    def gate(
        self,
        *,
        fail_under: float | str | None = None,
        fail_if_worse_than: int | FilePath | None = None,
        max_drop: float | str | None = None,
        max_failed: int = 0,
        by: str | None = None,
    ) -> None:
        """Raises AssertionError unless every run is complete and passes."""
        __tracebackhide__ = True
        terms: dict[str, Any] = {
            "fail_under": fail_under,
            "fail_if_worse_than": fail_if_worse_than,
            "max_drop": max_drop,
            "max_failed": max_failed,
        }
        with self._analysis() as analysis:
            checks = gates.apply(analysis, Experiment(**terms), by)
        gates.raise_if_failed(checks)

    def save_baseline(self, path: FilePath) -> None:
        """Write the run's scores to a file, for `fail_if_worse_than`."""
        with self._analysis() as analysis:
            if len(self.run_ids) > 1:
                raise InputError(
                    f"A baseline is one run, and these are {runs_by_id(self.run_ids)}. "
                    f"Choose one: Results(db, {self.run_ids[0]}).save_baseline(path)."
                )
            gates.save_baseline(analysis.db, analysis.results[0].run, os.fspath(path))

    def report(
        self, folder: FilePath = "report", *, title: str = "Benchmark report", by: str | None = None
    ) -> Path:
        """Write one HTML file to send, and its Markdown beside it. Returns the HTML file."""
        with self._analysis() as analysis:
            names = [str(results.run.id) for results in analysis.results]
        reporting.report(names, db=self._db, output=os.fspath(folder), title=title, by=by, gap=None)
        return Path(folder, "report.html")

    def _grids(self) -> Sequence[Grid]:
        with self._analysis() as analysis:
            stopped = [Grid(title="", warnings=self.stop_reasons)] if self.stop_reasons else []
            return [*stopped, *overview.headline(analysis), *overview.sections(analysis, ["factor"])]

    @contextlib.contextmanager
    def _analysis(self, more: Sequence[str | int] = ()) -> Iterator[Analysis]:
        with Database(self._db, create=False) as database:
            yield Analysis.of(database, chosen_runs(database, [*self.run_ids, *more]))


class NoResults(Results):
    """What a dry run gives."""

    def __init__(self, db: str) -> None:
        self._db, self.run_ids, self.stop_reasons = db, [], ()

    def _grids(self) -> Sequence[Grid]:
        return [Grid(title="A dry run has no results.")]

    def _analysis(self, more: Sequence[str | int] = ()) -> NoReturn:
        raise InputError("A dry run has no results. Leave out dry_run.")


def _typed(amount: float | str | None) -> str | None:
    return None if amount is None else str(amount)


def _as_html(grid: Grid) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if place in grid.text_columns else "right" for place in range(len(cells)))
        return "".join(
            f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )

    body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in grid.rows)
    parts = [f"<p><b>{escape(line)}</b></p>" for line in (grid.title, *grid.warnings) if line]
    parts += [
        f"<table><thead><tr>{row(grid.headers, 'th')}</tr></thead><tbody>{body}</tbody></table>"
    ] * bool(body)
    return "".join([*parts, *(f"<p><small>{escape(note)}</small></p>" for note in grid.notes)])
