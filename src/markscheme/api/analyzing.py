"""Show stored runs' figures, and export them."""

from collections.abc import Sequence
from pathlib import Path

from markscheme.analysis.tables import TEXT_TABLES, Analysis, table_names
from markscheme.core.errors import InputError
from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.database.batches import Run, chosen_runs
from markscheme.reports import export as csv_files
from markscheme.reports import overview
from markscheme.reports.console import say, show_json
from markscheme.reports.grid import show_grids
from markscheme.reports.history import show_history, with_namesakes

_RUNS_ON_A_SCREEN = 8


def _latest(runs: Sequence[Run]) -> Sequence[Run]:
    """A class is shown whole, since its figures by question would otherwise be those of a few pupils."""
    together = sum(run.batch.id == runs[-1].batch.id and run.gives_shares for run in runs)
    return runs[-max(_RUNS_ON_A_SCREEN, together) :]


def analyze(
    names: Sequence[str],
    by: Sequence[str],
    *,
    db: str,
    export: str | None,
    everything: bool,
    history: bool,
    as_json: bool,
) -> None:
    if unknown := [name for name in by if name not in overview.section_names()]:
        raise InputError(
            f"--by has no table {unknown[0]!r}. Choose from {', '.join(overview.section_names())}."
        )
    with Database(db, create=False) as database:
        runs = chosen_runs(database, names)
        runs = with_namesakes(database, runs) if history else runs
        shown = runs if names or everything or history else _latest(runs)
        whole = Analysis.of(database, runs if export or as_json else shown)
        analysis = whole.only([run.id for run in shown])
        if history:
            show_history(whole, as_json=as_json)
        elif as_json:
            show_json({table: list(whole.rows(table)) for table in table_names() if table not in TEXT_TABLES})
        elif by or everything:
            tables = overview.sections(analysis, by or overview.section_names())
            show_grids([*overview.headline(analysis), *tables])
        else:
            overview.show_one_screen(analysis)
        if len(shown) < len(runs) and not as_json:
            say(f"{counted(len(runs) - len(shown), 'earlier run')} not shown; --run or --all shows them.")
        if export:
            paths = csv_files.export(whole, Path(export).expanduser())
            say(f"Wrote {counted(len(paths), 'CSV file')} in {export}, for {counted(len(runs), 'run')}.")
