"""The app starts runs through the command line, so the two share every default, check and message."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import streamlit as st

from markscheme.cli.options import given
from markscheme.cli.run import command as run_command
from markscheme.errors import InputError
from markscheme.runs.launch import Launch, keep_files, launch
from markscheme.runs.options import DEFAULT_RESULTS_DIR, RunOptions, flag
from markscheme.suites.options import SuiteOptions
from markscheme.ui import store


@dataclass(frozen=True, slots=True)
class Started:
    launch: Launch
    after_batch: int
    """Its batch is the first with a higher id."""


def arguments(flags: Mapping[str, Any]) -> list[str]:
    """None, False and empty are "not given"."""
    words = []
    for name, value in flags.items():
        if value is True:
            words.append(flag(name))
        elif value is not False and value not in (None, "", []):
            words.append(f"{flag(name)}={','.join(map(str, value)) if isinstance(value, list) else value}")
    return words


def options_of(words: Sequence[str]) -> RunOptions:
    """With the user's standing defaults, as the run's own process will read them."""
    try:
        flags = run_command.make_context("run", list(words)).params
    except click.ClickException as error:
        raise InputError(error.format_message()) from error
    names = {field.name for kind in (RunOptions, SuiteOptions) for field in dataclasses.fields(kind)}
    return RunOptions.from_flags({name: value for name, value in given(flags).items() if name in names})


def start(words: Sequence[str], *, resuming: int | None = None) -> Started:
    latest = max((run.batch.id for run in store.benchmark_runs()), default=0)
    started = Started(
        launch(words, store.address(), _folder() / "logs"), resuming - 1 if resuming else latest
    )
    earlier: Started | None = st.session_state.get("started")
    if earlier and earlier.launch is started.launch:
        return earlier
    st.session_state["started"] = started
    st.session_state.pop("picked_runs", None)
    return started


def ask_for_cap(key: str) -> float | None:
    """Left empty, the user's standing cap still holds."""
    standing = options_of([]).max_cost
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


def kept(files: Sequence[tuple[str, bytes]]) -> Path:
    return keep_files(files, _folder() / "uploads")


def _folder() -> Path:
    return Path(options_of([]).results_dir or DEFAULT_RESULTS_DIR).expanduser() / "web-app"
