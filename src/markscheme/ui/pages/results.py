"""Results: which run to use, at what price, and how far the figure can be trusted."""

from collections.abc import Callable, Sequence

import streamlit as st

from markscheme.analysis.measures import shared_measures, usual_measure
from markscheme.core.text import printable
from markscheme.database.batches import Run
from markscheme.reports.document import HTML_FILE
from markscheme.ui import address, store, widgets
from markscheme.ui.results.downloads import csv_files, html_report
from markscheme.ui.results.findings import Findings, find
from markscheme.ui.results.views import views_of
from markscheme.ui.wording import LABELS


def show() -> None:
    title, downloads = st.columns([3, 2], vertical_alignment="center")
    with title:
        widgets.heading("Results", "See which model to use, at what price, and how far to trust the figure.")
    if not (known := store.benchmark_runs()):
        advice = "After a run, this page gives the verdict, the leaderboard and a report to send."
        widgets.empty_state("No results yet", advice, link=True)
        return
    left, right = st.columns([2, 1])
    with left:
        if not (runs := widgets.choose_runs(known)):
            return
        rivals = store.rivals(known)
        if rivals.left_out and rivals.ids == [run.id for run in runs]:
            widgets.note(" ".join(rivals.left_out))
    with right.container(horizontal=True):
        choices = (_choose_score(runs), *_choose_aim()) if shared_measures(runs) else (None, None, None)
    found = find(store.analysis_of(runs), *choices)
    with downloads.container(horizontal=True, horizontal_alignment="right"):
        _download("CSV files", "results.zip", lambda: csv_files(found))
        if found.comparison or found.preferences:
            _download("HTML report", HTML_FILE, lambda: html_report(found))
    widgets.warn(found.doubts)
    widgets.verdict(found.advice)
    if found.grounds:
        widgets.note(found.grounds)
    widgets.warn(found.warnings)
    _show_tabs(found)


def _choose_score(runs: Sequence[Run]) -> str | None:
    """None for the usual one. If the runs lack the score, the box is empty: no other stands in for it."""
    measures, usual = shared_measures(runs), usual_measure(runs)
    usual_name = usual.name if usual else ""

    def remember() -> None:
        picked = st.session_state["by_box"] or ""
        st.session_state["by"] = "" if picked == usual_name else picked

    asked = address.keep("by", "")
    wanted = asked or usual_name
    st.session_state["by_box"] = wanted if wanted in measures else None
    st.selectbox(
        "Rank by",
        list(measures),
        format_func=lambda name: printable(f"By {name}"),
        key="by_box",
        on_change=remember,
        placeholder="Rank by",
        label_visibility="collapsed",
    )
    return asked or None


def _choose_aim() -> tuple[str | None, str | None]:
    """The gap and the bar, as typed."""
    gap, bar = (address.keep(key, "").strip() or None for key in ("gap", "good_enough"))
    with st.popover("Aim", type="primary" if gap or bar else "secondary"):
        st.text_input(
            LABELS["good_enough"], key="good_enough", placeholder="Such as 80%", persist_state="session"
        )
        widgets.note("Pick the cheapest run that reaches this score.")
        st.text_input(LABELS["gap"], key="gap", placeholder="Such as 5%", persist_state="session")
        widgets.note("Or else pick a run that is within this much of the best.")
    return gap, bar


def _download(label: str, name: str, make: Callable[[], bytes]) -> None:
    st.download_button(label, make, name, icon=":material/download:", on_click="ignore")


def _show_tabs(found: Findings) -> None:
    if not (views := views_of(found)):
        return
    address.keep("view", next(iter(views)), among=views)
    for tab, view in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view()
