"""Preferences in the report to send."""

import dataclasses
from typing import Any

import altair as alt

from markscheme.analysis.comparison import clipped
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import joined, runs_by_id
from markscheme.core.text import counted
from markscheme.features.pairwise.figures import Preferences, preferences_among
from markscheme.features.pairwise.report import caveats, grids, verdict
from markscheme.reports import charts
from markscheme.reports.document.contents import Figure, Part, Section

_HOW = "blind and in both orders"


def section(analysis: Analysis) -> Section:
    preferences = preferences_among(analysis.db, [results.run for results in analysis.results])
    if not preferences.pairs:
        return Section(title="")
    return _section(preferences, f"{verdict(preferences)} {_basis(preferences)}")


def part(preferences: Preferences) -> Part:
    """The whole report on runs that have no score to rank them by."""
    own, warnings = _section(preferences, ""), caveats(preferences)
    tables = [
        dataclasses.replace(grid, notes=[note for note in grid.notes if note not in warnings])
        for grid in own.grids
    ]
    return Part(
        heading=runs_by_id(sorted(preferences.runs)).capitalize(),
        doubts=(),
        verdict=verdict(preferences),
        basis=_basis(preferences),
        warnings=warnings,
        highlights=(),
        sections=[dataclasses.replace(own, grids=tables)],
    )


def _basis(preferences: Preferences) -> str:
    judges = joined(list(dict.fromkeys(judge.name for judge in preferences.by_judge)))
    questions = counted(len({name for pair in preferences.pairs for name in pair.by_question}), "question")
    return f"The answers to {questions} were compared two at a time, {_HOW}, by {judges}."


def _section(preferences: Preferences, lead: str) -> Section:
    caption = "The first run's win rate, with its 95% interval. The dashed line is an even match."
    chart = _win_rate_chart(preferences)
    return Section(
        title="Preferences",
        lead=lead,
        figures=[Figure(chart=chart, caption=caption)] if chart else [],
        grids=grids(preferences),
        texts=list(
            {f"Pairwise prompt {judge.prompt_id}": judge.prompt for judge in preferences.by_judge}.items()
        ),
    )


def _win_rate_chart(preferences: Preferences) -> charts.Chart | None:
    rows: list[dict[str, Any]] = [
        {
            "pair": f"{place}. " * (len(preferences.pairs) > 1)
            + " vs ".join(clipped(preferences.name_of(run), 24) for run in (pair.a, pair.b)),
            "rate": rate.value,
            "low": rate.low,
            "high": rate.high,
            "figure": f"{rate.value:.1%}",
        }
        for place, pair in enumerate(preferences.pairs, 1)
        if (rate := pair.win_rate)
    ]
    if not rows:
        return None
    base = alt.Chart({"values": rows}).encode(y=alt.Y("pair:N", sort=None, title=None))
    axis = alt.X(
        "rate:Q", title="Win rate", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format=".0%", tickCount=5)
    )
    layers = alt.layer(
        base.mark_point(filled=True, size=130, opacity=1).encode(x=axis),
        base.mark_rule(strokeWidth=5, strokeCap="round", opacity=0.35, color="#4c78a8").encode(
            x="low:Q", x2="high:Q"
        ),
        base.mark_text(align="left", dx=10, fontSize=12).encode(x="high:Q", text="figure:N"),
        alt.Chart({"values": [{"rate": 0.5}]}).mark_rule(strokeDash=[4, 4], color="gray").encode(x="rate:Q"),
    )
    return charts.styled(layers.properties(width=560, height=alt.Step(34)))
