"""The free checker: find a reply's final answer, read it, and compare it with the reference's.

finding → notation → parsing → comparing. Symbolic work goes through `children` to `algebra`.
"""

from dataclasses import replace
from importlib.util import find_spec

from markscheme.core.errors import InputError, SetupError
from markscheme.core.protocols import Evaluator
from markscheme.core.records import Answer, Grade, Question, Spec, Status
from markscheme.core.text import shorten
from markscheme.evaluators.final_answer.children import REMEDY, OutOfTime
from markscheme.evaluators.final_answer.finding import LONGEST_ANSWER, Found, find_answer, without_reasoning
from markscheme.evaluators.final_answer.marking import mark
from markscheme.evaluators.final_answer.prose import is_a_copy
from markscheme.evaluators.final_answer.reference import reference_answer
from markscheme.evaluators.final_answer.sentences import without_afterthought

__all__ = ["VERSION", "FinalAnswerChecker", "reference_answer", "same_answer"]

VERSION = 2
"""Part of the checker's identity. Raise it with any change that can alter a mark."""

CHECKER: Spec = {"kind": "final_answer", "version": VERSION}


class FinalAnswerChecker(Evaluator):
    def __init__(self, version: int = VERSION) -> None:
        if version > VERSION:
            raise InputError(
                f"This run is marked by version {version} of the final-answer checker, "
                f"and this is version {VERSION}. Upgrade markscheme."
            )

    @classmethod
    def current(cls, spec: Spec) -> Spec:
        return CHECKER

    @staticmethod
    def can_mark(question: Question) -> bool:
        return any(reference_answer(each) is not None for each in _by_reference(question))

    @staticmethod
    def is_same_result(first: str, second: str) -> bool | None:
        return same_answer(first, second)

    def prepare(self) -> None:
        for library in ("sympy", "math_verify", "latex2sympy2_extended"):
            if find_spec(library) is None:
                raise SetupError(f"The final-answer checker needs {library}, which is missing. {REMEDY}")

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        """With several references, any of them will do."""
        grades = [_graded(each, answer) for each in _by_reference(question)]
        return max(grades, key=lambda grade: grade.scores.get("correct", 0.5))


def _by_reference(question: Question) -> list[Question]:
    references = question.expected.get("any_of") or ()
    return [replace(question, final_answer=each, solution=None) for each in references] or [question]


def _graded(question: Question, answer: Answer) -> Grade:
    cut_off = answer.finish_reason == "length"
    reply = without_reasoning(answer.text)
    reference, whole = reference_answer(question), question.final_answer or question.solution or ""
    is_a_count = reference is not None and reference.isdecimal() and not cut_off
    found = find_answer(without_afterthought(reply, question.text) if is_a_count else reply, cut_off=cut_off)
    grade = _marked(question, reference, found, cut_off=cut_off)
    if grade.scores.get("correct") or cut_off:
        return grade
    if any(is_a_copy(whole, text) for text in (reply, found.text if found else "")):
        marked = found.text if found else shorten(reply, LONGEST_ANSWER)
        return Grade(scores={"correct": 1}, final_answer=marked, feedback=f"Matches {shorten(whole, 200)}")
    return grade


def _marked(question: Question, reference: str | None, found: Found | None, *, cut_off: bool) -> Grade:
    if reference is None:
        return _cannot_say(
            "The reference has no final answer that can be checked.", found.text if found else None
        )
    if found is None:
        reason = "The reply was cut off before a final answer." if cut_off else "No final answer was found."
        return Grade(scores={"correct": 0}, feedback=reason)
    expected = shorten(reference, 200)
    try:
        verdict, marked = mark(question, reference, found)
    except OutOfTime:
        return _cannot_say(f"Ran out of time or memory comparing it with {expected}", found.text)
    if verdict is None:
        return _cannot_say(f"Cannot tell whether it is the same as {expected}", marked)
    feedback = f"{'Matches' if verdict else 'Does not match'} {expected}"
    return Grade(scores={"correct": int(verdict)}, final_answer=marked, feedback=feedback)


def same_answer(first: str, second: str) -> bool | None:
    """Whether two final answers agree, in either order; None where the checker cannot say."""
    if first == second:
        return True
    if max(len(first), len(second)) > LONGEST_ANSWER:
        return None
    try:
        verdicts = set()
        for reference, answer in ((first, second), (second, first)):
            verdicts.add(mark(Question(text=""), reference, Found(answer))[0])
            if True in verdicts:
                return True
    except OutOfTime:
        return None
    return None if None in verdicts else False


def _cannot_say(reason: str, final_answer: str | None) -> Grade:
    return Grade(status=Status.ABSTAINED, feedback=reason, final_answer=final_answer)
