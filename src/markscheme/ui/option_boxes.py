"""A control for any option of a run.

Figures are typed as text and checked as a command's are. A number box would drop a comma, and would go on
giving its last good value while it showed a bad one.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from markscheme.core.errors import InputError, flag
from markscheme.core.experiment import Experiment
from markscheme.core.text import printable
from markscheme.ui import markup
from markscheme.ui.wording import LABELS, reworded

Binding = Callable[[str, Any], dict[str, Any]]
"""From an option's name and its value when unset, to the arguments that hold a widget's state."""

_CHOICES = {
    "text": "The option's text",
    "from-0": "Its position, from 0",
    "from-1": "Its position, from 1",
    "refuse": "Refuse the file",
    "skip": "Leave them out",
    "judge": "Have judges grade them",
    "rubric": "The rubric",
    "scheme": "Each question's scheme",
    "standard": "Standard",
    "flex": "Flex: cheaper and slower",
}
_WHEN_EMPTY = {
    **dict.fromkeys(["question_field", "solution_field", "options_field"], "Found by name"),
    **dict.fromkeys(["answer_field", "model_field"], "Found by name"),
    **dict.fromkeys(["sample", "limit", "judges_per_answer"], "All"),
    "context_field": "Names with commas, or none",
    "answer_numbers": "Found from the file",
    "where": "Such as topic=Algebra",
    "marks": "Found from the file",
    "settle_with": "None",
    "label": "The model's name",
    "temperature": "Such as 0, 0.7: a run each",
    "reasoning_effort": "Such as low, high: a run each",
    "pilot": "No pilot",
    "gap": "Such as 2%",
    "good_enough": "Such as 80%",
    "max_cost": "No cap",
}
_FIGURES = ("max_cost", "marks", "timeout", "temperature", "gap", "good_enough")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])\d*,\d+(?![\d.]|,\d)")


def boxes(names: Sequence[str], standing: Experiment, bind: Binding, when_empty: str = "") -> dict[str, Any]:
    """Two to a row. Whatever is left empty is None, so that the standing default holds."""
    flags = {}
    for first in range(0, len(names), 2):
        for column, name in zip(st.columns(2, vertical_alignment="bottom"), names[first:], strict=False):
            with column:
                flags[name] = box(name, standing, bind, when_empty)
    return flags


def box(name: str, standing: Experiment, bind: Binding, when_empty: str = "") -> Any:
    label, types, field = LABELS[name], Experiment.types_of(name), Experiment.model_fields[name]
    about = markup.literal(reworded(field.description or ""))
    usual = getattr(standing, name)
    if types == [bool]:
        if usual:  # A command has no way to turn most of these off.
            st.checkbox(label, True, disabled=True, help="This is turned on in your settings.")
            return None
        return st.checkbox(label, help=about, **bind(name, False)) or None
    shown = printable(as_text(_CHOICES.get(usual, usual) if len(types) > 1 else usual))
    empty = f"{shown}, from your settings" if name in standing.given else shown or _WHEN_EMPTY.get(name)
    settings: dict[str, Any] = {"placeholder": when_empty or empty or "Default", "help": about}
    if len(types) > 1:
        return st.selectbox(
            label, types, None, lambda choice: _CHOICES.get(choice, choice), **settings, **bind(name, None)
        )
    if name in ("where", "check"):  # Their items may hold commas.
        return st.text_area(label, height=68, **settings, **bind(name, "")).strip().splitlines() or None
    text = st.text_input(label, **settings, **bind(name, "")).strip()
    return (text.removeprefix("$") or text if name == "max_cost" else text) or None


def as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def refuse_decimal_commas(flags: dict[str, Any]) -> None:
    """As temperatures, "0,2" would be two runs."""
    for name in _FIGURES:
        if isinstance(text := flags.get(name), str) and _DECIMAL_COMMA.search(text):
            several = " Put a space after a comma between two figures." if name == "temperature" else ""
            raise InputError(
                f"{flag(name)} is {text}. Write a figure with a point and no commas, such as 0.5.{several}"
            )
