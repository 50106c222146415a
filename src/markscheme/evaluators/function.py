"""A plain function as a scorer. Its parameters' names say what it is given."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from markscheme.core.columns import CONTEXT, whole_row
from markscheme.core.records import CORRECT, Answer, Criterion, Grade, Question, Status

_GIVEN: Mapping[str, Callable[[Question, Answer], Any]] = {
    "answer": lambda question, answer: answer.text,
    "question": lambda question, answer: question.text,
    "reference": lambda question, answer: question.final_answer or question.solution,
    "context": lambda question, answer: whole_row(question, answer).get(CONTEXT),
    "row": whole_row,
}


def is_a_scorer(thing: Any) -> bool:
    """One that needs no argument makes an evaluator, as a class does."""
    if not callable(thing) or inspect.isclass(thing) or hasattr(thing, "evaluate"):
        return False
    return any(each.default is each.empty for each in _parameters(thing))


class FunctionScorer:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self.version = function, getattr(function, "version", None)
        self.criteria = getattr(
            function, "criteria", [CORRECT if name == CORRECT.name else Criterion(name="score")]
        )
        self._wanted = {
            each.name: each
            for each in _parameters(function)
            if each.name in _GIVEN or each.default is each.empty
        }
        unknown = [name for name in self._wanted if name not in _GIVEN]
        if len(unknown) + ("answer" in self._wanted) > 1:
            raise TypeError(f"it takes {unknown[-1]}, and a scorer's parameters are {', '.join(_GIVEN)}")

    def evaluate(self, question: Question, answer: Answer) -> Any:
        given = {name: _GIVEN.get(name, _GIVEN["answer"])(question, answer) for name in self._wanted}
        by_place = [
            given.pop(name) for name, each in self._wanted.items() if each.kind is each.POSITIONAL_ONLY
        ]
        result = self._function(*by_place, **given)
        result = asyncio.run(result) if inspect.iscoroutine(result) else result
        if result is None:
            return Grade(status=Status.ABSTAINED, feedback="The scorer returned None.")
        if isinstance(result, Mapping):
            return Grade(scores=result)
        return Grade(scores={self.criteria[0].name: result}) if hasattr(result, "__float__") else result


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    declared = inspect.signature(function).parameters.values()
    return [each for each in declared if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
