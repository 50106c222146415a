"""Tools: build or generate chains of tool calls, and watch models and techniques attempt them."""

import re

import streamlit as st

from markscheme.analysis.tables import Analysis
from markscheme.core.records import Json
from markscheme.core.resources import bundled
from markscheme.core.text import read_text, storable
from markscheme.database.questions import question_at
from markscheme.features.chains import generator
from markscheme.features.chains.figures import technique_of
from markscheme.features.chains.tool_calls import TECHNIQUES
from markscheme.llm.directory import DEFAULT_MODEL
from markscheme.ui import address, answer_view, models, run_progress, start_button, starting, store, widgets

_EXAMPLE = "examples/tools/release.yaml"
_WRITTEN = "chains.yaml"
_WAYS = ("Generate", "Build", "Write")
_TECHNIQUES = (
    "native: every call in one reply, through the provider's tool calling. "
    "json: the calls listed as JSON text. loop: one call a turn, with each result sent back."
)


def show() -> None:
    widgets.heading("Tools", "How long a chain of tool calls can each model get right, and asked which way?")
    models.key_advice()
    _keep_the_chain()
    batches = [run.batch.id for run in store.benchmark_runs() if technique_of(run)]
    form = st.expander(
        "Set up a chain", not batches, key=f"set-up-{max(batches, default=0)}", on_change="rerun"
    )
    if form.open:
        with form:
            _set_up()
    if run_progress.is_starting():
        return
    if batches:
        run_progress.follow(batches[-1], _side_by_side)
    else:
        widgets.empty_state("No chain attempted yet", "Start one above. Each model and technique gets a row.")


def _keep_the_chain() -> None:
    """Whether or not its controls are showing."""
    address.keep("way", _WAYS[0], among=_WAYS)
    address.keep("lengths", "3, 5, 10, 15")
    address.keep("cases", 3, among=range(1, generator.MOST_CASES + 1))
    address.keep("seed", 0, among=range(2**53))
    address.keep("steps", [], among=generator.TOOL_NAMES)
    address.keep("techniques", list(TECHNIQUES), among=TECHNIQUES)
    address.keep("written", "")


def _set_up() -> None:
    left, right = st.columns(2, gap="large")
    chain = None
    with left, widgets.errors_shown():
        ways = dict(zip(_WAYS, (_generated, _built, _written), strict=True))
        way = st.segmented_control("Chain", _WAYS, required=True, key="way", persist_state="session")
        if file := ways[way or _WAYS[0]]():
            chain = str(starting.kept([file]) / file[0])
    with right:
        names = models.choose_models("Models", "callers", models.suggested([DEFAULT_MODEL]))
        techniques = st.pills(
            "Techniques",
            list(TECHNIQUES),
            selection_mode="multi",
            help=_TECHNIQUES,
            key="techniques",
            persist_state="session",
        )
        flags: starting.Flags = {"student_model": names, "technique": techniques, "evaluator_models": "none"}
        flags |= {"data_dir": chain, "max_cost": starting.ask_for_cap("tools_cap")}
        quote = None
        if chain and names and techniques:
            with widgets.errors_shown():
                quote = starting.show_cost(flags)
        if start_button.show("Start", starting.filled(flags), quote):
            st.rerun()


def _generated() -> tuple[str, bytes]:
    lengths = st.text_input(
        "Lengths",
        key="lengths",
        persist_state="session",
        help="Calls in a chain, from 1 to 50. Ranges work: 10-15.",
    )
    left, right = st.columns(2)
    cases = left.number_input(
        "Chains of each length", 1, generator.MOST_CASES, key="cases", persist_state="session"
    )
    seed = right.number_input("Seed", 0, key="seed", persist_state="session")
    return _previewed(generator.generate_suite(generator.parse_lengths(lengths), cases, seed))


def _built() -> tuple[str, bytes] | None:
    steps: list[str] = st.session_state["steps"]

    def change_to(changed: list[str]) -> None:
        st.session_state["steps"] = changed

    with st.container(horizontal=True, gap="xsmall"):
        is_full = len(steps) >= generator.LONGEST_CHAIN
        for name in generator.TOOL_NAMES:
            st.button(
                name, icon=":material/add:", on_click=change_to, args=([*steps, name],), disabled=is_full
            )
        st.button("Undo", icon=":material/undo:", on_click=change_to, args=(steps[:-1],), disabled=not steps)
    if not steps:
        widgets.note("Add the calls that the chain should make, in order.")
        return None
    return _previewed(generator.suite_calling(steps[: generator.LONGEST_CHAIN]))


def _written() -> tuple[str, bytes]:
    """A suite is too long for the address, which names the folder that it is saved in."""

    def as_file() -> tuple[str, bytes]:
        return _WRITTEN, storable(st.session_state["chain"] or "").encode()

    def remember() -> None:
        st.session_state["written"] = starting.kept([as_file()]).name

    if "chain" not in st.session_state:
        st.session_state["chain"], folder = read_text(bundled(_EXAMPLE)), st.session_state["written"]
        saved = starting.kept([as_file()]).parent / folder / _WRITTEN
        if re.fullmatch(r"\w{1,64}", folder) and saved.is_file():
            st.session_state["chain"] = read_text(saved)
    label = "Your own tools and cases, in YAML"
    st.text_area(label, height=380, key="chain", on_change=remember, persist_state="session")
    return as_file()


def _previewed(suite: Json) -> tuple[str, bytes]:
    widgets.caption("The first request")
    widgets.code(suite["cases"][0]["request"])
    return "chains.json", generator.suite_text(suite, as_json=True).encode()


def _side_by_side(analysis: Analysis) -> None:
    first = analysis.results[0].run
    number = address.keep("compared", 1, among=range(1, first.question_count + 1))
    st.number_input(
        "Chain to compare", 1, first.question_count, key="compared", width=180, persist_state="session"
    )
    with st.expander("The request"):
        widgets.code(question_at(analysis.db, first, number - 1).text)
    having = [results for results in analysis.results if number <= results.run.question_count]
    for card, results in zip(widgets.abreast(len(having), 2), having, strict=True):
        with card:
            answer_view.show_answer(analysis.db, results, number - 1, 0)
