"""Ask for a program, check it, and show the student the diagnostics until it passes or its fixes run out."""

from collections.abc import Sequence
from functools import partial

from markscheme.core.protocols import Task
from markscheme.core.records import Json, Question, Request, Turn
from markscheme.features.code.attempts import check_attempt
from markscheme.sandbox.choice import toolchain_for
from markscheme.tasks.prompt import opening


class CodeTask(Task):
    observes = True

    def __init__(
        self,
        language: Json,
        fix_attempts: int,
        system: str = "",
        guide: Json | None = None,
        **sandbox_flags: bool,
    ) -> None:
        """`guide` has the `text` that teaches the language, and its `sha256`."""
        self.most_turns = 1 + fix_attempts
        self._system = "\n\n".join(filter(None, [system, guide["text"] if guide else ""]))
        self._toolchain = partial(toolchain_for, language, **sandbox_flags)

    def prepare(self) -> None:
        self._toolchain()

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        messages = opening(self._system, question)
        for number, turn in enumerate(turns, 1):
            seen = turn.observation or {}
            if seen.get("check_pass") or number == self.most_turns:
                return turn.reply.text
            # Some providers refuse a conversation that holds an empty message.
            said = {**turn.reply.as_message(), "content": turn.reply.text.strip("\n") or "(no reply)"}
            messages += [said, {"role": "user", "content": _fix_request(seen.get("diagnostics", ()))}]
        return Request(messages=messages)

    def observe(self, question: Question, turns: Sequence[Turn]) -> Json:
        return check_attempt(self._toolchain(), question, turns[-1].reply.text)


def _fix_request(diagnostics: Sequence[str]) -> str:
    return "\n\n".join(
        [
            "That code failed its check:",
            *diagnostics,
            "Reply with the whole corrected code in one fenced block.",
        ]
    )
