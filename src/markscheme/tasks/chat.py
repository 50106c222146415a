"""Ask a question in the words of the student prompt, and then any later turns as they are written."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from markscheme.core.columns import require_columns, row_of, text_without, values_in, variable_name
from markscheme.core.errors import InputError
from markscheme.core.prefixes import constant_start, shared_length
from markscheme.core.protocols import Task
from markscheme.core.records import Message, Prefix, Question, Request, Spec, Turn
from markscheme.core.templates import Prompt, user_message
from markscheme.core.text import read_text

AS_WRITTEN: Spec = {"kind": "chat", "prompt": "{{ question }}"}
_EXAMPLE = "examples must be a list, each item with a `question` and an `answer`"


def chat_spec(file: Path, questions: Sequence[Question]) -> Spec:
    """Raises InputError if the student prompt cannot be used."""
    text = read_text(file)
    ChatTask(text, str(file)).check(questions)
    return {"kind": "chat", "prompt": text}


def columns_in(file: Path) -> Collection[str]:
    """None if the prompt cannot be used, which matters only once the questions turn out to need it."""
    try:
        return ChatTask(read_text(file)).columns
    except InputError:
        return ()


class ChatTask(Task):
    is_student_prompt = True

    def __init__(self, prompt: str, origin: str = "The student prompt") -> None:
        self._prompt = Prompt(
            prompt,
            origin,
            settings=["system", "examples"],
            required=[],
            optional=["question"],
            takes_columns=True,
        )
        self.columns = self._prompt.columns
        system = self._prompt.settings.get("system")
        self._system = [str(system)] if system else []
        self._examples = [message for example in self._listed_examples() for message in self._shown(example)]
        self._start = constant_start(self._prompt, {}, self._prompt.variables)

    def check(self, questions: Sequence[Question]) -> None:
        origin, used = self._prompt.origin, set(map(variable_name, self.columns))
        if used:
            known = {column for question in questions for column in row_of(question)}
            references = {"solution"}.union(*(map(variable_name, q.reference_columns) for q in questions))
            if given_away := sorted(used & references - set(map(variable_name, known))):
                raise InputError(
                    f"{origin} uses {{{{ {given_away[0]} }}}}, which would show the student the reference. "
                    "Take it out, or name the true reference with --solution-field."
                )
            require_columns(self.columns, known, origin)
        is_asked = "question" in self._prompt.variables
        for question in questions if used else questions[:1]:
            if not is_asked and used.isdisjoint(map(variable_name, question.columns)):
                raise InputError(
                    f"{origin} never uses the question. Put {{{{ question }}}}, with double braces, "
                    "where it belongs."
                )
            self._first_message(question)

    def turns_for(self, question: Question) -> int:
        return 1 + len(question.later_turns)

    def observed_bytes(self, question: Question) -> int:
        return sum(len(turn.encode()) for turn in question.later_turns)

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if len(turns) > len(question.later_turns):
            return turns[-1].reply.text
        system, history = list(self._system), list(question.history)
        while history and history[0]["role"] == "system":  # Many chat templates take only one.
            system.append(history.pop(0)["content"])
        opening = [{"role": "system", "content": "\n\n".join(system)}] if system else []
        messages = [*opening, *self._examples, *history, self._first_message(question)]
        # A question's own system message comes before the examples, and may differ from the next one's.
        prefixes = self._prefixes(messages, has_history=bool(history)) if system == self._system else []
        for turn, said in zip(turns, question.later_turns, strict=False):
            messages += [turn.reply.as_message(), user_message(said, None)]
        return Request(messages=messages, prefixes=prefixes)

    def _prefixes(self, messages: Sequence[Message], *, has_history: bool) -> list[Prefix]:
        """What every question shares: the system prompt, the examples, and the lines before the question."""
        place = len(self._system) + len(self._examples)
        if not has_history:
            content = messages[place]["content"]
            if length := shared_length(
                content if isinstance(content, str) else content[0]["text"], self._start
            ):
                return [Prefix(message=place, length=length)]
        length = len(messages[place - 1]["content"]) if place else 0
        return [Prefix(message=place - 1, length=length)] if length else []

    def _first_message(self, question: Question) -> Message:
        if not self.columns:
            return user_message(self._prompt.render(question=question.text), question.image)
        values, text = values_in(row_of(question), self.columns), text_without(question, self.columns)
        return user_message(self._prompt.render(**values, question=text), question.image)

    def _listed_examples(self) -> list[dict[str, Any]]:
        examples = self._prompt.settings.get("examples") or []
        is_sound = isinstance(examples, list) and all(
            isinstance(one, dict) and None not in (one.get("question"), one.get("answer")) for one in examples
        )
        if not is_sound:
            raise InputError(f"{self._prompt.origin}, front matter: {_EXAMPLE}.")
        return [{str(name): value for name, value in example.items()} for example in examples]

    def _shown(self, example: dict[str, Any]) -> list[Message]:
        """In the same words as a real question, so that the student sees one pattern."""
        asked = self._prompt.render(**values_in(example, self.columns), question=str(example["question"]))
        return [user_message(asked, None), {"role": "assistant", "content": str(example["answer"]).strip()}]
