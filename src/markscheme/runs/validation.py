"""Check a suite as far as is possible without asking a model."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from markscheme.core.machine import usable_cores
from markscheme.core.protocols import Task
from markscheme.core.records import CORRECT, Answer, Case, Grade, Question, Reply, Suite, Turn
from markscheme.core.text import shorten
from markscheme.evaluators import build_evaluator
from markscheme.evaluators.final_answer import reference_answer
from markscheme.tasks import build_task

_PICTURE = r"(?:figure|diagram|picture|image|graph|chart|illustration|drawing)"
_MENTIONS_A_FIGURE = re.compile(
    rf"""
    \b{_PICTURE}s?\ (?:below|above|shown|shows|provided|(?:on|to|at)\ (?:the\ )?(?:left|right))\b
    | \b(?:following|given|accompanying|adjoining|adjacent|attached|above|below)\ {_PICTURE}\b
    | \b(?:in|from|see|to|at)\ (?:the|this)\ (?:figure|diagram|picture|illustration)\b
    | \bfig(?:ure|\.)\ ?\d | \b(?:as\ shown|pictured)\b(?!\ (?:by|in\ the\ table))
    | \\includegraphics | <img\b | !\[[^]\n]{{0,200}}\]\(
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DRAWN_IN_TEXT = re.compile(r"\[asy\]|\\begin\{(?:tikzpicture|asy|picture|array|tabular)\}|<svg\b|```")


@dataclass(frozen=True, slots=True, kw_only=True)
class Validation:
    by_source: Mapping[str, int]
    """How many questions each file gives."""
    unreadable_references: Sequence[Question] = ()
    """The checker cannot read a final answer in these, so they are left to judges and out of accuracy."""
    missing_figures: Sequence[Question] = ()
    references_run: int = 0
    failed_references: Sequence[tuple[Question, str]] = ()
    """Questions whose own reference solution is not marked correct, and why."""
    ungraded_references: Sequence[tuple[Question, str]] = ()
    """Those with no tests, or that this machine's sandbox cannot run."""


def validate(suite: Suite) -> Validation:
    """Raise SetupError if the suite has reference solutions that this machine cannot run."""
    by_source = Counter(question.source_file for question in suite.questions)
    if suite.evaluators:
        runnable = [question for question in suite.questions if question.expected.get("reference_reply")]
        grades = list(zip(runnable, _grades_of_references(suite, runnable) if runnable else [], strict=True))
        marked = [(question, grade) for question, grade in grades if CORRECT.name in grade.scores]
        return Validation(
            by_source=by_source,
            references_run=len(marked),
            failed_references=[(q, _why(grade)) for q, grade in marked if grade.scores[CORRECT.name] != 1],
            ungraded_references=[(q, _why(grade)) for q, grade in grades if CORRECT.name not in grade.scores],
        )
    return Validation(
        by_source=by_source,
        unreadable_references=[q for q in suite.questions if q.solution and reference_answer(q) is None],
        missing_figures=[question for question in suite.questions if _lacks_its_figure(question)],
    )


def _lacks_its_figure(question: Question) -> bool:
    text = question.text
    return not question.image and bool(_MENTIONS_A_FIGURE.search(text)) and not _DRAWN_IN_TEXT.search(text)


def _grades_of_references(suite: Suite, questions: list[Question]) -> list[Grade]:
    task = next(map(build_task, suite.tasks.values()), None)
    evaluator = build_evaluator(suite.evaluators[0])
    if task:
        task.prepare()
    evaluator.prepare()
    with ThreadPoolExecutor(usable_cores()) as pool:
        cases = pool.map(lambda q: Case(question=q, answer=_answer_with_reference(task, q)), questions)
        steps = pool.map(lambda case: evaluator.next_step(case, []), list(cases))
        return [step if isinstance(step, Grade) else Grade(feedback="It needs a judge.") for step in steps]


def _why(grade: Grade) -> str:
    return shorten(grade.feedback, 300) or "It was not marked correct."


def _answer_with_reference(task: Task | None, question: Question) -> Answer:
    reference = question.expected["reference_reply"]
    if not isinstance(reference, str):  # A list of tool calls, which is the same answer by any technique.
        return Answer(text=json.dumps(reference))
    reply = Reply(text=reference, finish_reason="stop")
    if task is None:
        return Answer(text=reply.text, finish_reason=reply.finish_reason)
    request = task.next_step(question, [])
    turn = Turn(sent=() if isinstance(request, str) else request.messages, reply=reply)
    if task.observes:
        turn = replace(turn, observation=task.observe(question, [turn]))
    ending = task.next_step(question, [turn])
    text = ending if isinstance(ending, str) else reply.text
    return Answer(text=text, finish_reason=reply.finish_reason, turns=[turn])
