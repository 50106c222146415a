import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme.core.records import Answer, Question, Status
from markscheme.features.chains.evaluator import ToolChain
from markscheme.features.chains.tool_calls import Call, calls_in, native_call, written

SCHEMA = {"properties": {"n": {"type": "number"}, "why": {"type": "string"}}, "required": ["n"]}
QUESTION = Question(
    text="Go up 1, then down.",
    inputs={"tools": [{"function": {"name": name, "parameters": SCHEMA}} for name in ("up", "down")]},
    expected={
        "calls": [
            {"tool": "up", "arguments": {"n": 1}, "from_results": {}},
            {"tool": "down", "arguments": {}, "from_results": {}},
        ]
    },
)
UP, DOWN = '{"tool": "up", "arguments": {"n": 1}}', '{"tool": "down", "arguments": {"n": 5}}'


def grade(text):
    return ToolChain().evaluate(QUESTION, Answer(text=text))


@pytest.mark.parametrize(
    "text",
    [
        f"[{UP}, {DOWN}]",
        f"Step [1]: plan.\n```json\n[\n  {UP},\n  {DOWN}\n]\n```\nSee [{{docs}}].",
        f"A draft: [{DOWN}]. No, rather: [{UP}, {DOWN}]",
        f'{{"calls": [{UP}, {DOWN}]}}',
        '{"tools_and_prompts": [{"tool_name": "up", "n": 1.0}, {"tool_name": "down", "n": 2, "why": "[{"}]}',
        f'[{{"function": {{"name": "up", "arguments": "{{\\"n\\": 1}}"}}}}, {DOWN}]',
    ],
)
def test_a_right_list_is_read_however_it_is_wrapped(text):
    assert grade(text).scores == {"correct": 1, "prefix": 1, "tool_order": 1, "arguments": 1}


@pytest.mark.parametrize(
    ("text", "fault", "prefix", "order", "arguments"),
    [
        ("[]", "missing", 0, 0, None),
        ("I would go up, then down.", "no readable list", 0, 0, None),
        (f"[{UP}, {DOWN}", "no readable list", 0, 0, None),
        pytest.param("[{" * 100_000, "no readable list", 0, 0, None, id="unclosed"),
        (f"[{DOWN}, {UP}]", "wrong tool", 0, 0, None),
        (f"[{UP}, {UP}, {DOWN}]", "wrong tool", 0.5, 0, 1),
        (f"[{UP}, 7]", "unknown tool", 0.5, 0, 1),
        (f"[{UP}, {DOWN}, {DOWN}]", "one call too many", 1, 0, 1),
        (f"[{UP.replace('1', 'true')}, {DOWN}]", "wrong n", 0, 1, 0),
        (f"[{UP.replace('1', 'NaN')}, {DOWN}]", "arguments are not a JSON object", 0, 1, 0),
        (f'[{UP}, {{"tool": "down"}}]', "against the schema ('n' is a required", 0.5, 1, 1),
    ],
)
def test_a_wrong_list_is_scored_up_to_its_first_fault(text, fault, prefix, order, arguments):
    marked = grade(text)
    assert marked.detail["first_wrong"]["fault"].startswith(fault)
    names = ("correct", "prefix", "tool_order", "arguments")
    assert [marked.scores.get(name) for name in names] == [0, prefix, order, arguments]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["n", "tool", "why"]), inner),
    max_leaves=8,
)
NATIVE = st.builds(
    lambda name, arguments: native_call({"function": {"name": name, "arguments": arguments}}),
    st.sampled_from(["up", "down", "left"]),
    st.text(max_size=8) | VALUES.map(json.dumps),
)


@given(st.lists(NATIVE, max_size=4))
def test_whatever_a_model_calls_is_stored_faithfully_and_gets_a_score(calls):
    assert calls_in(written(calls)) == calls
    assert grade(written(calls)).status is Status.OK


def test_arguments_nested_without_end_are_the_models_error():
    deep = '{"n": ' + "[" * 5000 + "]" * 5000 + "}"
    assert native_call({"function": {"name": "up", "arguments": deep}}) == Call("up", deep)
