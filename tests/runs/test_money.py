import re
from collections import defaultdict

import pytest

from tests.support.provider import JUDGES, STUDENT, Raw, Says, error
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.both_databases
SHORT = ("--max-tokens", 200, "--evaluator-max-tokens", 200)


def test_the_cap_leaves_the_students_on_one_random_sample_but_for_the_last_question(workspace, provider):
    workspace.questions(60)
    students = ("test/student-30", "test/student-90")
    said = workspace.run(*job("--max-cost", 0.08, *SHORT, student=",".join(students)), status=1)
    assert 0.06 < provider.spent <= 0.08
    assert "cap of $0.08:" in said
    assert "--resume --max-cost" in said
    tables, asked = workspace.export(), defaultdict(set)
    for answer in tables["answers"]:
        asked[answer["student_model"]].add(int(re.search(r"\d+", answer["question"])[0]))
    sample = asked[students[0]] & asked[students[1]]
    assert sample != set(range(len(sample)))
    assert len(asked[students[0]] ^ asked[students[1]]) <= 1
    assert all(int(row["graded"]) >= 2 * (len(sample) - 1) for row in tables["summary"])

    workspace.run("run", "--resume", status=1)
    assert provider.spent <= 0.08
    workspace.run("run", "--resume", "--max-cost", 5)
    assert (provider.sold, provider.sold_again) == (360, 0)
    for row in workspace.export()["summary"]:
        assert_true_figures(row, 60, row["student_model"])


def test_replies_that_were_billed_and_lost_count_against_the_cap(workspace, provider):
    def bill_in_full_then_hang_up(seen):
        provider.bill(seen, Says("x" * 10**5))
        return Raw(hang_up=True)

    provider.script = bill_in_full_then_hang_up
    workspace.questions(50)
    workspace.run(*job("--max-cost", 0.05, "--max-tokens", 1000, "--retries", 50, judges=()), status=1)
    workspace.run("run", "--resume", status=1)
    assert 0.03 < provider.spent <= 0.05


def test_refused_requests_give_their_reservation_back(workspace, provider):
    provider.script = lambda seen: error(500) if len(provider.requests) < 40 else None
    workspace.questions(1)
    workspace.run(
        *job("--max-cost", 0.005, "--max-tokens", 1000, "--retries", 50, "--retry-wait", 0, judges=())
    )
    assert workspace.summary()["cost_usd"] == pytest.approx(provider.spent)


def test_a_reply_without_usage_has_an_unknown_cost_and_keeps_its_reservation(workspace, provider):
    provider.script = lambda seen: Raw({"choices": [{"message": {"content": "4"}, "finish_reason": "stop"}]})
    workspace.questions(50)
    workspace.run(*job("--max-cost", 0.02, "--max-tokens", 1000, judges=()), status=1)
    assert 5 <= len(provider.requests) < 10
    tables = workspace.export()
    assert (
        tables["summary"][0]["cost_usd"]
        == tables["costs"][0]["cost_usd"]
        == tables["costs"][0]["total_tokens"]
        == ""
    )


def test_deleting_a_run_does_not_hand_its_spending_back_to_the_cap(workspace, provider):
    workspace.questions(60)
    workspace.run(*job("--max-cost", 0.04, *SHORT, student=f"{STUDENT},test/student-90"), status=1)
    workspace.run("runs", "delete", 2, "--yes")
    workspace.run("run", "--resume", status=1)
    assert provider.spent <= 0.04


def test_a_cap_added_on_resume_counts_what_was_spent_before(workspace, provider):
    workspace.questions(60)
    workspace.run(*job("--pilot", 15, *SHORT))
    workspace.run("run", "--resume", "--max-cost", 0.04, status=1)
    assert 0.03 < provider.spent <= 0.04


def test_a_hopeless_cap_makes_no_run_and_names_a_cap_and_limits_that_work(workspace, provider):
    workspace.questions(2)
    said = workspace.run(*job("--max-cost", 0.01), status=2)
    assert (provider.requests, [path.name for path in workspace.folder.iterdir()]) == ([], ["data"])

    cap = float(re.search(r"--max-cost ([\d.]+)", said.err)[1])
    workspace.run(*job("--max-cost", cap), status=None)
    assert provider.sold >= 3
    assert provider.spent <= cap

    limits = re.search(r"--max-tokens \d+ --evaluator-max-tokens \d+", said.err)[0].split()
    workspace.run(*job("--max-cost", 0.01, *limits), status=None)
    assert workspace.summary()["graded"] >= 2


def test_a_tight_cap_buys_one_call_at_a_time_for_as_long_as_one_fits(workspace, provider):
    workspace.questions(30)
    students = ",".join(f"test/student-{skill}" for skill in range(50, 100, 10))
    said = workspace.run(*job("--max-cost", 0.05, student=students, judges=JUDGES[:1]), status=1)
    left, needed = map(float, re.search(r"\$([\d.]+) is left.* up to \$([\d.]+)\.", said.err).groups())
    assert left == pytest.approx(0.05 - provider.spent, abs=1e-4)
    assert left <= needed < 0.034
    assert provider.peak["student"] == 1


def test_the_cap_advised_for_a_resume_buys_more_where_twice_the_old_one_would_not(workspace, provider):
    workspace.questions(4)
    workspace.run(*job("--pilot", 2, judges=()))
    said = workspace.run("run", "--resume", "--max-cost", 0.001, status=1)
    assert provider.sold == 2
    workspace.run(*re.search(r"To continue: markscheme (.*)", said.err)[1].split()[:4], status=None)
    assert provider.sold > 2


def test_a_pilots_time_allows_for_a_fixed_pace(workspace):
    workspace.questions(1200)
    said = workspace.run(*job("--pilot", 2, "--requests-per-minute", 120, judges=()))
    assert re.search(r"Whole run .* 10 min", said.out)


def test_a_cap_is_refused_without_a_price_and_works_with_a_declared_one(workspace, provider):
    provider.offer(STUDENT, pricing={"prompt": "-1", "completion": "-1"})
    provider.script = lambda seen: Says(
        "four", usage={"prompt_tokens": 100, "total_tokens": 110}, reports_cost=False
    )
    workspace.questions(2)
    assert "no price is known" in workspace.run(*job("--max-cost", 1, judges=()), status=2)
    assert provider.requests == []
    assert "unknown" in workspace.run(*job(judges=())).out
    workspace.write("markscheme.toml", f'[models."{STUDENT}"]\ninput_price = 3\noutput_price = 10')
    workspace.run(*job("--max-cost", 1, judges=()))
    assert workspace.summary()["cost_usd"] == pytest.approx(2 * (100 * 3 + 10 * 10) / 1e6)
    assert provider.requests[-1].body["provider"] == {"max_price": {"prompt": 3, "completion": 10}}


def test_a_dry_run_needs_no_key_leaves_no_trace_and_gives_a_true_ceiling(workspace, provider, monkeypatch):
    workspace.questions(10)
    with monkeypatch.context() as keyless:
        keyless.delenv("OPENROUTER_API_KEY")
        said = workspace.run(*job("--dry-run", *SHORT))
    assert (provider.requests, [path.name for path in workspace.folder.iterdir()]) == ([], ["data"])
    assert all(
        words in said for words in ("10 answers and 20 grades", "One student prompt", "Reference solution")
    )
    provider.script = lambda seen: "word " * 10**4
    workspace.run(*job(*SHORT), status=1)
    assert provider.spent / 2 < float(re.search(r"ceiling: \$([\d.]+)", said.out)[1])


def test_a_pilot_is_kept_estimates_the_whole_and_resume_does_the_rest(workspace, provider):
    workspace.questions(80)
    said = workspace.run(*job("--pilot", 20, "--max-cost", 0.06, *SHORT))
    assert provider.sold == 60
    low, high = map(float, re.search(r"Whole run +\$[\d.]+ \(\$([\d.]+)–\$([\d.]+)\)", said.out).groups())
    assert all(name in said.out for name in JUDGES)
    affordable = int(re.search(r"would buy about (\d+)", said.out)[1])
    assert "piloted" in workspace.run("runs")
    workspace.run("run", "--resume", "--max-cost", 1)
    assert (provider.sold, provider.sold_again) == (240, 0)
    assert low * 0.98 <= provider.spent <= high * 1.02
    assert affordable == pytest.approx(80 * 0.06 / provider.spent, abs=3)
