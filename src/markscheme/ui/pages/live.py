"""Live: a batch's squares filling in, and its latest answers."""

import math
from collections.abc import Sequence

import streamlit as st

from markscheme.analysis.outcomes import Outcome, latest_positions, outcomes
from markscheme.analysis.results import OVERALL
from markscheme.analysis.statistics.means import mean_along
from markscheme.analysis.tables import Analysis
from markscheme.core.text import printable, shorten
from markscheme.database import transcripts
from markscheme.database.batches import Run
from markscheme.reports.grid import ABSENT, Grid, duration
from markscheme.ui import address, going, run_progress, store, widgets
from markscheme.ui.answer_view import MARKS

_LATEST = 6


def show() -> None:
    title, choice = st.columns([3, 2], vertical_alignment="center")
    with title:
        widgets.heading("Live", "Each square is an answer. Click one to read it.")
    if run_progress.is_starting():
        return
    if not (runs := store.benchmark_runs()):
        advice = (
            "Start one here or with “markscheme run” in a terminal, and its squares fill in on this page."
        )
        widgets.empty_state("No run to watch yet", advice, link=True)
        return
    with choice:
        batch_id = _choose_batch(runs)
    run_progress.follow(batch_id, _latest_answers)


def _choose_batch(runs: Sequence[Run]) -> int:
    """The latest, unless the user has picked another."""
    batches: dict[int, list[Run]] = {}
    for run in runs:
        batches.setdefault(run.batch.id, []).append(run)
    latest, marks = max(batches), going.marks(runs)

    def described(batch_id: int) -> str:
        labels = shorten(", ".join(run.name for run in batches[batch_id]), 40)
        first = batches[batch_id][0]
        return printable(f"Run {first.id}{marks[first.id]} · {first.timestamp:%d %b %H:%M} UTC · {labels}")

    def remember() -> None:
        picked = st.session_state["batch_box"]
        st.session_state["batch"] = 0 if picked == latest else picked

    st.session_state["batch_box"] = address.keep("batch", 0, among=batches) or latest
    order = sorted(batches, reverse=True)
    return st.selectbox(
        "Batch",
        order,
        format_func=described,
        key="batch_box",
        on_change=remember,
        label_visibility="collapsed",
    )


def _latest_answers(analysis: Analysis) -> None:
    rows = []
    for results in analysis.results:
        marks, overall = outcomes(results), mean_along(results.panel_scores(OVERALL), 2)
        positions = latest_positions(analysis.db, results, _LATEST)
        for record in transcripts.answer_records(analysis.db, results.run, positions):
            at = record["position"], record["repeat"]
            said = record["error"] or _as_maths(record["final_answer"]) or record["answer"] or ""
            cells = [
                *(results.run.name, record["question"], said),
                MARKS[Outcome(str(marks[at]))][0],
                ABSENT
                if math.isnan(overall[at])
                else format(overall[at], ".0%" if results.run.gives_shares else ".1f"),
                duration(record["latency_seconds"]),
            ]
            rows.append((record["stored_at"], cells))
    newest = [cells for _, cells in sorted(rows, reverse=True)[:_LATEST]]
    headers = ["Run", "Question", "Answer", "Mark", "Judges", "Time"]
    if newest:
        grid = Grid(title="Latest answers", headers=headers, rows=newest, text_columns=(0, 1, 2, 3))
        widgets.maths_table(grid, {1: 64, 2: 28}, "latest")


def _as_maths(result: str | None) -> str | None:
    """The checker stores what was inside the box, with no delimiters around it."""
    return f"\\({result}\\)" if result and "\\" in result and "$" not in result else result
