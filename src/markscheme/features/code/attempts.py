"""One attempt at a problem: the program in a reply, and whether it passes its language's check."""

import re

from markscheme.core.records import Json, Question
from markscheme.sandbox.fences import code_in
from markscheme.sandbox.language import Language
from markscheme.sandbox.python_source import completed
from markscheme.sandbox.toolchain import Toolchain, Verdict


def check_attempt(toolchain: Toolchain, question: Question, reply: str) -> Json:
    """What is stored as a turn's observation."""
    language = toolchain.language
    code = code_in(reply, language.fence_tags)
    entry_point, starter = question.inputs.get("entry_point"), question.inputs.get("starter")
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


def without_comments(code: str, language: Language) -> str:
    """Drop the lines that are only a comment."""
    lines = code.split("\n")
    return "\n".join(
        line for line in lines if not (language.comment and line.lstrip().startswith(language.comment))
    )


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None
