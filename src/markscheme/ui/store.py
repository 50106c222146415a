"""The database, opened once for all visitors, and the figures of finished runs, loaded once."""

import threading
from collections.abc import Sequence

import streamlit as st

from markscheme.analysis.results import RunResults
from markscheme.analysis.summary import RunSummary
from markscheme.analysis.tables import Analysis
from markscheme.database import Database
from markscheme.database.batches import Run, list_runs
from markscheme.database.core import DEFAULT_DATABASE
from markscheme.database.location import Location
from markscheme.settings import Settings

_MOST_RUNS_KEPT = 64
_finished: dict[tuple[Database, str], tuple[RunResults, RunSummary]] = {}
_lock = threading.Lock()


def address() -> str:
    """It may hold a password, so it is never for showing."""
    return str(Settings.load().default_for("db") or DEFAULT_DATABASE)


def database() -> Database | None:
    """None until something is stored: looking makes no file."""
    path = Location.parse(address()).path
    if path and not path.exists():
        return None
    return _opened(address(), path.stat().st_ino if path else 0)


def benchmark_runs() -> list[Run]:
    """Oldest first."""
    db = database()
    return [run for run in list_runs(db) if run.question_count] if db else []


def analysis_of(runs: Sequence[Run]) -> Analysis:
    db = _required()
    loaded = [_load(db, run) for run in runs]
    return Analysis(db, [results for results, _ in loaded], [summary for _, summary in loaded])


def _load(db: Database, run: Run) -> tuple[RunResults, RunSummary]:
    # A run that owes nothing changes only by a resume, and that raises the epoch in its description.
    key = (db, repr(run))
    if found := _finished.get(key):
        return found
    analysis = Analysis.of(db, [run])
    found = analysis.results[0], analysis.summaries[0]
    if not found[1].owed:
        with _lock:
            _finished[key] = found
            if len(_finished) > _MOST_RUNS_KEPT:
                del _finished[next(iter(_finished))]
    return found


def _required() -> Database:
    return database() or Database(address(), create=False)


@st.cache_resource(show_spinner=False, max_entries=1, on_release=Database.close)
def _opened(address: str, inode: int) -> Database:
    """The inode tells a file from another that has taken its name."""
    return Database(address)
