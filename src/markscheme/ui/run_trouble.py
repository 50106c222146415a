"""Why a batch is not getting on: what its provider is doing, what has failed, or why it stopped."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from markscheme.analysis.summary import RunSummary
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted, shorten
from markscheme.database import Database
from markscheme.database.batches import Run
from markscheme.database.transcripts import failures_by_cause
from markscheme.reports.grid import Grid, duration
from markscheme.ui import widgets, wording

_TAIL_BYTES = 16_000
_QUIET_SECONDS = 20
_LOGGED = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]+ (.*)$", re.MULTILINE)
_TROUBLE = re.compile(r", attempt \d+: | is down\. | is set aside: |: gave up, ")


def while_running(summaries: Sequence[RunSummary]) -> None:
    progress = [(summary.run.id, summary.run.batch.epoch, summary.owed) for summary in summaries]
    if st.session_state.get("progress", (None, 0))[0] != progress:
        st.session_state["progress"] = progress, time.monotonic()
    quiet = time.monotonic() - st.session_state["progress"][1]
    lines, age = _log_of(summaries[0].run)
    # Nothing is logged when a retry works, so trouble is over once replies have come after it.
    is_current = age < quiet + _QUIET_SECONDS
    said = (
        [f"{duration(age)} ago: {lines[-1]}"] if lines and is_current and _TROUBLE.search(lines[-1]) else []
    )
    if quiet > _QUIET_SECONDS:
        said.append(f"Nothing has come back for {duration(quiet)}. Stop keeps whatever is stored.")
    widgets.warn(said)


def why_stopped(summaries: Sequence[RunSummary]) -> None:
    run = summaries[0].run
    lines, _ = _log_of(run)
    has_failures = any(summary.failed_answers + summary.failed_evaluations for summary in summaries)
    has_ended = any(line.startswith("Ended.") for line in lines) if lines else has_failures
    if run.batch.stop_reason and (has_ended or not lines):
        widgets.warn([run.batch.stop_reason])
    elif has_ended:
        widgets.warn(["Some requests failed, and count in no score. Resume tries them again."])
    else:
        reason = "Its process ended before the run did: it was killed, or the machine went down."
        widgets.warn([f"{reason} Resume buys only what is not stored."])


def failures(db: Database, summaries: Sequence[RunSummary]) -> None:
    failed = [summary.run for summary in summaries if summary.failed_answers + summary.failed_evaluations]
    rows = [
        [group["model"], f"{group['count']:,}", wording.reworded(shorten(group["message"] or "", 300))]
        for run in failed
        for group in failures_by_cause(db, run)
    ]
    if rows:
        total = sum(summary.failed_answers + summary.failed_evaluations for summary in summaries)
        headers = ["Model", "Times", "For example"]
        widgets.table(Grid(title=counted(total, "failure"), headers=headers, rows=rows, text_columns=(0, 2)))


def _log_of(run: Run) -> tuple[list[str], float]:
    """The last lines since it was started or resumed, and the seconds since the very last."""
    folder = Path(Experiment().over(run.batch.settings).results_dir).expanduser()
    try:
        with (folder / Path(run.folder or "").name / "run.log").open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            lines = _LOGGED.findall(log.read().decode("utf-8", "replace"))
            age = max(time.time() - os.fstat(log.fileno()).st_mtime, 0)
    except OSError:  # It was started in another folder, or on another machine.
        return [], 0
    starts = [place for place, line in enumerate(lines) if line.startswith("Started on ")]
    return lines[max(starts, default=0) :], age
