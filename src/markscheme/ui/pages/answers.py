"""Answers: find a question, and read what each model said and how it was graded."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from markscheme.analysis import outcomes
from markscheme.analysis.outcomes import FILTERS, SUSPECT, Versions
from markscheme.analysis.results import RunResults
from markscheme.core.columns import own_id
from markscheme.database import Database
from markscheme.database.questions import question_at
from markscheme.reports.scores import judge_warnings
from markscheme.ui import address, answer_view, store, widgets
from markscheme.ui.board import Place, strip_board

_STRIP = 36
_ALL = FILTERS[0]
_AS_FILTERED = 0
"""In the choice of repeats, which are otherwise counted from 1."""


def show() -> None:
    widgets.heading("Answers", "Read each model's answer beside the reference, with every grade.")
    if not (known := store.benchmark_runs()):
        advice = "After a run, this is where you see why a model lost a question."
        widgets.empty_state("No answers yet", advice, link=True)
        return
    if not ((runs := widgets.choose_runs(known)) and (db := store.database())):
        return
    if (opened := st.session_state.pop("opened_question", None)) is not None:
        repeat = st.session_state.pop("opened_repeat", 0) + 1
        st.session_state.update(question=opened, repeat=repeat, filter=_ALL, search="")
    which, words = _filters()
    loaded = store.outlines_of(runs) if which == _ALL else store.analysis_of(runs).results
    found = outcomes.find_questions(db, loaded, which, words)
    if not found.size:
        hint = "It takes two answers that agree against the reference. " if which == SUSPECT else ""
        widgets.empty_state("No question matches", f"{hint}Try another filter, other words or other runs.")
        return
    warnings = st.container()
    _browse(db, loaded, which, found)
    # Last, since they take every grade of every run, and the answers need not wait for that.
    with warnings:
        widgets.warn(judge_warnings(store.analysis_of(runs).summaries))


def _filters() -> tuple[str, str]:
    which, words = address.keep("filter", _ALL, among=FILTERS), address.keep("search", "")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "Show",
            FILTERS,
            required=True,
            key="filter",
            on_change=_open,
            label_visibility="collapsed",
            wrap=True,
            persist_state="session",
        )
        st.text_input(
            "Search",
            key="search",
            type="search",
            placeholder="Search questions, ids and answers",
            label_visibility="collapsed",
            persist_state="session",
        )
    return which, words or ""


def _open(version: int = 0) -> None:
    st.session_state.update(question=version, repeat=_AS_FILTERED)


def _browse(db: Database, loaded: Sequence[RunResults], which: str, found: Versions) -> None:
    here = np.flatnonzero(found == address.keep("question", 0))
    number = int(here[0]) if here.size else 0
    first, column = number // _STRIP * _STRIP, number % _STRIP
    repeats = max(results.run.batch.repeats for results in loaded)
    repeat = address.keep("repeat", _AS_FILTERED, among=range(repeats + 1 if repeats > 1 else 1))
    places = [_places(results, found[first : first + _STRIP], which) for results in loaded]
    for results, row in zip(loaded, places, strict=True):
        if (place := row[column]) and 0 < repeat <= results.run.batch.repeats:
            row[column] = place[0], repeat - 1
    graded = [
        outcomes.graded_at(db, results, [place[0] for place in row if place])
        for results, row in zip(loaded, places, strict=True)
    ]
    if (clicked := strip_board(graded, places, column)) is not None:
        _open(clicked)
        st.rerun()
    having = [(results, at) for results, row in zip(graded, places, strict=True) if (at := row[column])]
    question = question_at(db, having[0][0].run, having[0][1][0])
    with st.container(horizontal=True, vertical_alignment="center"):
        _step_buttons(found, number)
        about = (str(value) for key in ("topic", "difficulty") if (value := question.metadata.get(key)))
        names = own_id(question.metadata), *about, question.source_file, question.name
        widgets.facts([f"{number + 1:,} of {found.size:,}", *names])
        if repeats > 1:
            _choose_repeat(repeats, which)
    answer_view.show_question(question, answer_view.references(question, [each.run for each, _ in having]))
    unsaid = {name: value for name, value in question.metadata.items() if str(value) not in names}
    answer_view.show_columns(unsaid, "The question's own columns")
    for card, (results, place) in zip(widgets.abreast(len(having)), having, strict=True):
        with card:
            answer_view.show_answer(db, results, *place)


def _places(results: RunResults, versions: Versions, which: str) -> list[Place | None]:
    repeats = outcomes.repeats_to_show(results, which)
    return [None if at is None else (at, int(repeats[at])) for at in outcomes.positions_of(results, versions)]


def _step_buttons(found: Versions, number: int) -> None:
    for label, icon, to in (("Previous", "chevron_left", number - 1), ("Next", "chevron_right", number + 1)):
        is_there = 0 <= to < found.size
        version = int(found[to]) if is_there else 0
        st.button(label, icon=f":material/{icon}:", disabled=not is_there, on_click=_open, args=(version,))


def _choose_repeat(repeats: int, which: str) -> None:
    usual = "First answered" if which == _ALL else "First that matches"
    st.selectbox(
        "Repeat",
        range(repeats + 1),
        format_func=lambda number: f"Repeat {number}" if number else usual,
        key="repeat",
        label_visibility="collapsed",
        width=190,
    )
