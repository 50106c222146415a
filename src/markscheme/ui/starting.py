"""Start runs from a page: the cap, the most that they could cost, and the process that does them."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from markscheme.api.background import Launch, keep_files, launch
from markscheme.api.defaults import default_database, with_defaults
from markscheme.api.quoting import Quote, quote
from markscheme.core.errors import InputError
from markscheme.core.experiment import Experiment
from markscheme.core.records import NANO
from markscheme.core.settings import is_code
from markscheme.core.text import dollars
from markscheme.database.batches import Run
from markscheme.ui import models, option_boxes, store, widgets, wording

Flags = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Started:
    launch: Launch
    after_batch: int
    """Its batch is the first with a higher id."""


_started: dict[Path, Started] = {}
"""By log, for all visitors: whoever starts a command that is already running is given that one."""


def filled(flags: Mapping[str, Any]) -> Flags:
    """Without the fields that were left empty."""
    return {name: value for name, value in flags.items() if value not in (None, "", [])}


def start(flags: Flags, *, resuming: int | None = None) -> None:
    last_batch = max((run.batch.id for run in store.benchmark_runs()), default=0)
    launched = launch(flags, default_database(), _folder() / "logs")
    if launched.log not in _started or _started[launched.log].launch is not launched:
        _started[launched.log] = Started(launched, resuming - 1 if resuming else last_batch)
    st.session_state["started"] = _started[launched.log]
    st.session_state.pop("picked_runs", None)


def resume(runs: Sequence[Run], changes: Flags) -> None:
    start(resume_flags(runs, changes), resuming=runs[0].batch.id)


def resume_flags(runs: Sequence[Run], changes: Flags) -> Flags:
    return filled({"resume": True, "run": [run.id for run in runs], **changes})


def latest() -> Started | None:
    """The last run that this visitor started."""
    return st.session_state.get("started")


def alive() -> list[Path]:
    """The logs of the processes that any visitor started, and that have yet to end."""
    return [log for log, started in list(_started.items()) if started.launch.is_alive]


def ask_for_cap(key: str) -> str | None:
    """As it is typed: `show_cost` checks it. Left empty, the user's standing cap still holds."""
    cap: str | None = option_boxes.box(
        "max_cost", with_defaults({}), lambda *_: {"key": key, "persist_state": "session"}
    )
    return cap


def options_of(flags: Flags) -> Experiment:
    option_boxes.refuse_decimal_commas(flags)
    options = with_defaults(flags)
    if code := next(filter(is_code, options.student_model), None):
        raise InputError(f"{code} runs code, which the web app never does. Start it from a terminal.")
    return options


def show_cost(flags: Flags, said: Collection[str] = ()) -> Quote:
    """Raises InputError for whatever the run itself would refuse, a missing key aside.

    `said` are notices that the page already shows.
    """
    stored = [(run.id, run.batch.epoch) for run in store.benchmark_runs()]
    quoted = _quote(flags, repr([options_of(flags), default_database(), stored]), models.settings_version())
    cap = quoted.runs[0].batch.cap_nano if quoted.runs else None
    stop = "No cap is set." if cap is None else f"It stops at the cap of {dollars(cap / NANO)}."
    note = f"That is the cost if every reply runs to its token limit; most runs cost far less. {stop}"
    widgets.table(dataclasses.replace(quoted.ceiling, notes=[note]))
    for notice in quoted.notices:
        if notice not in said:
            widgets.note(wording.reworded(notice))
    widgets.warn(quoted.warnings)
    return quoted


@st.cache_resource(show_spinner="Working out the most it could cost…", max_entries=32, ttl="1m")
def _quote(flags: Flags, *version: str) -> Quote:
    return quote(with_defaults(flags), store.database())


def kept(files: Sequence[tuple[str, bytes]]) -> Path:
    return keep_files(files, uploads_folder())


def uploads_folder() -> Path:
    return _folder() / "uploads"


def _folder() -> Path:
    return Path(with_defaults({}).results_dir).expanduser() / "web-app"
