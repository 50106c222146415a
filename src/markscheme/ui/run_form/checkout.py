"""The most that the form could cost, what is already stored of it, and the button that starts it."""

import math
import shlex

import streamlit as st

from markscheme.api.background import as_arguments
from markscheme.api.defaults import default_database
from markscheme.api.quoting import Quote
from markscheme.core.experiment import Experiment
from markscheme.core.records import DEFAULT_DATABASE
from markscheme.database.location import Location
from markscheme.ui import going, start_button, starting, widgets
from markscheme.ui.option_boxes import box
from markscheme.ui.run_form import draft, prompts
from markscheme.ui.run_form.questions import Preview
from markscheme.ui.starting import Flags

_QUOTED_UNASKED = 3_000
"""Beyond this many answers a dry run takes seconds, so the first waits for a click."""


def show(flags: Flags, preview: Preview | None, standing: Experiment) -> Flags | None:
    """Returns the flags of the whole form, if it can be run."""
    st.subheader("Cost", anchor=False)
    flags = flags | {"max_cost": box("max_cost", standing, draft.bound)}
    flags = starting.filled(flags | {"reuse": draft.current().get("reuse") or None})
    quote = None
    with widgets.errors_shown():
        quote = _quote(flags, preview)
    if "reuse" in flags or (quote and (quote.overlapping or quote.twins)):
        if quote and quote.overlapping and not (quote.twins or "reuse" in flags or standing.reuse):
            run = quote.overlapping
            widgets.warn(
                [f"Run {run.id} put some of these questions to {run.student.name}. This run buys its own."]
            )
        box("reuse", standing, draft.bound)
    if start_button.show("Start the run", flags, quote):
        going.watch(None)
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


def _command(flags: Flags) -> str:
    db = default_database()
    where = {} if db == DEFAULT_DATABASE else {"db": str(Location.parse(db))}  # That hides a password.
    return shlex.join(["markscheme", "run", *as_arguments(flags | where)])
