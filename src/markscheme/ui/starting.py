"""Start runs from a page: the cap, the most that they could cost, and the process that does them."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from markscheme.api.background import Launch, keep_files, launch
from markscheme.api.defaults import default_database, with_defaults
from markscheme.api.running import estimate_cost
from markscheme.core.errors import InputError
from markscheme.core.settings import is_code
from markscheme.core.text import dollars
from markscheme.reports.grid import Grid
from markscheme.ui import store, widgets

Flags = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Started:
    launch: Launch
    after_batch: int
    """Its batch is the first with a higher id."""


def filled(flags: Mapping[str, Any]) -> Flags:
    """Without the fields that were left empty."""
    return {name: value for name, value in flags.items() if value not in (None, "", [])}


def start(flags: Flags, *, resuming: int | None = None) -> None:
    last_batch = max((run.batch.id for run in store.benchmark_runs()), default=0)
    launched, earlier = launch(flags, default_database(), _folder() / "logs"), latest()
    if not (earlier and earlier.launch is launched):
        st.session_state["started"] = Started(launched, resuming - 1 if resuming else last_batch)
        st.session_state.pop("picked_runs", None)


def latest() -> Started | None:
    """The last run that this visitor started."""
    return st.session_state.get("started")


def ask_for_cap(key: str) -> float | None:
    """Left empty, the user's standing cap still holds."""
    standing = with_defaults({}).max_cost
    unset = "No cap" if standing is None else f"{standing:g}, from your settings"
    return st.number_input(
        "Spending cap, in dollars",
        0.0,
        value=None,
        step=0.5,
        format="%g",
        placeholder=unset,
        key=key,
        persist_state="session",
    )


def show_cost(flags: Flags) -> None:
    """Raises InputError for whatever the run itself would refuse, a missing key aside."""
    options = with_defaults(flags)
    if code := next(filter(is_code, options.student_model), None):
        raise InputError(f"{code} runs code, which the web app never does. Start it from a terminal.")
    grid, warned = _estimate(repr(options), flags)
    cap = (
        "No cap is set."
        if options.max_cost is None
        else f"It stops at the cap of {dollars(options.max_cost)}."
    )
    note = f"That has every reply run to its token limit; most runs cost far less. {cap}"
    widgets.table(dataclasses.replace(grid, notes=[note]))
    widgets.warn("A" + sentence[1:] if sentence.startswith("a ") else sentence for sentence in warned)


@st.cache_data(show_spinner="Working out the most it could cost…", max_entries=32, ttl="1m")
def _estimate(version: str, flags: Flags) -> tuple[Grid, list[str]]:
    return estimate_cost(with_defaults(flags))


def kept(files: Sequence[tuple[str, bytes]]) -> Path:
    return keep_files(files, _folder() / "uploads")


def _folder() -> Path:
    return Path(with_defaults({}).results_dir).expanduser() / "web-app"
