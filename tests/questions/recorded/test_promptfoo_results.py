import gzip
import json
from pathlib import Path

import pytest

from markscheme.core.experiment import QuestionOptions
from markscheme.questions.findings import Findings, Source, Unreadable
from markscheme.questions.recorded import promptfoo_results

LOGS = Path(__file__).with_name("logs")
LINES = (LOGS / "promptfoo.jsonl").read_text(encoding="utf-8").splitlines()


def source_of(path, **options):
    return Source(path, path.name, QuestionOptions(**options), Findings())


def read(path, **options):
    return [row for _, row in promptfoo_results.rows(source_of(path, **options))]


def kind(word):
    return next(row for row in read(LOGS / "promptfoo_kinds.json") if word in row["question"])


def changed(folder, variables, *assertions, sent="Why?", label="plain", response=None, **options):
    """The row of a real result, once it has been given another test."""
    record = json.loads(LINES[0])
    record["testCase"] = {"vars": variables, "assert": assertions}
    record["prompt"] = {"raw": sent, "label": label}
    record["response"] |= response or {}
    (folder / "r.jsonl").write_text(json.dumps(record))
    (row,) = read(folder / "r.jsonl", **options)
    return row


def test_promptfoos_files_are_recognised_and_no_others():
    found = {path.name for path in LOGS.rglob("*") if promptfoo_results.recognises(source_of(path))}
    assert found == {path.name for path in LOGS.glob("promptfoo*")} != set()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", b""),
        ("a.json", b'{"results": [{"question": "Why?", "response": "So."}]}'),
        ("a.jsonl", json.dumps({"question": "What is this?", "response": LINES[0]}).encode()),
        ("a.csv", b"question,response,Status,Score\n"),
        ("a.yaml.gz", b"\x1f\x8b not gzip"),
        ("missing.json", None),
    ],
)
def test_other_files_are_not_recognised(tmp_path, name, data):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    assert not promptfoo_results.recognises(source_of(tmp_path / name))


def test_a_prompt_that_the_provider_rejected_has_no_answer(tmp_path):
    rejected = {"output": "API error: 400", "guardrails": {"flagged": True, "flaggedInput": True}}
    row = changed(tmp_path, {}, response=rejected)
    assert (row["response"], row["error"]) == (None, "API error: 400")


def test_a_result_gives_its_question_answer_and_spending():
    row = read(LOGS / "promptfoo.json")[1]
    assert 0 < row.pop("seconds") < 30
    assert row == {
        "question": "What is 6 × 7?",
        "reference": "42",
        "response": "42",
        "model": "openai:chat:large (brief)",
        "cost": pytest.approx(25 * 2e-6),
        "prompt tokens": 20,
        "completion tokens": 5,
        "finish reason": "stop",
        "metadata": {"description": "Times tables", "topic": "Arithmetic", "level": 2},
    }


@pytest.mark.parametrize("name", ["promptfoo.json", "promptfoo.jsonl", "promptfoo.yaml"])
def test_every_format_reads_the_same_gzipped_or_not(tmp_path, name):
    packed = tmp_path / f"{name}.gz"
    packed.write_bytes(gzip.compress((LOGS / name).read_bytes()))
    assert promptfoo_results.recognises(source_of(packed))
    assert read(packed) == read(LOGS / name) == read(LOGS / "promptfoo.json")


def test_each_provider_and_prompt_is_a_run_over_the_same_questions():
    runs = [
        f"{who} ({prompt})" for who in ("openai:chat:large", "Small") for prompt in ("{{question}}", "brief")
    ]
    assert [(row["question"], row["reference"], row["model"]) for row in read(LOGS / "promptfoo.json")] == [
        (*test, run) for test in [("What is 6 × 7?", "42"), ("What is 1 + 1?", "2")] for run in runs
    ]


def test_one_model_with_two_settings_is_two_runs():
    assert len({row["model"] for row in read(LOGS / "promptfoo_variables.jsonl")}) == 4


def test_a_failed_assertion_is_an_answer_and_a_providers_error_is_none():
    rows = read(LOGS / "promptfoo.json")
    assert [row["response"] for row in rows] == ["42", "42", "41", "41", None, None, None, None]
    assert ["error" in row for row in rows] == [False] * 4 + [True] * 4
    assert "out of order" in rows[4]["error"]


def test_an_answer_stands_when_its_check_or_its_judge_broke():
    assert (kind("Count")["response"], kind("Count")["finish reason"]) == ("1, 2, 3,", "length")
    assert kind("shop")["response"].startswith("At nine.")
    assert "error" not in kind("Count") | kind("shop")


def test_empty_and_json_outputs_are_answers():
    assert kind("nothing")["response"] == ""
    assert kind("JSON")["response"] == kind("JSON")["reference"] == '{"city": "Oslo", "height": 2.5}'


def test_an_unknown_price_or_a_cached_reply_is_not_free():
    assert "cost" not in read(LOGS / "promptfoo.json")[2]
    cached = read(LOGS / "promptfoo_cached.json")[0]
    assert cached["response"] == "42"
    assert {"cost", "prompt tokens", "completion tokens"}.isdisjoint(cached)


def test_repeats_are_further_rows():
    rows = read(LOGS / "promptfoo_repeats.json")
    assert [(row["question"], row["reference"], row["model"], row.get("id")) for row in rows] == [
        ("What is 6 × 7?", "42", "openai:chat:large", None)
    ] * 2


def test_a_question_of_several_variables_or_from_a_file_is_the_first_prompt():
    rows = read(LOGS / "promptfoo_variables.jsonl")
    assert [(row.get("id"), row["question"], row["reference"]) for row in rows] == [
        *[("q1", "What is 6 × 7? Hint: It is even.", "42")] * 4,
        *[(None, "Give a name for the Netherlands.", "Holland")] * 4,
    ]
    assert "metadata" not in rows[-1]


def test_the_order_in_which_results_finished_changes_nothing(tmp_path):
    lines = (LOGS / "promptfoo_variables.jsonl").read_bytes().splitlines()
    (tmp_path / "r.jsonl").write_bytes(b"\n".join(lines[3::-1] + lines[:3:-1]))
    assert read(tmp_path / "r.jsonl") == read(LOGS / "promptfoo_variables.jsonl")


def test_a_chat_prompt_is_a_list_of_messages(tmp_path):
    chat = [{"role": "system", "content": "Translate."}, {"role": "user", "content": "Hello"}]
    sent = json.dumps([*chat, {"role": "assistant", "content": "In French:"}])
    assert changed(tmp_path, {"text": "Hello"}, sent=sent)["question"] == chat


def test_references_context_and_guesses_of_a_real_file():
    assert kind("Netherlands")["reference"] == ["Holland", "Nederland"]
    assert kind("double")["reference"] == "10"
    assert "reference" not in kind("Count") | kind("shop")
    assert kind("shop")["retrieved context"] == "It is open from nine to five."
    source = source_of(LOGS / "promptfoo_kinds.json")
    list(promptfoo_results.rows(source))
    reasoning, guessed = source.findings.notices.lines()
    assert "result 2" in reasoning and "showThinking" in reasoning
    assert "result 1" in guessed and "contains" in guessed


@pytest.mark.parametrize(
    ("variables", "assertions", "reference"),
    [
        ({"expected": 0}, [], "0"),
        ({"expected": "a"}, [{"type": "equals", "value": "b"}], "b"),
        ({"ground_truth": "a"}, [{"type": "contains", "value": "b"}], "a"),
        ({"x": "a"}, [{"type": "equals", "value": "{{ x }}!"}], "a!"),
        ({}, [{"type": "factuality", "value": r"\frac{1}{\sqrt{2}}"}], r"\frac{1}{\sqrt{2}}"),
        ({}, [{"type": "equals", "value": [1, 2]}], "[1, 2]"),
        ({}, [{"type": "icontains-any", "value": "a, b"}], ["a", "b"]),
        ({"x": "a"}, [{"type": "equals", "value": "{{ x | upper }}"}], None),
        ({"expected": "file://a.txt"}, [{"type": "equals", "value": "file://a.txt"}], None),
        ({}, [{"type": "not-equals", "value": "a"}], None),
        ({}, [{"type": "equals", "value": "a", "transform": "output[0]"}], None),
        ({}, [{"type": "contains", "value": "a"}, {"type": "contains", "value": "b"}], None),
    ],
)
def test_only_what_states_the_right_answer_is_a_reference(tmp_path, variables, assertions, reference):
    assert changed(tmp_path, variables, *assertions).get("reference") == reference


def test_a_variable_in_the_prompt_is_no_reference(tmp_path):
    row = changed(tmp_path, {"target": "French"}, sent="Say it in French.", label="Say it in {{target}}.")
    assert "reference" not in row


def test_the_user_may_name_the_variables(tmp_path):
    equals = {"type": "equals", "value": "c"}
    row = changed(tmp_path, {"ask": "a", "want": "b"}, equals, question_field="ask", solution_field="want")
    assert (row["question"], row["reference"]) == ("a", "b")


def test_results_without_their_text_are_refused_and_not_graded(tmp_path):
    with pytest.raises(Unreadable, match="PROMPTFOO_STRIP_RESPONSE_OUTPUT"):
        changed(tmp_path, {}, response={"output": "[output stripped]"})
    with pytest.raises(Unreadable, match="PROMPTFOO_STRIP_PROMPT_TEXT"):
        changed(tmp_path, {}, sent="[prompt stripped]")


def test_the_table_is_refused_with_the_command_that_writes_the_results():
    with pytest.raises(Unreadable, match="promptfoo export eval"):
        read(LOGS / "promptfoo.csv")


def test_a_file_that_was_cut_short_is_refused(tmp_path):
    (tmp_path / "r.json").write_bytes((LOGS / "promptfoo.json").read_bytes()[:9000])
    with pytest.raises(Unreadable, match="not valid JSON"):
        read(tmp_path / "r.json")
    (tmp_path / "r.json").write_text('{"results": {"version": 3, "timestamp": "", "results": []}}')
    with pytest.raises(Unreadable, match="holds no results"):
        read(tmp_path / "r.json")


def test_yaml_that_was_cut_between_two_results_is_refused(tmp_path):
    (tmp_path / "r.yaml").write_bytes((LOGS / "promptfoo.yaml").read_bytes().rpartition(b"    - cost:")[0])
    with pytest.raises(Unreadable, match="cut short"):
        read(tmp_path / "r.yaml")


@pytest.mark.parametrize(
    "line",
    [LINES[1][:200], "[1]", '{"provider": 3}', LINES[-1].replace('"assert":[]', '"assert":[3]')],
    ids=["cut short", "no object", "no result", "no test"],
)
def test_a_damaged_line_is_named_and_the_rest_are_read(tmp_path, line):
    (tmp_path / "r.jsonl").write_text("\n".join([LINES[0], line, LINES[2]]), encoding="utf-8")
    source = source_of(tmp_path / "r.jsonl")
    assert sorted(place for place, _ in promptfoo_results.rows(source)) == ["line 1", "line 3"]
    (problem,) = source.findings.problems.lines()
    assert "line 2" in problem and "promptfoo export eval" in problem
