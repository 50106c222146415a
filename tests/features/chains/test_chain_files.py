import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.resources import bundled
from markscheme.features.chains.generator import generate_suite
from markscheme.questions.loading import load_suite
from tests.support.chains import jobs_in

SCHEMA = {"properties": {"n": {"type": "integer"}, "m": {"type": "integer"}}}


def suite(*calls, parameters=SCHEMA, **more):
    tools = [{"name": "add", "parameters": parameters}]
    return {"tools": tools, "cases": [{"request": "Add.", "calls": list(calls) or ["add"]}], **more}


def load(tmp_path, document, **flags):
    path = tmp_path / "suite.json"
    path.write_text(json.dumps(document), encoding="utf-8")
    return load_suite(path, QuestionOptions(**flags))


@pytest.mark.parametrize(
    ("document", "flags", "complaint"),
    [
        (suite("add", "ad"), {}, "case 1: call 2 is to 'ad', which is not declared"),
        (suite({"tool": "add", "arguments": {"k": 1}}), {}, "argument 'k', which add lacks"),
        (suite({"tool": "add", "arguments": {"n": "1"}}), {}, "breaks add's schema at n"),
        (suite({"tool": "add", "from_results": {"n": 1}}), {}, "no result comes before it"),
        (
            suite({"tool": "add", "argument": {}}),
            {},
            "calls.1.argument: there is no such key; docs/tool-calls",
        ),
        (suite({"tool": "add", "result": float("nan")}), {}, "NaN"),
        (suite(*["add"] * 501), {}, "at most 500"),
        (suite(parameters={"type": "list"}), {}, "not a JSON Schema"),
        (suite(parameters={"type": "array"}), {}, "type: object"),
        (suite(parameters={"properties": {"n": {"$ref": "other.json"}}}), {}, "part of this same schema"),
        (suite(parameters={"required": ["n"], "$ref": "#/required"}), {}, "part of this same schema"),
        (suite(parameters={"$ref": "#"}), {}, "without end"),
        (suite(tools=[{"name": "add"}] * 2), {}, "add twice"),
        (suite(tools=[{"name": "add up"}]), {}, "tools.1.name"),
        (suite(cases=[]), {}, "cases"),
        (suite(), {"technique": "natve"}, "Choose from: native, json, loop"),
        (suite("add", "add"), {"max_turns": 2}, "Give at least 3"),
        (suite(), {"max_turns": 5, "technique": "json"}, "is for the loop"),
        (suite(), {"fix_attempts": 1}, "no use for --fix-attempts"),
    ],
)
def test_a_fault_is_refused_with_its_place(tmp_path, document, flags, complaint):
    with pytest.raises(InputError, match=complaint):
        load(tmp_path, document, **flags)


def test_a_tool_may_be_pasted_from_an_openai_request(tmp_path):
    pasted = {"type": "function", "function": {"name": "add", "parameters": SCHEMA}}
    assert load(tmp_path, suite(tools=[pasted])).questions == load(tmp_path, suite()).questions


def test_correcting_an_expected_argument_regrades_without_asking_again(tmp_path):
    before, after = (
        load(tmp_path, suite({"tool": "add", "arguments": {"n": n}})).questions[0] for n in (1, 2)
    )
    assert before.name == after.name and before.version != after.version


def test_validate_marks_each_whole_reference(workspace):
    assert "correct: 2 of 2" in workspace.run("validate", bundled("examples/tools/release.yaml"))
    needs_both = SCHEMA | {"dependentRequired": {"n": ["m"]}}
    workspace.write("bad.json", suite({"tool": "add", "arguments": {"n": 1}}, parameters=needs_both))
    assert "against the schema" in workspace.run("validate", "bad.json", status=2)


def test_recognising_a_suite_loads_no_heavy_library():
    readers = "from markscheme.questions.loading import READERS; [r.recognises({}) for r in READERS.values()]"
    check = f"import sys; {readers}; sys.exit('jsonschema' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@settings(max_examples=30)
@given(st.integers(1, 50), st.integers())
def test_a_generated_request_says_exactly_its_expected_calls(length, seed):
    (case,) = generate_suite([length], 1, seed)["cases"]
    calls = case["calls"]
    assert len(calls) == length
    assert jobs_in(case["request"]) == [(call["tool"], call["arguments"]) for call in calls]
    assert [c["from_results"]["after"] for c in calls[1:]] == [c["result"]["receipt"] for c in calls[:-1]]


def test_a_case_depends_only_on_its_seed_length_and_number():
    assert generate_suite([7], 1, 3)["cases"][0] == generate_suite([2, 7], 4, 3)["cases"][4]
    assert generate_suite([7], 1, 3)["cases"] != generate_suite([7], 1, 4)["cases"]


def test_generated_yaml_and_json_can_share_a_run(workspace):
    workspace.run("chains", "data/a.yaml", "--lengths", "1-3,50", "--cases", 2)
    workspace.run("chains", "data/b.json", "--lengths", 9, "--cases", 1)
    assert "correct: 9 of 9" in workspace.run("validate", "data")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["new.yaml", "--lengths", "51"], "from 1 to 50"),
        (["new.yaml", "--lengths", "9-3"], "such as 1,5,10-15"),
        (["new.yaml", "--cases", "0"], "from 1 to 200"),
        (["new.txt"], "End it in .yaml"),
        (["mine.yaml"], "--force"),
        (["mine.yaml/new.yaml"], "Cannot write"),
    ],
)
def test_the_generator_refuses_bad_input_and_overwrites_nothing(workspace, arguments, complaint):
    workspace.write("mine.yaml", "precious")
    assert complaint in workspace.run("chains", *arguments, status=2)
    assert [(path.name, path.read_text()) for path in workspace.folder.iterdir()] == [
        ("mine.yaml", "precious")
    ]


def test_the_generator_is_still_where_the_first_release_offered_it():
    from markscheme.suites.chains.generator import generate_suite as released

    assert len(released([3], 2, 0)["cases"]) == 2
