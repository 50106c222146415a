"""How a run ends: its table, why it stopped if it did, and the next command to type."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from markscheme.analysis.comparison import Comparison
from markscheme.analysis.decision import comparison_to_decide_by, decide
from markscheme.analysis.measures import UnlikeRuns
from markscheme.analysis.results import may_stop_early
from markscheme.analysis.summary import is_a_pilot
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import joined, runs_by_id
from markscheme.core.errors import InputError, flag
from markscheme.core.records import DEFAULT_DATABASE
from markscheme.core.settings import Settings
from markscheme.database import Database
from markscheme.database.batches import BENCHMARK, Run, list_runs
from markscheme.database.location import Location
from markscheme.reports import overview
from markscheme.reports.comparison_tables import show_decision
from markscheme.reports.console import say, show
from markscheme.reports.early_endings import ending_grids, pilot_grid
from markscheme.reports.grid import show_grids
from markscheme.reports.savings import spent_and_saved
from markscheme.runs.execution import Ending
from markscheme.runs.invocation import Invocation
from markscheme.runs.source_files import edits_since

_SCRIPTS = {"run": "main.py", "analyze": "analyze.py"}
_FOLDERS_NAMED = 8
_MOST_TO_CHOOSE_FROM = 24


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
        return db.location == Location.parse(str(Settings.load().default_for("db") or DEFAULT_DATABASE))
    except InputError:
        return False


def say_edits(db: Database, runs: Sequence[Run], like: str | None = None) -> None:
    """Name each file that has changed since these runs read it, and the command that takes the change."""
    edits = {(edit.option, edit.path): edit for run in runs for edit in edits_since(run)}
    resume = ["--resume", "--run", ",".join(str(run.id) for run in runs)]
    for edit in edits.values():
        change = [flag(edit.option), edit.path]
        if edit.option == "extra_evaluator":
            continue_with = f"To mark again, raise its `version`, then: {command_line(db, 'run', *resume)}"
        elif like or edit.option == "student_prompt":
            again = command_line(db, "run", "--like", like or str(runs[0].id), *change)
            continue_with = f"For a new run with the change: {again}"
        else:
            continue_with = f"To take the change: {command_line(db, 'run', *resume, *change)}"
        has = "has" if len(edit.files) == 1 else "have"
        say(
            f"{joined(edit.files)} {has} changed, and the run goes by what it stored. {continue_with}",
            "yellow",
        )


def show_results(invocation: Invocation, analysis: Analysis, folders: Sequence[Path]) -> None:
    comparison = _comparison(analysis)
    has_criteria = any(len(summary.criteria) > 1 for summary in analysis.summaries)
    grids = [
        *overview.headline(analysis),
        *overview.sections(analysis, ["factor", "criterion"] if has_criteria else ["factor"]),
        *ending_grids(analysis, comparison),
    ]
    if invocation.runs[0].batch.horizon:
        grids.append(pilot_grid(analysis, invocation.directory, invocation.options.pool_sizes))
    say("")
    if comparison:
        show_decision(decide(comparison))
    show_grids(grids)
    show(f"\n{spent_and_saved(analysis)}")
    say("")
    made = [str(folder) for folder in folders if folder.exists()]
    kept = ", ".join(made) if len(made) <= _FOLDERS_NAMED else f"{len(made):,} folders in {folders[0].parent}"
    say(f"Saved in {invocation.db.saved_in()}" + (f" and {kept}" if kept else ""))


def _comparison(analysis: Analysis) -> Comparison | None:
    """None where there is nothing to choose between, or the runs are so many that they must be a class."""
    batch, count = analysis.results[0].run.batch, len(analysis.results)
    is_a_choice = may_stop_early(analysis.results[0].run) or 1 < count <= _MOST_TO_CHOOSE_FROM
    if batch.kind != BENCHMARK or not (is_a_choice or batch.settings.get("good_enough")):
        return None
    if count < len(list_runs(analysis.db, batch_id=batch.id)):  # Advice on part of a batch would mislead.
        return None
    try:
        comparison = comparison_to_decide_by(analysis)
    except UnlikeRuns:
        return None
    return comparison if comparison.entries[0].score else None


def say_what_next(analysis: Analysis, ending: Ending) -> None:
    db, runs = analysis.db, [summary.run for summary in analysis.summaries]
    batch = runs[0].batch
    every_run = list_runs(db, kind=None)
    is_latest_whole = [run.id for run in every_run[-len(runs) :]] == [run.id for run in runs]
    is_whole = sum(run.batch.id == batch.id for run in every_run) == len(runs)
    resume = ["--resume"]
    if not (is_latest_whole and is_whole):
        resume += [word for run in runs for word in ("--run", str(run.id))]
    if any(summary.owed for summary in analysis.summaries):
        for reason in ending.reasons:
            say(reason, "bold yellow")
        if ending.advised_cap:
            resume += ["--max-cost", f"{ending.advised_cap:g}"]
        command = ["run"] if batch.kind == BENCHMARK else batch.kind.split()
        say(f"Work is still owed. To continue: {command_line(db, *command, *resume)}", "bold")
    elif failed := [summary.run for summary in analysis.summaries if summary.has_only_failures]:
        why = command_line(db, "runs", "failures", str(failed[0].id))
        say(f"Every answer of {runs_by_id([run.id for run in failed])} failed. To see why: {why}", "bold red")
    elif any(map(is_a_pilot, runs)):
        say(f"The pilot's results are kept. To do the rest: {command_line(db, 'run', *resume)}", "bold")
    elif batch.kind == BENCHMARK:
        compare = f"{command_line(db, 'compare')}, or " if len(runs) > 1 else ""
        say(f"Next: {compare}{command_line(db, 'analyze', '--export')}", "bold")
