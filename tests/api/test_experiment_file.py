import json
from collections import Counter

import jsonschema
import pytest
import yaml

from tests.support.needs import ROOT
from tests.support.provider import JUDGES, STUDENT, Says, error, sums, total

KIND, HARSH = JUDGES
GRID = {
    "data_dir": "../data",
    "student": STUDENT,
    "student_prompt": ["plain.md", "careful.md"],
    "temperature": [0, 0.7],
}


@pytest.fixture
def make(workspace):
    """Saves the experiment in a folder of its own, runs it, and gives the requests made, by model."""
    workspace.questions(4)
    workspace.write("study/plain.md", "{{ question }}")
    workspace.write("study/careful.md", "Take care. {{ question }}")

    def run(*flags, script=lambda seen: None, status=0, **changes):
        asked = Counter()
        workspace.provider.script = lambda seen: asked.update([seen.model]) or script(seen)
        workspace.write("study/study.yaml", yaml.safe_dump({**GRID, "evaluator_models": "none", **changes}))
        run.said = workspace.run("run", "study/study.yaml", *flags, status=status)
        return dict(asked)

    return run


def rows(workspace):
    return json.loads(workspace.run("analyze", "--json").out)["summary"]


def test_it_buys_only_what_has_changed_and_shows_the_file_as_it_stands(workspace, make):
    assert make() == {STUDENT: 16}
    assert [row["label"] for row in rows(workspace)] == [
        "plain t=0",
        "careful t=0",
        "plain t=0.7",
        "careful t=0.7",
    ]
    assert (make(), [row["run"] for row in rows(workspace)]) == ({}, [1, 2, 3, 4])
    workspace.questions(sums(5)[1:])
    assert make() == {STUDENT: 4}
    assert "Reusing 12 stored answers" in make.said
    assert "Cost ceiling: $" in make.said
    workspace.write("study/careful.md", "Take great care. {{ question }}")
    assert make(temperature=0) == {STUDENT: 4}
    assert make(temperature=0, evaluator_models=[KIND]) == {KIND: 8}
    assert [(row["label"], row["questions"]) for row in rows(workspace)] == [("plain", 4), ("careful", 4)]
    assert len(json.loads(workspace.run("compare", "--json").out)["runs"]) == 2
    assert "careful t=0.7" in workspace.run("runs")
    assert make("--fresh", temperature=0) == {STUDENT: 8}


def test_flags_override_the_file(workspace, make):
    assert make("--temperature", 1, "--limit", 1) == {STUDENT: 2}


def test_an_unfinished_experiment_goes_on_under_its_own_cap(workspace, make):
    make(
        script=lambda seen: error(500) if seen.number == 2 else None,
        status=1,
        retries=0,
        temperature=0,
        max_cost=1,
    )
    assert make(temperature=0, max_cost=2) == {STUDENT: 2}
    assert ("Cap: $2.00" in make.said, [row["run"] for row in rows(workspace)]) == (True, [1, 2])


def test_a_resume_leaves_alone_what_the_file_no_longer_has(workspace, make):
    make(
        script=lambda seen: error(500) if (seen.number, seen.body["temperature"]) == (2, 0) else None,
        status=1,
        retries=0,
    )
    make(temperature=0.7)
    assert "Nothing is owed" in workspace.run("run", "--resume")


def test_each_factors_effect_is_paired_and_the_others_held_equal(workspace, make):
    workspace.questions(30)

    def careful_is_right(seen):
        return Says(f"\\boxed{{{total(seen.number) + (seen.number % 2 and 'care' not in seen.prompt)}}}")

    make(script=careful_is_right)
    for said in (make.said, workspace.run("compare", "--all"), workspace.run("analyze", "--by", "factor")):
        lines = [" ".join(line.split()) for line in said.out.splitlines() if "→" in line]
        assert [line.partition(" (")[0] for line in lines] == [
            "Prompt plain → careful 50.0 points",
            "Temperature 0 → 0.7 0.0 points no",
        ]
        assert lines[0].endswith("yes")


def test_temperatures_on_the_command_line_make_a_grid(workspace):
    workspace.questions(1)
    workspace.run(
        "run",
        "--data-dir",
        "data",
        "--model",
        STUDENT,
        "--evaluator-models",
        "none",
        "--temperature",
        "0,0.7",
    )
    assert [row["label"] for row in rows(workspace)] == ["t=0", "t=0.7"]


def test_code_and_checks_are_found_beside_the_file(workspace, make):
    workspace.write("study/app.py", "def answer(question):\n    return '{}'\n")
    workspace.write("study/any.json", {})
    for _ in range(2):
        make(
            student="python:app.py:answer", student_prompt="prose", check=["json:any.json", {"contains": "{"}]
        )
    [row] = rows(workspace)
    assert (row["run"], row["checks.correct"]) == (2, 1)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("limit: 1\ntemprature: 0", "line 2: there is no key 'temprature'. The nearest is 'temperature'"),
        ("questions: a.csv", "The nearest is 'data_dir'"),
        ("\nrepeats: many", "line 2: repeats is 'many'. Give a whole number"),
        ("temperature: [0, 7]", "line 1: temperature is 7"),
        ("repeats: [1, 2]", "repeats takes one value"),
        ("limit: 1\nlimit: 2", "line 2: limit is set on line 1 too"),
        ("unsafe_no_sandbox: true", "type --unsafe-no-sandbox"),
        ("limit: 1\n\tseed: 2", "line 2: this is not YAML"),
        ("- question: Why?", "use --data-dir s.yaml"),
        ("", "is not an experiment file"),
    ],
)
def test_a_fault_is_named_with_its_line(workspace, text, fault):
    assert fault in workspace.run("run", workspace.write("s.yaml", text), status=2)
    assert not list(workspace.folder.glob("*.db"))


def test_init_writes_an_experiment_that_runs_and_fits_the_published_schema(workspace):
    workspace.run("init", "mine")
    workspace.run("run", "mine/study.yaml", "--student", STUDENT)
    assert [row["answered"] for row in rows(workspace)] == [8] * 4
    assert "is there already" in workspace.run("init", "mine", status=2)
    schema = workspace.run("init", "--schema").out
    published = (ROOT / "examples/experiment/study.schema.json").read_text(encoding="utf-8")
    assert schema == published, "Run: markscheme init --schema > examples/experiment/study.schema.json"
    jsonschema.validate(
        yaml.safe_load((workspace.folder / "mine/study.yaml").read_text()), json.loads(schema)
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"repeats": 0}, json.loads(schema))


def test_an_edited_scorer_marks_again_and_buys_nothing(workspace, make):
    for score, bought in ((0, {STUDENT: 8}), (1, {})):
        workspace.write("study/own.py", f"def tidy(answer):\n    return {score}\n")
        assert make(temperature=0, extra_evaluator="own.py:tidy") == bought
        assert [row["tidy.score"] for row in rows(workspace)] == [score] * 2


def test_another_column_of_recorded_answers_is_a_change(workspace):
    workspace.questions([{"id": 1, "question": "1 + 1?", "answer": "2"}])
    workspace.write("held.csv", "id,before,after\n1,3,2\n")
    for column, accuracy in (("before", 0), ("after", 1)):
        study = {"data_dir": "data", "answers": "held.csv", "answer_field": column}
        workspace.run("run", workspace.write("study.json", study))
        assert workspace.summary()["accuracy"] == accuracy


def test_a_log_replaced_in_a_folder_of_answers_is_a_change(workspace):
    logs = ROOT / "tests/questions/recorded/logs"
    workspace.write("study.yaml", "answers: logs")
    (workspace.folder / "logs").mkdir()
    for ending in (b"", b"\0"):
        (workspace.folder / "logs/one.eval").write_bytes((logs / "inspect.eval").read_bytes() + ending)
        assert "unchanged" not in workspace.run("run", "study.yaml", status=None)


def test_a_resume_does_the_rest_of_the_files_pilot_and_refuses_a_changed_file(workspace, make):
    assert [make(*flags, pilot=2) for flags in ((), ("--resume",))] == [{STUDENT: 8}] * 2
    make("--resume", evaluator_models=[KIND], status=2)
    assert "--resume --run 1,2,3,4" in make.said


def test_a_pace_that_the_file_no_longer_has_is_forgotten(workspace, make):
    cell = {"temperature": 0, "student_prompt": "plain.md", "limit": 1}
    make(script=lambda seen: error(500), status=1, retries=0, **cell)
    one_failure = iter([error(500)])
    assert make("--retry-wait", 0, script=lambda seen: next(one_failure, None), **cell) == {STUDENT: 2}
    assert "unchanged" in make.said


def test_an_edited_answer_that_a_resume_passed_over_is_graded_by_the_next_run_of_the_file(workspace):
    held = [row | {"response": str(total(number))} for number, row in enumerate(sums(2))]
    workspace.write("held.json", held)
    workspace.write("study.yaml", "answers: held.json\nevaluator_models: none\n")
    workspace.run("run", "study.yaml")
    workspace.write("held.json", [held[0], held[1] | {"response": "5"}])
    assert "differs in 1 answer" in workspace.run("run", "--resume", "--answers", "held.json")
    assert "unchanged" not in workspace.run("run", "study.yaml")
    assert workspace.summary()["accuracy"] == 0.5
    assert "unchanged" in workspace.run("run", "study.yaml")
