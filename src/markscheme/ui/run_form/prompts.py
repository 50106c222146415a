"""Choose and edit the students' prompts and the judges' rubric."""

import re
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from markscheme.core.experiment import Experiment
from markscheme.core.records import Criterion
from markscheme.core.resources import bundled, local_or_bundled, named_prompt, usual_prompt
from markscheme.core.text import listed, printable, read_text, storable
from markscheme.evaluators import build_evaluator
from markscheme.runs.panel import read_marking
from markscheme.ui import markup, starting, widgets
from markscheme.ui.run_form import draft
from markscheme.ui.wording import LABELS

USUAL = "usual"


def entry(option: str, name: str) -> str:
    """Under which a draft holds that prompt's text."""
    return f"text of {option} {name}"


def offered(option: str, standing: Experiment) -> dict[str, str]:
    """What a command would be given, by the name on the page. Any other name is never taken for a path."""
    file = f"{option}.md"
    usual = f"prompts/{file}"
    is_found = local_or_bundled(usual) == usual_prompt(file)
    ready = sorted(path.name.removesuffix(f"_{file}") for path in bundled("prompts").glob(f"*_{file}"))
    return {USUAL: usual if is_found else file} | {
        name: name for name in (*ready, *_standing(option, standing))
    }


def of_students(standing: Experiment) -> list[str] | None:
    """None if they are as a command would have them."""
    option = "student_prompt"
    known, usual = offered(option, standing), _standing(option, standing) or [USUAL]
    names = st.multiselect(
        LABELS[option],
        list(dict.fromkeys([*known, *draft.current().get(option, ())])),
        format_func=printable,
        accept_new_options=True,
        select_all=False,
        wrap=True,
        placeholder="The usual one",
        help="Each gets a run. Type a new name to write another.",
        **draft.bound(option, usual),
    )
    labels = {name: "Student prompt" + f": {name}" * (len(names) > 1) for name in names}
    paths = [_edited(option, name, known, labels[name], 140) for name in names]
    return None if paths == [known[name] for name in usual] else paths


def of_judges(standing: Experiment) -> str | None:
    option = "evaluation_prompt"
    known, usual = offered(option, standing), (_standing(option, standing) or [USUAL])[0]
    name = st.selectbox(
        LABELS[option],
        list(dict.fromkeys([*known, draft.current().get(option, usual)])),
        format_func=printable,
        help="The usual one is for maths, prose is for open questions, and grounded reads a context.",
        **draft.bound(option, usual),
    )
    above = st.container()
    path = _edited(option, name, known, "Judge prompt", 360)
    with above, widgets.errors_shown():
        widgets.note(scored(build_evaluator(read_marking(path, None)).criteria))
    return None if path == known[usual] else path


def scored(criteria: Sequence[Criterion]) -> str:
    scales = {(criterion.low, criterion.high) for criterion in criteria if not criterion.is_share}
    scale = ", from {:g} to {:g}".format(*scales.pop()) if len(scales) == 1 else ""
    return f"The judges score {', '.join(criterion.name for criterion in criteria)}{scale}."


def _standing(option: str, standing: Experiment) -> list[str]:
    value = getattr(standing, option) or ()
    return [value] if isinstance(value, str) else list(listed(value))


def _edited(option: str, name: str, known: dict[str, str], label: str, height: int) -> str:
    """The offered prompt, or a file with the user's own text."""
    source = named_prompt(option, known.get(name, known[USUAL]))
    original = read_text(source)
    text = st.text_area(markup.literal(label), height=height, **draft.bound(entry(option, name), original))
    if name in known and text == original:
        return known[name]
    file = source.name if name in known else re.sub(r"[^\w .-]", "_", Path(name).name) + ".md"
    return str(starting.kept([(file, storable(text).encode())]) / file)
