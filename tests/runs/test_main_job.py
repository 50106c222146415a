import json
import threading

import pytest

from tests.support.provider import JUDGES, KEY, STUDENT, Says, grade, sums
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.both_databases


def test_a_run_stores_the_true_figures_and_the_providers_own_bill(workspace, provider):
    workspace.questions(30)
    said = workspace.run(*job())
    tables = workspace.export()
    (row,) = tables["summary"]
    assert_true_figures(row, 30)
    assert float(row["overall_low"]) < float(row["overall"]) < float(row["overall_high"])
    assert (provider.sold, len(tables["answers"]), len(tables["evaluations"])) == (90, 30, 60)
    assert float(row["cost_usd"]) == pytest.approx(provider.spent)
    by_model = {(cost["model"], cost["role"]): cost for cost in tables["costs"]}
    assert by_model.keys() == {(STUDENT, "student"), *((judge, "evaluator") for judge in JUDGES)}
    for (model, _), cost in by_model.items():
        assert int(cost["requests"]) == 30
        assert int(cost["prompt_tokens"]) == sum(len(seen.prompt) // 4 for seen in provider.asked(model))
    assert "30 answers and 60 grades" in said
    assert "Overall" in said.out
    assert "analyze --export" in said.err


def test_each_pool_is_filled_and_never_overfilled(workspace, provider):
    full = {"student": threading.Event(), "judge": threading.Event()}

    def hold_until_full(seen):
        role = "student" if seen.model == STUDENT else "judge"
        if provider.peak[role] >= {"student": 4, "judge": 2}[role]:
            full[role].set()
        full[role].wait(20)

    provider.script, provider.latency = hold_until_full, 0.01
    workspace.questions(20)
    workspace.run(*job("--parallel-answers", 4, "--parallel-evaluations", 2))
    assert provider.peak == {"student": 4, "judge": 2}


def test_grading_goes_on_while_questions_are_still_being_answered(workspace, provider):
    workspace.questions(60)
    workspace.run(*job())
    assert provider.asked(JUDGES[0])[10].at < provider.asked(STUDENT)[-1].at


def test_the_default_model_is_an_alias_and_is_warned_about_grading_itself(workspace, provider):
    provider.offer("deepseek/deepseek-chat", top_provider={"max_completion_tokens": 9000})
    provider.script = lambda seen: grade(5, 5, 5) if "response_format" in seen.body else "It is 4."
    said = workspace.run("run", "--limit", 2)
    assert {(seen.model, seen.body["max_tokens"]) for seen in provider.requests} == {
        ("deepseek/deepseek-chat", 9000),
        ("deepseek/deepseek-chat", 8192),
    }
    assert "grades its own answers" in said
    assert "Class 9 maths" in said


def test_a_judges_own_overall_is_ignored(workspace, provider):
    reply = json.dumps({"feedback": "", "correctness": 9, "completeness": 6, "clarity": 3, "overall": 10})
    provider.script = lambda seen: reply if seen.model in JUDGES else None
    workspace.questions(3)
    workspace.run(*job())
    assert workspace.summary()["overall"] == pytest.approx(6)


def test_an_unreadable_grade_is_asked_for_twice_then_left_out_counted_and_owed(workspace, provider):
    provider.script = lambda seen: "Hmm." if seen.model == JUDGES[0] and seen.number < 3 else None
    workspace.questions(12)
    said = workspace.run(*job(judges=JUDGES[:1]), status=1)
    row = workspace.summary()
    assert (row["graded"], row["failed_evaluations"], row["expected_evaluations"]) == (9, 3, 12)
    kept = [float(e["overall"]) for e in workspace.export()["evaluations"] if e["status"] == "ok"]
    assert row["overall"] == pytest.approx(sum(kept) / 9)
    assert row["cost_usd"] == pytest.approx(provider.spent)
    assert len(provider.asked(JUDGES[0])) == 9 + 2 * 3
    assert "3 grades failed" in said
    provider.script = lambda seen: None
    workspace.run("run", "--resume")
    assert len(provider.asked(JUDGES[0])) == 9 + 2 * 3 + 3
    assert_true_figures(workspace.summary(), 12, judges=JUDGES[:1])


def test_reasoning_is_stored_apart_and_judges_see_neither_it_nor_the_students_name(workspace, provider):
    reply = Says("<think>TAGGED</think>It is $\\boxed{1000}$.", {"reasoning": "FIELD"}, host="Acme")
    provider.script = lambda seen: reply if seen.model == STUDENT else None
    workspace.questions(1)
    workspace.run(*job("--stream"))
    (answer,) = workspace.export()["answers"]
    assert (answer["answer"], answer["reasoning"]) == ("It is $\\boxed{1000}$.", "FIELD\n\nTAGGED")
    assert (answer["host"], answer["finish_reason"], answer["correct"]) == ("Acme", "stop", "1")
    assert 0 < float(answer["first_token_seconds"]) <= float(answer["latency_seconds"])
    assert not any(word in provider.asked(JUDGES[0])[0].prompt for word in ("TAGGED", "FIELD", STUDENT))


def test_a_reply_that_is_all_reasoning_is_an_answer_and_is_marked_wrong(workspace, provider):
    provider.script = lambda seen: Says(None, {"reasoning": "Let me see"}, finish="length")
    workspace.questions(2)
    said = workspace.run(*job("--max-tokens", 50, judges=()))
    row = workspace.summary()
    assert (row["answered"], row["cut_off"], row["accuracy"]) == (2, 2, 0)
    assert "2 answers hit the token limit" in said
    assert "--max-tokens 100" in said


def test_students_prompts_and_repeats_multiply_and_each_repeat_is_bought(workspace, provider):
    workspace.questions(4)
    prompts = [workspace.write(f"{name}.md", name + " {{ question }}") for name in ("terse", "chatty")]
    more = ("--student-prompt", ",".join(prompts), "--repeats", 3)
    workspace.run(*job(*more, student="test/student-0,test/student-100", judges=()))
    rows = workspace.export()["summary"]
    assert [(row["label"], row["accuracy"], row["answered"]) for row in rows] == [
        ("test/student-0 terse", "0", "12"),
        ("test/student-0 chatty", "0", "12"),
        ("test/student-100 terse", "1", "12"),
        ("test/student-100 chatty", "1", "12"),
    ]
    assert set(provider.bought.values()) == {3}
    assert len(list((workspace.folder / "benchmarking").iterdir())) == 4


def test_the_key_is_in_no_file_or_message_even_when_the_provider_quotes_it(workspace, provider):
    provider.script = lambda seen: f"Your key is {KEY}" if seen.model == STUDENT else None
    workspace.questions(3)
    said = workspace.run(*job("--verbose"))
    assert workspace.export()["answers"][0]["answer"] == "Your key is [key]"
    assert KEY not in said
    assert not [
        path for path in workspace.folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_a_question_file_cannot_redirect_a_request(workspace, provider):
    workspace.questions([sums(1)[0] | {"base_url": "http://127.0.0.1:1", "api_key": "other", "model": "x"}])
    workspace.run(*job(judges=()))
    assert [(seen.model, seen.headers["authorization"]) for seen in provider.requests] == [
        (STUDENT, f"Bearer {KEY}")
    ]


def test_processes_that_start_together_share_one_new_database(workspace):
    workspace.questions(20)
    students = [f"test/student-{skill}" for skill in (30, 60, 90)]
    processes = [workspace.start(*job(student=student)) for student in students]
    assert [process.wait(200) for process in processes] == [0] * 3, workspace.output()
    rows = workspace.export()["summary"]
    assert sorted(row["student_model"] for row in rows) == students
    for row in rows:
        assert_true_figures(row, 20, row["student_model"])
