"""`--gap` and `--good-enough`, through the commands."""

import json
import time

import pytest

from markscheme import Results
from markscheme.database.batches import list_runs
from tests.runs.test_until_decided import draw, horizons
from tests.support.provider import JUDGES, Says, error, grade, is_right, total
from tests.support.workspace import job

BEST, GOOD, MIDDLE, WORST = (f"test/student-{skill}" for skill in (100, 90, 60, 10))


def race(*more, students=(WORST, MIDDLE, GOOD), judges=()):
    return job(*more, student=",".join(students), judges=judges)


def compared(workspace, *more):
    return json.loads(workspace.run("compare", "--json", *more).out)


def charge(provider, prices, script=lambda seen: None):
    """Dollars for 1,000 answers, by student."""

    def answer(seen):
        text = f"\\boxed{{{total(seen.number) + (not is_right(seen.model, seen.number))}}}"
        return script(seen) or Says(text, usage={"cost": prices[seen.model] / 1000})

    provider.script = answer


def test_a_gap_alone_starts_a_race_whose_pick_comes_first_everywhere(workspace, provider):
    workspace.questions(200)
    charge(provider, {WORST: 0.1, MIDDLE: 0.27, GOOD: 0.54})
    said = workspace.run(*race("--gap", "2%"))

    decided = compared(workspace)
    advice = decided["decision"].partition(
        f" {GOOD} is within 2 points of the best in accuracy on these 200"
    )[0]
    assert decided["pick"] == GOOD == compared(workspace, "--gap", "2%")["pick"]
    assert advice.startswith(f"Use {GOOD}: ")
    assert f"questions tried, $0.54 per 1,000 answers. {MIDDLE} scored" in advice
    assert advice.endswith("less at 50% of the price.")
    assert said.out.index(advice) < said.out.index("Scores, with")
    assert f"saved {600 - provider.sold} of 600 answers" in said
    assert provider.sold < 250
    first_screen = workspace.run("compare")
    assert first_screen.out.startswith(advice)
    assert not any(words in first_screen for words in ("Holm", "betting", "Needed", "Cost"))
    assert "Needed" in workspace.run("compare", "--all")

    workspace.run("report")
    page = (workspace.folder / "reports/report.html").read_text(encoding="utf-8")
    assert page.index(advice) < page.index("Leaderboard") < page.index("Where the leaders differ")
    assert page.count('class="example"') == 3
    assert "--gap 2%" in page


def test_the_cheapest_good_enough_run_is_found_without_buying_the_dear_one(workspace, provider):
    workspace.questions(300)
    charge(provider, {BEST: 9, MIDDLE: 0.1, GOOD: 1})
    said = workspace.run(*race("--good-enough", "75%", students=(BEST, MIDDLE, GOOD)))

    assert (
        f"{GOOD} is the cheapest run to reach 75% right on these 300 questions. {MIDDLE} falls short." in said
    )
    assert len(provider.asked(BEST)) == 10
    assert (provider.sold < 300, provider.sold_again) == (True, 0)
    assert compared(workspace)["pick"] == GOOD
    assert "Nothing is owed" in workspace.run("run", "--resume")
    assert compared(workspace, "--good-enough", "97%")["pick"] is None

    assert "second try" in workspace.run("run", "--resume", "--good-enough", "97%")
    assert (compared(workspace)["pick"], provider.sold_again) == (BEST, 0)


def test_it_says_when_no_run_is_good_enough_even_after_a_pilot(workspace, provider):
    workspace.questions(100)
    workspace.run(*race("--good-enough", "80%", "--pilot", 12, students=(WORST, MIDDLE)))
    assert "No run reaches 80% right" in workspace.run("run", "--resume")
    assert compared(workspace)["pick"] is None
    assert provider.sold < 120


@pytest.mark.parametrize("aim", [("--gap", "2%"), ("--good-enough", "75%")])
def test_failures_and_slow_wrong_answers_lead_to_the_decision_of_a_smooth_race(workspace, provider, aim):
    workspace.questions(100)
    prices, command = {MIDDLE: 1, GOOD: 2}, race(*aim, "--retries", 0, students=(MIDDLE, GOOD))
    charge(provider, prices)
    workspace.run(*command)
    smooth, unlucky = horizons(workspace), draw(workspace)[12]

    def rough(seen):
        time.sleep(0 if is_right(seen.model, seen.number) else 0.02)
        return error(500) if seen.number == unlucky else None

    charge(provider, prices, rough)
    assert "No pick yet" in workspace.run(*command, status=1)
    assert sum(seen.number == unlucky for seen in provider.requests) == 4
    charge(provider, prices)
    assert f"Use {GOOD}" in workspace.run("run", "--resume")
    assert horizons(workspace) == smooth * 2


def test_a_judges_scale_decides_with_the_judges_dealt_and_a_wider_gap_buys_nothing(workspace, provider):
    workspace.questions(120)
    more = ("--gap", "2%", "--judges-per-answer", 1)
    said = workspace.run(*race(*more, students=(WORST, GOOD), judges=JUDGES))
    assert f"{GOOD} is within 0.2 points of the best in the judges' overall grade" in said

    ends, sold = horizons(workspace), provider.sold
    assert "changed together" in workspace.run("run", "--resume", "--run", 1, "--gap", "9%", status=2)
    assert "second try" in workspace.run("run", "--resume", "--gap", "9%")
    assert (provider.sold, compared(workspace)["pick"]) == (sold, GOOD)
    assert horizons(workspace) <= ends


@pytest.mark.parametrize(
    ("count", "misses", "advice"),
    [
        (
            4,
            {BEST: 0, GOOD: 2},
            f"{BEST} scored 100% right, $5.00 per 1,000 answers. {GOOD} scored 50 points less",
        ),
        (4, {BEST: 0, GOOD: 0}, f"{BEST} scored 100% right, $5.00 per 1,000 answers. {GOOD} scored the same"),
        (
            60,
            {BEST: 60, GOOD: 60},
            f"{BEST} scored 0% right, $5.00 per 1,000 answers. {GOOD} scored the same",
        ),
        (80, {BEST: 0, GOOD: 1}, f"On price, choose {GOOD}: 98.8% right"),
    ],
)
def test_price_decides_only_where_a_large_gap_is_ruled_out(workspace, provider, count, misses, advice):
    workspace.questions(count)
    provider.script = lambda seen: Says(
        f"\\boxed{{{total(seen.number) + (seen.number < misses[seen.model])}}}",
        usage={"cost": 0.005 if seen.model == BEST else 0.001},
    )
    assert f"on {count} questions. {advice}" in workspace.run(*race(students=(BEST, GOOD)))


def test_finished_runs_get_an_exact_pick(workspace, provider):
    workspace.questions(20)
    charge(provider, {BEST: 4.86, GOOD: 0.54})
    said = workspace.run(*race(students=(BEST, GOOD)))
    right = 5 * sum(is_right(GOOD, number) for number in range(20))
    profile = (
        f"{GOOD}: {right}% right, $0.54 per 1,000 answers. "
        f"{BEST} scored {100 - right} points more at nine times the price."
    )

    assert f"cannot be told apart from {GOOD} on 20 questions. {BEST} scored 100% right" in said
    assert compared(workspace)["pick"] is None
    assert compared(workspace, "--gap", f"{100 - right}%")["decision"].startswith(f"Use {profile}")
    assert compared(workspace, "--gap", f"{99 - right}%")["pick"] == BEST
    results = Results(workspace.db)
    assert results.compare(good_enough=right / 100).pick == GOOD
    assert results.compare(good_enough=f"{right + 1}%").pick == BEST


def test_an_answer_that_is_still_owed_blocks_a_pick_only_if_it_could_change_it(workspace, provider):
    workspace.questions(20)
    provider.script = lambda seen: error(500) if (seen.model, seen.number) == (BEST, 3) else None
    workspace.run(*race("--retries", 0, students=(BEST, WORST)), status=1)
    assert compared(workspace, "--gap", "2%")["pick"] == BEST
    assert compared(workspace, "--good-enough", "95%")["pick"] == BEST
    assert "No pick yet" in compared(workspace, "--good-enough", "96%")["decision"]


def test_a_doubted_judge_is_in_the_advice_and_hashes_wait_for_all(workspace, provider):
    workspace.questions(20)
    provider.script = lambda seen: grade(10, 10, 10) if seen.model == JUDGES[0] else None
    prompts = [workspace.write(f"{name}.md", f"Be {name}. {{{{ question }}}}") for name in ("brief", "bold")]
    workspace.run(*race("--student-prompt", ",".join(prompts), students=[WORST], judges=JUDGES[:1]))

    assert compared(workspace, "--gap", "2%")["decision"].startswith("A judge is in doubt")
    hashed = compared(workspace)["differences"]["prompt"][0]
    first_screen = workspace.run("compare")
    assert "version 2 (run 2)" in first_screen
    assert hashed not in first_screen
    assert hashed in workspace.run("compare", "--all")


def test_recorded_answers_are_ordered_by_their_recorded_costs(workspace):
    costs = {"unpriced": {}, "dear": {"cost": 0.01}, "cheap": {"cost": 0.001}}
    rows = [
        {
            "question": f"What is {n} + 1?",
            "solution": str(n + 1),
            "model": model,
            "response": str(n + 1),
            **cost,
        }
        for model, cost in costs.items()
        for n in range(40)
    ]
    workspace.write("answers.json", rows)
    said = workspace.run(
        "run", "--answers", "answers.json", "--evaluator-models", "none", "--good-enough", "50%"
    )
    assert "Use cheap: 100% right" in said
    assert "The price of unpriced is unknown, so another run may be cheaper." in said


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--gap", "2"), "a share of the scale such as 5%"),
        (("--good-enough", "80"), "a share of the scale such as 80%"),
        (("--good-enough", "most"), "a percentage such as 80%"),
        (("--gap", "2%", "--good-enough", "80%"), "Give only one"),
    ],
)
def test_a_gap_or_bar_that_makes_no_sense_is_refused_before_anything_is_stored(workspace, flags, words):
    workspace.questions(5)
    assert words in workspace.run(*race(*flags), status=2)
    assert workspace.provider.sold == 0
    with workspace.database() as db:
        assert not list_runs(db)
