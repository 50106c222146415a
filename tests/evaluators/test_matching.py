import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme.core.records import Answer, Question
from markscheme.evaluators import build_evaluator
from markscheme.evaluators.matching import same_value

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("ab é"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xyz"), inner, max_size=3),
    max_leaves=8,
)


def is_right(spec, reply, expected):
    question = Question(text="?", expected={"value": expected})
    return build_evaluator(spec).evaluate(question, Answer(text=reply)).scores["correct"] == 1


@pytest.mark.parametrize(
    ("spec", "reply", "expected", "right"),
    [
        ({"kind": "exact_text"}, "  ls -l\n", "ls -l ", True),
        ({"kind": "exact_text"}, "```bash\nls -l\n```", "ls -l", True),
        ({"kind": "exact_text"}, "ls  -l", "ls -l", False),
        ({"kind": "exact_text"}, "3", "3.0", False),
        ({"kind": "exact_text"}, "Yes", "yes", False),
        ({"kind": "exact_text", "ignore_case": True}, "Yes", "yes", True),
        ({"kind": "number"}, "3", "3.0000001", True),
        ({"kind": "number"}, "3", 3.00001, False),
        ({"kind": "number"}, "about 3", 3, False),
        ({"kind": "number"}, "nan", 3, False),
        ({"kind": "number"}, "none", "none", True),
        ({"kind": "number", "tolerance": 0.1}, "3.05", 3, True),
        ({"kind": "number", "tolerance": 0}, "3e0", 3, True),
        ({"kind": "number"}, "12345678901234567891", 12345678901234567890, False),
        ({"kind": "json"}, '```json\n{"b": [1, 2], "a": null}\n```', {"a": None, "b": [1, 2]}, True),
        ({"kind": "json"}, '{"a":1}', '{ "a" : 1 }', True),
        ({"kind": "json"}, "[2, 1]", [1, 2], False),
        ({"kind": "json"}, '{"a": 1, "b": 2}', {"a": 1}, False),
        ({"kind": "json"}, '{"a": 1.0}', {"a": 1}, False),
        ({"kind": "json"}, '{"a": true}', {"a": 1}, False),
        ({"kind": "json"}, "not json", "not json", True),
        ({"kind": "json"}, "not json", "other text", False),
        pytest.param({"kind": "json"}, "[" * 100_000, [], False, id="deep"),
    ],
)
def test_each_rule_accepts_what_it_says_and_no_more(spec, reply, expected, right):
    assert is_right(spec, reply, expected) == right


@given(JSON)
def test_json_matches_itself_however_it_is_laid_out(value):
    assert is_right({"kind": "json"}, json.dumps([value], indent=2, sort_keys=True), [value])


@pytest.mark.parametrize(
    ("given", "expected", "same"),
    [
        ([2.0], [2], True),
        (0.1 + 0.2, 0.3, True),
        (True, 1, False),
        (10**17 + 1, 10**17, False),
        (10**400, 1.0, False),
    ],
)
def test_a_functions_result_may_differ_only_by_rounding(given, expected, same):
    assert same_value(given, expected, exact_numbers=False) == same
