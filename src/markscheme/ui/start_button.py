"""The button that starts a run, or what to offer in its place when a stored run has the same settings."""

from collections.abc import Sequence

import streamlit as st

from markscheme.api.quoting import Quote
from markscheme.core.experiment import PACE, options_in
from markscheme.database.batches import Run
from markscheme.database.locks import is_running
from markscheme.database.owed import is_unfinished
from markscheme.ui import going, navigation, starting, store, widgets
from markscheme.ui.starting import Flags

_TAKEN_BY_A_RESUME = (
    "pilot",
    "until_decided",
    "gap",
    "good_enough",
    "evaluator_max_tokens",
    "reuse",
    *options_in(PACE),
)
_PLAY = ":material/play_arrow:"


def show(label: str, flags: Flags, quote: Quote | None) -> bool:
    """Whether a new run was started. Without a quote, none can be."""
    if quote and quote.twins:
        return _offer_twins(quote.twins, flags)
    return _button(label, flags if quote else None, is_primary=True)


def _offer_twins(twins: Sequence[Run], flags: Flags) -> bool:
    db, batch, first = store.database(), twins[0].batch, f"Run {twins[0].id}"
    if db and is_running(db, batch.id):
        widgets.warn([f"{first} has these settings, and is running now."])
        if st.button("Watch it", type="primary", icon=":material/grid_view:", width="stretch"):
            going.watch(batch.id)
        return False
    options = starting.options_of(flags)
    is_the_pilot = options.pilot and options.pilot == batch.horizon
    if db and any(is_unfinished(db, run) for run in twins):
        state = "is a pilot" if batch.horizon else "has stopped with work owed"
        widgets.warn([f"{first} has these settings, and {state}. Resuming it buys only what it lacks."])
        if is_the_pilot and st.button("See the pilot", type="primary", width="stretch"):
            going.watch(batch.id)
        if not is_the_pilot and st.button(
            f"Resume {first.lower()}", type="primary", icon=_PLAY, width="stretch"
        ):
            starting.resume(
                twins,
                {name: options.given.get(name) or None for name in _TAKEN_BY_A_RESUME}
                | {"max_cost": options.max_cost},
            )
            going.watch(batch.id)
    else:
        widgets.warn([f"{first} has these settings, and is finished."])
        if st.button("See its results", type="primary", icon=":material/leaderboard:", width="stretch"):
            widgets.pick_runs([run.id for run in twins])
            navigation.go_to("results")
    return _button("Start a new run from what is stored" if options.reuse else "Buy it all again", flags)


def _button(label: str, flags: Flags | None, *, is_primary: bool = False) -> bool:
    # A click can arrive together with the edit that should have disabled the button.
    is_pressed = st.button(
        label,
        type="primary" if is_primary else "secondary",
        icon=_PLAY if is_primary else None,
        width="stretch",
        disabled=not flags,
    )
    if not (is_pressed and flags):
        return False
    starting.start(flags)
    return True
