import json
import shutil

import pytest

from tests.support.provider import JUDGES, STUDENT, error, grade, sums
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.both_databases


def run_out_of_credit(workspace, after, *arguments):
    provider, start = workspace.provider, workspace.provider.sold
    provider.script = lambda seen: (
        error(402, "Insufficient credits") if provider.sold >= start + after else None
    )
    assert "no credit left" in workspace.run(*arguments, status=1)
    provider.script = lambda seen: None


def test_a_bare_resume_needs_no_files_and_buys_nothing_twice(workspace, provider):
    workspace.questions(20)
    prompt = workspace.write("mine.md", "MINE {{ question }}")
    run_out_of_credit(workspace, 20, *job("--student-prompt", prompt, "--temperature", 0.3))
    shutil.rmtree("data")
    (workspace.folder / prompt).unlink()
    workspace.run("run", "--resume")
    assert_true_figures(workspace.summary(), 20)
    assert (provider.sold, provider.sold_again) == (60, 0)
    assert {(seen.prompt[:4], seen.body["temperature"]) for seen in provider.asked(STUDENT)} == {
        ("MINE", 0.3)
    }
    assert "Nothing is owed" in workspace.run("run", "--resume")
    assert provider.sold == 60


def test_a_bare_resume_passes_over_finished_runs_and_a_name_picks_another(workspace):
    workspace.questions(10)
    for skill in (10, 20, 30):
        run_out_of_credit(workspace, 3, *job(student=f"test/student-{skill}"))
    workspace.run(*job(student="test/student-40"))

    def owing():
        return [row["student_model"][-2:] for row in workspace.export()["summary"] if row["owed"] != "0"]

    workspace.run("run", "--resume", "--student-model", "test/student-20")
    assert owing() == ["10", "30"]
    workspace.run("run", "--resume")
    assert owing() == ["10"]
    workspace.run("run", "--resume", "--run", 1)
    assert owing() == []
    assert "no run of test/student-50" in workspace.run(
        "run", "--resume", "--model", "test/student-50", status=2
    )


def test_the_same_command_with_resume_added_continues(workspace, provider):
    workspace.questions(10)
    command = job("--max-tokens", 500, "--limit", 8, "--label", "mine", "--repeats", 1, "--stream")
    run_out_of_credit(workspace, 9, *command)
    workspace.run(*command, "--resume")
    assert (provider.sold, provider.sold_again) == (24, 0)


def test_a_new_run_notices_an_identical_unfinished_one(workspace):
    workspace.questions(10)
    run_out_of_credit(workspace, 3, *job())
    assert "same settings" not in workspace.run(*job("--temperature", 1))
    assert "Run 1 has the same settings and is unfinished" in workspace.run(*job())


def test_changing_the_panel_buys_only_the_new_judges_grades(workspace, provider):
    workspace.questions(10)
    workspace.run(*job(judges=JUDGES[:1]))
    for panel in (JUDGES, JUDGES[1:], (), JUDGES):
        workspace.run("run", "--resume", "--evaluator-models", ",".join(panel) or "none")
        assert_true_figures(workspace.summary(), 10, judges=panel)
        assert provider.sold == 30


def test_a_new_rubric_regrades_with_its_own_criteria_and_asks_no_student(workspace, provider):
    workspace.questions(5)
    workspace.run(*job(judges=JUDGES[:1]))
    rubric = workspace.write("rubric.md", "---\nscale: [1, 5]\ncriteria: [rigour, wit]\n---\n{{ answer }}")
    provider.script = lambda seen: '{"feedback": "", "rigour": 4, "wit": 1}'
    workspace.run("run", "--resume", "--evaluation-prompt", rubric)
    (row,) = workspace.export()["summary"]
    assert (row["rigour"], row["wit"], row["overall"], row["correctness"]) == ("4", "1", "2.5", "")
    assert (len(provider.asked(STUDENT)), len(provider.asked(JUDGES[0]))) == (5, 10)


def test_a_higher_judge_limit_voids_no_grade(workspace, provider):
    workspace.questions(4)
    provider.script = lambda s: grade(5, 5, 5, feedback="So. " * 99) if s.author and s.number == 1 else None
    workspace.run(*job("--evaluator-max-tokens", 40, judges=JUDGES[:1]), status=1)
    before = provider.sold
    workspace.run("run", "--resume", "--evaluator-max-tokens", 400)
    assert provider.sold == before + 1


def test_new_questions_and_edited_solutions_cost_only_the_difference(workspace, provider):
    workspace.questions(10)
    workspace.run(*job())
    workspace.run(*job())
    untouched = workspace.export()["summary"][0]
    questions = sums(12)
    questions[3]["solution"] = "It is $\\boxed{1}$."
    questions[4]["metadata"]["topic"] = "Renamed"
    shutil.rmtree("data")
    workspace.write("moved/elsewhere.json", questions[::-1])
    said = workspace.run("run", "--resume", "--data-dir", "moved")
    assert "2 new questions and 1 edited solution" in said
    assert provider.sold == 60 + 2 * 3 + 2
    tables = workspace.export()
    assert tables["summary"][0] == untouched
    edited = {row["run"]: row for row in tables["answers"] if row["question"].startswith("Item 3:")}
    assert (edited["1"]["correct"], edited["2"]["correct"]) == ("1", "0")
    assert len([row for row in tables["evaluations"] if row["run"] == "2"]) == 24
    assert {row["run"] for row in tables["by_topic"] if row["topic"] == "Renamed"} == {"2"}


def test_grades_against_a_solution_since_edited_count_in_no_figure(workspace):
    workspace.questions(4)
    workspace.run(*job())
    workspace.questions([*sums(3), sums(4)[3] | {"solution": "It is $\\boxed{1}$."}])
    run_out_of_credit(workspace, 0, "run", "--resume", "--data-dir", "data")
    assert workspace.summary()["graded"] == 6


def test_a_change_to_one_run_leaves_its_batch_mates_alone(workspace):
    workspace.questions(6)
    workspace.run(*job(student="test/student-50,test/student-90", judges=JUDGES[:1]))
    untouched = workspace.export()["summary"][0]
    workspace.questions(9)
    workspace.run("run", "--resume", "--run", 2, "--data-dir", "data", "--evaluator-models", ",".join(JUDGES))
    first, second = workspace.export()["summary"]
    assert first == untouched
    assert_true_figures(second, 9, "test/student-90")


def test_a_higher_token_limit_redoes_only_the_answers_that_were_cut_off(workspace, provider):
    workspace.questions(12)
    workspace.run(*job("--max-tokens", 30))
    cut_off = workspace.summary()["cut_off"]
    assert 0 < cut_off < 12
    workspace.run("run", "--resume", "--max-tokens", 1000)
    row = workspace.summary()
    assert_true_figures(row, 12)
    assert (row["cut_off"], provider.sold) == (0, 36 + 3 * cut_off)
    assert row["cost_usd"] == pytest.approx(provider.spent)


def test_a_cut_off_answer_and_its_grades_stand_until_a_new_reply_is_stored(workspace, provider):
    workspace.questions(12)
    workspace.run(*job("--max-tokens", 30))
    before = workspace.export()
    run_out_of_credit(workspace, 0, "run", "--resume", "--max-tokens", 1000)
    provider.script = lambda seen: error(400, "The prompt is too long")
    workspace.run("run", "--resume")
    after = workspace.export()
    assert [after[name] for name in ("answers", "evaluations")] == [before["answers"], before["evaluations"]]


def test_a_redo_is_not_bought_where_the_provider_reveals_that_it_would_be_cut_alike(workspace, provider):
    refusal = error(400, "max_tokens is too large: this model supports at most 1024")
    provider.script = lambda seen: refusal if seen.body["max_tokens"] > 1024 else "word " * 2000
    workspace.questions(3)
    workspace.run(*job(judges=()))
    workspace.run("run", "--resume", "--max-tokens", 40_000)
    assert (provider.sold, workspace.summary()["answered"]) == (3, 3)


def test_judges_that_return_to_an_emptied_panel_keep_its_rubric(workspace, provider):
    workspace.questions(3)
    workspace.run(*job("--evaluation-prompt", workspace.write("mine.md", "{{ question }} {{ answer }}")))
    workspace.run("run", "--resume", "--evaluator-models", "none")
    workspace.run("run", "--resume", "--evaluator-models", ",".join(JUDGES))
    assert (provider.sold, workspace.summary()["graded"]) == (9, 6)


def test_a_resume_finishes_or_changes_a_pilot_before_it_goes_past_it(workspace, provider):
    workspace.questions(20)
    run_out_of_credit(workspace, 2, *job("--pilot", 8, "--parallel-answers", 1, judges=JUDGES[:1]))
    assert "Estimate for all 20" in workspace.run("run", "--resume")
    workspace.run("run", "--resume", "--evaluator-models", ",".join(JUDGES))
    assert provider.sold == 8 * 3
    workspace.run("run", "--resume")
    assert provider.sold == 20 * 3


def test_a_limit_raised_past_the_models_own_maximum_buys_nothing_again(workspace, provider):
    provider.offer(STUDENT, top_provider={"max_completion_tokens": 20})
    workspace.questions(4)
    workspace.run(*job(judges=()))
    assert "at most 20 tokens" in workspace.run("run", "--resume", "--max-tokens", 40, status=2)
    assert provider.sold == 4


@pytest.mark.parametrize(
    "change",
    [
        ("--temperature", 1),
        ("--max-tokens", 10),
        ("--repeats", 2),
        ("--reasoning-effort", "high"),
        ("--hosts", "other"),
        ("--student-prompt", "other.md"),
        ("--run", 1, "--student-model", "test/student-10"),
    ],
)
def test_a_change_that_would_mix_answers_is_refused_and_changes_nothing(workspace, provider, change):
    workspace.questions(2)
    workspace.write("other.md", "Other {{ question }}")
    workspace.run(*job())
    before = workspace.summary()
    assert "start a new run" in workspace.run(
        "run", "--resume", "--evaluator-models", "none", *change, status=2
    )
    assert (workspace.summary(), provider.sold) == (before, 6)


def test_standing_defaults_do_not_change_a_resumed_run(workspace):
    workspace.questions(6)
    run_out_of_credit(workspace, 4, *job())
    workspace.write(
        "markscheme.toml", '[defaults]\nevaluator_models = "test/mumbler"\ntemperature = 1\nlimit = 2'
    )
    workspace.run("run", "--resume")
    assert_true_figures(workspace.summary(), 6)


def test_a_dry_resume_counts_the_difference_and_changes_nothing(workspace, provider):
    workspace.questions(7)
    workspace.run(*job(judges=JUDGES[:1]))
    before = workspace.summary()
    assert "Calls to make: 7 grades" in workspace.run(
        "run", "--resume", "--dry-run", "--evaluator-models", ",".join(JUDGES)
    )
    assert (workspace.summary(), provider.sold) == (before, 14)


def test_like_repeats_a_runs_stored_questions_and_settings(workspace, provider):
    workspace.questions(5)
    workspace.run(*job("--temperature", 0.5, "--label", "weekly", "--repeats", 2, "--max-cost", 3))
    shutil.rmtree("data")
    assert "Cap: $3.00" in workspace.run("run", "--like", "weekly")
    assert (workspace.summary()["label"], provider.sold, len(provider.bought)) == ("weekly", 60, 15)
    workspace.run("run", "--like", 1, "--student-model", "test/student-100")
    assert workspace.summary()["accuracy"] == 1
    assert {seen.body["temperature"] for seen in provider.asked("test/student-100")} == {0.5}


def test_a_run_and_its_resume_say_what_is_sent_and_keep_the_named_columns(workspace, provider):
    rows = [row | {"hint": "Add them.", "note": "private"} for row in sums(6)]
    file = workspace.write("hinted.json", json.dumps(rows))
    run_out_of_credit(workspace, 2, *job("--data-dir", file, "--context-field", "hint"))
    for again in ([], ["--data-dir", file]):
        said = workspace.run("run", "--resume", "--dry-run", *again)
        assert "Question question Context hint Options none Reference solution Not sent" in said
    workspace.run("run", "--resume", "--data-dir", file)
    prompts = [seen.prompt for seen in provider.asked(STUDENT)]
    assert all("Add them.\n\n" in prompt and "private" not in prompt for prompt in prompts)
    assert (provider.sold, provider.sold_again) == (18, 0)
