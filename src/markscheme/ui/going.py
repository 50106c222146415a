"""The runs that are going now, wherever they were started."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from markscheme.core.errors import MarkschemeError
from markscheme.core.text import shorten
from markscheme.database.batches import Run
from markscheme.database.locks import is_running
from markscheme.ui import markup, navigation, store


def among(runs: Sequence[Run]) -> list[Run]:
    db = store.database()
    live = {batch_id for batch_id in {run.batch.id for run in runs} if db and is_running(db, batch_id)}
    return [run for run in runs if run.batch.id in live]


def marks(runs: Sequence[Run]) -> dict[int, str]:
    """By run, what to put after its name in a list."""
    return {run.id: "" for run in runs} | {run.id: " · running" for run in among(runs)}


def announce() -> None:
    """A line for the top of every page. It has no timer, which could fire during a change of page."""
    place = st.container()  # Always there, so that what is below it keeps its state when a run ends.
    try:
        runs = among(store.benchmark_runs())
    except MarkschemeError:  # The page itself says what is wrong.
        return
    if not runs:
        return
    words = "A run is going" if len(runs) == 1 else f"{len(runs):,} runs are going"
    label = markup.literal(f"{words}: {shorten(', '.join(run.name for run in runs), 60)}")
    if place.button(label, icon=":material/pace:", type="tertiary", key="going"):
        watch(runs[-1].batch.id)


def watch(batch_id: int | None) -> NoReturn:
    """Open the Live page on that batch, or on whichever is the latest."""
    st.session_state["batch"] = batch_id or 0
    navigation.go_to("live")
