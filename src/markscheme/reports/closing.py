"""How a run ends: its table, why it stopped if it did, and the next command to type."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from markscheme.database import Database
from markscheme.database.batches import BENCHMARK, list_runs
from markscheme.database.core import DEFAULT_DATABASE
from markscheme.database.location import Location
from markscheme.errors import InputError
from markscheme.records import NANO
from markscheme.reports import overview
from markscheme.reports.console import say
from markscheme.reports.decision import decision_grids
from markscheme.reports.grid import show_grids
from markscheme.reports.pilot import pilot_grid
from markscheme.reports.watching import Finished
from markscheme.runs.invocation import Invocation
from markscheme.settings import Settings

_SCRIPTS = {"run": "main.py", "analyze": "analyze.py"}


def command_line(db: Database, command: str, *arguments: str) -> str:
    """A command as this user would type it, on this database."""
    script = Path(sys.argv[0])
    if script.name in _SCRIPTS.values() and command in _SCRIPTS:
        words = ["python", str(script.with_name(_SCRIPTS[command]))]
    else:
        words = ["markscheme", command]
    words += [*arguments, *([] if _is_the_default(db) else ["--db", str(db.location)])]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _is_the_default(db: Database) -> bool:
    """Whether --db can be left out, which spares a URL's owner from typing its password back in."""
    try:
        return db.location == Location.parse(str(Settings.load().default_for("--db") or DEFAULT_DATABASE))
    except InputError:
        return False


def show_results(invocation: Invocation, finished: Finished) -> None:
    analysis = finished.analysis
    grids = [
        *overview.headline(analysis),
        *overview.sections(analysis, ["criterion"]),
        *decision_grids(analysis),
    ]
    if invocation.runs[0].batch.horizon:
        grids.append(pilot_grid(analysis, invocation.directory, invocation.options.pool_sizes))
    say("")
    show_grids(grids)
    say("")
    kept = ", ".join(str(folder) for folder in finished.folders if folder.exists())
    say(f"Saved in {invocation.db.saved_in()}" + (f" and {kept}" if kept else ""))


def say_what_next(invocation: Invocation, finished: Finished) -> None:
    db, runs = invocation.db, invocation.runs
    batch = runs[0].batch
    every_run = list_runs(db, kind=None)
    is_latest_whole = [run.id for run in every_run[-len(runs) :]] == [run.id for run in runs]
    is_whole = sum(run.batch.id == batch.id for run in every_run) == len(runs)
    resume = ["--resume"]
    if not (is_latest_whole and is_whole):
        resume += [word for run in runs for word in ("--run", str(run.id))]
    if finished.owed:
        for reason in finished.ending.reasons:
            say(reason, "bold yellow")
        if finished.ending.is_capped and batch.cap_nano is not None:
            resume += ["--max-cost", f"{2 * batch.cap_nano / NANO or 1:g}"]
        command = "run" if batch.kind == BENCHMARK else batch.kind
        say(f"Work is still owed. To continue: {command_line(db, command, *resume)}", "bold")
    elif any(s.run.horizon is None and s.run.end < s.run.question_count for s in finished.analysis.summaries):
        say(f"The pilot's results are kept. To do the rest: {command_line(db, 'run', *resume)}", "bold")
    elif batch.kind == BENCHMARK:
        compare = f"{command_line(db, 'compare')}, or " if len(runs) > 1 else ""
        say(f"Next: {compare}{command_line(db, 'analyze', '--export')}", "bold")
