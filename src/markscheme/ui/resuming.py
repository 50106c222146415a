"""Go on with a batch that is at rest: as it is, or with other judges, another cap or other limits."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from markscheme.core.experiment import Experiment
from markscheme.core.lent import is_lent
from markscheme.core.settings import is_code
from markscheme.database.batches import Run
from markscheme.evaluators import class_if_installed
from markscheme.ui import models, starting, widgets
from markscheme.ui.option_boxes import boxes

_CHANGEABLE = ("max_cost", "timeout", "max_tokens", "evaluator_max_tokens", "service_tier", "retry_rejected")


def runs_code(runs: Sequence[Run]) -> bool:
    """Whether a student or a scorer is the user's own function or command."""
    scorers = (class_if_installed(member.spec) for run in runs for member in run.evaluators)
    return any(is_code(run.student.name) or is_lent(run.student.name) for run in runs) or any(
        scorer.is_users_own for scorer in scorers
    )


def button(runs: Sequence[Run]) -> None:
    if runs_code(runs):
        ids = ",".join(str(run.id) for run in runs)
        widgets.note(f"It runs your code, so resume it in a terminal: markscheme run --resume --run {ids}")
    # With changes open, a second button that ignored them would be a trap.
    elif not st.session_state.get(_key(runs)) and st.button("Resume", icon=":material/play_arrow:"):
        starting.resume(runs, {})
        st.rerun()


def changes(runs: Sequence[Run]) -> None:
    if runs_code(runs) or not st.toggle("Change the judges, the cap or a limit", key=_key(runs)):
        return

    def bind(name: str, _unset: Any) -> dict[str, Any]:
        return {"key": f"{_key(runs)}-{name}"}

    before = [judge.name for judge in runs[0].judges]
    left, right = st.container(border=True).columns([3, 2], gap="large")
    with left:
        judges = models.choose_models("Judges", bind("judges", None)["key"], before, placeholder="None")
        flags = boxes(_CHANGEABLE, Experiment(), bind, when_empty="As it was")
    flags["evaluator_models"] = None if judges == before else judges or ["none"]
    # Without this, a change to a finished pilot could go on to buy all the other questions.
    flags["pilot"] = runs[0].batch.horizon if any(flags[n] for n in flags if n != "max_cost") else None
    is_ready = False
    with right:
        with widgets.errors_shown():
            starting.show_cost(starting.resume_flags(runs, flags))
            is_ready = True
        if (
            st.button("Resume", type="primary", icon=":material/play_arrow:", disabled=not is_ready)
            and is_ready
        ):
            starting.resume(runs, flags)
            st.rerun()


def _key(runs: Sequence[Run]) -> str:
    return f"changing-{runs[0].batch.id}-{runs[0].batch.epoch}"
