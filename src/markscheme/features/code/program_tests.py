"""Verify a checked program and run its tests. Each of a code suite's rates is the mean of one score."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from markscheme.core.protocols import Evaluator
from markscheme.core.records import CORRECT, Answer, Criterion, Grade, Json, Question, Status
from markscheme.core.text import counted, shorten
from markscheme.evaluators.matching import as_text, parsed, same_value
from markscheme.features.code.task import check_attempt, without_comments
from markscheme.sandbox.choice import toolchain_for
from markscheme.sandbox.language import Language
from markscheme.sandbox.toolchain import Toolchain, Unsupported


class ProgramTests(Evaluator):
    """`expected` may hold `tests` (calls, or whole runs), `python_tests` and `contracts`."""

    criteria = (
        CORRECT,
        Criterion(name="check", description="The first attempt passes the check"),
        Criterion(name="fix", description="After a failed check, a later attempt passes it"),
        Criterion(name="verify", description="The checked program verifies"),
        Criterion(name="run_correct", description="The checked program passes every test"),
        Criterion(
            name="contracts_kept", description="The checked program has the contracts that it was given"
        ),
    )

    def __init__(self, language: Json, **sandbox_flags: bool) -> None:
        self._toolchain = partial(toolchain_for, language, **sandbox_flags)

    def prepare(self) -> None:
        self._toolchain()

    def evaluate(self, question: Question, answer: Answer) -> Grade:
        toolchain, expected = self._toolchain(), question.expected
        attempts = [turn.observation for turn in answer.turns if turn.observation]
        attempts = attempts or [check_attempt(toolchain, question, answer.text)]
        last = attempts[-1]
        scores = {"check": attempts[0]["check_pass"]} | ({"fix": last["check_pass"]} if attempts[1:] else {})
        total = len(expected.get("tests", ())) + len(expected.get("python_tests", {}).get("tests", ()))
        detail = {"sandbox": toolchain.sandbox_name, "version": toolchain.version, "tests_total": total}
        if not last["check_pass"]:
            notes = ["The check failed.", *last["diagnostics"]]
            return _grade(scores | ({"correct": False} if total else {}), notes, detail)

        code, notes = last["code"], []
        if verdict := toolchain.verify(code):
            scores["verify"] = verdict.passed
            detail |= verdict.counts
            notes += [] if verdict.passed else ["Verification failed.", *verdict.diagnostics]
        if contracts := expected.get("contracts"):
            dropped = _dropped(contracts, code, toolchain.language)
            scores["contracts_kept"] = not dropped
            notes += [f"The given contract {contract} is missing." for contract in dropped]
        if not total:
            return _grade(scores, [*notes, "The check passed; there are no tests to run."], detail)
        try:
            results = list(_test_results(toolchain, question, code))
        except Unsupported as gap:
            return Grade(status=Status.ABSTAINED, feedback=gap.explanation, detail=detail)
        passed = results.count(None)
        scores["correct"] = scores["run_correct"] = passed == total
        summary = f"{passed} of {counted(total, 'test')} passed"
        grade = _grade(
            scores, [summary + ".", *filter(None, results), *notes], detail | {"tests_passed": passed}
        )
        return replace(grade, final_answer=summary)


def _grade(scores: dict[str, bool], notes: Sequence[str], detail: Json) -> Grade:
    marks = {name: int(score) for name, score in scores.items()}
    return Grade(scores=marks, feedback="\n".join(notes[:20]), detail=detail)


def _dropped(contracts: Sequence[str], code: str, language: Language) -> list[str]:
    squeezed = "".join(without_comments(code, language).split())
    return [contract for contract in contracts if "".join(contract.split()) not in squeezed]


def _test_results(toolchain: Toolchain, question: Question, code: str) -> Iterator[str | None]:
    """Why each test failed, or None. The expected values never enter the sandbox."""
    for test in question.expected.get("tests", ()):
        if "args" in test:
            name = question.inputs["entry_point"]
            tried = f"{name}({json.dumps(test['args'], ensure_ascii=False)[1:-1]})"
            outcome, expected = toolchain.call(code, name, test["args"]), test["expected"]
            right = _is_result(outcome.stdout, expected, toolchain.language)
        else:
            tried = f"Input {test['input']!r}"
            outcome, expected = toolchain.run(code, test["input"]), test["output"]
            right = _lines(outcome.stdout) == _lines(expected)
        mismatch = f"expected {shorten(as_text(expected), 200)}, got {shorten(outcome.stdout, 200)}"
        failure = outcome.failure or (None if right else mismatch)
        yield failure and f"{shorten(tried, 200)}: {failure}"
        if outcome.stopped:
            return  # The rest would only take as long again.
    if plan := question.expected.get("python_tests"):
        yield from toolchain.run_tests(code, **plan)


def _is_result(printed: str, expected: Any, language: Language) -> bool:
    if language.values == "words" and isinstance(expected, bool | str):
        wanted = language.booleans[expected] if isinstance(expected, bool) else expected
        return printed.strip() == wanted.strip()
    return same_value(parsed(printed), expected, exact_numbers=False)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().split("\n")]
