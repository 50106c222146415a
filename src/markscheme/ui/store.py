"""The database, opened once for all visitors, and the figures of runs at rest, loaded once."""

import contextlib
import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from markscheme.analysis.comparable_runs import latest_of_each_name
from markscheme.analysis.outcomes import load_outline
from markscheme.analysis.results import RunResults
from markscheme.analysis.tables import Analysis
from markscheme.api.defaults import default_database
from markscheme.core.errors import MarkschemeError
from markscheme.core.machine import now
from markscheme.core.records import FINAL
from markscheme.database import Database
from markscheme.database.batches import Run, list_runs
from markscheme.database.location import Location
from markscheme.database.locks import is_running

_MOST_RUNS_KEPT = 64
_RUNS_AT_ONCE = 4
_STOPPED_RUN_SECONDS = 60
"""A cluster's workers may store a few last replies after a run has stopped."""
_NEW_RUN_SECONDS = 10
"""A batch is stored, with any recorded answers, a moment before its process takes the lock."""

_opening, _loading = threading.Lock(), threading.Lock()
_open: dict[tuple[str, int], Database] = {}
_kept: dict[tuple[Database, str], tuple[Analysis, float]] = {}
_outlines: dict[tuple[Database, str], RunResults] = {}
_rivals: dict[tuple[Database, str], "Rivals"] = {}


class Rivals(NamedTuple):
    ids: list[int]
    left_out: list[str]
    """What to say of the other runs."""


def database() -> Database | None:
    """None until something is stored: looking makes no file."""
    given = default_database()  # It may hold a password, so it is never for showing.
    path = Location.parse(given).path
    if path and not path.exists():
        return None
    key = given, path.stat().st_ino if path else 0  # The inode tells a file from one that took its name.
    with _opening:
        if key not in _open:
            while _open:
                _open.popitem()[1].close()
            _open[key] = Database(given)
        return _open[key]


def benchmark_runs() -> list[Run]:
    """Oldest first."""
    db = database()
    return [run for run in list_runs(db) if run.question_count] if db else []


def rivals(runs: Sequence[Run]) -> Rivals:
    """Those that `compare` ranks when none is named. `runs` are all the benchmark runs."""
    db = _existing_database()
    key = (db, repr(runs))
    if not (found := _rivals.get(key)):
        chosen, left_out = latest_of_each_name(db)
        known = {run.id for run in runs}  # Another may have been started since they were listed.
        found = Rivals([run.id for run in chosen if run.id in known], left_out)
        _rivals.clear()
        _rivals[key] = found
    return found


def analysis_of(runs: Sequence[Run]) -> Analysis:
    db = _existing_database()
    # Most of the time is the database's, which works on several runs at once.
    with _loading, ThreadPoolExecutor(_RUNS_AT_ONCE) as pool:
        loaded = list(pool.map(partial(_load, db), runs))
        while len(_kept) > _MOST_RUNS_KEPT:
            del _kept[next(iter(_kept))]
    return Analysis(db, [each.results[0] for each in loaded], [each.summaries[0] for each in loaded])


def outlines_of(runs: Sequence[Run]) -> list[RunResults]:
    """Their questions and answers. They may lack the grades, which take most of the time to read."""
    db = _existing_database()
    return [_outline(db, run) for run in runs]


def preload() -> None:
    """Read what Results opens on before anybody asks. A page reports any trouble when it meets it."""
    with contextlib.suppress(MarkschemeError):
        if runs := benchmark_runs():
            analysis_of([run for run in runs if run.id in rivals(runs).ids])


def _existing_database() -> Database:
    return database() or Database(default_database(), create=False)


def _outline(db: Database, run: Run) -> RunResults:
    key = (db, repr(run))
    if (kept := _kept.get(key)) and time.monotonic() < kept[1]:
        return kept[0].results[0]
    outline = _outlines.get(key) or load_outline(db, run)
    if len(_outlines) > _MOST_RUNS_KEPT:
        _outlines.clear()
    if outline.answers.are(*FINAL).all() and not outline.to_redo.any():
        _outlines[key] = outline
    return outline


def _load(db: Database, run: Run) -> Analysis:
    # A run at rest changes only by a resume, and that raises the epoch in its description.
    key = (db, repr(run))
    if key in _kept and time.monotonic() < _kept[key][1]:
        return _kept[key][0]
    is_new = (now() - run.batch.created_at).total_seconds() < _NEW_RUN_SECONDS
    was_running = is_new or is_running(db, run.batch.id)
    analysis = Analysis.of(db, [run])
    summary = analysis.summaries[0]
    if not summary.owed:
        _kept[key] = analysis, math.inf
    elif summary.answered and not (was_running or is_running(db, run.batch.id)):
        _kept[key] = analysis, time.monotonic() + _STOPPED_RUN_SECONDS
    return analysis
