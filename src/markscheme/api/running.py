"""Drive a run from start to end, with its display, log, folders and gates."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from markscheme.analysis.comparable_runs import latest_batch
from markscheme.analysis.summary import RunSummary
from markscheme.analysis.tables import Analysis
from markscheme.api import gates
from markscheme.core.errors import StorageError
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.database.batches import list_runs, reloaded
from markscheme.reports import closing, folder, opening
from markscheme.reports.console import console, say
from markscheme.reports.json_lines import Follower
from markscheme.reports.live import LiveProgress
from markscheme.reports.logs import logging_to
from markscheme.runs.execution import INTERRUPTED, Ending, execute
from markscheme.runs.invocation import Invocation, Planner, invoke
from markscheme.runs.plan import plan_benchmark
from markscheme.runs.reuse import offer_in_a_dry_run

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Finished:
    summaries: Sequence[RunSummary] = ()
    ending: Ending = field(default_factory=Ending)
    checks: Sequence[gates.Check] = ()
    is_dry: bool = False

    @property
    def owed(self) -> bool:
        return any(summary.owed for summary in self.summaries)

    @property
    def exit_status(self) -> int:
        if self.ending.is_interrupted:
            return INTERRUPTED
        if self.owed or any(summary.has_only_failures for summary in self.summaries):
            return 1
        return gates.exit_status(self.checks)


def run(
    options: Experiment,
    planner: Planner = plan_benchmark,
    *,
    experiment: str | None = None,
    quiet: bool = False,
    show: Callable[[Invocation, Analysis, Sequence[Path]], None] | None = None,
    before_work: Callable[[], None] = lambda: None,
) -> Finished:
    """`show` draws the results, given their folders, and then the next command is named too.

    `experiment` is as for `invoke`.
    """
    gates.require_valid(options)
    with invoke(options, planner, experiment) as invocation:
        if invocation is None:
            return _nothing_owed(options, quiet=quiet)
        gates.require_usable(invocation)
        if not quiet:
            if options.resume or options.like:
                closing.say_edits(invocation.db, invocation.runs, options.like)
            opening.announce(invocation)
            if experiment is not None and not options.dry_run:
                opening.say_ceiling(invocation)
        if options.dry_run:
            opening.show_dry_run(invocation)
            for offer in offer_in_a_dry_run(invocation.db, invocation.runs, options, invocation.directory):
                say(offer, "yellow")
            return Finished(is_dry=True)
        before_work()
        analysis, ending, folders = work_on(invocation, None if quiet else console(stderr=True))
        if show:
            show(invocation, analysis, folders)
            closing.say_what_next(analysis, ending)
        return Finished(summaries=analysis.summaries, ending=ending, checks=gates.apply(analysis, options))


def _nothing_owed(options: Experiment, *, quiet: bool) -> Finished:
    """A resume must not pass a gate unchecked."""
    with Database(options.db, create=False) as db:
        if not quiet:
            say("Nothing is owed: every run is complete.")
            closing.say_edits(db, latest_batch(db) if list_runs(db) else [])
        checked = Analysis.of(db, latest_batch(db) if gates.is_reported(options) else [])
        return Finished(checks=gates.apply(checked, options))


def work_on(invocation: Invocation, screen: Console | None) -> tuple[Analysis, Ending, list[Path]]:
    db, runs = invocation.db, invocation.runs
    results_dir = Path(invocation.options.results_dir).expanduser()
    try:
        folders = [folder.folder_of(db, run, results_dir) for run in runs]
        for run, path in zip(runs, folders, strict=True):
            folder.write_settings(run, path)
    except OSError as error:
        raise StorageError(
            f"Cannot write in {results_dir}: {error.strerror}. Free some space, then --resume."
        ) from error

    def before_quitting() -> None:
        if screen:
            screen.file.write(
                "\x1b[?25h" * screen.is_terminal + "\nStopped at once. Continue with --resume.\n"
            )
            screen.file.flush()

    with logging_to(screen, folders, verbose=invocation.options.verbose):
        log.debug("Started on %s.", counted(len(runs), "run"))
        with (
            contextlib.closing(Follower(db, list(zip(runs, folders, strict=True)))) as follower,
            LiveProgress(db, runs, screen) if screen else contextlib.nullcontext() as progress,
        ):
            watchers = [follower.note, *([progress.note] if progress else [])]
            ending = execute(invocation, watchers, before_quitting)
        log.debug("Ended. %s", " ".join(ending.reasons))
        analysis = Analysis.of(db, reloaded(db, runs))
        for run, path in zip(runs, folders, strict=True):
            try:
                folder.finish(analysis.only([run.id]), path)
            except OSError as error:
                log.warning("Cannot write the summary in %s: %s.", path, error.strerror)
    return analysis, ending, folders
