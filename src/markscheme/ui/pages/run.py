"""Run: choose questions and models, see the most it could cost, and start."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from markscheme.api.background import as_arguments
from markscheme.api.defaults import with_defaults
from markscheme.core.errors import MarkschemeError
from markscheme.core.experiment import Experiment
from markscheme.core.resources import local_or_bundled, usual_prompt
from markscheme.core.text import counted, printable, read_text, storable
from markscheme.llm.directory import DEFAULT_MODEL
from markscheme.llm.local import DEMO_MODEL
from markscheme.questions.bundled_suites import DEMO_FLAGS, DEMO_SET, question_sets
from markscheme.questions.formats import FORMATS
from markscheme.reports.grid import ABSENT, Grid
from markscheme.reports.layouts import layout_grids
from markscheme.runs.panel import EVALUATION_PROMPT
from markscheme.runs.plan import STUDENT_PROMPT, read_suite
from markscheme.ui import models, navigation, starting, widgets
from markscheme.ui.starting import Flags

_PREVIEWED = 3
_QUOTED_UNASKED = 3_000
"""Beyond this many answers a dry run takes seconds, so it waits for a click."""
_KEPT: dict[str, Any] = {"persist_state": "session"}


@dataclass(frozen=True, slots=True)
class _Preview:
    count: int
    grid: Grid
    layouts: Sequence[Grid]
    notices: Sequence[str]
    has_own_prompt: bool
    has_own_rubric: bool
    names_models: bool


def show() -> None:
    widgets.heading("Run", "Put the same questions to several models, and have every answer marked.")
    models.key_advice()
    standing = with_defaults({})
    form, summary = st.columns([3, 2], gap="large")
    with form:
        with st.container(border=True):
            flags, preview = _questions(standing)
        with st.container(border=True):
            flags |= _models(standing, preview)
        is_demo = flags.get("data_dir") == DEMO_SET and flags["student_model"] == [DEMO_MODEL]
        usual: Flags = DEMO_FLAGS if is_demo else {}
        with st.expander("Prompts"), widgets.errors_shown():
            flags |= _prompts(with_defaults(usual), preview, has_judges=flags["evaluator_models"] != ["none"])
        with st.expander("Settings"):
            flags |= _settings()
    flags |= {name: value for name, value in usual.items() if flags.get(name) is None}
    with summary, st.container(border=True):
        _start(flags, preview)


def _questions(standing: Experiment) -> tuple[Flags, _Preview | None]:
    st.subheader("Questions", anchor=False)
    sources = ["Ready-made set", "Upload files"]
    source = st.segmented_control(
        "Source",
        sources,
        default=sources[0],
        required=True,
        key="source",
        label_visibility="collapsed",
        **_KEPT,
    )
    flags: Flags = {}
    try:
        flags["data_dir"] = _ready_made(standing) if source == sources[0] else _uploaded()
        if not flags["data_dir"]:
            return flags, None
        place = st.container()
        with st.expander("Columns, and how many"):
            flags |= _reading()
        with place:
            preview = _preview(starting.filled(flags), repr(standing.question_choices))
            widgets.maths_table(preview.grid, {0: 110, 1: 50}, "preview")
            widgets.tables(preview.layouts)
            widgets.warn(preview.notices)
    except MarkschemeError as error:
        widgets.problem(str(error))
        return flags, None
    return flags, preview


def _ready_made(standing: Experiment) -> str:
    usual = standing.data_dir if "data_dir" in standing.given or models.has_default_key() else DEMO_SET
    sets = list(dict.fromkeys([usual, *question_sets()]))
    return str(st.selectbox("Question set", sets, format_func=printable, key="question_set", **_KEPT))


def _uploaded() -> str | None:
    files = st.file_uploader("Question files, and any images that they name", accept_multiple_files=True)
    if not files:
        widgets.note(f"Any of {', '.join(FORMATS)}. A table needs a question column and a solution column.")
        return None
    # Saving is skipped while the same uploads stand, since they may run to hundreds of megabytes.
    ids = [file.file_id for file in files]
    if st.session_state.get("uploaded", ([], ""))[0] != ids:
        folder = starting.kept([(file.name, file.getvalue()) for file in files])
        only = next(folder.iterdir()) if len(files) == 1 else folder
        st.session_state["uploaded"] = ids, str(only)
    return str(st.session_state["uploaded"][1])


def _reading() -> Flags:
    left, right = st.columns(2)
    missing = {None: "Refuse the file", "skip": "Leave them out", "judge": "Have judges grade them"}
    numbers = {None: "Found from the file", "text": "The option's text"}
    numbers |= {"from-0": "Its position, from 0", "from-1": "Its position, from 1"}
    return {
        "question_field": left.text_input(
            "Question column", placeholder="Found by name", key="q_field", **_KEPT
        ),
        "solution_field": right.text_input(
            "Solution column", placeholder="Found by name", key="s_field", **_KEPT
        ),
        "context_field": left.text_input(
            "More context columns", placeholder="Names with commas, or none", key="c_field", **_KEPT
        ),
        "options_field": right.text_input(
            "Options columns", placeholder="Found by name", key="o_field", **_KEPT
        ),
        "answer_numbers": left.selectbox(
            "A correct option's number is",
            list(numbers),
            format_func=numbers.__getitem__,
            placeholder=numbers[None],
            key="numbers",
            **_KEPT,
        ),
        "sample": right.number_input(
            "Random sample", 1, value=None, placeholder="All", key="sample", **_KEPT
        ),
        "missing_solutions": left.selectbox(
            "Questions with no solution",
            list(missing),
            format_func=missing.__getitem__,
            placeholder=missing[None],
            key="missing",
            **_KEPT,
        ),
        "skip_unreadable": st.checkbox("Leave out rows that cannot be read", key="skip", **_KEPT) or None,
    }


@st.cache_data(show_spinner="Reading the questions…", max_entries=16, ttl="1m")
def _preview(flags: Flags, version: str) -> _Preview:
    suite = read_suite(with_defaults(flags))
    count, files = len(suite.questions), len({question.source_file for question in suite.questions})
    rows = [[q.text, q.final_answer or q.solution or ABSENT] for q in suite.questions[:_PREVIEWED]]
    found = f"{counted(count, 'question')} in {counted(files, 'file')}"
    grid = Grid(
        title="",
        headers=["Question", "Reference"],
        rows=rows,
        text_columns=(0, 1),
        notes=[found + (f"; these are the first {_PREVIEWED}." if count > _PREVIEWED else ".")],
    )
    return _Preview(
        count,
        grid,
        layout_grids(suite.layouts),
        suite.notices,
        bool(suite.tasks),
        bool(suite.marking),
        bool(suite.models),
    )


def _models(standing: Experiment, preview: _Preview | None) -> Flags:
    st.subheader("Models", anchor=False)
    usual = standing.student_model or models.suggested([DEFAULT_MODEL])
    own = "Empty: the models that the file names" if preview and preview.names_models else ""
    students = models.choose_models("Students, who answer", "students", usual, placeholder=own)
    offered = [DEFAULT_MODEL] if DEFAULT_MODEL in usual and DEMO_MODEL not in usual else []
    judges = models.choose_models(
        "Judges, who grade",
        "judges",
        offered if standing.evaluator_models is None else standing.evaluator_models,
        placeholder="None: answers are checked against the reference, for free",
    )
    return {"student_model": students, "evaluator_models": judges or ["none"]}


def _prompts(standing: Experiment, preview: _Preview | None, *, has_judges: bool) -> Flags:
    flags: Flags = {}
    if preview and preview.has_own_prompt:
        widgets.note("These questions bring their own prompt for the students.")
    else:
        path = (standing.student_prompt or [str(usual_prompt(STUDENT_PROMPT))])[0]
        flags["student_prompt"] = _edited("Student prompt", path, 140)
    if preview and preview.has_own_rubric:
        widgets.note("These questions bring their own rubric for the judges.")
    elif has_judges:
        path = standing.evaluation_prompt or str(usual_prompt(EVALUATION_PROMPT))
        flags["evaluation_prompt"] = _edited("Judge prompt", path, 360)
    return flags


def _edited(label: str, path: str, height: int) -> str | None:
    """A file with the user's edit, if there is one."""
    original = read_text(local_or_bundled(path))
    text = st.text_area(label, original, height=height, key=f"prompt-{path}", **_KEPT) or ""
    if text == original:
        return None
    name = Path(path).name
    return str(starting.kept([(name, storable(text).encode())]) / name)


def _settings() -> Flags:
    left, right = st.columns(2)
    unset: dict[str, Any] = {"value": None, "placeholder": "Default", **_KEPT}
    return {
        "label": left.text_input("Label", placeholder="The model's name", key="label", **_KEPT),
        "repeats": right.number_input("Repeats", 1, key="repeats", **unset),
        "max_tokens": left.number_input("Most tokens in a reply", 1, key="max_tokens", **unset),
        "temperature": right.number_input("Temperature", 0.0, 2.0, step=0.1, key="temperature", **unset),
        "pilot": left.number_input("Pilot: stop after this many questions", 2, key="pilot", **unset),
        "parallel_answers": right.number_input("Requests at once", 1, key="parallel", **unset),
    }


def _start(flags: Flags, preview: _Preview | None) -> None:
    st.subheader("Cost", anchor=False)
    cap = starting.ask_for_cap("cap")
    given, is_ready = starting.filled(flags | {"max_cost": cap}), False
    if not preview:
        widgets.note("Choose some questions to see the most that they could cost.")
    elif not (flags["student_model"] or preview.names_models):
        widgets.note("Choose a student to see the most that the run could cost.")
    else:
        size = preview.count * max(len(flags["student_model"]), 1) * (flags["repeats"] or 1)
        with widgets.errors_shown():
            if size <= _QUOTED_UNASKED or st.button("Work out the most it could cost", width="stretch"):
                starting.show_cost(given)
            is_ready = True
    if st.button(
        "Start the run", type="primary", icon=":material/play_arrow:", width="stretch", disabled=not is_ready
    ):
        starting.start(given)
        st.session_state.pop("watched_batch", None)
        navigation.go_to("live")
    if is_ready:
        with st.expander("The same, in a terminal", type="compact"):
            widgets.code(shlex.join(["markscheme", "run", *as_arguments(given)]))
