"""Accuracy, time and cost against chain length, for each model and technique."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import altair as alt

from markscheme.analysis.tables import Analysis
from markscheme.core.records import Json
from markscheme.core.text import printable
from markscheme.features.chains.figures import Chains, technique_of
from markscheme.features.chains.tool_calls import TECHNIQUES

_MEASURES = {
    "accuracy": ("Accuracy by chain length", "Chains wholly right", ".0%"),
    "seconds": ("Time by chain length", "Seconds a chain", "~g"),
    "cost_usd": ("Cost by chain length", "Cost a chain", "$~g"),
}
_DASHES = {"native": [1, 0], "json": [8, 4], "loop": [2, 3]}
_SHAPES = {"native": "circle", "json": "square", "loop": "triangle-up"}
_MOST_TICKS = 12


def charts(analysis: Analysis) -> list[alt.Chart]:
    """A measure that is unknown or nothing throughout gets no chart."""
    points = _points(analysis)
    return [
        _chart([point for point in points if point[measure] is not None], measure)
        for measure in _MEASURES
        if any(point[measure] or (measure == "accuracy" and point[measure] == 0) for point in points)
    ]


def _points(analysis: Analysis) -> list[Json]:
    runs = [Chains(analysis.db, results) for results in analysis.results]
    names = [(c.run.name.removesuffix(f" {technique_of(c.run)}"), technique_of(c.run)) for c in runs]
    times_named = Counter(names)
    return [
        {
            # Runs are never pooled, so a second run of the same kind gets a line of its own.
            "model": printable(
                model + (f" (run {chains.run.id})" if times_named[model, technique] > 1 else "")
            ),
            "technique": technique,
            "length": length,
            "chains": figures.chains,
            "accuracy": figures.accuracy.value if figures.accuracy else None,
            "low": figures.accuracy.low if figures.accuracy else None,
            "high": figures.accuracy.high if figures.accuracy else None,
            "seconds": figures.seconds,
            "cost_usd": figures.cost_usd,
        }
        for chains, (model, technique) in zip(runs, names, strict=True)
        for length in chains.lengths
        if (figures := chains.figures([length])).chains
    ]


def _chart(points: Sequence[Json], measure: str) -> alt.Chart:
    title, axis_title, form = _MEASURES[measure]
    techniques = [name for name in TECHNIQUES if any(point["technique"] == name for point in points)]
    lengths = sorted({point["length"] for point in points})
    ticks: dict[str, Any] = {"values": lengths} if len(lengths) <= _MOST_TICKS else {"tickMinStep": 1}
    chart: alt.Chart = (
        alt.Chart({"values": list(points)}, title=title, width=520, height=260)
        .mark_line(point={"size": 55})
        .encode(
            x=alt.X("length:Q")
            .title("Calls in the chain")
            .axis(format="d", **ticks)
            .scale(nice=False, padding=12, zero=False),
            y=alt.Y(f"{measure}:Q")
            .title(axis_title)
            .axis(format=form)
            .scale(domain=[0, 1] if measure == "accuracy" else alt.Undefined),
            color=alt.Color("model:N").title("Model").legend(labelLimit=320),
            strokeDash=alt.StrokeDash("technique:N")
            .title("Technique")
            .scale(domain=techniques, range=[_DASHES[name] for name in techniques]),
            shape=alt.Shape("technique:N")
            .title("Technique")
            .scale(domain=techniques, range=[_SHAPES[name] for name in techniques]),
            tooltip=[
                *("model:N", "technique:N", "length:Q", "chains:Q"),
                alt.Tooltip("accuracy:Q", format=".0%"),
                alt.Tooltip("low:Q", format=".0%", title="95% interval from"),
                alt.Tooltip("high:Q", format=".0%", title="to"),
                alt.Tooltip("seconds:Q", format=".2f"),
                alt.Tooltip("cost_usd:Q", format="$.6f", title="cost"),
            ],
        )
    )
    return chart
