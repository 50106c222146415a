"""Thoughts: one prompt to several models, with their reasoning apart from their answers."""

import streamlit as st

from markscheme.core.text import printable, shorten
from markscheme.features.ask.exchanges import Column, Exchange, State, history
from markscheme.ui import models, replies, store, widgets

_REASONERS = ("deepseek/deepseek-r1", "google/gemini-2.5-flash", "openai/gpt-oss-120b", "qwen/qwen3-32b")
_REMEMBERED = 50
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
        with widgets.errors_shown():
            desk.ask(prompt or "", names)
    widgets.warn(desk.askings[-1].notices if desk.askings else ())
    if desk.askings and not (asking := desk.askings[-1]).wait(0):
        st.button(
            "Stop", icon=":material/stop:", on_click=asking.stop, help="Replies under way still finish."
        )
        replies.redrawn_until_done([asking], lambda: _show_columns(asking.poll()))
    else:
        _show_history(names)


def _show_history(names: list[str]) -> None:
    db = store.database()
    exchanges = {exchange.id: exchange for exchange in (history(db, limit=_REMEMBERED) if db else [])}
    if not exchanges:
        advice = "Type a prompt above. Each model gets a column, and every exchange is kept here for later."
        widgets.empty_state("Nothing asked yet", advice)
        return

    def described(number: int) -> str:
        return printable(
            f"{exchanges[number].asked_at:%d %b %H:%M} UTC · {shorten(exchanges[number].prompt, 110)}"
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = exchanges[
            st.selectbox("History", list(exchanges), format_func=described, key=f"h{max(exchanges)}")
        ]
        is_repeated = st.button("Ask again", icon=":material/refresh:")
        plain = st.toggle("Plain text", help="Show the text exactly as it is stored, ready to copy.")
    if is_repeated:
        with widgets.errors_shown():
            replies.desk("thoughts").ask(chosen.prompt, names)
            st.rerun()
    _show_columns(chosen, plain=plain)


def _show_columns(exchange: Exchange, *, plain: bool = False) -> None:
    for card, column in zip(widgets.abreast(len(exchange.columns)), exchange.columns, strict=True):
        with card:
            _show_column(column, plain=plain)


def _show_column(column: Column, *, plain: bool) -> None:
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
                widgets.passage(column.reasoning, plain=plain)
            else:
                widgets.note(_NO_REASONING)
    if column.text:
        widgets.caption("Answer")
        widgets.passage(column.text, plain=plain)
    replies.ending(column)
