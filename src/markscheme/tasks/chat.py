"""One question, one reply."""

from collections.abc import Sequence
from pathlib import Path

from markscheme.core.protocols import Task
from markscheme.core.records import Question, Request, Spec, Turn
from markscheme.core.templates import Prompt, user_message
from markscheme.core.text import read_text


def chat_spec(file: Path) -> Spec:
    """Raises InputError if the student prompt cannot be used."""
    text = read_text(file)
    ChatTask(text, str(file))
    return {"kind": "chat", "prompt": text}


class ChatTask(Task):
    is_student_prompt = True

    def __init__(self, prompt: str, origin: str = "The student prompt") -> None:
        self._prompt = Prompt(prompt, origin, settings=["system"], required=["question"], optional=[])
        system = self._prompt.settings.get("system")
        self._opening = [{"role": "system", "content": str(system)}] if system else []
        self._prompt.render(question="")

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if turns:
            return turns[0].reply.text
        asked = user_message(self._prompt.render(question=question.text), question.image)
        return Request(messages=[*self._opening, asked])
