"""Choose or upload questions or recorded answers, and see how they are read."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from markscheme.api.defaults import with_defaults
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted, printable
from markscheme.questions.bundled_suites import DEMO_SET, question_sets
from markscheme.questions.formats import FORMATS
from markscheme.reports.grid import ABSENT, Grid
from markscheme.reports.layouts import layout_grids
from markscheme.runs.plan import read_suite, usual_judges
from markscheme.ui import models, starting, widgets
from markscheme.ui.option_boxes import boxes
from markscheme.ui.run_form import draft
from markscheme.ui.run_form.uploads import upload
from markscheme.ui.starting import Flags

SOURCES = READY_MADE, UPLOADED, RECORDED = "Ready-made", "Upload files", "Recorded"
OF_ANSWERS = ("answer_field", "model_field")
OF_QUESTIONS = (
    *("question_field", "solution_field", "context_field", "options_field", "answer_numbers"),
    *("missing_solutions", "sample", "limit", "skip_unreadable"),
)
_PREVIEWED = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview:
    count: int
    grid: Grid
    layouts: Sequence[Grid]
    notices: Sequence[str]
    has_own_prompt: bool
    has_own_marking: bool
    models: Sequence[str]
    judges: Sequence[str]
    """Those that a command would take if it named none."""
    answerers: int


def offered_sets(standing: Experiment) -> list[str]:
    """The usual one first."""
    usual = standing.data_dir if "data_dir" in standing.given or models.has_default_key() else DEMO_SET
    return list(dict.fromkeys([usual, *question_sets()]))


def choose(standing: Experiment, others: Flags) -> tuple[Flags, Preview | None]:
    """`others` are the flags, set elsewhere on the page, that bear on how files are read."""
    st.subheader("Questions", anchor=False)
    source = st.segmented_control(
        "Source", SOURCES, required=True, label_visibility="collapsed", **draft.bound("source", READY_MADE)
    )
    flags, preview = {}, None
    with widgets.errors_shown():
        flags = starting.filled(_files(source, offered_sets(standing)))
    if not flags:
        return flags, None
    place = st.container()
    with (details := st.expander("Columns, and how many")):
        flags |= boxes([*(OF_ANSWERS if source == RECORDED else ()), *OF_QUESTIONS], standing, draft.bound)
    with place, widgets.errors_shown():
        preview = _preview(starting.filled(flags | others), repr(standing))
        widgets.maths_table(preview.grid, {0: 110, 1: 50}, "preview")
        with details if source == READY_MADE else st.container():  # Only an upload is likely to be misread.
            widgets.tables(preview.layouts)
        widgets.warn(preview.notices)
    return flags, preview


def _files(source: str | None, sets: Sequence[str]) -> Flags:
    endings = ", ".join(FORMATS)
    if source == READY_MADE:
        chosen = st.selectbox("Question set", sets, format_func=printable, **draft.bound("data_dir", sets[0]))
        return {"data_dir": chosen}
    if source == UPLOADED:
        if not (path := upload("data_dir", "Question files, and any images that they name")):
            widgets.note(
                f"A file can be any of {endings}. A table needs a question column and a solution column."
            )
        return {"data_dir": path}
    if not (answers := upload("answers", "Answers that you already hold: a log, or a class's work")):
        widgets.note(
            f"A file can be any of {endings} or .eval. A table needs a question column and a response column."
        )
        return {}
    with st.expander("Questions, if they are in another file"):
        path = upload("paper", "Question files") or st.selectbox(
            "Or a ready-made set", sets, None, printable, placeholder="None", **draft.bound("paper", None)
        )
    return {"answers": [answers], "data_dir": path}


@st.cache_data(show_spinner="Reading the questions…", max_entries=16, ttl="1m")
def _preview(flags: Flags, version: str) -> Preview:
    options = with_defaults(flags)
    suite = read_suite(options)
    count, files = len(suite.questions), len({question.source_file for question in suite.questions})
    found = f"{counted(count, 'question')} in {counted(files, 'file')}"
    found += f", with answers from {len(suite.sheets):,}" if suite.sheets else ""
    grid = Grid(
        title="",
        headers=["Question", "Reference"],
        rows=[[q.text, q.final_answer or q.solution or ABSENT] for q in suite.questions[:_PREVIEWED]],
        text_columns=(0, 1),
        notes=[found + (f"; these are the first {_PREVIEWED}." if count > _PREVIEWED else ".")],
    )
    return Preview(
        count=count,
        grid=grid,
        layouts=layout_grids(suite.layouts),
        notices=suite.notices,
        has_own_prompt=bool(suite.tasks),
        has_own_marking=bool(suite.marking),
        models=suite.models,
        judges=usual_judges(suite, options),
        answerers=len(suite.sheets),
    )
