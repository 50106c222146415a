"""Answers: find a question, and read what each model said and how it was graded."""

import numpy as np
import streamlit as st

from markscheme.analysis.outcomes import FILTERS, SUSPECT, Versions, find_questions, positions_of
from markscheme.analysis.tables import Analysis
from markscheme.database.questions import question_at
from markscheme.reports.scores import judge_warnings
from markscheme.ui import answer_view, store, widgets
from markscheme.ui.board import strip_board

_STRIP = 36


def show() -> None:
    widgets.heading("Answers", "Each model's answer beside the reference, with every grade.")
    if not (known := store.benchmark_runs()):
        advice = "After a run, this is where you see why a model lost a question."
        widgets.empty_state("No answers yet", advice, link=True)
        return
    if not (runs := widgets.choose_runs(known)):
        return
    analysis = store.analysis_of(runs)
    if (opened := st.session_state.pop("opened_question", None)) is not None:
        st.session_state.update(question=opened, filter=FILTERS[0], search="")
    which, words = _filters()
    found = find_questions(analysis.db, analysis.results, which, words)
    if not found.size:
        hint = "It takes two answers that agree against the reference. " if which == SUSPECT else ""
        widgets.empty_state("No question matches", f"{hint}Try another filter, other words or other runs.")
        return
    widgets.warn(judge_warnings(analysis.summaries))
    here = np.flatnonzero(found == st.session_state.get("question", 0))
    place = int(here[0]) if here.size else 0
    first = place // _STRIP * _STRIP
    positions = [positions_of(results, found[first : first + _STRIP]) for results in analysis.results]
    if (clicked := strip_board(analysis, positions, place - first)) is not None:
        _open(clicked)
        st.rerun()
    _read(analysis, [row[place - first] for row in positions], found, place)


def _filters() -> tuple[str, str]:
    st.session_state.setdefault("filter", FILTERS[0])
    with st.container(horizontal=True, vertical_alignment="center"):
        which = st.segmented_control(
            "Show",
            FILTERS,
            required=True,
            key="filter",
            on_change=_open,
            label_visibility="collapsed",
            persist_state="session",
        )
        words = st.text_input(
            "Search",
            key="search",
            type="search",
            placeholder="Search questions and answers",
            label_visibility="collapsed",
            persist_state="session",
        )
    return which or FILTERS[0], words or ""


def _open(version: int = 0) -> None:
    st.session_state["question"] = version


def _read(analysis: Analysis, positions: list[int | None], found: Versions, place: int) -> None:
    having = [
        (results, at) for results, at in zip(analysis.results, positions, strict=True) if at is not None
    ]
    question = question_at(analysis.db, having[0][0].run, having[0][1])
    repeats = max(results.run.batch.repeats for results, _ in having)
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, icon, to in (
            ("Previous", "chevron_left", place - 1),
            ("Next", "chevron_right", place + 1),
        ):
            is_there = 0 <= to < found.size
            version = int(found[to]) if is_there else 0
            st.button(
                label, icon=f":material/{icon}:", disabled=not is_there, on_click=_open, args=(version,)
            )
        about = (question.metadata.get(key) for key in ("topic", "difficulty"))
        widgets.facts(
            [
                f"{place + 1:,} of {found.size:,}",
                *(str(v) for v in about if v),
                question.source_file,
                question.name,
            ]
        )
        repeat = 0
        if repeats > 1:
            repeat = st.selectbox(
                "Repeat",
                range(repeats),
                format_func=lambda n: f"Repeat {n + 1}",
                label_visibility="collapsed",
                width=130,
            )
        plain = st.toggle("Plain text", help="Show the text exactly as it is stored, ready to copy.")
    answer_view.show_question(question, plain=plain)
    having = [(results, at) for results, at in having if repeat < results.run.batch.repeats]
    for card, (results, position) in zip(widgets.abreast(len(having)), having, strict=True):
        with card:
            answer_view.show_answer(analysis.db, results, position, repeat, plain=plain)
