"""What Thoughts and Autocomplete share: asking several models at once, and a reply's title and figures."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from markscheme.api.defaults import with_defaults
from markscheme.core.errors import InputError
from markscheme.core.text import counted, dollars
from markscheme.features.ask import asking as ask
from markscheme.features.ask.asking import Asking
from markscheme.features.ask.exchanges import Column, Exchange, State
from markscheme.reports.grid import duration
from markscheme.ui import models, timers, widgets

_FRAME_SECONDS = 0.2
_DOUBLE_CLICK_SECONDS = 2
_TONES = {State.DONE: "good", State.FAILED: "warn", State.UNFINISHED: "warn"}
_OVER_THE_CAP = "Its reply could cost more than your standing cap leaves. Raise MARKSCHEME_MAX_COST in .env."
_askings: WeakValueDictionary[tuple[int, object], Asking] = WeakValueDictionary()
"""Every visitor's, by id and time, since a reload makes a new visitor while the replies go on."""


class Desk:
    """One visitor's exchanges on one page.

    Streamlit abandons a redraw at any of its own calls, and may already be running the next one. So a
    request is sent and noted here in one step, and a second click finds it instead of buying it again.
    """

    def __init__(self) -> None:
        self.askings: list[Asking] = []
        """Those still under way, and always the newest, which is last."""
        self._exchange_ids: list[int] = []
        self._lock = threading.Lock()
        self._last: tuple[object, float] = None, 0.0

    def ask(
        self,
        prompt: str,
        names: Sequence[str],
        *,
        max_tokens: int | None = None,
        under_one_cap: bool = False,
        **how: Any,
    ) -> None:
        if not names:
            raise InputError("No model is chosen. Choose at least one.")
        flags = {"student_model": list(names), "max_tokens": max_tokens}
        options, directory = with_defaults(flags), models.directory()
        with st.spinner("Asking…"), self._lock:
            request, (earlier, sent_at) = (prompt, flags, how), self._last
            is_recent = time.monotonic() - sent_at < _DOUBLE_CLICK_SECONDS
            if request == earlier and (is_recent or not self.askings[-1].wait(0)):
                return
            sharers = self._exchange_ids if under_one_cap else ()
            asking = ask.start(prompt, options, directory=directory, shares_cap_with=sharers, **how)
            exchange = asking.poll()
            self._exchange_ids.append(exchange.id)
            _askings[exchange.id, exchange.asked_at] = asking
            for older in self.askings:
                older.stop()
            self.askings = [*(older for older in self.askings if not older.wait(0)), asking]
            self._last = request, time.monotonic()


def desk(page: str) -> Desk:
    found: Desk = st.session_state.setdefault(f"desk-{page}", Desk())
    return found


def under_way(exchange: Exchange) -> Asking | None:
    asking = _askings.get((exchange.id, exchange.asked_at))
    return asking if asking and not asking.wait(0) else None


def redrawn_until_done(busy: Sequence[Asking], draw: Callable[[], None]) -> None:
    """Then the whole page is drawn again, once, with what was stored.

    `busy` are those that the page takes to be under way. One may have ended since the page looked, and
    the page must still be drawn again, or its buttons would stay as they were.
    """

    def frame() -> None:
        if any(asking.wait(0) for asking in busy):
            st.rerun()
        draw()

    timers.repeat(frame, _FRAME_SECONDS if busy else None)


def title(column: Column) -> None:
    tag = column.state.value.capitalize(), _TONES.get(column.state, "busy")
    widgets.card_title(column.label, *(tag if column.is_sent else ("Not sent", "")))


def ending(column: Column) -> None:
    if column.error:
        widgets.failure(_OVER_THE_CAP if column.error == ask.OVER_THE_CAP else column.error)
    if column.cut_off:
        widgets.warn(["The reply was cut off at the token limit."])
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
