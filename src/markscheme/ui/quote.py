"""The most that a run could cost, from a dry run."""

import dataclasses
from collections.abc import Sequence

import streamlit as st

from markscheme.reports.grid import Grid
from markscheme.reports.opening import ceiling_grid, warnings
from markscheme.runs.ceiling import Ceiling
from markscheme.runs.invocation import invoke
from markscheme.text import dollars
from markscheme.ui import commands, widgets


def show_quote(words: Sequence[str]) -> None:
    """Raises InputError for whatever the run itself would refuse, a missing key aside."""
    options = commands.options_of(words)
    grid, warned = _quote(repr(options), list(words))
    cap = (
        "No cap is set."
        if options.max_cost is None
        else f"It stops at the cap of {dollars(options.max_cost)}."
    )
    note = f"That has every reply run to its token limit; most runs cost far less. {cap}"
    widgets.table(dataclasses.replace(grid, notes=[note]))
    widgets.warn(
        sentence[0].upper() + sentence[1:] if sentence.startswith("a ") else sentence for sentence in warned
    )


@st.cache_data(show_spinner="Working out the most it could cost…", max_entries=32, ttl="1m")
def _quote(version: str, words: list[str]) -> tuple[Grid, list[str]]:
    with invoke(commands.options_of([*words, "--dry-run"])) as invocation:
        if invocation is None:
            return Grid(title="Nothing is owed"), []
        totals, counts, _ = Ceiling(invocation.db, invocation.directory, invocation.runs).of_all_owed()
        return ceiling_grid(totals, counts), warnings(invocation)
