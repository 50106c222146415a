"""The most that the form could cost, what is already stored of it, and the button that starts it."""

import math
import shlex
from collections.abc import Sequence

import streamlit as st

from markscheme.api.background import as_arguments
from markscheme.api.defaults import default_database
from markscheme.api.quoting import Quote
from markscheme.core.experiment import PACE, Experiment, options_in
from markscheme.core.records import DEFAULT_DATABASE
from markscheme.database.batches import Run
from markscheme.database.location import Location
from markscheme.database.locks import is_running
from markscheme.database.owed import is_unfinished
from markscheme.ui import going, navigation, starting, store, widgets, wording
from markscheme.ui.option_boxes import box
from markscheme.ui.run_form import draft, prompts
from markscheme.ui.run_form.questions import Preview
from markscheme.ui.starting import Flags

_QUOTED_UNASKED = 3_000
"""Beyond this many answers a dry run takes seconds, so the first waits for a click."""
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


def show(flags: Flags, preview: Preview | None, standing: Experiment) -> Flags | None:
    """Returns the flags of the whole form, if it can be run."""
    st.subheader("Cost", anchor=False)
    flags = flags | {"max_cost": box("max_cost", standing, draft.bound)}
    flags = starting.filled(flags | {"reuse": draft.current().get("reuse") or None})
    quote = None
    with wording.errors_shown():
        quote = _quote(flags, preview)
    if "reuse" in flags or (quote and (quote.overlapping or quote.twins)):
        if quote and quote.overlapping and not (quote.twins or "reuse" in flags or standing.reuse):
            run = quote.overlapping
            wording.warn(
                [f"Run {run.id} put some of these questions to {run.student.name}. This run buys its own."]
            )
        box("reuse", standing, draft.bound)
    if quote and quote.twins:
        _offer_twins(quote.twins, flags)
    else:
        _start_button("Start the run", flags if quote else None, is_primary=True)
    if quote:
        with st.expander("The same, in a terminal", type="compact"):
            widgets.code(_command(flags))
    return flags if quote else None


def _quote(flags: Flags, preview: Preview | None) -> Quote | None:
    if not preview:
        widgets.note("Choose some questions to see the most that they could cost.")
        return None
    if not ("student_model" in flags or preview.models or preview.answerers):
        widgets.note("Choose a student to see the most that the run could cost.")
        return None
    options = starting.options_of(flags)
    ways = (options.student_model or preview.models, options.student_prompt, options.temperature)
    size = preview.count * options.repeats * (math.prod(len(way) or 1 for way in ways) + preview.answerers)
    if size > _QUOTED_UNASKED and not st.session_state.get("quotes_large_runs"):
        asked = {"quotes_large_runs": True}
        st.button(
            "Work out the most it could cost",
            width="stretch",
            on_click=st.session_state.update,
            args=(asked,),
        )
        return None
    quote = starting.show_cost(flags, said=preview.notices)
    if judges := quote.runs[0].judges:
        widgets.note(prompts.scored(judges[0].criteria))
    return quote


def _offer_twins(twins: Sequence[Run], flags: Flags) -> None:
    db, batch, first = store.database(), twins[0].batch, f"Run {twins[0].id}"
    if db and is_running(db, batch.id):
        widgets.warn([f"{first} has these settings, and is running now."])
        if st.button("Watch it", type="primary", icon=":material/grid_view:", width="stretch"):
            going.watch(batch.id)
        return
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
    _start_button("Start a new run from what is stored" if options.reuse else "Buy it all again", flags)


def _start_button(label: str, flags: Flags | None, *, is_primary: bool = False) -> None:
    # A click can arrive together with the edit that should have disabled the button.
    is_pressed = st.button(
        label,
        type="primary" if is_primary else "secondary",
        icon=_PLAY if is_primary else None,
        width="stretch",
        disabled=not flags,
    )
    if is_pressed and flags:
        starting.start(flags)
        going.watch(None)


def _command(flags: Flags) -> str:
    db = default_database()
    where = {} if db == DEFAULT_DATABASE else {"db": str(Location.parse(db))}  # That hides a password.
    return shlex.join(["markscheme", "run", *as_arguments(flags | where)])
