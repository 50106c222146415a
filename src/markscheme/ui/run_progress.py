"""A batch as it runs: its squares, its spending, and the buttons that stop and resume it."""

from collections.abc import Callable

import streamlit as st

from markscheme.analysis.outcomes import frontier
from markscheme.analysis.summary import RunState, describe_spent, state_of
from markscheme.analysis.tables import Analysis
from markscheme.core.experiment import Experiment
from markscheme.core.text import counted
from markscheme.database.batches import Run
from markscheme.database.locks import is_running, request_stop
from markscheme.reports.early_endings import pilot_grid
from markscheme.reports.scores import judge_warnings
from markscheme.ui import models, navigation, resuming, run_trouble, starting, store, timers, widgets
from markscheme.ui.board import race_board

_SQUARES_A_ROW = 300
_ANSWERS_A_SECOND = 10_000
"""A big run is read less often, so that watching it leaves the machine to the run."""
_STATES = {
    RunState.RUNNING: ("Running", "busy"),
    RunState.UNFINISHED: ("Stopped, with work owed", "warn"),
    RunState.PILOTED: ("Pilot finished", "good"),
    RunState.DECIDED: ("Decided early", "good"),
    RunState.COMPLETE: ("Complete", "good"),
}
"""A batch is in the first of these that any of its runs is in."""


def is_starting() -> bool:
    """Show a run that has no batch yet, or why it never got one."""
    if not (started := starting.latest()):
        return False
    if error := started.launch.error:
        widgets.problem(f"The run could not go on. {error}")
        st.button("Dismiss", on_click=st.session_state.pop, args=("started", None))
    if (
        any(run.batch.id > started.after_batch for run in store.benchmark_runs())
        or not started.launch.is_alive
    ):
        return False
    widgets.empty_state(
        "Starting…", "The run is reading its questions. A local model is fetched the first time."
    )
    return True


def follow(batch_id: int, below: Callable[[Analysis], None]) -> None:
    """Draw the batch, and `below` it whatever else should keep up with it."""

    def runs() -> list[Run]:
        return [run for run in store.benchmark_runs() if run.batch.id == batch_id]

    size = sum(run.end * run.batch.repeats for run in runs())
    is_live = _is_live(batch_id)

    def draw() -> None:
        if not (analysis := store.analysis_of(runs())).results:
            return
        _status(analysis, is_live=is_live)
        widgets.warn(judge_warnings(analysis.summaries))
        version = race_board(analysis, _window(analysis, is_live=is_live), is_running=is_live)
        if version is not None:
            widgets.pick_runs([results.run.id for results in analysis.results])
            st.session_state["opened_question"] = version
            navigation.go_to("answers")
        run_trouble.failures(analysis.db, analysis.summaries)
        below(analysis)
        if is_live and not _is_live(batch_id):
            st.rerun()

    timers.repeat(draw, max(1, size / _ANSWERS_A_SECOND) if is_live else None)


def _is_live(batch_id: int) -> bool:
    """This visitor's own process counts even before it takes the lock, and after it lets go."""
    started, db = starting.latest(), store.database()
    is_launched = started and started.launch.is_alive and batch_id == started.after_batch + 1
    return bool(is_launched or (db and is_running(db, batch_id)))


def _status(analysis: Analysis, *, is_live: bool) -> None:
    summaries = analysis.summaries
    runs = [summary.run for summary in summaries]
    run, batch = runs[0], runs[0].batch
    states = {RunState.RUNNING} if is_live else {state_of(analysis.db, summary) for summary in summaries}
    state = next(state for state in _STATES if state in states)
    spent = describe_spent((part for summary in summaries for part in summary.spending), batch.cap_nano)
    failed = sum(summary.failed_answers + summary.failed_evaluations for summary in summaries)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.tag(*_STATES[state])
        widgets.facts(
            [
                counted(run.question_count, "question")
                + (f" × {batch.repeats}" if batch.repeats > 1 else ""),
                f"judged by {', '.join(judge.name for judge in run.judges)}" if run.judges else "no judge",
                spent,
                counted(failed, "failure") if failed else None,
            ]
        )
        if state is RunState.RUNNING:
            if st.button("Stop", icon=":material/stop:"):
                request_stop(analysis.db, batch.id)
                st.toast("The run will stop once the calls already sent are stored.")
        elif state in (RunState.UNFINISHED, RunState.PILOTED):
            resuming.button(runs)
        # With no key it would be another button once the run ends, and lose a click made just then.
        if st.button(
            "Results",
            key="to-results",
            icon=":material/leaderboard:",
            type="secondary" if is_live else "primary",
        ):
            widgets.pick_runs([summary.run.id for summary in summaries])
            navigation.go_to("results")
    if state is RunState.RUNNING:
        run_trouble.while_running(summaries)
    elif state is RunState.UNFINISHED:
        run_trouble.why_stopped(summaries)
    elif state is RunState.PILOTED:
        widgets.table(pilot_grid(analysis, models.directory(), Experiment().over(batch.settings).pool_sizes))
    if not is_live:
        resuming.changes(runs)


def _window(analysis: Analysis, *, is_live: bool) -> range:
    """The questions that have squares: all of them, or a stretch of a long run."""
    runs = [results.run for results in analysis.results]
    end = max(max(run.end for run in runs), *(frontier(results) + 1 for results in analysis.results))
    width = max(_SQUARES_A_ROW // runs[0].batch.repeats, 1)
    if end <= width:
        return range(end)
    if is_live:
        first = max(map(frontier, analysis.results)) // width * width
        widgets.note(f"The squares follow questions {first + 1:,} to {min(first + width, end):,} of {end:,}.")
    else:
        first = st.selectbox(
            "Squares shown",
            range(0, end, width),
            format_func=lambda start: f"Questions {start + 1:,} to {min(start + width, end):,}",
            label_visibility="collapsed",
            width=260,
        )
    return range(first, min(first + width, end))
