"""Ask for a program, check it, and show the student the diagnostics until it passes or its fixes run out."""

import re
from collections.abc import Sequence
from functools import partial

from markscheme.core.protocols import Task
from markscheme.core.records import Json, Question, Request, Turn
from markscheme.features.code.extraction import program_in
from markscheme.sandbox.choice import toolchain_for
from markscheme.sandbox.fences import code_in
from markscheme.sandbox.language import Language
from markscheme.sandbox.python_source import completed
from markscheme.sandbox.toolchain import Toolchain, Verdict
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
    ending = "Reply with the whole corrected code in one fenced block."
    return "\n\n".join(["That code failed its check:", *diagnostics, ending])


def check_attempt(toolchain: Toolchain, question: Question, reply: str) -> Json:
    """What is stored as a turn's observation."""
    language = toolchain.language
    entry_point, starter = question.inputs.get("entry_point"), question.inputs.get("starter")
    if is_from_vera_bench(question):
        code = code_in(reply, language.fence_tags)  # Its own rule, so that its published marks reproduce.
    else:
        tested = question.expected.get("python_tests", {}).get("names", ())
        code = program_in(reply, language, [name for name in (entry_point, *tested) if name])
    # Compilers accept an empty file, and one that solves some other problem.
    if not without_comments(code, language).strip():
        verdict = Verdict(passed=False, diagnostics=["The reply holds no code."])
    else:
        code = completed(starter, code, entry_point) if starter and entry_point else code
        verdict = toolchain.check(code)
        if verdict.passed and entry_point and not _mentions(without_comments(code, language), entry_point):
            verdict = Verdict(passed=False, diagnostics=[f"The code does not define {entry_point}."])
    return {
        "code": code,
        "check_pass": verdict.passed,
        "diagnostics": list(verdict.diagnostics),
        "language": language.name,
        "version": toolchain.version,
        "sandbox": toolchain.sandbox_name,
    }


def is_from_vera_bench(question: Question) -> bool:
    return question.metadata.get("mode") in ("full-spec", "spec-from-nl")


def without_comments(code: str, language: Language) -> str:
    """Drop the lines that are only a comment."""
    lines = code.split("\n")
    return "\n".join(
        line for line in lines if not (language.comment and line.lstrip().startswith(language.comment))
    )


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None
