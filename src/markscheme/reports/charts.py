"""A comparison's charts in Altair, for the report and the web app. None means nothing to draw."""

from collections.abc import Callable, Sequence
from typing import Any

import altair as alt

from markscheme.analysis.comparison import Comparison, Entry, clipped
from markscheme.analysis.run_differences import group_scores
from markscheme.analysis.verdict import amount
from markscheme.reports.comparison_tables import score_text, title_of
from markscheme.reports.grid import in_lines

Chart = alt.Chart | alt.LayerChart

# Dark enough for white figures. A run is told by its number as well as its colour.
_COLOURS = ("#1f5fa8", "#c2570c", "#23804f", "#8a4baf", "#b3344f", "#0f7d8a", "#7d6410", "#59636e")
_INK, _MUTED, _RULE = "#1c2430", "#5b6675", "#e6e9ee"
_FONT = "Helvetica, Arial, sans-serif"
_TOOLTIP = [alt.Tooltip("name:N", title="Run"), alt.Tooltip("interval:N", title="Score")]
_BY_PLACE = alt.EncodingSortField("place", op="min")
_MOST_GROUPS = 24
_LOG_SCALE_FROM = 20
"""The ratio of the largest value to the smallest."""


def leaderboard(comparison: Comparison) -> Chart | None:
    rows = _rows(comparison, 40)
    if not rows:
        return None
    base = _chart(rows).encode(
        y=alt.Y("run:N", sort=_BY_PLACE, title=None),
        color=alt.Color("colour:N", scale=None),
        tooltip=_TOOLTIP,
    )
    axis = alt.X("score:Q", **_score_axis(comparison, rows))
    layers = alt.layer(
        base.mark_point(filled=True, size=130, opacity=1).encode(x=axis),
        base.mark_rule(strokeWidth=5, strokeCap="round", opacity=0.35).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="left", dx=10, fontSize=12).encode(
            x="high:Q", text="figure:N", color=alt.value(_INK)
        ),
    )
    return styled(layers.properties(width=620, height=alt.Step(34)))


def score_against_cost(comparison: Comparison) -> Chart | None:
    title = "Per 1,000 answers (US$)"
    return _scatter(comparison, lambda entry: entry.cost_per_thousand, title, "$,.3~r", has_frontier=True)


def score_against_speed(comparison: Comparison) -> Chart | None:
    return _scatter(
        comparison, lambda entry: entry.summary.latency_median, "Median seconds to answer", ",.3~r"
    )


def heat_map(comparison: Comparison, key: str = "topic") -> Chart | None:
    """By `topic`, `difficulty`, `source_file` or any other metadata."""
    cells, groups = group_scores(comparison, key, _MOST_GROUPS)
    measure, entries = comparison.measure, comparison.entries
    if groups < 2 or all(cell.score is None for cell in cells):
        return None
    places = {group: place for place, group in enumerate(dict.fromkeys(cell.group for cell in cells))}
    names = _distinct([clipped(group, 30) for group in places])
    width = min(200, max(84, 700 // len(entries)))
    letters = int(width / 6.6)
    columns = {entry: in_lines(_caption(comparison, entry, 4 * letters), letters) for entry in entries}
    scores = [cell.score for cell in cells if cell.score is not None]
    # The shades cover the scores that occur, but a quarter of the scale at least.
    spread = max(max(scores) - min(scores), measure.span / 4)
    rows = [
        {
            "group": f"{names[places[cell.group]]} ({cell.questions:,})",
            "row": places[cell.group],
            "run": "\n".join(columns[cell.entry]),
            "place": entries.index(cell.entry),
            "share": 0.5 + (cell.score - (max(scores) + min(scores)) / 2) / spread,
            "figure": amount(measure, cell.score),
        }
        for cell in cells
        if cell.score is not None
    ]
    labels = alt.Axis(
        orient="top",
        labelAngle=0,
        labelOverlap=False,
        labelExpr="split(datum.label, '\\n')",
        labelLineHeight=14,
        labelPadding=14 * max(map(len, columns.values())) - 6,
    )
    base = _chart(rows).encode(
        x=alt.X("run:N", sort=_BY_PLACE, title=None, axis=labels),
        y=alt.Y("group:N", sort=alt.EncodingSortField("row", op="min"), title=None),
    )
    shade = alt.Scale(domain=[0, 1], range=["#f4f8fc", "#2464a8"], interpolate="rgb", clamp=True)
    layers = alt.layer(
        base.mark_rect(stroke="white", strokeWidth=2).encode(alt.Color("share:Q", scale=shade, legend=None)),
        base.mark_text(fontSize=12).encode(
            text="figure:N",
            color=alt.when(alt.datum.share > 0.72).then(alt.value("white")).otherwise(alt.value(_INK)),
        ),
    ).properties(width=alt.Step(width), height=alt.Step(30))
    if groups > _MOST_GROUPS:
        layers = layers.properties(title=f"The {_MOST_GROUPS} largest of {groups:,}")
    return styled(layers)


def as_svg(chart: alt.TopLevelMixin) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(chart.to_dict(), allowed_base_urls=[])


def _scatter(
    comparison: Comparison,
    value: Callable[[Entry], float | None],
    title: str,
    form: str,
    *,
    has_frontier: bool = False,
) -> Chart | None:
    rows: list[dict[str, Any]] = [
        row | {"x": x}
        for row in _rows(comparison, 48)
        if (x := value(comparison.entries[row["place"] - 1])) is not None
    ]
    if len(rows) < 2:
        return None
    least, most = min(row["x"] for row in rows), max(row["x"] for row in rows)
    is_log = least > 0 and most / least >= _LOG_SCALE_FROM
    scale = (
        alt.Scale(type="log", domain=[least / 1.6, most * 1.6], nice=False)
        if is_log
        else alt.Scale(
            domain=[-0.04 * (most or 1) if least < 0.04 * most or not most else 0, 1.1 * most or 1]
        )
    )
    axis = alt.Axis(
        format=form, tickCount=5, values=_decades(least / 1.6, most * 1.6) if is_log else alt.Undefined
    )
    base = _chart(rows).encode(x=alt.X("x:Q", title=title + ", log scale" * is_log, scale=scale, axis=axis))
    upright = _score_axis(comparison, rows)
    at_score = base.encode(y=alt.Y("score:Q", **upright), tooltip=_TOOLTIP)
    legend = alt.Legend(orient="bottom", direction="vertical", title=None, labelLimit=340, symbolLimit=0)
    colour = alt.Color(
        "run:N",
        scale=alt.Scale(domain=[row["run"] for row in rows], range=[row["colour"] for row in rows]),
        legend=legend,
    )
    disc = at_score.mark_circle(size=380, opacity=1, stroke="white").encode(color=colour)
    number = at_score.mark_text(color="white", fontSize=11, fontWeight="bold").encode(text="place:N")
    # Each marker is drawn with its number, the best last, so that where two overlap one stays legible.
    markers = [
        marker.transform_filter(alt.datum.place == row["place"])
        for row in reversed(rows)
        for marker in (disc, number)
    ]
    frontier = at_score.transform_filter(alt.datum.frontier).mark_line(
        color=_MUTED, strokeDash=[4, 4], strokeWidth=1.2
    )
    layers = alt.layer(
        *([frontier] if has_frontier else []),
        base.mark_rule(strokeWidth=3, opacity=0.35).encode(
            y=alt.Y("low:Q", **upright), y2="high:Q", color=colour
        ),
        *markers,
    )
    return styled(layers.properties(width=390, height=260))


def _rows(comparison: Comparison, width: int) -> list[dict[str, Any]]:
    return [
        {
            "place": place,
            "run": _caption(comparison, entry, width),
            "name": entry.name,
            "colour": _COLOURS[(place - 1) % len(_COLOURS)],
            "score": score.value,
            "low": score.value if score.low is None else score.low,
            "high": score.value if score.high is None else score.high,
            "figure": amount(comparison.measure, score.value),
            "interval": score_text(comparison.measure, score),
            "frontier": entry.is_on_frontier,
        }
        for place, entry in enumerate(comparison.entries, 1)
        if (score := entry.score)
    ]


def _chart(rows: Sequence[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": list(rows)})


def _caption(comparison: Comparison, entry: Entry, width: int) -> str:
    place = f"{comparison.entries.index(entry) + 1}. " if comparison.pairs else ""
    return place + clipped(entry.name, width)


def _distinct(names: Sequence[str]) -> list[str]:
    return [name if names.count(name) == 1 else f"{name} #{place}" for place, name in enumerate(names, 1)]


def _decades(least: float, most: float) -> list[float]:
    steps = (1, 3) if most / least < 3_000 else (1,)
    return [tick for power in range(-9, 9) for step in steps if least <= (tick := step * 10.0**power) <= most]


def _score_axis(comparison: Comparison, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Zoomed to the intervals, but to no less than a fifth of the scale, which would inflate a small gap."""
    measure = comparison.measure
    low, high = min(row["low"] for row in rows), max(row["high"] for row in rows)
    margin = max(0.04 * measure.span, (0.2 * measure.span - (high - low)) / 2)
    domain = [max(measure.scale.low, low - margin), min(measure.scale.high, high + margin)]
    return {
        "title": title_of(measure) + ("" if measure.is_percentage else f", out of {measure.scale.high:g}"),
        "scale": alt.Scale(domain=domain, nice=False),
        "axis": alt.Axis(format=".0%" if measure.is_percentage else "~g", tickCount=6),
    }


def styled(chart: Any) -> Chart:
    styled: Chart = (
        chart.configure(font=_FONT, background="white")
        .configure_view(stroke=None)
        .configure_axis(
            labelFontSize=12,
            labelColor=_MUTED,
            labelLimit=320,
            labelPadding=8,
            titleFontSize=12,
            titleColor=_MUTED,
            titleFontWeight="normal",
            titlePadding=10,
            gridColor=_RULE,
            domain=False,
            ticks=False,
        )
        .configure_axisBand(labelColor=_INK)
        .configure_legend(labelFontSize=12, labelColor=_INK, symbolSize=120, symbolOpacity=1)
        .configure_title(fontSize=12, fontWeight="normal", color=_MUTED, anchor="start")
    )
    return styled
