"""Autocomplete: several models finish what you type, with and without a predicted output."""

from collections.abc import Sequence

import streamlit as st

from markscheme.core.errors import InputError
from markscheme.core.text import counted, dollars, shorten
from markscheme.features.ask.asking import OVER_THE_CAP, Asking
from markscheme.features.ask.exchanges import Column, Exchange, State, find_exchange, history, mark, totals
from markscheme.reports.grid import Grid, duration, figure
from markscheme.ui import models, replies, store, widgets

_PURPOSE = "autocomplete"
_QUICK = ("openai/gpt-4o-mini", "openai/gpt-4.1-nano")
_PLACE = "{input_text}"
_PROMPT = (
    "You are the autocomplete in a text editor. Repeat the text below exactly, and carry on to the end of "
    f"its sentence. Reply with that and nothing else.\n\n{_PLACE}"
)
_PAUSE = "800ms"
_MOST_TOKENS = 512
_TOTALLED = 200
_VERDICTS = {"Right": True, "Wrong": False}


def show() -> None:
    widgets.heading("Autocomplete", "Type, then pause. Each pause sends a request to every chosen model.")
    models.key_advice()
    names = models.choose_models("Models", "completers", models.suggested(_QUICK))
    with st.expander("Prompt and prediction"):
        prompt = st.text_area("Prompt", _PROMPT, height=130, key="completion_prompt", persist_state="session")
        predicts = st.toggle(
            "Also ask with a predicted output: the text typed so far",
            True,
            key="predicts",
            persist_state="session",
        )
    typed = st.text_input(
        "Your text", live=_PAUSE, placeholder="The quickest way to sort a list is", autocomplete="off"
    )
    desk = replies.desk(_PURPOSE)
    if typed != st.session_state.get("completed", ""):
        st.session_state["completion"] = None
        with widgets.errors_shown():
            _complete(desk, typed or "", prompt or "", names, predicts=predicts)
        st.session_state["completed"] = typed
    # Only this text's is ever drawn, so a late reply to older text is stored and totalled, but never shown.
    busy = [asking for asking in desk.askings if not asking.wait(0)]
    replies.redrawn_until_done(busy, lambda: _show_newest(st.session_state.get("completion"), typed or ""))
    db = store.database()
    if exchanges := history(db, _PURPOSE, limit=_TOTALLED) if db else []:
        widgets.table(_totals_grid(exchanges))
    elif not desk.askings:
        advice = (
            "Completions appear here as you pause. Mark them right or wrong, and a table keeps the score."
        )
        widgets.empty_state("Nothing typed yet", advice)


def _complete(desk: replies.Desk, typed: str, prompt: str, names: list[str], *, predicts: bool) -> None:
    if _PLACE not in prompt:
        raise InputError(f"The prompt has no {_PLACE}. Put that where the typed text belongs.")
    if typed.strip():
        desk.ask(
            prompt.replace(_PLACE, typed),
            names,
            max_tokens=_MOST_TOKENS,
            under_one_cap=True,
            prediction=typed if predicts else None,
            wants_reasoning=False,
            purpose=_PURPOSE,
        )
        st.session_state["completion"] = desk.askings[-1]


def _show_newest(asking: Asking | None, typed: str) -> None:
    if not (asking and (db := store.database())):
        return
    exchange = find_exchange(db, asking.poll().id) if asking.wait(0) else asking.poll()
    widgets.note(f"Completing “{shorten(typed, 300)}”")
    in_pairs = any(column.predicted for column in exchange.columns)
    for card, column in zip(
        widgets.abreast(len(exchange.columns), 2 if in_pairs else 3), exchange.columns, strict=True
    ):
        with card:
            replies.title(column)
            if column.text:
                widgets.quotation(column.text.strip())
            replies.ending(column)
            if column.state is State.DONE:
                _verdict(column)
    for notice in asking.notices:
        widgets.note(notice)
    if any(column.error == OVER_THE_CAP for column in exchange.columns):
        widgets.note("The cap covers all your pauses together. Reloading the page starts a new count.")


def _verdict(column: Column) -> None:
    key = f"verdict-{column.run_id}"

    def save() -> None:
        if db := store.database():
            mark(db, column.run_id, _VERDICTS.get(st.session_state[key]))
            st.session_state["is_marked"] = True

    given = next((words for words, value in _VERDICTS.items() if value is column.is_right), None)
    st.segmented_control(
        "Your mark", list(_VERDICTS), default=given, key=key, on_change=save, label_visibility="collapsed"
    )
    if st.session_state.pop("is_marked", False):
        st.rerun()  # The table is outside this fragment.


def _totals_grid(exchanges: Sequence[Exchange]) -> Grid:
    rows = [
        [
            *(row.label, f"{row.replies:,}", f"{row.failures:,}"),
            *(duration(row.last_seconds), duration(row.total_seconds)),
            *(dollars(row.last_cost_usd), dollars(row.total_cost_usd), figure(row.cost_ratio, ",.0%")),
            figure(row.share_right, ".0%") + (f" of {row.marked:,}" if row.marked else ""),
        ]
        for row in totals(exchanges)
    ]
    headers = [
        "Model",
        "Replies",
        "Failed",
        "Last time",
        "Total time",
        "Last cost",
        "Total cost",
        "Of cheapest",
    ]
    note = (
        f"These cover {counted(len(exchanges), 'pause')} in typing; at most the last {_TOTALLED} count. "
        "“Of cheapest” compares the mean cost of a reply."
    )
    return Grid(title="Totals", headers=[*headers, "Marked right"], rows=rows, notes=[note])
