"""One question, and what a run made of it: the answer, each attempt, and every grade."""

from collections.abc import Sequence

import streamlit as st

from markscheme.analysis.outcomes import Outcome, outcomes
from markscheme.analysis.results import RunResults
from markscheme.core.conversations import as_answered, as_asked
from markscheme.core.records import Answer, Job, Json, Question, Status, Turn
from markscheme.core.text import counted, shorten
from markscheme.database import Database, transcripts
from markscheme.database.job_inputs import stored_turns
from markscheme.database.questions import question_at
from markscheme.reports.grid import duration
from markscheme.reports.task_reports import report_for
from markscheme.ui import widgets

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
_VERDICTS = {("correct", 1): "right", ("correct", 0): "wrong"}


def show_question(question: Question, *, plain: bool = False) -> None:
    is_whole = question.later_turns or question.marks_available
    reference = question.whole_reference if is_whole else question.solution or question.final_answer
    for place, card in enumerate(widgets.abreast(2 if reference else 1)):
        with card:
            widgets.caption("Reference" if place else "Question")
            widgets.passage((reference or "") if place else as_asked(question), plain=plain)
            if place and question.final_answer not in (None, reference):
                widgets.note(f"Final answer: {question.final_answer}")
            if place and (any_of := question.expected.get("any_of")):
                widgets.note(f"Any one of these is right: {'; '.join(any_of)}")
            # Only the picture itself, never an address to fetch it from.
            if not place and question.image and question.image.startswith("data:image/"):
                st.image(question.image)


def show_answer(db: Database, results: RunResults, position: int, repeat: int, *, plain: bool) -> None:
    run = results.run
    widgets.card_title(run.name, *MARKS[Outcome(outcomes(results)[position, repeat])])
    answers = (each for each in transcripts.answer_records(db, run, [position]) if each["repeat"] == repeat)
    if not (answer := next(answers, None)):
        return
    if answer["status"] == Status.MISSING:
        widgets.note(
            f"{answer['error'] or 'The file has no answer to this question.'} It counts in no score."
        )
        return
    if answer["status"] != Status.OK:
        widgets.warn([answer["error"] or answer["cause"] or "The request failed."])
        widgets.note("A failure counts in no score.")
        return
    tokens = answer["completion_tokens"]
    widgets.facts([duration(answer["latency_seconds"]), tokens and counted(tokens, "token"), answer["host"]])
    if answer["finish_reason"] == "length":
        widgets.warn(["Cut off at the token limit, and marked as written."])
    if answer["reasoning"]:
        with st.expander("Reasoning"):
            widgets.passage(answer["reasoning"], plain=plain)
    grades = [each for each in transcripts.grade_records(db, run, [position]) if each["repeat"] == repeat]
    turns = stored_turns(db, Job(run.id, position, repeat))
    if any("check_pass" in (turn.observation or {}) for turn in turns) and not plain:
        _show_attempts(turns)
    elif (report := report_for(run)) and report.answer_grid and not plain:
        widgets.table(report.answer_grid(question_at(db, run, position), answer["answer"], grades))
    elif turns and (question := question_at(db, run, position)).later_turns:
        widgets.passage(as_answered(question, Answer(text=answer["answer"], turns=turns)), plain=plain)
    elif (answer["answer"] or "").strip():
        widgets.passage(answer["answer"], plain=plain)
    else:
        widgets.note("The reply holds no text.")
    order = [member.id for member in run.evaluators]
    for grade in sorted(grades, key=lambda grade: order.index(grade["evaluator_id"])):
        is_judge = any(judge.id == grade["evaluator_id"] for judge in run.judges)
        _show_grade(grade, is_judge=is_judge, plain=plain)


def _show_attempts(turns: Sequence[Turn]) -> None:
    for number, turn in enumerate(turns, 1):
        seen = turn.observation or {}
        widgets.caption(f"Attempt {number}: check {'passed' if seen.get('check_pass') else 'failed'}")
        widgets.code(seen.get("code") or turn.reply.text, seen.get("language", ""))
        if diagnostics := seen.get("diagnostics"):
            widgets.caption("Diagnostics")
            widgets.code("\n".join(diagnostics))


def _show_grade(grade: Json, *, is_judge: bool, plain: bool) -> None:
    name = grade["evaluator"] if is_judge else grade["evaluator"].replace("_", " ").capitalize()
    unscored = "cannot say" if grade["status"] == Status.ABSTAINED else f"failed: {grade['cause']}"
    scores = [
        _VERDICTS.get((criterion, value)) or f"{criterion.replace('_', ' ')} {value:.3g}"
        for criterion, value in grade["scores"].items()
    ]
    scores = [in_words] if (in_words := grade["detail"].get("in_words")) else scores
    found = grade["final_answer"] and f"found {shorten(grade['final_answer'], 200)}"
    widgets.grade_title(name, " · ".join(filter(None, [*(scores or [unscored]), found])))
    if is_judge and grade["status"] == Status.OK:
        widgets.passage(grade["feedback"], plain=plain)
    elif grade["feedback"]:
        widgets.note(grade["feedback"])
    for reply in grade["raw_replies"] if grade["status"] != Status.OK else ():
        widgets.code(reply)
