"""Tell every open page when a run starts or ends, here or in a terminal.

The browser asks a route of ours, so that nothing is redrawn until there is news: a redraw that meets a click
or an edit can undo it.
"""

from collections.abc import Sequence

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from markscheme.core.errors import MarkschemeError
from markscheme.core.text import digest, shorten
from markscheme.database.batches import Run
from markscheme.ui import going, markup, starting, store, timers

_PATH = "/runs-fingerprint"
_SECONDS, _SECONDS_WHILE_LAUNCHED = 2, 0.5


def routes() -> list[Route]:
    def answer(_request: Request) -> Response:
        return Response(_situation()[1], media_type="text/plain", headers={"Cache-Control": "no-store"})

    return [Route(_PATH, answer)]


def announce(*, redraws_page: bool) -> None:
    """A line for the top of every page. Only it is redrawn, unless the page itself follows runs."""
    with st.container(key="news"):  # Always there, so that what is below it keeps its state when a run ends.
        st.fragment(_line)(redraws_page=redraws_page)


def _line(*, redraws_page: bool) -> None:
    runs, fingerprint = _situation()
    seconds = _SECONDS_WHILE_LAUNCHED if starting.alive() else _SECONDS
    # A fragment's redraw waits its turn. One of the whole page would abandon a click that is being handled.
    if timers.redraw_on_change(_PATH, fingerprint, seconds) and redraws_page:
        st.rerun()
    if not runs:
        return
    words = "A run is going" if len(runs) == 1 else f"{len(runs):,} runs are going"
    label = markup.literal(f"{words}: {shorten(', '.join(run.name for run in runs), 60)}")
    if st.button(label, icon=":material/pace:", type="tertiary", key="going"):
        going.watch(runs[-1].batch.id)


def _situation() -> tuple[Sequence[Run], str]:
    """The runs that are going, and a fingerprint that changes when any run starts, resumes or ends."""
    launched = [str(log) for log in starting.alive()]
    try:
        stored = store.benchmark_runs()
        live = going.among(stored)
    except MarkschemeError:  # The page itself says what is wrong.
        return [], ""
    return live, digest([launched, [(run.id, run.batch.epoch) for run in stored], [run.id for run in live]])
