"""Progress while a run works. It follows the database, so it shows only what is safely stored."""

import contextlib
import threading
import time
from collections.abc import Sequence
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from markscheme.analysis.summary import RunSummary, describe_spent, summarise_run
from markscheme.core.errors import StorageError
from markscheme.core.records import Job, Status
from markscheme.core.text import printable, shorten
from markscheme.database import Database
from markscheme.database.batches import Run, reloaded
from markscheme.database.transcripts import answer_records, grade_records
from markscheme.reports.console import is_a_notebook, plain
from markscheme.reports.grid import Grid, duration, for_terminal
from markscheme.reports.scores import accuracy_text, judge_warnings, overall_text, overall_title
from markscheme.reports.task_reports import has_scores
from markscheme.work.unit import Outcome

_SECONDS_BETWEEN_FRAMES = 0.5
_SECONDS_BETWEEN_LINES = 10
_IDLE_TIMES_BUSY = 30
"""A big run is read less often, so that watching it never takes more than a thirtieth of a core."""
_MOST_RUNS = 12
"""A live display that is taller than the terminal cannot be redrawn."""


class LiveProgress:
    """A rich display on a terminal, one changing line in a notebook, and elsewhere a line now and then."""

    def __init__(self, db: Database, runs: Sequence[Run], console: Console) -> None:
        self._db, self._runs, self._console = db, runs, console
        is_screen = console.is_terminal and not (console.is_dumb_terminal or is_a_notebook())
        self._is_quick, self._line_length = is_screen or is_a_notebook(), 0
        self._live = Live(console=console, auto_refresh=False, transient=True) if is_screen else None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="progress", daemon=True)
        self._first: tuple[float, int] | None = None
        self._latest: Job | None = None
        self._telling = {m.id for run in runs for m in run.judges or run.evaluators}

    def note(self, outcomes: Sequence[Outcome]) -> None:
        """Remember which grade to show as the latest."""
        for outcome in outcomes:
            if outcome.status is Status.OK and outcome.job.evaluator_id in self._telling:
                self._latest = outcome.job

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        if self._line_length:
            self._rewrite("")
        if self._live:
            with contextlib.suppress(OSError):  # The terminal may have gone.
                self._live.stop()

    def _follow(self) -> None:
        pause = 0 if self._is_quick else 2.0
        while not self._closing.wait(pause):
            began = time.thread_time()
            with contextlib.suppress(StorageError, OSError):  # The feeder is the one to report these.
                self._show([summarise_run(self._db, run) for run in reloaded(self._db, self._runs)])
            least = _SECONDS_BETWEEN_FRAMES if self._is_quick else _SECONDS_BETWEEN_LINES
            # The first reading also pays for imports.
            pause = max(least, _IDLE_TIMES_BUSY * (time.thread_time() - began) if pause else 0)

    def _show(self, summaries: Sequence[RunSummary]) -> None:
        bars = {
            "Answers": (
                sum(s.answered + s.failed_answers + s.missing_answers for s in summaries),
                sum(s.expected_answers for s in summaries),
            ),
            "Grades": (
                sum(s.graded + s.failed_evaluations for s in summaries),
                sum(s.expected_evaluations for s in summaries),
            ),
        }
        bars = {name: counts for name, counts in bars.items() if counts[1]}
        status = self._status(summaries)
        scored = [summary for summary in summaries if has_scores(summary.run)]
        if self._live:
            parts = Group(
                "", _bars(bars), plain(status), "", for_terminal(_scores(scored)), "", self._sample()
            )
            self._live.update(parts, refresh=True)
        else:
            progress = ", ".join(f"{name.lower()} {done:,}/{total:,}" for name, (done, total) in bars.items())
            is_judged = any(s.overall for s in scored) and not any(s.doubted_judges for s in scored)
            of_each = overall_text if is_judged else accuracy_text
            means = "; ".join(map(of_each, scored)) if len(scored) <= _MOST_RUNS else ""
            line = " · ".join(filter(None, (progress.capitalize(), means and f"so far {means}", status)))
            if is_a_notebook():
                self._rewrite(printable(line))
            else:
                self._console.print(plain(line), soft_wrap=True)

    def _rewrite(self, line: str) -> None:
        print(f"\r{line:{self._line_length or 1}}", end="", file=self._console.file, flush=True)
        self._line_length = len(line)

    def _sample(self) -> Table:
        """The latest grade, with its question and the end of its answer."""
        table, job = Table.grid(padding=(0, 2)), self._latest
        if job is None:
            return table
        run, width = next(run for run in self._runs if run.id == job.run_id), self._console.width - 12
        answer = next(a for a in answer_records(self._db, run, [job.position]) if a["repeat"] == job.repeat)
        grades = grade_records(self._db, run, [job.position])
        grade = next(g for g in grades if (g["repeat"], g["evaluator_id"]) == (job.repeat, job.evaluator_id))
        scores = ", ".join(f"{name} {value:g}" for name, value in grade["scores"].items())
        scores = grade["detail"].get("in_words", scores)
        ending = " ".join(answer["answer"][-4 * width :].split())
        lines = {
            "Question": answer["question"],
            "Answer": ending if len(ending) <= width else "…" + ending[1 - width :],
            "Grade": f"{scores}. {grade['feedback']}",
        }
        for heading, text in lines.items():
            table.add_row(plain(heading, "dim"), plain(shorten(text, width)))
        return table

    def _status(self, summaries: Sequence[RunSummary]) -> str:
        spending = [part for summary in summaries for part in summary.spending]
        cap = self._runs[0].batch.cap_nano
        owed, now = sum(summary.owed for summary in summaries), time.monotonic()
        self._first = self._first or (now, owed)
        done = self._first[1] - owed
        parts = (
            describe_spent(spending, cap),
            f"retries {sum(part.failed_requests for part in spending):,}",
            f"failed {sum(s.failed_answers + s.failed_evaluations for s in summaries):,}",
            f"about {duration(owed * (now - self._first[0]) / done)} left" if done > 0 else "",
        )
        return " · ".join(filter(None, parts))


def _bars(bars: dict[str, tuple[int, int]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for name, (done, total) in bars.items():
        table.add_row(name, ProgressBar(total, done, width=40, complete_style="cyan"), f"{done:,}/{total:,}")
    return table


def _scores(summaries: Sequence[RunSummary]) -> Grid:
    rows = [
        [s.run.name, overall_text(s), accuracy_text(s), f"{s.answered:,}"] for s in summaries[:_MOST_RUNS]
    ]
    rest = [f"And {len(summaries) - _MOST_RUNS:,} more."] * (len(summaries) > _MOST_RUNS)
    headers = ["So far", overall_title(summaries), "Accuracy", "Answered"]
    return Grid(title="", headers=headers, rows=rows, notes=rest, warnings=judge_warnings(summaries))
