from dataclasses import replace

import pytest

from markscheme.core.records import Answer, Question, Reply, Turn
from markscheme.evaluators import build_evaluator
from markscheme.sandbox.language import Language
from markscheme.tasks import build_task

PYTHON = Language.declared("python").spec()
QUESTION = Question(
    text="Write double(n).",
    inputs={"entry_point": "double"},
    expected={"tests": [{"args": [4], "expected": 8}]},
)
RIGHT, WRONG, BROKEN = (
    f"```python\ndef double(n){rest}\n```" for rest in (": return 2 * n", ": return n", " oops")
)


def converse(replies, fix_attempts=1, question=QUESTION):
    task = build_task(
        {"kind": "code", "language": PYTHON, "fix_attempts": fix_attempts, "system": "Be brief."}
    )
    requests, turns = [], []
    while not isinstance(step := task.next_step(question, turns), str):
        requests.append(step)
        turns.append(Turn(sent=step.messages[-1:], reply=Reply(text=replies[len(turns)], reasoning=RIGHT)))
        turns[-1] = replace(turns[-1], observation=task.observe(question, turns))
    evaluator = build_evaluator({"kind": "program_tests", "language": PYTHON})
    return requests, evaluator.evaluate(question, Answer(text=step, turns=turns))


@pytest.mark.parametrize(
    ("replies", "fix_attempts", "scores"),
    [
        ([RIGHT], 1, {"check": 1, "correct": 1, "run_correct": 1}),
        ([WRONG], 1, {"check": 1, "correct": 0, "run_correct": 0}),
        ([BROKEN, RIGHT], 1, {"check": 0, "fix": 1, "correct": 1, "run_correct": 1}),
        ([BROKEN, WRONG], 5, {"check": 0, "fix": 1, "correct": 0, "run_correct": 0}),
        ([BROKEN, BROKEN], 1, {"check": 0, "fix": 0, "correct": 0}),
        ([BROKEN, BROKEN, RIGHT], 2, {"check": 0, "fix": 1, "correct": 1, "run_correct": 1}),
        ([BROKEN], 0, {"check": 0, "correct": 0}),
    ],
)
def test_only_a_failed_check_earns_a_fix(replies, fix_attempts, scores):
    requests, grade = converse(replies, fix_attempts)
    assert (len(requests), grade.scores) == (len(replies), scores)


def test_a_fix_shows_the_system_prompt_the_problem_the_code_and_the_diagnostics():
    (_, fix), _ = converse([BROKEN, RIGHT])
    system, problem, code, diagnostics = (message["content"] for message in fix.messages)
    assert (system, problem, code) == ("Be brief.", QUESTION.text, BROKEN)
    assert "SyntaxError" in diagnostics


@pytest.mark.parametrize("reply", ["", "```python\n```", "# double it", "def triple(n): return 3 * n"])
def test_no_code_for_the_problem_fails_the_check_whatever_the_reasoning_held(reply):
    (_, fix), grade = converse([reply, reply])
    assert grade.scores == {"check": 0, "fix": 0, "correct": 0}
    assert all(message["content"] for message in fix.messages)


@pytest.mark.parametrize(("reply", "scores"), [(RIGHT, {"check": 1}), (BROKEN, {"check": 0})])
def test_a_problem_without_tests_is_neither_solved_nor_failed(reply, scores):
    _, grade = converse([reply], 0, replace(QUESTION, expected={}))
    assert grade.scores == scores
