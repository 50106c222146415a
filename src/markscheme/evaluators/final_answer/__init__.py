"""The free checker: find the final answer in a reply, and compare it with the reference's."""

import re

from markscheme.evaluators import Evaluator
from markscheme.records import Answer, Grade, Question, Status
from markscheme.text import split_reasoning

VERSION = 1
_BOX = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_NUMBER = re.compile(r"-?\d[\d,]*+(?:\.\d++)?")


def _find(text: str) -> str | None:
    tail = text[-5000:]
    found = _BOX.findall(tail) or _NUMBER.findall(tail)
    return str(found[-1]).strip(" ,") if found else None


def reference_answer(question: Question) -> str | None:
    return question.final_answer or _find(question.solution or "")


def same_answer(first: str, second: str) -> bool | None:
    return re.sub(r"[\s,$]", "", first) == re.sub(r"[\s,$]", "", second)


class FinalAnswerChecker(Evaluator):
    def __init__(self, version: int = VERSION) -> None:
        self.version = version

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        reference, found = reference_answer(question), _find(split_reasoning(answer.text)[1])
        if reference is None:
            return Grade(status=Status.ABSTAINED, feedback="No checkable reference.", final_answer=found)
        correct = found is not None and bool(same_answer(reference, found))
        return Grade(scores={"correct": int(correct)}, final_answer=found, feedback=f"Expected {reference}.")
