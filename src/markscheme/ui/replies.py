"""What Thoughts and Autocomplete share: asking several models at once, and a reply's title and figures."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from markscheme.errors import InputError
from markscheme.reports.grid import duration
from markscheme.runs import ask
from markscheme.runs.ask import Asking
from markscheme.runs.exchanges import Column, State
from markscheme.text import counted, dollars
from markscheme.ui import commands, models, widgets

_FRAME_SECONDS = 0.3
_TONES = {State.DONE: "good", State.FAILED: "warn", State.UNFINISHED: "warn"}


def start(prompt: str, names: Sequence[str], *, max_tokens: int | None = None, **how: Any) -> Asking:
    if not names:
        raise InputError("No model is chosen. Choose at least one.")
    options = commands.options_of(
        commands.arguments({"student_model": list(names), "max_tokens": max_tokens})
    )
    with st.spinner("Asking…"):
        return ask.start(prompt, options, directory=models.directory(), **how)


def redrawn_until_done(askings: Sequence[Asking], draw: Callable[[], None]) -> None:
    """Then the whole page is drawn again, once, with what was stored."""
    busy = [asking for asking in askings if not asking.wait(0)]

    @st.fragment(run_every=_FRAME_SECONDS if busy else None)
    def frame() -> None:
        if any(asking.wait(0) for asking in busy):
            st.rerun()
        draw()

    frame()


def title(column: Column) -> None:
    widgets.card_title(column.label, column.state.value.capitalize(), _TONES.get(column.state, "busy"))


def ending(column: Column) -> None:
    if column.error:
        widgets.warn([column.error])
    if column.cut_off:
        widgets.warn(["Cut off at the token limit."])
    tokens, accepted = column.completion_tokens, column.accepted_prediction_tokens
    widgets.facts(
        [
            None if column.seconds is None else duration(column.seconds),
            counted(tokens, "token") if tokens else None,
            f"{accepted:,} predicted" if accepted is not None and column.predicted else None,
            (dollars(column.cost_usd).replace("unknown", "cost unknown"))
            if column.state is State.DONE
            else None,
        ]
    )
