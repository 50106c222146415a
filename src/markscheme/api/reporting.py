"""Write the report on some runs: named ones, those of a results folder, or the latest batch."""

import json
from collections.abc import Sequence
from pathlib import Path

from markscheme.analysis.comparable_runs import latest_batch, like_with_like
from markscheme.analysis.tables import Analysis, iso_time
from markscheme.analysis.verdict import joined
from markscheme.api.comparing import has_a_score, scored_comparison
from markscheme.core.errors import InputError
from markscheme.core.text import listed, read_text
from markscheme.database import Database
from markscheme.database.batches import BENCHMARK, Run, chosen_runs, list_runs
from markscheme.database.pairs import PAIRWISE
from markscheme.features.pairwise import document
from markscheme.features.pairwise.figures import preferences_among
from markscheme.reports.console import say, show
from markscheme.reports.document import write_report
from markscheme.reports.document.contents import Part, part_for
from markscheme.reports.folder import SETTINGS_FILE


def report(
    names: Sequence[str],
    *,
    db: str,
    output: str,
    title: str,
    by: str | None,
    gap: str | None,
    good_enough: str | None = None,
) -> None:
    with Database(db, create=False) as database:
        analysis, is_by_name, strays = _chosen(database, names)
        groups = [analysis] if is_by_name else [each.analysis for each in like_with_like(analysis, by)]
        parts = [_part(group, by, gap, good_enough) for group in groups]
        if strays:
            say(f"Left out, as not in {database.location}: {joined([str(path) for path in strays])}.")
    paths = write_report(parts, title, Path(output).expanduser())
    for part in parts:
        for doubt in part.doubts:
            show(doubt, "bold yellow")
        show(part.verdict, "bold")
        if part.grounds:
            show(part.grounds)
    say(f"Wrote {paths[0]} and {paths[1]}.")


def _part(analysis: Analysis, by: str | None, gap: str | None, good_enough: str | None) -> Part:
    preferences = preferences_among(analysis.db, [results.run for results in analysis.results])
    comparison, unranked = scored_comparison(
        analysis, by, gap, good_enough, has_preferences=bool(preferences.pairs)
    )
    if comparison and (has_a_score(comparison) or not preferences.pairs):
        return part_for(comparison, gap, good_enough)
    for line in unranked:
        say(line, "dim")
    return document.part(preferences)


def _chosen(db: Database, names: Sequence[str]) -> tuple[Analysis, bool, list[Path]]:
    """The runs; whether none came from a folder; and the folders whose runs this database does not hold."""
    known = {name for run in list_runs(db) for name in (str(run.id), run.label, run.name, run.student.name)}
    runs, is_by_name = [] if names else _of_the_latest_command(db), True
    strays: list[Path] = []
    for name in names:
        if name not in known and (folder := Path(name).expanduser()).is_dir():
            found, unknown = _in_folder(db, folder)
            runs, strays, is_by_name = runs + found, strays + unknown, False
        else:
            runs += chosen_runs(db, listed(name))
    analysis = Analysis.of(db, list({run.id: run for run in runs}.values()))
    return analysis, is_by_name, strays


def _of_the_latest_command(db: Database) -> list[Run]:
    """After `pairwise`, the runs that it compared, with the rest of the latest batch if any is of that."""
    latest, pair_runs = latest_batch(db), list_runs(db, kind=PAIRWISE)
    last = max((run.batch.id for run in pair_runs), default=0)
    ids = {run_id for run in pair_runs if run.batch.id == last for run_id in run.notes["pair"]}
    compared = [run for run in list_runs(db) if run.id in ids]
    if last < latest[0].batch.id or len(compared) < 2:
        return latest
    return compared + latest if any(run.id in ids for run in latest) else compared


def _in_folder(db: Database, folder: Path) -> tuple[list[Run], list[Path]]:
    files = sorted([*folder.glob(SETTINGS_FILE), *folder.glob(f"*/{SETTINGS_FILE}")])
    if not files:
        raise InputError(
            f"{folder} holds no run's {SETTINGS_FILE}. Name a results folder, such as benchmarking, or a run."
        )
    # Every database has a run 1, so the time must match as well.
    stored = {f"{run.id} {iso_time(run.timestamp)}": run for run in list_runs(db, kind=None)}
    found = {file.parent: stored.get(_identity(file)) for file in files}
    runs = [run for run in found.values() if run and run.batch.kind == BENCHMARK]
    if not runs:
        raise InputError(
            f"{db.location} has none of the benchmark runs in {folder}. "
            "Give --db the database that they were made with."
        )
    return runs, [path for path, run in found.items() if run is None]


def _identity(file: Path) -> str:
    try:
        settings = json.loads(read_text(file))
        return f"{settings['run']} {settings['started_at']}"
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return ""
