"""HumanEval and MBPP, through small model-written files of the same shape."""

import json

import pytest

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.questions.loading import load_suite
from tests.support.code import grade, load
from tests.support.needs import public_data

UNDO = {
    "task_id": "Set/7",
    "prompt": 'def shift(n):\n    return n + 3\n\n\ndef undo(n):\n    """Reverse shift."""\n',
    "entry_point": "undo",
    "canonical_solution": "    return n - 3\n",
    "test": "def check(candidate):\n    assert candidate(shift(5)) == 5\n",
}
HALF = {
    "task_id": 1,
    "prompt": "Write a function that halves a number.",
    "code": "import math\r\ndef sum(n):\r\n  return n / 2",
    "test_imports": [],
    "test_list": ["assert math.isclose(sum(3), 1.5)", "assert len([sum(n) for n in (1, 2)]) == 2"],
}


@pytest.mark.parametrize(
    ("reply", "correct"),
    [
        ("```python\ndef undo(n):\n    return n - shift(0)\n```", 1),
        ("    return n - 3", 1),
        ("```python\ndef shift(n): return n\ndef undo(n): return n\n```", 0),
        ("```python\ndef undo(n):\n    raise SystemExit(0)\n```", 0),
        ("", 0),
    ],
)
def test_humaneval_takes_a_function_or_a_body_and_trusts_only_its_own_helpers(tmp_path, reply, correct):
    suite = load(tmp_path, json.dumps(UNDO) + "\n", "one.jsonl")
    assert grade(suite, reply).scores["correct"] == correct


def test_humaneval_hides_its_tests_and_allows_no_fix_unless_asked(tmp_path):
    suite = load(tmp_path, [UNDO])
    assert UNDO["prompt"].strip() in suite.questions[0].text
    assert "candidate" not in suite.questions[0].text
    assert suite.tasks["code"]["fix_attempts"] == 0
    assert load(tmp_path, [UNDO], fix_attempts=2).tasks["code"]["fix_attempts"] == 2


@pytest.mark.parametrize("name", ["7", "set/7"])
def test_a_problem_is_chosen_by_its_id_or_its_number(tmp_path, name):
    other = UNDO | {"task_id": "Set/17", "prompt": "# Another\n" + UNDO["prompt"]}
    suite = load(tmp_path, [other, UNDO], problem=[name])
    assert [question.metadata["id"] for question in suite.questions] == ["Set/7"]


def test_mbpp_shows_its_assertions_and_supplies_their_imports(tmp_path):
    suite = load(tmp_path, [HALF])
    assert HALF["test_list"][0] in suite.questions[0].text
    assert grade(suite, "def sum(n): return n * 0.5").scores["correct"] == 1
    assert grade(suite, "def sum(n): return n // 2").detail["tests_passed"] == 1


def test_the_whole_of_mbpp_has_other_keys_and_setup_code(tmp_path):
    row = {"text": "Halve it.", "code": "", "test_setup_code": "n = 8", "test_list": ["assert half(n) == 4"]}
    assert grade(load(tmp_path, [row]), "def half(n): return n / 2").scores["correct"] == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([UNDO, UNDO | {"test": None}], "problem 2: give it 'test'"),
        ([UNDO, 5], "problem 2: it must be a mapping"),
        ([UNDO | {"entry_point": "a b"}], "name of a Python function"),
        ([UNDO | {"test": "assert ("}], "test must be valid Python"),
        ([HALF | {"test_list": []}], "list of Python assertions"),
        ([HALF | {"test_list": [1]}], "must be text"),
        ([HALF | {"test_list": ["assert True"]}], "call no function"),
    ],
)
def test_a_faulty_row_is_refused_with_its_place(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, rows)


@pytest.mark.parametrize(("name", "count"), [("HumanEval.jsonl.gz", 164), ("sanitized-mbpp.json", 427)])
def test_the_public_sets_load_and_a_sample_of_their_solutions_pass(name, count):
    suite = load_suite(public_data(f"questions/{name}"), QuestionOptions())
    assert len(suite.questions) == count
    for number in range(0, count, count // 5):
        assert (
            grade(suite, suite.questions[number].expected["reference_reply"], number).scores["correct"] == 1
        )
