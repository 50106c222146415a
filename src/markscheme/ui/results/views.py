"""The tabs of the Results page."""

import dataclasses
from collections.abc import Callable
from functools import partial

import streamlit as st

from markscheme.analysis.aims import chosen_gap
from markscheme.analysis.comparison import Comparison
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import verdict
from markscheme.core.text import printable
from markscheme.features.schemes.figures import Paper, papers
from markscheme.features.schemes.report import paper_grids
from markscheme.features.schemes.sheets import book_grids
from markscheme.reports import charts, comparison_tables, overview, scores
from markscheme.reports.document.contents import Part
from markscheme.reports.factors import effects_grid
from markscheme.reports.task_reports import report_for, task_charts, task_grids
from markscheme.ui import widgets
from markscheme.ui.results.findings import Findings
from markscheme.ui.themed_charts import draw

_GROUPINGS = {"topic": "Topic", "difficulty": "Difficulty", "tier": "Tier", "source_file": "File"}
_QUESTIONS_ACROSS, _ROOM = 20, 4


def views_of(found: Findings) -> dict[str, Callable[[], None]]:
    """By title: those that these runs have something for."""
    analysis, comparison, preferences = found.analysis, found.comparison, found.preferences
    runs = [results.run for results in analysis.results]
    views = {
        "Leaderboard": comparison and partial(_leaderboard, comparison),
        "Preferences": preferences and partial(_preferences, preferences, has_lead=bool(comparison)),
        "Task": any(map(report_for, runs)) and partial(_task, analysis),
        "Marks": any(run.gives_shares for run in runs) and partial(_marks, analysis),
        "Strengths": comparison and partial(_strengths, comparison),
        "Gaps": comparison and partial(_gaps, comparison, found.gap),
        "Judges": comparison and partial(_judges, analysis),
        "All figures": comparison and partial(_figures, analysis),
    }
    return {title: view for title, view in views.items() if callable(view)}


def _leaderboard(comparison: Comparison) -> None:
    draw(charts.leaderboard(comparison))
    widgets.table(dataclasses.replace(comparison_tables.leaderboard_grid(comparison), title=""))
    widgets.table(effects_grid(comparison))
    scatters = {
        "Score against price": charts.score_against_cost(comparison),
        "Score against speed": charts.score_against_speed(comparison),
    }
    drawn = {title: chart for title, chart in scatters.items() if chart is not None}
    for card, (title, chart) in zip(widgets.abreast(len(drawn)), drawn.items(), strict=True):
        with card:
            widgets.card_title(title)
            draw(chart)


def _preferences(part: Part, *, has_lead: bool) -> None:
    if has_lead:
        widgets.note(f"{part.verdict} {part.basis}")
        widgets.warn(part.warnings)
    for section in part.sections:
        for figure in section.figures:
            draw(figure.chart)
            widgets.note(figure.caption)
        widgets.tables(section.grids)


def _marks(analysis: Analysis) -> None:
    for paper in papers(analysis):
        _mark_book(paper)
        widgets.tables(paper_grids(paper, _ROOM))


def _mark_book(paper: Paper) -> None:
    if not (pages := list(book_grids(paper, paper.analysis.summaries, _QUESTIONS_ACROSS))):
        return
    spans = [printable(f"{page.headers[1]} to {page.headers[-3]}") for page in pages]
    shown = 0
    if len(pages) > 1:
        key = f"mark-book-{paper.runs[0].id}"
        shown = st.selectbox(
            "Questions", range(len(pages)), format_func=spans.__getitem__, key=key, width=220
        )
    widgets.table(dataclasses.replace(pages[shown], notes=pages[-1].notes, text_columns=()))


def _strengths(comparison: Comparison) -> None:
    key = st.segmented_control(
        "Group by", list(_GROUPINGS), default="topic", required=True, format_func=_GROUPINGS.__getitem__
    )
    if (chart := charts.heat_map(comparison, key or "topic")) is None:
        widgets.note(f"These questions are all of one {_GROUPINGS[key or 'topic'].lower()}, or do not say.")
    else:
        draw(chart, stretch=False)
        widgets.note(
            "Each cell is a group's mean, with its number of questions. A small group's mean is rough."
        )


def _task(analysis: Analysis) -> None:
    drawn = task_charts(analysis)
    for card, chart in zip(widgets.abreast(len(drawn)), drawn, strict=True):
        with card:
            draw(chart)
    widgets.tables(task_grids(analysis, in_full=False))


def _gaps(comparison: Comparison, gap: str | None) -> None:
    if not comparison.pairs:
        widgets.note("Choose two runs or more to see whether the gaps between them are real.")
        return
    widgets.note(verdict(comparison))
    gaps = comparison_tables.gaps_grid(comparison, chosen_gap(comparison.measure, gap), in_full=True)
    widgets.tables([gaps, comparison_tables.differences_grid(comparison)])
    if (divergences := comparison_tables.divergences_grid(comparison, width=1000)).rows:
        widgets.maths_table(divergences, {1: 120}, "divergences")


def _judges(analysis: Analysis) -> None:
    others = [name for name in overview.FEATURE_SECTIONS if name != "preferences"]
    widgets.tables(overview.sections(analysis, ["judges", "evaluator", *others]))
    if not any(results.run.judges for results in analysis.results):
        widgets.note("No judge graded these runs' answers.")


def _figures(analysis: Analysis) -> None:
    alone = dataclasses.replace(scores.scores_grid(analysis.summaries), title="Each run on its own")
    every_score = [alone, scores.repeats_grid(analysis.summaries)]
    widgets.tables([*every_score, *overview.sections(analysis, ["criterion", "speed", "cost"])])
