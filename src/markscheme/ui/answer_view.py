"""One question, and what a run made of it: the answer, each attempt, and every grade."""

from collections.abc import Mapping, Sequence

import streamlit as st

from markscheme.analysis.outcomes import Outcome, outcomes
from markscheme.analysis.results import RunResults
from markscheme.core.columns import CONTEXT, as_words
from markscheme.core.records import Answer, Job, Json, Message, Question, Status, Turn
from markscheme.core.text import counted, shorten
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.database.job_inputs import stored_turns
from markscheme.database.questions import question_at
from markscheme.features.chains.tool_calls import native_call
from markscheme.features.schemes.marked import marked_answers
from markscheme.reports.grid import Grid, duration
from markscheme.reports.task_reports import reference_for, report_for
from markscheme.ui import marked_view, widgets

MARKS = {
    Outcome.RIGHT: ("✓ Right", "good"),
    Outcome.PARTLY: ("½ Part marks", ""),
    Outcome.WRONG: ("✕ Wrong", "bad"),
    Outcome.FAILED: ("! Failed", "warn"),
    Outcome.MISSING: ("Missing", ""),
    Outcome.UNMARKED: ("? Unmarked", ""),
    Outcome.GRADING: ("… Not graded yet", ""),
    Outcome.OWED: ("Not answered yet", ""),
}
_IN_WORDS = {
    "program_tests": {
        "check": ("the first attempt failed its check", "the first attempt passed its check"),
        "fix": ("no later attempt fixed it", "a later attempt fixed it"),
        "verify": ("not verified", "verified"),
        "run_correct": ("fails a test", "passes every test"),
        "contracts_kept": ("dropped a contract", "kept its contracts"),
    },
    "tool_chain": {"tool_order": ("wrong tools or order", "right tools in order")},
}
"""By kind of evaluator and criterion: what 0 and 1 mean."""
_SHARES = {
    ("tool_chain", "prefix"): "of the chain made before any mistake",
    ("tool_chain", "arguments"): "of the arguments right",
}


def references(question: Question, runs: Sequence[Run]) -> dict[str, str]:
    """By caption. There are several only where the runs were asked for different things."""
    names: dict[str, list[str]] = {}
    for run in runs:
        names.setdefault(reference_for(run, question, in_short=True), []).append(run.name)
    return {"Reference" + f" for {', '.join(own)}" * (len(names) > 1): text for text, own in names.items()}


def show_question(question: Question, references: Mapping[str, str]) -> None:
    references = {caption: text for caption, text in references.items() if text}
    asked, *beside = widgets.abreast(2 if references else 1)
    with asked:
        for message in question.history:
            _show_message(message)
        widgets.caption("Question")
        widgets.passage(question.text)
        # Only the picture itself, never an address to fetch it from.
        if question.image and question.image.startswith("data:image/"):
            st.image(question.image)
    for caption, text in references.items():
        with beside[0]:
            widgets.caption(caption)
            widgets.passage(text)
            if question.final_answer not in (None, text):
                widgets.note(f"Final answer: {question.final_answer}")
            if any_of := question.expected.get("any_of"):
                widgets.note(f"Any one of these is right: {'; '.join(any_of)}")


def show_reply(question: Question, answer: Answer) -> None:
    """What the model said, turn by turn, with nothing that hints at a grade."""
    if question.later_turns and answer.turns:
        _show_conversation(question, answer.turns)
    elif "tools" in question.inputs and answer.turns:
        _show_calls(answer.turns)
    else:
        _show_text(answer.text)


def show_columns(columns: Json, title: str = "The answer's own columns") -> None:
    if CONTEXT in columns:
        with st.expander("Context"):
            widgets.passage(as_words(columns[CONTEXT]))
    if rows := [[name, shorten(as_words(v), 2000)] for name, v in columns.items() if name != CONTEXT]:
        with st.expander(title):
            widgets.table(Grid(title="", headers=["Column", "Value"], rows=rows, text_columns=(0, 1)))


def show_answer(db: Database, results: RunResults, position: int, repeat: int) -> None:
    run = results.run
    marked = next((each for each in marked_answers(db, run, [position]) if each.repeat == repeat), None)
    tag = MARKS[Outcome(outcomes(results)[position, repeat])]
    widgets.card_title(run.name, *(("Overruled", "busy") if marked and marked.is_overruled else tag))
    answers = (each for each in transcripts.answer_records(db, run, [position]) if each["repeat"] == repeat)
    if not (answer := next(answers, None)):
        return
    if answer["status"] == Status.MISSING:
        widgets.note(
            f"{answer['error'] or 'The file has no answer to this question.'} It counts in no score."
        )
        return
    question, turns = question_at(db, run, position), stored_turns(db, Job(run.id, position, repeat))
    reply = Answer(text=answer["answer"] or "", turns=turns)
    tokens, repeats = answer["completion_tokens"], run.batch.repeats
    which = f"Repeat {repeat + 1} of {repeats}" if repeats > 1 else None
    seconds = None if answer["latency_seconds"] is None else duration(answer["latency_seconds"])
    if any(facts := [which, seconds, tokens and counted(tokens, "token"), answer["host"]]):
        widgets.facts(facts)
    if answer["status"] != Status.OK:
        if turns:
            show_reply(question, Answer(text=turns[-1].reply.text, turns=turns))
        widgets.failure(answer["error"] or answer["cause"] or "The request failed.")
        widgets.note("A failure counts in no score.")
        return
    if answer["finish_reason"] == "length":
        widgets.warn(["The reply was cut off at the token limit, and was marked as written."])
    if answer["reasoning"]:
        with st.expander("Reasoning"):
            widgets.passage(answer["reasoning"])
    grades = [each for each in transcripts.grade_records(db, run, [position]) if each["repeat"] == repeat]
    if marked and marked.markings:
        marked_view.show_marked(db, marked)
        # Few schemes have a final answer, so the checker's silence is no news.
        grades = [g for g in grades if "points" not in g["detail"] and g["status"] != Status.ABSTAINED]
    elif any("check_pass" in (turn.observation or {}) for turn in turns) and not widgets.is_plain():
        _show_attempts(turns)
    elif (report := report_for(run)) and report.answer_grid:
        widgets.table(report.answer_grid(question, reply.text, grades))
        has_words = any(turn.reply.text.strip() for turn in turns) if turns else reply.text[:1] != "["
        with st.expander("The reply in full", has_words or len(turns) > 1):
            show_reply(question, reply)
    else:
        show_reply(question, reply)
    show_columns(answer["columns"])
    for member in run.evaluators:
        for grade in (grade for grade in grades if grade["evaluator_id"] == member.id):
            _show_grade(grade, member.spec["kind"], is_judge=member in run.judges)


def _show_text(text: str) -> None:
    if text.strip():
        widgets.passage(text)
    else:
        widgets.note("The reply holds no text.")


def _show_message(message: Message) -> None:
    widgets.caption(f"Earlier: {message['role']}")
    widgets.passage(as_words(message["content"]))


def _show_conversation(question: Question, turns: Sequence[Turn]) -> None:
    for number, (said, turn) in enumerate(zip([None, *question.later_turns], turns, strict=False), 1):
        if said:
            with st.container(border=True):
                widgets.caption(f"Turn {number}: the user")
                widgets.passage(said)
        widgets.caption(f"Turn {number}: the reply")
        _show_text(turn.reply.text)


def _show_calls(turns: Sequence[Turn]) -> None:
    for number, turn in enumerate(turns, 1):
        if len(turns) > 1:
            widgets.caption(f"Turn {number}")
        if turn.reply.text.strip() or not turn.reply.tool_calls:
            _show_text(turn.reply.text)
        results = iter((turn.observation or {}).get("results", ()))
        lines = (
            str(native_call(call))
            + ("" if (result := next(results, None)) is None else f"\nResult: {result}")
            for call in turn.reply.tool_calls
        )
        if calls := "\n".join(lines):
            widgets.code(calls)


def _show_attempts(turns: Sequence[Turn]) -> None:
    for number, turn in enumerate(turns, 1):
        seen = turn.observation or {}
        widgets.caption(f"Attempt {number}: check {'passed' if seen.get('check_pass') else 'failed'}")
        widgets.code(seen.get("code") or turn.reply.text, seen.get("language", ""))
        if diagnostics := seen.get("diagnostics"):
            widgets.caption("Diagnostics")
            widgets.code("\n".join(diagnostics))


def _in_words(kind: str, criterion: str, value: float) -> str:
    meanings = {"correct": ("wrong", "right"), **_IN_WORDS.get(kind, {})}
    if (kind, criterion) in _SHARES:
        return f"{value:.0%} {_SHARES[kind, criterion]}"
    if criterion in meanings and value in (0, 1):
        return meanings[criterion][int(value)]
    return f"{criterion.replace('_', ' ')} {value:,.3f}".rstrip("0").rstrip(".")


def _show_grade(grade: Json, kind: str, *, is_judge: bool) -> None:
    name = grade["evaluator"] if is_judge else grade["evaluator"].replace("_", " ").capitalize()
    unscored = "cannot say" if grade["status"] == Status.ABSTAINED else f"failed: {grade['cause']}"
    scores = [_in_words(kind, *score) for score in grade["scores"].items()]
    scores = [in_words] if (in_words := grade["detail"].get("in_words")) else scores
    found = grade["final_answer"] and f"found {shorten(grade['final_answer'], 200)}"
    widgets.grade_title(name, " · ".join(filter(None, [*(scores or [unscored]), found])))
    if is_judge and grade["status"] == Status.OK:
        widgets.passage(grade["feedback"])
    elif grade["feedback"]:
        widgets.note(grade["feedback"])
    for reply in grade["raw_replies"] if grade["status"] != Status.OK else ():
        widgets.code(reply)
