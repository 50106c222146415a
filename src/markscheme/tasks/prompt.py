"""Send a question exactly as its suite wrote it, and take the one reply."""

from collections.abc import Sequence

from markscheme.core.protocols import Task
from markscheme.core.records import Message, Question, Request, Turn


class PromptTask(Task):
    def __init__(self, system: str = "") -> None:
        self._system = system

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        return turns[-1].reply.text if turns else Request(messages=opening(self._system, question))


def opening(system: str, question: Question) -> list[Message]:
    asked = {"role": "user", "content": question.text}
    return [{"role": "system", "content": system}, asked] if system else [asked]
