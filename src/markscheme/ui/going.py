"""The runs that are going now, wherever they were started."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from markscheme.database.batches import Run
from markscheme.database.locks import is_running
from markscheme.ui import navigation, store


def among(runs: Sequence[Run]) -> list[Run]:
    db = store.database()
    live = {batch_id for batch_id in {run.batch.id for run in runs} if db and is_running(db, batch_id)}
    return [run for run in runs if run.batch.id in live]


def marks(runs: Sequence[Run]) -> dict[int, str]:
    """By run, what to put after its name in a list."""
    return {run.id: "" for run in runs} | {run.id: " · running" for run in among(runs)}


def watch(batch_id: int | None) -> NoReturn:
    """Open the Live page on that batch, or on whichever is the latest."""
    st.session_state["batch"] = batch_id or 0
    navigation.go_to("live")
