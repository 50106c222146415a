"""The report's charts, which are made for white paper, fitted to a page that may be dark."""

from typing import Any

import altair as alt
import streamlit as st

# The charts are SVG, so this follows the page's text, even when the theme changes with no redraw.
_INK = "currentColor"
_GREY = "#808898"
_RULE = "rgba(128, 136, 152, 0.22)"


def draw(chart: alt.TopLevelMixin | None, *, stretch: bool = True) -> None:
    if chart is None:
        return
    spec: dict[str, Any] = chart.to_dict(validate=False)
    config = spec.setdefault("config", {})
    inked = {"labelColor": _INK, "titleColor": _INK, "titleFontWeight": "normal", "labelFontSize": 12}
    overrides = {
        "axis": inked | {"titleFontSize": 12, "gridColor": _RULE, "domain": False, "ticks": False},
        "axisBand": {"labelColor": _INK},
        "legend": inked
        | {
            "orient": "bottom",
            "direction": "vertical",
            "symbolBaseFillColor": _GREY,
            "symbolBaseStrokeColor": _GREY,
        },
        "text": {"color": _INK},
        "title": {"color": _INK, "anchor": "start"},
        "view": {"stroke": None},
    }
    for name, values in overrides.items():
        config[name] = config.get(name, {}) | values
    config |= {"background": "transparent", "font": "Source Sans, sans-serif"}
    for layer in spec.get("layer", ()):
        colour = layer["encoding"].get("color", {})
        if list(colour) == ["value"]:
            colour["value"] = _INK
        if layer["mark"]["type"] == "rule":
            layer["mark"]["opacity"] = 0.6
        if layer["mark"].get("stroke") == "white":
            layer["mark"]["stroke"] = _RULE
    if stretch:
        spec.pop("width", None)
        spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    else:
        spec["autosize"] = {"type": "pad"}
    st.vega_lite_chart(spec=spec, theme=None, width="stretch" if stretch else "content")
