"""Redraws that nobody clicked for.

These timers live in the page. Streamlit's own `run_every` is cancelled by each full redraw and set again by
its last messages, which the server drops if a tick arrives just as it ends. The page then stays as it is.
"""

from collections.abc import Callable

import streamlit as st

from markscheme.ui.assets import asset


def repeat(draw: Callable[[], None], seconds: float | None) -> None:
    """Draw this part of the page now, and then that often. A page can have one such part."""

    @st.fragment
    def part() -> None:
        _set("timer-part", seconds=seconds)
        draw()

    part()


def redraw_on_change(path: str, drawn: str, seconds: float) -> bool:
    """Redraw the fragment that calls this once that path gives another text. True in such a redraw."""
    return _set("timer-change", path=path, drawn=drawn, seconds=seconds)


def _set(key: str, **data: object) -> bool:
    # Declared here, since this module is imported before Streamlit has anywhere to keep a component.
    timer = st.components.v2.component("markscheme_timer", js=asset("timer.js"))
    return bool(timer(data=data, key=key, on_due_change=lambda: None).get("due"))
