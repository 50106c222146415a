"""Review: mark a random sample blind, and see the score that your marks correct."""

from collections.abc import Callable

import streamlit as st

from markscheme.analysis.summary import out_of
from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.features.review import sampling
from markscheme.features.review.sampling import Item
from markscheme.reports import overview
from markscheme.ui import answer_view, store, widgets

_MARKS = {"Right": 1.0, "Partly": 0.5, "Wrong": 0.0, "Cannot say": None}
_KEYS = {"Right": "Y", "Partly": "P", "Wrong": "N", "Cannot say": "S"}
"""The same letters as `markscheme review`."""


def show() -> None:
    widgets.heading("Review", "Mark a random sample yourself, with no names or grades, to correct the score.")
    if not (known := store.benchmark_runs()):
        advice = "After a run, a few dozen marks of your own show how far its grading can be trusted."
        widgets.empty_state("Nothing to review yet", advice, link=True)
        return
    left, right = st.columns([4, 1], vertical_alignment="bottom")
    with left:
        runs = widgets.choose_runs(known)
    size = right.number_input(
        "Answers from each run",
        1,
        1000,
        sampling.DEFAULT_SAMPLE,
        10,
        key="review_size",
        persist_state="session",
    )
    if not runs:
        return
    analysis = store.analysis_of(runs)
    sample = sampling.sample_of(analysis.db, analysis.results, size)
    jobs, waiting = list(sample.jobs), [job for job in sample.jobs if job not in sample.seen]
    st.progress(
        len(sample.seen) / len(jobs), f"{len(sample.seen):,} of {counted(len(jobs), 'answer')} marked"
    )
    revisited = st.session_state.get("revisited")
    job = revisited if revisited in jobs else next(iter(waiting), None)
    place = jobs.index(job) if job else len(jobs)
    item = job and sampling.load_item(analysis.db, job)
    if item:
        _show_item(item)
    else:
        widgets.empty_state("The sample is marked", "Draw more answers from each run to narrow the interval.")
    with st.container(horizontal=True):
        if item:
            _buttons(analysis.db, item)
        st.space("stretch")
        earlier = {"revisited": jobs[place - 1]}
        st.button(
            "Back",
            icon=":material/undo:",
            disabled=not place,
            on_click=st.session_state.update,
            args=(earlier,),
        )
    # Seeing a run's figure move after a mark would give away whose answer it was.
    if sample.seen and (not waiting or st.toggle("Show the corrected score so far")):
        widgets.tables(overview.sections(analysis, ["labels"]))


def _show_item(item: Item) -> None:
    answer_view.show_question(item.question)
    with st.container(border=True):
        widgets.caption("Answer")
        widgets.passage(item.answer if item.answer.strip() else "(The reply holds no text.)")


def _marks_box(item: Item, save: Callable[[float | None], None]) -> None:
    least, most = map(float, item.marks_allowed)
    key = f"{item.name}-marks"

    def save_typed() -> None:
        if (typed := st.session_state[key]) is not None:
            save(item.share_for(f"{typed:f}"))

    with (
        st.form(f"{item.name}-form", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        given = None if item.marks_given is None else float(item.marks_given)
        st.number_input(f"Marks, out of {most:g}", least, most, given, 1.0, "%g", key, width=200)
        st.form_submit_button("Save", type="primary", on_click=save_typed)
        st.form_submit_button("Cannot say", on_click=save, args=(None,))
    if item.label:
        widgets.tag(f"Your mark: {'Cannot say' if given is None else out_of(given, most)}")


def _buttons(db: Database, item: Item) -> None:
    def save(mark: float | None) -> None:
        sampling.save_labels(db, [(item, item.relabelled(mark))])
        st.session_state.pop("revisited", None)

    if item.out_of:
        _marks_box(item, save)
        return
    for words, mark in _MARKS.items():
        st.button(
            words,
            shortcut=_KEYS[words],
            type="primary" if item.label and item.label.mark == mark else "secondary",
            # A key of its own, so that a double click cannot mark the next answer unseen.
            key=f"{item.name}-{words}",
            on_click=save,
            args=(mark,),
        )
    if item.label:
        given = next((words for words, mark in _MARKS.items() if mark == item.label.mark), item.label.mark)
        widgets.tag(f"Your mark: {given}")
