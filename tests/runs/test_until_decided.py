import json
import time

import pytest

from markscheme.analysis.statistics.betting import BettingSequence
from markscheme.database.batches import list_runs
from markscheme.database.questions import stored_questions
from tests.support.provider import JUDGES, Seen, error, is_right, sums, total
from tests.support.workspace import job

BEST, MIDDLE, WORST = "test/student-90", "test/student-60", "test/student-10"
COUNT = 200


def race(*more, students=(BEST, MIDDLE), judges=()):
    return job("--until-decided", "--parallel-answers", 3, *more, student=",".join(students), judges=judges)


def horizons(workspace):
    with workspace.database() as db:
        return [run.horizon for run in list_runs(db)]


def draw(workspace):
    with workspace.database() as db:
        texts = [question.text for *_, question in stored_questions(db, list_runs(db)[0])]
    return [Seen("", {}, {"messages": [{"content": text}]}).number for text in texts]


def decided_at(differences, **options):
    sequence = BettingSequence(**options)
    for difference in differences:
        sequence.add(difference)
        if sequence.winner is not None:
            return sequence.count
    raise AssertionError("these questions decide nothing")


def replayed(numbers, first=BEST, second=MIDDLE, pairs=1):
    return decided_at((is_right(first, n) - is_right(second, n) for n in numbers), alpha=0.05 / pairs)


def test_each_run_stops_where_it_is_beaten_and_the_saving_is_true(workspace):
    workspace.questions(COUNT)
    said = workspace.run(*race(students=(BEST, MIDDLE, WORST)))

    order, provider = draw(workspace), workspace.provider
    last, first = (replayed(order, BEST, loser, pairs=3) for loser in (MIDDLE, WORST))
    assert horizons(workspace) == [last, last, first]
    assert len(provider.asked(WORST)) < len(provider.asked(MIDDLE)) < COUNT / 2
    assert f"Decided after {last} questions" in said
    assert f"saved {3 * COUNT - provider.sold} of {3 * COUNT} answers" in said
    assert "Nothing is owed" in workspace.run("run", "--resume")
    workspace.run("compare", "--max-failed", 0)

    sequence = BettingSequence(alpha=0.05 / 3)
    for number in order[: len(provider.asked(MIDDLE))]:
        sequence.add(is_right(BEST, number) - is_right(MIDDLE, number))
    gap = sequence.interval()
    for named in ((), (1, 2)):
        pair = json.loads(workspace.run("compare", "--json", *named).out)["pairs"][0]
        assert (pair["winner"], pair["p_adjusted"]) == (BEST, None)
        assert (pair["difference"], pair["low"], pair["high"]) == pytest.approx(
            (gap.value, gap.low, gap.high)
        )
    own = BettingSequence(span=0.5)
    for number in order[: len(provider.asked(WORST))]:
        own.add(is_right(WORST, number) - 0.5)
    assert workspace.summary()["accuracy_high"] == pytest.approx(own.interval().high + 0.5)


def test_slow_wrong_answers_do_not_crown_a_false_winner(workspace):
    """Each is wrong on half the questions, but only one of them is slow when it is wrong."""

    def script(seen):
        is_wrong = (seen.model == BEST) == (seen.number % 2 == 0)
        time.sleep(0.25 if is_wrong and seen.model == BEST else 0)
        return f"\\boxed{{{1000 + 7 * seen.number + is_wrong}}}"

    workspace.questions(60)
    workspace.provider.script = script
    said = workspace.run(*race("--parallel-answers", 40))

    assert horizons(workspace) == [None, None]
    assert "Undecided" in said
    assert "cannot be told apart on 60 questions" in said


def test_a_killed_race_resumes_to_the_same_decision(workspace):
    workspace.questions(COUNT)
    workspace.provider.latency = 0.05
    process = workspace.start(*race())
    workspace.wait_until(lambda: workspace.provider.sold >= 12, process)
    process.kill()
    process.wait()

    workspace.provider.latency = 0
    assert "Decided after" in workspace.run("run", "--resume")
    assert horizons(workspace) == [replayed(draw(workspace))] * 2


def test_a_failure_holds_the_decision_without_buying_everything(workspace):
    workspace.questions(COUNT)
    workspace.run(*race("--pilot", 2))
    order = draw(workspace)
    workspace.provider.script = lambda seen: error(500) if seen.number == order[3] else None

    assert "wait for question 4" in workspace.run("run", "--resume", "--retries", 0, status=1)
    assert horizons(workspace) == [None, None]
    assert workspace.provider.sold < COUNT
    assert "stops at the first question that is still owed" in workspace.run("compare")

    workspace.provider.script = lambda seen: None
    workspace.run("run", "--resume")
    assert horizons(workspace) == [replayed(order)] * 2
    assert workspace.provider.sold_again == 0


def test_a_question_that_fails_for_good_is_skipped(workspace):
    workspace.questions(COUNT)
    workspace.run(*job("--pilot", 2, student=f"{BEST},{MIDDLE}", judges=()))
    order = draw(workspace)
    workspace.provider.script = lambda seen: (
        error(403, "Flagged by moderation") if seen.number == order[3] else None
    )

    workspace.run("run", "--resume", "--until-decided")
    assert horizons(workspace) == [replayed(order[:3] + order[4:]) + 1] * 2


def test_a_resume_that_changes_the_scores_replays_the_race(workspace):
    workspace.questions(70)
    command = race(students=(BEST, WORST))
    workspace.run(*command)
    by_accuracy, sold = horizons(workspace), workspace.provider.sold
    assert "second try" not in workspace.run(*command, "--resume")
    assert workspace.provider.sold == sold

    judged = ("run", "--resume", "--evaluator-models", JUDGES[0])
    assert "changed together" in workspace.run(*judged, "--run", 1, status=2)
    workspace.run(*judged, "--dry-run")
    assert horizons(workspace) == by_accuracy
    assert "second try" in workspace.run(*judged)
    gaps = (4 * (is_right(BEST, number) - is_right(WORST, number)) for number in draw(workspace))
    assert horizons(workspace) == [decided_at(gaps, span=10)] * 2 != by_accuracy
    assert workspace.provider.sold_again == 0


def test_added_questions_are_refused_until_early_stopping_is_off(workspace):
    workspace.questions(40)
    workspace.run(*race(students=(BEST, WORST)))
    workspace.questions(sums(45))
    more = ("run", "--resume", "--data-dir", "data")

    assert "one random order" in workspace.run(*more, status=2)
    workspace.run(*more, "--no-until-decided")
    assert (horizons(workspace), workspace.provider.sold) == ([None, None], 90)
    assert json.loads(workspace.run("compare", "--json").out)["method"] == "paired"
    assert "one random order" in workspace.run("run", "--resume", "--until-decided", status=2)


def test_one_student_cannot_race_but_can_repeat_a_racers_settings(workspace):
    workspace.questions(40)
    assert "two or more runs" in workspace.run(*race(students=[BEST]), status=2)
    assert workspace.provider.sold == 0

    workspace.run(*race(students=(BEST, WORST)))
    workspace.run("run", "--like", 1)
    workspace.run("run", "--like", 2)
    assert workspace.summary()["answered"] == 40
    pairs = json.loads(workspace.run("compare", "--json", 1, 2, 3, 4).out)["pairs"]
    assert [{p["a_run"], p["b_run"]} for p in pairs if p["p_adjusted"] is not None] == [{3, 4}]
    alone = json.loads(workspace.run("compare", "--json", 1, 2).out)["pairs"][0]
    assert alone["winner"] == BEST
    assert alone in pairs


def test_a_race_stopped_by_its_cap_goes_on_to_the_same_decision(workspace):
    workspace.questions(COUNT)
    small = ("--max-tokens", 100, "--repeats", 2)
    assert "Not decided yet" in workspace.run(*race(*small, "--max-cost", 0.004), status=1)
    assert 0 < workspace.provider.spent <= 0.004

    workspace.run("run", "--resume", "--max-cost", 1)
    assert horizons(workspace) == [replayed(draw(workspace))] * 2


@pytest.mark.parametrize("is_overtaken", [True, False])
def test_a_run_that_was_beaten_is_never_called_tied_with_the_leader(workspace, provider, is_overtaken):
    """WORST loses to MIDDLE while BEST is slow to start, so BEST is never clearly ahead of it directly."""
    workspace.questions(80)
    workspace.run(*job("--pilot", 2, student=f"{BEST},{MIDDLE},{WORST}", judges=()))
    order = draw(workspace)

    def script(seen):
        place = order.index(seen.number)
        late = place < 16 or (not is_overtaken and place % 8)
        # WORST is out before question 16, and however many more were in flight must not tell against it.
        is_so = {BEST: place >= 16 or place % 2, MIDDLE: late, WORST: place >= 16}[seen.model]
        return f"\\boxed{{{total(seen.number) if is_so else 0}}}"

    provider.script = script
    assert f"{WORST} is beaten" in workspace.run("run", "--resume", "--until-decided")
    compared = json.loads(workspace.run("compare", "--json").out)
    assert compared["runs"][0]["label"] == BEST
    tie = next((clause for clause in compared["verdict"].split(";") if "told apart" in clause), "")
    assert WORST not in tie
    assert WORST in compared["verdict"]
    assert (compared["pairs"][1]["winner"] == BEST) == is_overtaken
