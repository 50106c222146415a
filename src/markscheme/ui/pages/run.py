"""Run: choose questions and models, see the most it could cost, and start."""

import streamlit as st

from markscheme.api.defaults import with_defaults
from markscheme.core.experiment import Experiment, QuestionOptions
from markscheme.llm.directory import DEFAULT_MODEL
from markscheme.llm.local import DEMO_MODEL
from markscheme.questions.bundled_suites import DEMO_FLAGS, DEMO_SET
from markscheme.ui import models, widgets, wording
from markscheme.ui.option_boxes import boxes
from markscheme.ui.run_form import checkout, draft, experiment_files, prompts, questions
from markscheme.ui.run_form.questions import Preview
from markscheme.ui.starting import Flags

_SECTIONS = {
    "Marking": ("marking", "marks", "judges_per_answer", "settle_with", "evaluator_max_tokens"),
    "Settings": (
        *("temperature", "reasoning_effort", "repeats", "max_tokens", "label", "service_tier"),
        *("parallel_answers", "timeout"),
    ),
    "Stopping early": ("pilot", "gap", "good_enough", "until_decided"),
}
_ELSEWHERE = (
    *("data_dir", "answers", "student_model", "evaluator_models", "student_prompt", "evaluation_prompt"),
    *("max_cost", "reuse", *questions.OF_QUESTIONS, *questions.OF_ANSWERS),
)


def show() -> None:
    widgets.heading("Run", "Put the same questions to several models, and have every answer marked.")
    models.key_advice()
    standing = with_defaults({})
    form, summary = st.columns([3, 2], gap="large")
    with form:
        of_questions, of_models = st.container(border=True), st.container(border=True)
        of_prompts = st.expander("Prompts")
        flags = _settings(standing)
    with of_questions:
        reading = {name: value for name, value in flags.items() if name in QuestionOptions.model_fields}
        chosen, preview = questions.choose(standing, reading)
    with of_models:
        flags = chosen | _models(standing, preview) | flags
    is_demo = flags.get("data_dir") == DEMO_SET and flags["student_model"] == [DEMO_MODEL]
    usual: Flags = DEMO_FLAGS if is_demo else {}
    with of_prompts, widgets.errors_shown():
        flags |= _prompts(with_defaults(usual), preview, flags)
    flags |= {name: value for name, value in usual.items() if flags.get(name) is None}
    with summary:
        with st.container(border=True):
            ready = checkout.show(flags, preview, standing)
        experiment_files.offer(ready)
    draft.keep_in_address()


def _models(standing: Experiment, preview: Preview | None) -> Flags:
    """Each box starts as what a command would take, as far as those models can be called."""
    st.subheader("Models", anchor=False)
    usual: list[str]
    if preview and preview.answerers:
        usual, empty = [], "None: only the recorded answers are marked"
    elif preview and preview.models and not standing.student_model:
        usual, empty = [], f"The file's own: {', '.join(preview.models)}"
    else:
        usual, empty = list(standing.student_model or models.suggested([DEFAULT_MODEL])), ""
    students = models.choose_models(
        "Students, who answer",
        usual=usual,
        placeholder=empty,
        with_services=True,
        **draft.bound("student_model", usual),
    )
    own = [
        name
        for name in (preview.judges if preview else ())
        if name != DEFAULT_MODEL or models.is_at_hand(name)
    ]
    usual = own if standing.evaluator_models is None else list(standing.evaluator_models)
    judges = models.choose_models(
        "Judges, who grade",
        usual=usual,
        placeholder="None: answers are checked against the reference, for free",
        **draft.bound("evaluator_models", usual),
    )
    return {"student_model": students, "evaluator_models": judges or ["none"]}


def _prompts(standing: Experiment, preview: Preview | None, chosen: Flags) -> Flags:
    flags: Flags = {}
    if preview and preview.has_own_prompt:
        widgets.note("These questions bring their own prompt for the students.")
    elif chosen["student_model"] or "answers" not in chosen:
        flags["student_prompt"] = prompts.of_students(standing)
    if preview and preview.has_own_marking:
        widgets.note("These questions bring their own marking for the judges.")
    elif chosen["evaluator_models"] == ["none"]:
        widgets.note("Choose a judge, and its rubric can be edited here.")
    else:
        flags["evaluation_prompt"] = prompts.of_judges(standing)
    return flags


def _settings(standing: Experiment) -> Flags:
    placed = {*_ELSEWHERE, *(name for names in _SECTIONS.values() for name in names)}
    rest = [name for name in wording.LABELS if name in draft.current() and name not in placed]
    flags: Flags = {}
    for title, names in (_SECTIONS | ({"Also in the opened file": tuple(rest)} if rest else {})).items():
        with st.expander(title):
            flags |= boxes(names, standing, draft.bound)
    return flags
