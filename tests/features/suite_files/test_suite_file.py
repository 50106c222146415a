import pytest

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Answer, Case, Status
from markscheme.core.resources import bundled
from markscheme.evaluators import build_evaluator
from markscheme.questions.loading import load_suite
from markscheme.tasks import build_task
from tests.support.code import grade, load, need_bubblewrap, need_program

SHELL = {"name": "shell", "file": "main.sh", "needs": ["sh"], "run": ["sh", "{file}"]}


def suite_file(case=None, **changes):
    cases = [{"vars": {"word": "cat"}, "expected": "tac"} | (case or {})]
    return {
        "suite": "S",
        "prompt": "Reverse {{ word }}.",
        "evaluators": ["exact_text"],
        "cases": cases,
    } | changes


def code_file(case, **changes):
    return suite_file(case, evaluators=["program_tests"], **changes)


def example(name):
    return load_suite(bundled(f"examples/{name}.yaml"), QuestionOptions())


def test_the_prompt_is_sent_as_written_and_values_stay_text(tmp_path):
    case = {"vars": {"word": "{{word}} {% x %} \\1"}, "id": 7, "tier": 2, "metadata": {"topic": "pets"}}
    suite = load(tmp_path, suite_file(case, system="Be brief.", models=["openai:o3-mini@low"], max_tokens=9))
    request = build_task(suite.tasks["prompt"]).next_step(suite.questions[0], [])
    assert [message["content"] for message in request.messages] == [
        "Be brief.",
        "Reverse {{word}} {% x %} \\1.",
    ]
    assert suite.questions[0].metadata == {"id": "7", "tier": 2, "topic": "pets"}
    assert (suite.models, suite.max_tokens, suite.judges, suite.marking) == (
        ["openai:o3-mini@low"],
        9,
        (),
        None,
    )


def test_editing_what_is_expected_regrades_without_asking_again(tmp_path):
    (before,), (after,) = (
        load(tmp_path, suite_file({"expected": word})).questions for word in ("tac", "act")
    )
    assert before.name == after.name
    assert before.version != after.version


def test_final_answer_finds_a_result_in_prose(tmp_path):
    suite = load(tmp_path, suite_file({"expected": 1200}, evaluators=["final_answer"]))
    assert grade(suite, "So the answer is 1,200.").scores == {"correct": 1}


def test_a_rubric_reaches_the_judge_as_text(tmp_path):
    rubric = {
        "kind": "rubric",
        "judges": ["a/b"],
        "scale": [1, 5],
        "criteria": {"wit": "Has {{ 6 * 7 }}\n---\nin it"},
    }
    suite = load(tmp_path, suite_file(evaluators=[rubric]))
    judge = build_evaluator(suite.marking)
    assert [(criterion.name, criterion.low, criterion.high) for criterion in judge.criteria] == [
        ("wit", 1, 5)
    ]
    assert (
        "Has {{ 6 * 7 }}"
        in judge.next_step(Case(question=suite.questions[0], answer=Answer(text="tac")), []).messages[0][
            "content"
        ]
    )
    assert suite.judges == ["a/b"]


def test_a_declared_language_is_checked_and_tested_on_input_and_output(tmp_path):
    need_bubblewrap()
    language = SHELL | {"check": {"command": ["sh", "-n", "{file}"]}}
    suite = load(tmp_path, code_file({"tests": [{"input": "2\n", "output": 4}]}, language=language))
    assert grade(suite, "```shell\nread n; echo $((n * 2))\n```").scores["correct"] == 1
    assert "expected 4, got 2" in grade(suite, "cat").feedback
    assert grade(suite, "if then").scores == {"check": 0, "correct": 0}


def test_keep_temps_keeps_each_step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    document = code_file({"entry_point": "f", "tests": [{"args": [], "expected": 1}]})
    grade(load(tmp_path, document), "def f(): return 1")
    assert not (tmp_path / "markscheme-temps").exists()
    grade(load(tmp_path, document, keep_temps=True), "def f(): return 1")
    (kept,) = tmp_path.glob("markscheme-temps/*/call-*/solution.py")
    assert kept.read_text().strip() == "def f(): return 1"


FAULTS = [
    (suite_file(evaluators=["os:system"]), "evaluators.1: .*'exact_text'"),
    (suite_file(evaluators=[{"kind": "program_output", "unsafe_no_sandbox": True}]), "no such key"),
    (suite_file(unsafe_no_sandbox=True), "unsafe_no_sandbox: there is no such key"),
    (suite_file(models=["https://example.invalid/v1"]), "not a model's name"),
    (suite_file(models=["local:../weights.gguf"]), "not a model's name"),
    (suite_file(language="cobol"), "name python or vera"),
    (suite_file(language=SHELL | {"file": "../main.sh"}), "language.file"),
    (suite_file(language=SHELL | {"files": {"/etc/a": ""}}), "language.files"),
    (suite_file(language=SHELL | {"needs": ["/home/a/bin/b"]}), "language.needs"),
    (suite_file(language={"name": "python", "seconds": 10**6}), "language.seconds"),
    (suite_file(prompt="{{other}}"), "case 1: the prompt uses {{other}}"),
    (suite_file({"expected": False}), "reads its 'expected' as false.*quotes"),
    (suite_file({"vars": {"word": 1.10}}), "vars.word: this must be text"),
    (suite_file({"expect": "a"}), "case 1: expect: there is no such key"),
    (suite_file(cases=[{"vars": {"word": "a"}}]), "give it 'expected'"),
    (suite_file(cases=["cat"]), "case 1: this must be a mapping"),
    (suite_file(evaluators=["number"]), "must be a number"),
    (suite_file(evaluators=[{"kind": "rubric", "criteria": {"overall": "x"}}]), "already in use"),
    (suite_file({"tests": [{"output": "a"}]}), "only the evaluator program_tests"),
    (code_file({"tests": [{"args": [1]}]}), "either args and expected"),
    (code_file({"tests": [{"args": [], "expected": 1}]}), "give it an 'entry_point'"),
    (code_file({"entry_point": "f", "test_code": "assert True"}), "any program would pass"),
    (code_file({"entry_point": "f", "test_code": "f("}), "not valid Python"),
    (code_file({"entry_point": "f", "tests": [{"args": [], "expected": 1}]}, language=SHELL), "under 'call'"),
    (
        code_file({"entry_point": "f", "tests": [{"args": [[]], "expected": 1}]}, language="vera"),
        "only numbers",
    ),
]


@pytest.mark.parametrize(("document", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_faulty_or_overreaching_file_is_refused_by_name(tmp_path, document, message):
    with pytest.raises(InputError, match=f"suite.json.*{message}"):
        load(tmp_path, document)


@pytest.mark.parametrize("name", ["code/python", "code/javascript", "suites/program_output"])
def test_the_examples_references_pass(name):
    if name == "code/javascript":
        need_program("node")
    suite = example(name)
    for number, question in enumerate(suite.questions):
        marked = grade(suite, question.expected["reference_reply"], number)
        is_beyond_monty = marked.status is Status.ABSTAINED and marked.detail["sandbox"] == "monty"
        assert is_beyond_monty or marked.scores["correct"] == 1, marked.feedback


@pytest.mark.parametrize("name", ["code/python", "code/vera"])
def test_the_tiered_examples_have_three_testable_problems_in_each_tier(name):
    questions = example(name).questions
    assert [question.metadata["tier"] for question in questions] == sorted([1, 2, 3, 4, 5] * 3)
    assert all(
        len(question.expected) > 1 and "reference_reply" in question.expected for question in questions
    )


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [("yes_or_no", "Yes", "No"), ("extraction", '{"time": "19:30", "people": 4, "outside": false}', "{}")],
)
def test_the_other_examples_tell_right_from_wrong(name, right, wrong):
    suite = example(f"suites/{name}")
    assert [grade(suite, reply).scores["correct"] for reply in (right, wrong)] == [1, 0]
