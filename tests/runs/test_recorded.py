import json
from pathlib import Path

import pytest

from tests.support.provider import JUDGES, STUDENT, Says, is_right, sums, total
from tests.support.workspace import assert_true_figures, job

LOGS = Path(__file__).parents[1] / "questions/recorded/logs"
PANEL = ("--evaluator-models", ",".join(JUDGES))


def held(students, count, **columns):
    def response(student, number):
        return f"The answer is $\\boxed{{{total(number) + (not is_right(student, number))}}}$."

    return [
        {**question, "model": student, "response": response(student, number), **columns}
        for student in students
        for number, question in enumerate(sums(count))
    ]


@pytest.fixture
def asked(workspace):
    models = []
    workspace.provider.script = lambda seen: models.append(seen.model)
    return models


def summaries(workspace):
    return {row["label"]: row for row in json.loads(workspace.run("analyze", "--json").out)["summary"]}


@pytest.mark.both_databases
def test_recorded_answers_are_graded_beside_a_model_and_their_cost_is_not_spent(workspace, asked):
    workspace.write("held.json", held(["old-40", "old-90"], 12, cost=1))
    workspace.run("run", "--answers", "held.json", "--student", STUDENT, *PANEL, "--max-cost", 2)
    assert {model: asked.count(model) for model in asked} == {STUDENT: 12, **dict.fromkeys(JUDGES, 36)}
    rows = summaries(workspace)
    for student in ("old-40", "old-90", STUDENT):
        assert_true_figures(rows[student], 12, student)
    assert (rows["old-40"]["student_cost_usd"], rows["old-40"]["cost_usd"] < 0.1) == (12, True)
    assert len(json.loads(workspace.run("compare", "--json").out)["runs"]) == 3
    workspace.run("run", "--resume", "--evaluator-models", JUDGES[0])
    assert len(asked) == 84
    assert {row["overall"] != "" for row in workspace.export()["answers"]} == {True}


def test_with_no_judge_no_key_is_needed_and_a_missing_answer_is_no_score(workspace, monkeypatch):
    monkeypatch.delenv("OPENROUTER_API_KEY")
    workspace.write("held.json", held(["a-100"], 4)[:3] + held(["b-100"], 4))
    said = workspace.run("run", "--answers", "held.json")
    assert "leave out 1 missing answer" in said
    assert len(next(workspace.folder.glob("benchmarking/b-100*/answers.jsonl")).read_text().splitlines()) == 4
    row = summaries(workspace)["a-100"]
    wanted = {
        "accuracy": 1,
        "answered": 3,
        "missing_answers": 1,
        "failed_answers": 0,
        "student_cost_usd": None,
    }
    assert {name: row[name] for name in wanted} == wanted
    assert "1 missing answer" in workspace.run("run", "--resume", "--run", 1, "--fail-under", "90%", status=3)


def test_a_resume_takes_new_rows_and_corrected_references_and_buys_only_their_grades(workspace, asked):
    first = held(["a-100"], 3)[:2] + held(["b-100"], 3)
    workspace.run("run", "--answers", workspace.write("held.json", first), "--evaluator-models", JUDGES[0])
    second = held(["a-100", "b-100", "c-100"], 5)
    for row in second[::5]:
        row["solution"] = "1"
    second[1]["response"] = "Edited"
    workspace.write("held.json", second)
    assert "--resume --run 1,2 --answers held.json" in workspace.run("run", "--resume")
    said = workspace.run("run", "--resume", "--answers", "held.json")
    assert "a-100: 3 new answers" in said
    assert "differs in 1 answer" in said
    assert "--where model=c-100" in said
    assert len(asked) == 5 + 3 + 2 + 2
    assert [(row["answered"], row["accuracy"]) for row in summaries(workspace).values()] == [(5, 0.8)] * 2


def test_our_own_export_grades_as_the_run_did(workspace):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Item 3: go."}]
    workspace.write("data/turns.json", [{"turns": ["Item 2: go.", "Again."], "answer": "-x"}])
    workspace.write("data/chat.json", [{"messages": chat, "answer": "-x"}])
    workspace.questions([{**row, "unit": "U"} for row in sums(2)])
    workspace.provider.script = lambda seen: Says("-x") if seen.number > 1 else None
    workspace.run(*job("--repeats", 2, student="test/student-0", judges=[]))
    before = workspace.export()["answers"]
    workspace.run("run", "--answers", "export/answers.csv")
    after = workspace.export("--run", 2)["answers"]
    kept = ("question_id", "repeat", "solution", "answer", "correct", "topic", "unit", "conversation")
    assert sorted([row[name] for name in kept] for row in after) == sorted(
        [row[name] for name in kept] for row in before
    )
    assert {row["correct"] for row in after} == {"0", "1"}


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json", "promptfoo.json", "promptfoo.jsonl"])
def test_other_tools_logs_give_runs_with_an_accuracy(workspace, name):
    workspace.run("run", "--answers", LOGS / name)
    assert all(row["accuracy"] is not None for row in summaries(workspace).values())


def test_recorded_programs_are_run_against_a_suites_tests(workspace, asked):
    problem = {
        "task_id": "Own/0",
        "prompt": 'def double(n):\n    """Twice n."""\n',
        "entry_point": "double",
        "canonical_solution": "    return 2 * n\n",
        "test": "def check(candidate):\n    assert candidate(4) == 8\n",
    }
    workspace.write("problems.jsonl", problem)
    samples = [{"task_id": "Own/0", "completion": f"    return {body}\n"} for body in ("n + n", "n")]
    workspace.run(
        "run", "--answers", workspace.write("samples.json", samples), "--data-dir", "problems.jsonl"
    )
    row = workspace.summary()
    assert (row["repeats"], row["accuracy"], asked) == (2, 0.5, [])


def test_a_judge_reads_what_each_answer_retrieved(workspace):
    prompts = []
    scores = '{"feedback": "", "groundedness": 1, "correctness": 2, "completeness": 3}'
    workspace.provider.script = lambda seen: prompts.append(seen.prompt) or Says(scores)
    workspace.write(
        "log.json", [{"question": "When?", "answer": "At six.", "contexts": ["Opens at six.", "No dogs."]}]
    )
    graded = ("run", "--answers", "log.json", "--evaluator-models", JUDGES[0])
    assert "--evaluation-prompt grounded" in workspace.run(*graded, "--dry-run")
    workspace.run(*graded, "--evaluation-prompt", "grounded")
    assert ("Opens at six.\n\nNo dogs." in prompts[0], workspace.summary()["groundedness"]) == (True, 1)


def test_another_student_can_be_asked_a_recorded_runs_questions(workspace, asked):
    workspace.run("run", "--answers", workspace.write("held.json", held(["old-40"], 3)))
    assert "needs a --student" in workspace.run("run", "--like", 1, status=2)
    workspace.run("run", "--like", 1, "--student", STUDENT)
    assert (asked, list(summaries(workspace))) == ([STUDENT] * 3, ["old-40", STUDENT])


def test_standing_defaults_for_asking_do_not_apply(workspace, asked):
    workspace.write(
        "markscheme.toml", f'[defaults]\nstudent_model = "{STUDENT}"\ndata_dir = "x"\ntemperature = 1'
    )
    workspace.run("run", "--answers", workspace.write("held.json", held(["old-40"], 3)))
    assert not asked


@pytest.mark.parametrize("more", [(), ("--resume",)])
def test_a_students_settings_are_refused(workspace, more):
    workspace.run("run", "--answers", workspace.write("held.json", held(["old-40"], 2)))
    said = workspace.run("run", "--answers", "held.json", "--max-tokens", 9, *more, status=2)
    assert "--max-tokens would do nothing" in said
