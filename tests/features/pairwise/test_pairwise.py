import contextlib
import json
import re
import threading

import pytest

from tests.support.cluster import Cluster
from tests.support.provider import Says, error
from tests.support.workspace import job

JUDGE, OTHER = "test/kind", "test/harsh"
WORTH = {"good": lambda n: 9, "fair": lambda n: (5, 9, 10, 5)[n % 4], "poor": lambda n: 1}
"""By question. Of every four, good beats fair on two, ties on one and loses one."""


def answer(model, number):
    return f"Worth {WORTH[model](number)} in style {len(model) + ord(model[0])}." + " More." * 9 * (
        model == "poor"
    )


def hold(workspace, *more, count=8, models=WORTH, text=answer):
    rows = [
        {"model": model, "question": f"Item {n}: write.", "answer": text(model, n), "tone": "dry"}
        for model in models
        for n in range(count)
        if text(model, n)
    ]
    workspace.run("run", "--answers", workspace.write("held.json", rows), "--evaluator-models", "none", *more)


def by_worth(seen):
    if len(worths := re.findall(r"(?:Worth|With) (\d+)", seen.prompt)) == 2:
        a, b = map(int, worths)
        return json.dumps({"feedback": "Weighed.", "verdict": "A" if a > b else "B" if b > a else "tie"})
    return None


@pytest.fixture(autouse=True)
def judge(provider):
    provider.script = by_worth


def pairwise(*more, judges=JUDGE):
    return ("pairwise", *more, "--evaluator-models", judges)


def figures(workspace, *more, status=0, judges=JUDGE):
    return json.loads(workspace.run(*pairwise(*more, "--json", judges=judges), status=status).out)


def tally(pair):
    return pair["a"], pair["b"], *(pair[name] for name in ("wins", "ties", "losses", "failed"))


def booked(workspace):
    return float(re.search(r"so far: \$([\d.]+)\.", workspace.run("pairwise", "--resume").err)[1])


def test_each_command_buys_only_the_verdicts_that_are_not_stored(workspace, provider):
    hold(workspace)
    [pair] = figures(workspace, "fair", "good")["pairs"]
    assert (tally(pair), pair["win_rate"], provider.sold) == (("good", "fair", 4, 2, 2, 0), 0.625, 16)
    assert not [seen for seen in provider.requests if re.search(r"\bfair\b|from run", seen.prompt)]
    assert figures(workspace, "good", "fair")["pairs"] == [pair]
    assert provider.sold == 16

    three = figures(workspace, "poor", "good", "fair")
    assert [rating["label"] for rating in three["ratings"]] == ["good", "fair", "poor"]
    against_poor = figures(workspace, "good", "fair", "--baseline", "poor")["pairs"]
    assert [tally(pair) for pair in against_poor] == [(a, "poor", 8, 0, 0, 0) for a in ("good", "fair")]
    assert provider.sold == 48

    [both] = figures(workspace, "good", "fair", judges=f"{OTHER},{JUDGE}")["pairs"]
    assert (both["wins"], both["low"], provider.sold) == (8, pair["low"], 64)
    workspace.run("pairwise", "good", "fair")
    figures(workspace, "good", "fair", "poor")
    assert booked(workspace) == pytest.approx(provider.spent, abs=1e-4)

    hold(workspace, count=10)
    [again] = figures(workspace, "good", "fair")["pairs"]
    assert (again["a_run"] > pair["run"], again["questions"], provider.sold, provider.sold_again) == (
        True,
        10,
        68,
        0,
    )


def test_identical_answers_tie_for_nothing_and_a_comparison_that_recurs_is_bought_once(workspace, provider):
    hold(workspace, text=lambda model, n: answer("good" if model == "fair" else model, n))
    found = figures(workspace, "good", "fair", "poor")
    assert [tally(pair)[2:] for pair in found["pairs"]] == [(0, 8, 0, 0), (8, 0, 0, 0), (8, 0, 0, 0)]
    assert (provider.sold, found["judges"][0]["judged"], found["warnings"]) == (16, 16, [])


def test_verdicts_on_the_same_texts_pass_between_pairs_whole_or_half(workspace, provider):
    hold(workspace, count=2, models=["good", "poor"])
    provider.script = lambda seen: by_worth(seen) if by_worth(seen).endswith('"B"}') else error(500)
    workspace.run(*pairwise(1, 2, "--retries", 0), status=1)
    hold(workspace, count=2, models=["good", "poor"])
    provider.script, halves = by_worth, provider.sold
    workspace.run(*pairwise(4, 5))
    assert "Nothing is owed" in workspace.run("run", "--resume")
    assert (halves, provider.sold) == (2, 4)


def test_a_judge_that_never_gives_a_verdict_is_set_aside_despite_free_ties(workspace, provider):
    hold(workspace, count=60, text=lambda model, n: answer(model, n) if n % 2 else "The same.")
    provider.script = lambda seen: None
    assert "is set aside" in workspace.run(*pairwise("good", "poor", judges="test/mumbler"), status=1)
    assert provider.sold < 60


def test_runs_with_unlike_scores_can_still_be_compared_by_preference(workspace, provider):
    workspace.questions(3)
    workspace.run(*job(student="test/student-50", judges=[OTHER]))
    workspace.run(*job(student="test/student-90", judges=()))
    workspace.run("compare", status=2)
    workspace.run(*pairwise(1, 2))
    found = json.loads(workspace.run("compare", "--json").out)
    assert (found["by"], found["pairs"], found["preferences"]["pairs"][0]["wins"]) == (None, [], 3)
    assert "share no judge" in workspace.run("report")
    workspace.run("compare", "--by", "overall", status=2)


def test_absent_answers_are_left_out_and_later_or_replaced_ones_are_judged(workspace, provider):
    def script(seen):
        if seen.model == "test/student-90" and seen.number == 1 and seen.body["max_tokens"] < 900:
            return Says("With 5 parts", finish="length")
        return error(500) if (seen.model, seen.number) == failing else by_worth(seen)

    provider.script, failing = script, ("test/student-50", 0)
    workspace.questions(4)
    students = "test/student-50,test/student-90"
    workspace.run(*job("--max-tokens", 500, "--retries", 0, student=students, judges=()), status=1)
    said = workspace.run(*pairwise(1, 2))
    assert "3 pairs of answers, 1 with no counterpart left out" in said
    failing = None
    workspace.run("run", "--resume", "--max-tokens", 1000)
    [stale] = json.loads(workspace.run("compare", "--json").out)["preferences"]["pairs"]
    assert (tally(stale)[2:], stale["not_judged"]) == ((2, 0, 0, 0), 2)
    [pair] = figures(workspace, 1, 2)["pairs"]
    assert (tally(pair)[2:], pair["left_out"], len(provider.asked(JUDGE))) == ((4, 0, 0, 0), 0, 10)
    said = workspace.run("compare")
    assert "Leaderboard" in said and "Win rates" in said
    workspace.run("report")
    page = (workspace.folder / "reports/report.html").read_text()
    assert "<h2>Leaderboard</h2>" in page and "<h2>Preferences</h2>" in page


def test_repeats_are_paired_in_step_and_a_judge_sees_whole_conversations(workspace, provider):
    provider.script = lambda seen: "[[A]]" if seen.model == JUDGE else None
    workspace.questions([{"turns": ["Item 1: begin.", "Now go on."]}])
    for student, repeats in (("test/student-50", 2), ("test/student-90", 3)):
        workspace.run(*job("--repeats", repeats, "--missing-solutions", "judge", student=student, judges=()))
    [pair] = figures(workspace, 1, 2)["pairs"]
    assert (pair["ties"], pair["questions"], pair["left_out"]) == (2, 1, 1)
    assert [seen.prompt.count("User: Now go on.") for seen in provider.asked(JUDGE)] == [2, 2]


@pytest.mark.parametrize("again", [pairwise("fair", "good"), ("pairwise", "--resume"), ("run", "--resume")])
def test_a_half_finished_pair_is_a_failure_until_its_other_half_is_bought(workspace, provider, again):
    hold(workspace)
    is_swapped = re.compile(r"Worth 9.*Worth 5", re.DOTALL).search
    provider.script = lambda seen: (
        Says("[[A]]", finish="length") if is_swapped(seen.prompt) else by_worth(seen)
    )
    [pair] = figures(workspace, "good", "fair", status=1)["pairs"]
    assert (tally(pair), pair["win_rate"]) == (("fair", "good", 2, 2, 0, 4), 0.75)
    provider.script, before = by_worth, provider.sold
    assert "62.5%" in workspace.run(*again)
    assert provider.sold - before == 4


def test_a_second_command_is_refused_and_a_killed_one_loses_no_stored_reply(workspace, provider):
    hold(workspace)
    released = threading.Event()
    provider.script = lambda seen: by_worth(seen) if provider.sold < 5 else released.wait(60) and error(500)
    process = workspace.start(*pairwise("good", "fair", "--parallel-evaluations", 1))
    workspace.wait_until(lambda: len(provider.requests) == 6, process)
    assert "Another `markscheme pairwise`" in workspace.run(*pairwise("fair", "good"), status=2)
    process.kill()
    process.wait()
    released.set()
    provider.script = by_worth
    assert tally(figures(workspace, "good", "fair")["pairs"][0])[2:] == (4, 2, 2, 0)
    assert (provider.sold, provider.sold_again) == (16, 0)


def test_the_cap_holds_over_commands_and_a_dry_run_counts_only_what_is_owed(workspace, provider):
    hold(workspace)
    capped = pairwise("good", "fair", "--max-cost", 0.004, "--evaluator-max-tokens", 100)
    assert re.search(r"evaluator +16 ", workspace.run(*capped, "--dry-run").out)
    assert "pairwise" not in workspace.run("runs")
    for command in (capped, capped, ("pairwise", "--resume")):
        assert "pairwise --resume --max-cost" in workspace.run(*command, status=1)
        assert 0 < provider.spent <= 0.004
    owed = int(re.search(r"evaluator +(\d+) ", workspace.run(*capped, "--dry-run").out)[1])
    assert owed - (16 - provider.sold) in (0, 1)
    workspace.run("pairwise", "--resume", "--max-cost", 1)
    assert (provider.sold, provider.sold_again) == (16, 0)


@pytest.mark.on_postgres
def test_a_cluster_gives_the_same_verdicts_and_postgresql_shares_them(workspace, provider):
    with contextlib.closing(Cluster(workspace.folder, workspace.db, provider.url)) as cluster:
        worker = cluster.add()
        hold(workspace, count=4, text=lambda model, n: answer("fair" if model == "poor" else model, n))
        worker.ready()
        figures(workspace, "good", "fair", "--engine", "cluster")
    found = figures(workspace, "fair", "poor", "--baseline", "good")["pairs"]
    assert [tally(pair)[2:] for pair in found] == [(2, 1, 1, 0)] * 2
    assert [worker.sent(seen) for seen in provider.requests] == [True] * 8


def test_a_judges_leanings_show_and_a_borrowed_prompt_is_sent_as_written(workspace, provider):
    def script(seen):
        a, b = seen.prompt.split("\n")[1:3]
        return "[[A>B]]" if seen.number < 3 or (seen.number > 3 and len(a) > len(b)) else "[[B>>A]]"

    hold(workspace, text=lambda model, n: answer(model, n) + " Most." * 8 * (model == "good" and n > 5))
    provider.script = script
    workspace.write(
        "own.md", "{{ question }} Be {{ tone }}.\n{{ answer_a }}\n{{ answer_b }}\nSay [[A>B]] or so."
    )
    found = figures(workspace, "good", "poor", "--evaluation-prompt", "own.md")
    [pair], [leanings] = found["pairs"], found["judges"]
    assert tally(pair) == ("poor", "good", 4, 4, 0, 0)
    assert [leanings[key] for key in ("first_twice", "second_twice", "position_rate", "longer_win_rate")] == [
        3,
        1,
        0.5,
        1,
    ]
    assert (pair["like_length_questions"], pair["like_length_win_rate"]) == (2, 1)
    for seen in provider.requests:
        assert (
            "Be dry." in seen.prompt and seen.prompt.endswith("or so.") and "response_format" not in seen.body
        )


def test_preferences_reach_every_output_and_break_no_other_command(workspace, provider):
    hold(workspace)
    workspace.run(*pairwise("good", "fair", judges=OTHER))
    found = figures(workspace, "good", "fair", "poor")
    assert (
        found["verdict"]
        == "good has the highest rating; it is preferred to poor; it cannot be told apart from fair."
    )
    compared = json.loads(workspace.run("compare", "--json").out)
    assert compared["preferences"] == found
    assert not [pair for pair in compared["pairs"] if pair["winner"]]
    assert workspace.run("compare", "--fail-under", "50%", status=None).status in (2, 3)

    tables = workspace.export()
    assert [row["label"] for row in tables["summary"]] == list(WORTH)
    rows = {(row["a"], row["b"], row["evaluator"]): row for row in tables["preferences"]}
    assert (len(rows), rows["good", "fair", OTHER]["on_panel"]) == (4, "0")
    assert float(rows["good", "fair", JUDGE]["a_rating"]) == pytest.approx(found["ratings"][0]["rating"])

    workspace.run("report", "benchmarking")
    workspace.run("db", "copy", workspace.db, "copy.db")
    shown = [
        workspace.run(*command).out for command in (["compare"], ["analyze"], ["compare", "--db", "copy.db"])
    ]
    for text in (*shown, *(path.read_text() for path in (workspace.folder / "reports").iterdir())):
        assert all(words in text for words in ("62.5%", "Bradley–Terry", "Follows position", "Longer won"))
    assert "pairwise: good vs fair" in workspace.run("runs")
    assert "Nothing is owed" in workspace.run("run", "--resume")

    workspace.run("runs", "delete", "poor", "--yes")
    assert "has been deleted" in workspace.run("runs", "show", 5)
    assert len(json.loads(workspace.run("pairwise", "--resume", "--json").out)["pairs"]) == 1
    workspace.run("runs", "delete", 4, "--yes")
    assert workspace.export()["preferences"] == []
    assert provider.sold_again == 0


def test_bad_input_is_refused_with_nothing_spent_or_displaced(workspace, provider):
    hold(workspace, text=lambda model, n: (model == "poor") == (n > 3) and answer(model, n))
    before, sold = figures(workspace, "good", "fair"), provider.sold
    workspace.write("single.md", "{answer_a} {answer_b}")
    workspace.write("column.md", "{{ answer_a }} {{ answer_b }} {{ tune }}")
    refusals = {
        pairwise("good", "good"): "two or more different runs",
        pairwise("good", "fare"): "Did you mean 'fair'",
        pairwise("good", 4): "no run '4'",
        pairwise("good", "fair", "poor"): "no question in common",
        pairwise("good", "poor", "--resume"): "leave out --resume",
        pairwise("good", "fair", judges="none"): "need a judge",
        pairwise("good", "fair", judges="test/knid"): "test/knid",
        pairwise("good", "fair", "--evaluation-prompt", "single.md"): "with double braces",
        pairwise("good", "fair", "--evaluation-prompt", "column.md"): "use one of: tone",
    }
    for command, words in refusals.items():
        assert words in workspace.run(*command, status=2)
    assert (json.loads(workspace.run("compare", 1, 2, "--json").out)["preferences"], provider.sold) == (
        before,
        sold,
    )
