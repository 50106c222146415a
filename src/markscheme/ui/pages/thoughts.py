"""Thoughts: one prompt to several models, with their reasoning apart from their answers."""

from typing import Any

import streamlit as st

from markscheme.core.text import printable, shorten
from markscheme.database import Database
from markscheme.database.exchanges import ASK, exchange_openings
from markscheme.features.ask.asking import Asking
from markscheme.features.ask.exchanges import Column, Exchange, State, find_exchange
from markscheme.ui import address, models, replies, store, timers, widgets

_REASONERS = ("deepseek/deepseek-r1", "google/gemini-2.5-flash", "openai/gpt-oss-120b", "qwen/qwen3-32b")
_OPENING = 110
_LOOK_AGAIN_SECONDS = 2
_TALL_FROM = 600
_NO_REASONING = (
    "None was sent. Either this model does not reason before it answers, or its provider keeps that back."
)


def show() -> None:
    widgets.heading("Thoughts", "Ask several models one thing, and watch them reason side by side.")
    models.key_advice()
    names = models.choose_models("Models", "thinkers", models.suggested(_REASONERS))
    with st.form("prompt", border=False):
        prompt = st.text_area("Prompt", height=100, placeholder="Which is larger, 9.11 or 9.9? Explain why.")
        is_sent = st.form_submit_button("Ask", type="primary", icon=":material/send:")
    desk = replies.desk("thoughts")
    if is_sent:
        _ask(prompt or "", names)
    widgets.warn(desk.askings[-1].notices if desk.askings else ())
    if desk.askings and not desk.askings[-1].wait(0):
        _show_under_way(desk.askings[-1])
    elif (db := store.database()) and (openings := exchange_openings(db, ASK, 2 * _OPENING)):
        labels = {
            number: printable(f"{number} · {at:%d %b %H:%M} UTC · {shorten(start, _OPENING)}")
            for number, at, start in openings
        }
        _show_history(db, labels)
    else:
        advice = "Type a prompt above. Each model gets a column, and every exchange is kept here for later."
        widgets.empty_state("Nothing asked yet", advice)


def _ask(prompt: str, names: list[str], **how: Any) -> None:
    with widgets.errors_shown():
        desk = replies.desk("thoughts")
        desk.ask(prompt, names, **how)
        st.session_state["just_asked"] = desk.askings[-1].poll().id
        st.query_params.pop("exchange", None)  # So that a reload opens the newest, which is this one.
        st.rerun()


def _show_under_way(asking: Asking) -> None:
    st.button(
        "Stop", icon=":material/stop:", on_click=asking.stop, help="Replies that are under way still finish."
    )
    _show_prompt(asking.poll())
    replies.redrawn_until_done([asking], lambda: _show_columns(asking.poll()))


def _show_history(db: Database, labels: dict[int, str]) -> None:
    if asked := st.session_state.pop("just_asked", None):
        st.session_state["exchange"] = asked
    chosen = find_exchange(db, address.keep("exchange", max(labels), among=labels))
    asking = replies.under_way(chosen)
    names = [student.name for student in chosen.students]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("History", list(labels), format_func=labels.__getitem__, key="exchange")
        advice = "This asks the exchange's own models, with the same settings."
        is_repeated = st.button("Ask again", icon=":material/refresh:", help=advice, disabled=bool(asking))
    if is_repeated:
        _ask(
            chosen.prompt, names, students=chosen.students, system=chosen.system, prediction=chosen.prediction
        )
    _show_prompt(chosen)
    if asking:
        replies.redrawn_until_done([asking], lambda: _show_columns(asking.poll()))
        return
    _show_columns(chosen)

    def look_again() -> None:
        if find_exchange(db, chosen.id) != chosen:
            st.rerun()

    if any(column.state is State.UNFINISHED for column in chosen.columns):
        timers.repeat(look_again, _LOOK_AGAIN_SECONDS)  # A terminal may still be at work on it.


def _show_prompt(exchange: Exchange) -> None:
    is_tall = len(exchange.system + exchange.prompt) > _TALL_FROM
    with st.container(border=True, height=260 if is_tall else "content"):
        for caption, text in (("System prompt", exchange.system), ("Asked", exchange.prompt)):
            if text:
                widgets.caption(caption)
                widgets.passage(text)


def _show_columns(exchange: Exchange) -> None:
    for card, column in zip(widgets.abreast(len(exchange.columns)), exchange.columns, strict=True):
        with card:
            _show_column(column)


def _show_column(column: Column) -> None:
    replies.title(column)
    if column.reasoning or column.text or column.state is State.DONE:
        widgets.caption("Thoughts")
        is_tall, is_thinking = len(column.reasoning) > _TALL_FROM, column.state is State.THINKING
        with st.container(
            height=260 if is_tall else "content",
            autoscroll=is_thinking,
            border=False,
            key=f"thoughts-{column.run_id}",
        ):
            if column.reasoning:
                widgets.passage(column.reasoning)
            else:
                widgets.note(_NO_REASONING)
    if column.text:
        widgets.caption("Answer")
        widgets.passage(column.text)
    replies.ending(column)
