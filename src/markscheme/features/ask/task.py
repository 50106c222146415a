"""One prompt, sent as it was typed, for showing models side by side."""

from collections.abc import Sequence

from markscheme.core.protocols import Task
from markscheme.core.records import Question, Request, Turn
from markscheme.tasks.prompt import opening


class AskTask(Task):
    # An observed reply is stored whole as a turn, which keeps its counts of predicted tokens.
    observes = True

    def __init__(self, predicts: bool, wants_reasoning: bool) -> None:
        self._predicts, self._wants_reasoning = predicts, wants_reasoning

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if turns:
            return turns[0].reply.text
        return Request(
            messages=opening(question.inputs["system"], question),
            prediction=question.inputs["prediction"] if self._predicts else None,
            wants_reasoning=self._wants_reasoning,
        )
