"""What the user has changed in the form. It is kept on the server, and the page's address names it."""

import secrets
import threading
from typing import Any

import streamlit as st

Draft = dict[str, Any]
"""By an option's name, mostly. A control that is not in it shows whatever a command would default to."""

_MOST_KEPT = 500
_kept: dict[str, Draft] = {}
_lock = threading.Lock()


def current() -> Draft:
    if "draft" not in st.session_state:
        # A copy under a new name, so that two tabs at one address do not edit each other's form.
        name, draft = secrets.token_hex(6), dict(_kept.get(st.query_params.get("form", ""), {}))
        st.session_state["draft"] = name, draft
    held: Draft = st.session_state["draft"][1]
    return held


def keep_in_address() -> None:
    if not (draft := current()):
        st.query_params.pop("form", None)
        return
    name = st.session_state["draft"][0]
    with _lock:
        _kept.pop(name, None)
        _kept[name] = draft
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    if st.query_params.get("form") != name:
        st.query_params["form"] = name


def bound(name: str, usual: Any) -> dict[str, Any]:
    """Arguments for a widget that follows `usual` until the user changes it."""
    key, draft = f"form-{name}", current()
    value = draft.get(name, usual)
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: draft.update({name: st.session_state[key]})}


def replace(values: Draft) -> None:
    current().clear()
    current().update(values)
