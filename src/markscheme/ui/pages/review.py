"""Review: mark a random sample blind, and see the score that your marks correct."""

from collections.abc import Callable, Sequence

import streamlit as st

from markscheme.analysis.results import RunResults
from markscheme.analysis.summary import out_of
from markscheme.core.columns import CONTEXT
from markscheme.core.records import Status
from markscheme.core.text import counted, shorten
from markscheme.database import Database
from markscheme.features.review import sampling
from markscheme.features.review.labels import FEWEST_LABELS, corrections, draw, load_labels
from markscheme.features.review.report import corrections_grid
from markscheme.features.review.sampling import Item
from markscheme.ui import address, answer_view, store, widgets
from markscheme.ui.assets import asset

_MARKS = {"Right": 1.0, "Partly": 0.5, "Wrong": 0.0, "Cannot say": None}
_KEYS = {"Right": "Y", "Partly": "P", "Wrong": "N", "Cannot say": "S"}
"""The same letters as `markscheme review`."""
_MOST_FROM_A_RUN = 1000
_listen_for_keys = st.components.v2.component("markscheme_review_keys", js=asset("review_keys.js"))


def show() -> None:
    widgets.heading("Review", "Mark a random sample yourself, with no names or grades, to correct the score.")
    if not (known := store.benchmark_runs()):
        advice = "After a run, a few dozen marks of your own show how far its grading can be trusted."
        widgets.empty_state("Nothing to review yet", advice, link=True)
        return
    left, right = st.columns([4, 1], vertical_alignment="bottom")
    with left:
        runs = widgets.choose_runs(known)
    size = address.keep("review_size", sampling.DEFAULT_SAMPLE, among=range(1, _MOST_FROM_A_RUN + 1))
    right.number_input(
        "Answers from each run", 1, _MOST_FROM_A_RUN, step=10, key="review_size", persist_state="session"
    )
    if not (runs and (db := store.database())):
        return
    _listen_for_keys(
        data={"keys": [*_KEYS.values()], "runs": str([run.id for run in runs])}, key="review-keys"
    )
    outlines = store.outlines_of(runs)
    sample = sampling.sample_of(db, outlines, size)
    jobs, waiting = list(sample.jobs), [job for job in sample.jobs if job not in sample.seen]
    st.progress(
        len(sample.seen) / len(jobs), f"{len(sample.seen):,} of {counted(len(jobs), 'answer')} marked"
    )
    if advice := _still_needed(db, outlines, size):
        widgets.note(advice)
    revisited = st.session_state.get("revisited")
    job = revisited if revisited in jobs else next(iter(waiting), None)
    place = jobs.index(job) if job else len(jobs)
    item = job and sampling.load_item(db, job)
    if item:
        _show_item(item)
    else:
        widgets.empty_state("The sample is marked", "Draw more answers from each run to narrow the interval.")
    with st.container(horizontal=True):
        if item:
            _buttons(db, item)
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
        widgets.table(corrections_grid(corrections(db, store.analysis_of(runs).results), with_advice=False))


def _still_needed(db: Database, outlines: Sequence[RunResults], size: int) -> str:
    """For a corrected score. Only a total is given, since a count for each run would name the authors."""
    lacking, is_too_small, are_short = 0, False, []
    for results in outlines:
        statuses, drawn = load_labels(db, results.run).statuses, draw(results)
        can_count = ~statuses.are(Status.ABSTAINED)[drawn]
        if can_count.sum() < FEWEST_LABELS:
            are_short.append(results.run.name)
            continue
        lacking += max(FEWEST_LABELS - int(statuses.are(Status.OK)[drawn][:size].sum()), 0)
        is_too_small |= can_count[:size].sum() < FEWEST_LABELS
    said = [
        lacking and f"Mark at least {lacking:,} more here.",
        is_too_small and "Raise “Answers from each run” to draw them.",
        lacking and len(outlines) > 1 and "With fewer runs chosen, it takes fewer.",
        are_short and f"There are too few answers for that in {shorten(', '.join(are_short), 120)}.",
    ]
    advice = " ".join(words for words in said if isinstance(words, str))
    return advice and f"A corrected score needs {FEWEST_LABELS} of your marks on each run. {advice}"


def _show_item(item: Item) -> None:
    answer_view.show_question(item.question, {"Reference": item.reference})
    with st.container(border=True):
        widgets.caption("Answer")
        answer_view.show_reply(item.question, item.reply)
        # Its other columns may hold a name or a mark.
        answer_view.show_columns({name: v for name, v in item.reply.columns.items() if name == CONTEXT})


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
            key=f"mark-{_KEYS[words]}-{item.name}",
            on_click=save,
            args=(mark,),
        )
    if item.label:
        given = next((words for words, mark in _MARKS.items() if mark == item.label.mark), item.label.mark)
        widgets.tag(f"Your mark: {given}")
