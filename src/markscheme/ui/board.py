"""The rows of squares: one row a run, one square an answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from markscheme.analysis.outcomes import Outcome, distinctions, outcomes
from markscheme.analysis.results import RunResults
from markscheme.analysis.summary import RunSummary, describe_cost
from markscheme.analysis.tables import Analysis
from markscheme.core.text import printable
from markscheme.reports.grid import duration
from markscheme.reports.scores import accuracy_text, overall_text, overall_title, shows_accuracy
from markscheme.ui.assets import asset

Place = tuple[int, int]
"""An answer's position and repeat."""

_board = st.components.v2.component("markscheme_board", css=asset("board.css"), js=asset("board.js"))


def race_board(analysis: Analysis, positions: range, *, is_running: bool) -> int | None:
    """Every repeat of these questions, under each run's figures. Returns the version of a clicked one."""
    is_whole = not any(summary.owed for summary in analysis.summaries)
    badges = distinctions(analysis.summaries) if is_whole else {}
    rows = []
    for results, summary in zip(analysis.results, analysis.summaries, strict=True):
        shown = [position for position in positions if position < results.run.question_count]
        rows.append(
            _row(results, np.repeat(shown, results.run.batch.repeats).tolist(), outcomes(results)[shown].flat)
            | {
                "seconds": np.nan_to_num(results.latency_seconds[shown]).ravel().tolist(),
                "figures": _figures(summary),
                "badges": badges.get(results.run.id, []),
            }
        )
    has_marks = any(summary.run.gives_shares for summary in analysis.summaries)
    data = {"rows": rows, "replay": not is_running, "partMarks": has_marks}
    if not (clicked := _mount("race", analysis.results, data)):
        return None
    version, st.session_state["opened_repeat"] = clicked
    return version


def strip_board(
    loaded: Sequence[RunResults], places: Sequence[Sequence[Place | None]], chosen: int
) -> int | None:
    """Each run's answers at its own `places`, with one column marked. Returns as `race_board` does."""
    rows: list[dict[str, Any]] = []
    for results, own in zip(loaded, places, strict=True):
        marks = outcomes(results)
        codes = [marks[place] if place else Outcome.OWED for place in own]
        positions = [place[0] if place else None for place in own]
        rows.append(_row(results, positions, codes) | {"figures": [], "badges": []})
    clicked = _mount("strip", loaded, {"rows": rows, "compact": True, "chosen": chosen})
    return clicked[0] if clicked else None


def _row(results: RunResults, positions: Sequence[int | None], codes: Any) -> dict[str, Any]:
    label = printable(results.run.name)
    return {"run": results.run.id, "label": label, "positions": positions, "codes": "".join(codes)}


def _figures(summary: RunSummary) -> list[tuple[str, str]]:
    return [
        *([(overall_title([summary]), overall_text(summary))] if summary.run.judges else []),
        *([("Total", str(summary.total))] if summary.total else []),
        *(
            [("Accuracy", accuracy_text(summary))]
            if summary.run.checker and shows_accuracy([summary])
            else []
        ),
        ("Answered", f"{summary.answered:,}/{summary.expected_answers:,}"),
        ("Median", duration(summary.latency_median)),
        ("Spent", describe_cost(summary.spending)),
    ]


def _mount(key: str, loaded: Sequence[RunResults], data: Mapping[str, Any]) -> tuple[int, int] | None:
    """A clicked square's question version, and in a row of every repeat, which it is."""
    clicked = _board(data=data, key=key, on_opened_change=lambda: None).get("opened") or {}
    for results in loaded if clicked else ():
        if results.run.id == clicked["run"] and clicked["position"] in range(results.run.question_count):
            return int(results.versions[clicked["position"]]), clicked["index"] % results.run.batch.repeats
    return None
