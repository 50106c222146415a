"""Run the program in a reply, and compare what it prints with an expected value."""

from functools import partial
from typing import Literal

from markscheme.core.protocols import Evaluator
from markscheme.core.records import Answer, Grade, Json, Question, Status
from markscheme.evaluators.matching import TOLERANCE, ExactText, Number, SameJson, as_float, marked
from markscheme.features.code.extraction import program_in
from markscheme.sandbox.choice import toolchain_for
from markscheme.sandbox.fences import code_in
from markscheme.sandbox.toolchain import Unsupported


class ProgramOutput(Evaluator):
    def __init__(
        self,
        language: Json,
        compare: Literal["text", "number", "json"] = "text",
        tolerance: float = TOLERANCE,
        expression: bool = False,
        benchy: bool = False,
        **sandbox_flags: bool,
    ) -> None:
        """`expression` prints a Python expression. `benchy` unquotes the code, and reads 3 as 3.0."""
        self._rule = {"text": ExactText(), "number": Number(tolerance), "json": SameJson()}[compare]
        self._expression, self._benchy = expression, benchy
        self._toolchain = partial(toolchain_for, language, **sandbox_flags)

    def prepare(self) -> None:
        self._toolchain()

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        toolchain = self._toolchain()
        detail = {"sandbox": toolchain.sandbox_name, "version": toolchain.version}
        if self._benchy or self._expression:
            code = code_in(answer.text, toolchain.language.fence_tags).strip()
        else:
            code = program_in(answer.text, toolchain.language).strip()
        code = _unquoted(code) if self._benchy else code
        if not code:
            return Grade(scores={"correct": 0}, feedback="The reply holds no code.", detail=detail)
        try:
            outcome = toolchain.run(f"print({code}\n)" if self._expression else code)
        except Unsupported as gap:
            return Grade(status=Status.ABSTAINED, feedback=gap.explanation, detail=detail)
        if outcome.failure:
            return Grade(scores={"correct": 0}, feedback=outcome.failure, detail=detail)
        printed, expected = outcome.stdout.replace("\r\n", "\n").strip(), question.expected["value"]
        if self._benchy and (number := as_float(printed)) is not None:
            printed = str(number)
        return marked(self._rule.matches(printed, expected), printed, expected, **detail)


def _unquoted(code: str) -> str:
    """Only quotes around the whole of it: a program may well begin or end with a string."""
    for quote in "'\"":
        inner = code.strip(quote)
        if code.startswith(quote) and code.endswith(quote) and quote not in inner:
            code = inner.strip()
    return code
