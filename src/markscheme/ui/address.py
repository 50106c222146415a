"""A widget's state, kept in the page's address so that a reload, a bookmark or a link shows the same view.

    address.keep("filter", "All", among=FILTERS)
    st.segmented_control("Show", FILTERS, key="filter", persist_state="session")

Streamlit's own `bind` puts an option's label there, which can be long or shared, and takes only widgets.
"""

from collections.abc import Container
from typing import Any, TypeVar

import streamlit as st

Value = TypeVar("Value")
_LONGEST = 2000
"""Servers refuse a long address, so a longer value lasts only as long as the session."""


def keep(key: str, usual: Value, *, among: Container[Any] | None = None, item: type = str) -> Value:
    """Call it before drawing the widget with this key, if there is one, and give that widget no default.

    The value is text, a number, a flag, or a list of `item`. The usual one is left out of the address, and
    stands in for whatever is unreadable or not `among` the choices.
    """
    state, given = st.session_state, st.query_params.get_all(key)
    value, written = state.get(key, usual), state.get(f"address-{key}", [])
    # The address wins in a new session and after the Back button, but not over a choice just made.
    if given and (key not in state or _as_texts(value, usual) == written):
        value = _read(given, usual, item)
    if among is not None and isinstance(value, list):
        value = [each for each in value if each in among] or (usual if value else [])
    elif among is not None and value not in among:
        value = usual
    texts = _as_texts(value, usual)
    state.update({key: value, f"address-{key}": texts})
    if texts and texts != given:
        st.query_params[key] = texts
    elif given and not texts:
        del st.query_params[key]
    return value  # type: ignore[no-any-return]


def _as_texts(value: Any, usual: Any) -> list[str]:
    texts = [str(each) for each in value or [""]] if isinstance(value, list) else [str(value)]
    return [] if value in (usual, None) or sum(map(len, texts)) > _LONGEST else texts


def _read(texts: list[str], usual: Any, item: type) -> Any:
    try:
        if isinstance(usual, list):
            return [item(text) for text in texts if text]
        return texts[-1] == "True" if isinstance(usual, bool) else type(usual)(texts[-1])
    except ValueError:
        return usual
