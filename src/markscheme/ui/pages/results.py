"""Results: which run to use, at what price, and how far the figure can be trusted."""

import dataclasses
from collections.abc import Callable

import streamlit as st

from markscheme.analysis.aims import chosen_gap
from markscheme.analysis.comparison import Comparison, compare_runs
from markscheme.analysis.decision import decide
from markscheme.analysis.measures import shared_measures
from markscheme.analysis.verdict import verdict
from markscheme.core.text import printable
from markscheme.reports import charts, comparison_tables, overview, scores
from markscheme.reports.document import HTML_FILE, as_html
from markscheme.reports.document.contents import part_for
from markscheme.reports.export import as_zip
from markscheme.reports.task_reports import marking_report_for, report_for, task_charts, task_grids
from markscheme.ui import store, widgets
from markscheme.ui.themed_charts import draw

_GROUPINGS = {"topic": "Topic", "difficulty": "Difficulty", "tier": "Tier", "source_file": "File"}


def show() -> None:
    title, downloads = st.columns([3, 2], vertical_alignment="center")
    with title:
        widgets.heading("Results", "Which to use, at what price, and how far to trust it.")
    if not (known := store.benchmark_runs()):
        advice = "After a run, this page gives the verdict, the leaderboard and a report to send."
        widgets.empty_state("No results yet", advice, link=True)
        return
    left, right = st.columns([4, 1])
    with left:
        if not (runs := widgets.choose_runs(known)):
            return
    analysis = store.analysis_of(runs)
    by = right.selectbox(
        "Rank by",
        list(shared_measures(runs)),
        format_func=lambda name: printable(f"By {name}"),
        label_visibility="collapsed",
    )
    row = downloads.container(horizontal=True, horizontal_alignment="right")
    _download(row, "CSV files", "results.zip", lambda: as_zip(analysis))
    comparison = compare_runs(analysis, by)
    _download(
        row, "HTML report", HTML_FILE, lambda: as_html([part_for(comparison)], "Benchmark report").encode()
    )
    widgets.warn(comparison_tables.doubts(comparison))
    decision = decide(comparison)
    widgets.verdict(decision.advice)
    if decision.grounds:
        widgets.note(decision.grounds)
    widgets.warn(comparison_tables.warnings(comparison))
    views = dict(_VIEWS)
    if not any(map(report_for, runs)):
        del views["Task"]
    if not any(map(marking_report_for, runs)):
        del views["Marks"]
    for tab, view in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view(comparison)


def _download(
    row: st.delta_generator.DeltaGenerator, label: str, name: str, make: Callable[[], bytes]
) -> None:
    row.download_button(label, make, name, icon=":material/download:", on_click="ignore")


def _leaderboard(comparison: Comparison) -> None:
    draw(charts.leaderboard(comparison))
    widgets.table(dataclasses.replace(comparison_tables.leaderboard_grid(comparison), title=""))
    scatters = {
        "Score against price": charts.score_against_cost(comparison),
        "Score against speed": charts.score_against_speed(comparison),
    }
    drawn = {title: chart for title, chart in scatters.items() if chart is not None}
    for card, (title, chart) in zip(widgets.abreast(len(drawn)), drawn.items(), strict=True):
        with card:
            widgets.card_title(title)
            draw(chart)


def _strengths(comparison: Comparison) -> None:
    key = st.segmented_control(
        "Group by", list(_GROUPINGS), default="topic", required=True, format_func=_GROUPINGS.__getitem__
    )
    if (chart := charts.heat_map(comparison, key or "topic")) is None:
        widgets.note(f"These questions are all of one {_GROUPINGS[key or 'topic'].lower()}, or do not say.")
    else:
        draw(chart, stretch=False)
        widgets.note("The mean in each group, with its number of questions. A small group's mean is rough.")


def _task(comparison: Comparison) -> None:
    drawn = task_charts(comparison.analysis)
    for card, chart in zip(widgets.abreast(len(drawn)), drawn, strict=True):
        with card:
            draw(chart)
    widgets.tables(task_grids(comparison.analysis, in_full=False))


def _gaps(comparison: Comparison) -> None:
    if not comparison.pairs:
        widgets.note("Choose two runs or more to see whether the gaps between them are real.")
        return
    widgets.note(verdict(comparison))
    gaps = comparison_tables.gaps_grid(comparison, chosen_gap(comparison.measure, None), in_full=True)
    widgets.tables([gaps, comparison_tables.differences_grid(comparison)])
    if (divergences := comparison_tables.divergences_grid(comparison, width=1000)).rows:
        widgets.maths_table(divergences, {1: 120}, "divergences")


def _judges(comparison: Comparison) -> None:
    grids = overview.sections(comparison.analysis, ["judges", "evaluator", *overview.FEATURE_SECTIONS])
    widgets.tables(grids)
    if not any(entry.run.judges for entry in comparison.entries):
        widgets.note("These runs had no judge: their answers were checked against the reference.")


def _figures(comparison: Comparison) -> None:
    analysis = comparison.analysis
    every_score = [scores.scores_grid(analysis.summaries), scores.repeats_grid(analysis.summaries)]
    widgets.tables([*every_score, *overview.sections(analysis, ["criterion", "speed", "cost"])])


_VIEWS: dict[str, Callable[[Comparison], None]] = {
    "Leaderboard": _leaderboard,
    "Task": _task,
    "Marks": _task,
    "Strengths": _strengths,
    "Gaps": _gaps,
    "Judges": _judges,
    "All figures": _figures,
}
