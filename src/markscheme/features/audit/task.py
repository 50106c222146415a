"""An audit's answer: written beforehand and carried by its question, so no student is asked."""

from collections.abc import Sequence

from markscheme.core.protocols import Task
from markscheme.core.records import Question, Request, Turn


class PlantedTask(Task):
    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        return str(question.inputs["planted"])
