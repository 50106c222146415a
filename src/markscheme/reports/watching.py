"""Run an invocation with its display, log and folders attached, and say how it ended."""

import contextlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markscheme.analysis.tables import Analysis
from markscheme.database.batches import Run, reloaded
from markscheme.errors import StorageError
from markscheme.reports import folder
from markscheme.reports.console import console
from markscheme.reports.live import LiveProgress
from markscheme.reports.logs import logging_to
from markscheme.runs.execution import INTERRUPTED, Ending, execute
from markscheme.runs.invocation import Invocation
from markscheme.runs.options import DEFAULT_RESULTS_DIR
from markscheme.text import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Finished:
    analysis: Analysis
    ending: Ending
    folders: Sequence[Path]

    @property
    def owed(self) -> int:
        return sum(summary.owed for summary in self.analysis.summaries)

    @property
    def unanswered(self) -> list[Run]:
        """The runs whose every answer failed."""
        return [s.run for s in self.analysis.summaries if s.failed_answers and not s.answered]

    @property
    def exit_status(self) -> int:
        return INTERRUPTED if self.ending.is_interrupted else 1 if self.owed or self.unanswered else 0


def watch(invocation: Invocation, *, quiet: bool = False, verbose: bool = False) -> Finished:
    db, runs = invocation.db, invocation.runs
    screen = None if quiet else console(stderr=True)
    results_dir = Path(invocation.options.results_dir or DEFAULT_RESULTS_DIR).expanduser()
    try:
        folders = [folder.folder_of(db, run, results_dir) for run in runs]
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

    with logging_to(screen, folders, verbose=verbose):
        log.debug("Started on %s.", counted(len(runs), "run"))
        with (
            contextlib.closing(folder.Follower(db, list(zip(runs, folders, strict=True)))) as follower,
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
    return Finished(analysis=analysis, ending=ending, folders=folders)
