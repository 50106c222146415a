import itertools
import json
import random
import threading
from collections import Counter

import pytest

from tests.support.provider import JUDGES, KEY, PASSING_FAULTS, STUDENT, Raw, Says, error
from tests.support.workspace import assert_true_figures, job

pytestmark = pytest.mark.both_databases


def test_passing_faults_change_no_figure_and_each_retry_is_explained(workspace, provider):
    chance = random.Random(3)
    provider.script = lambda seen: chance.choice(PASSING_FAULTS) if chance.random() < 0.3 else None
    workspace.questions(30)
    said = workspace.run(*job("--verbose", "--retries", 15))
    row = workspace.summary()
    assert_true_figures(row, 30)
    assert (provider.sold, row["cost_usd"]) == (90, pytest.approx(provider.spent))
    (log,) = workspace.folder.glob("benchmarking/*/run.log")
    assert (
        log.read_text("utf-8").count("Trying again")
        == said.err.count("Trying again")
        == len(provider.requests) - 90
    )
    assert "may have cost up to" in said


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (error(401, f"Incorrect key: {KEY}"), "Check OPENROUTER_API_KEY"),
        (error(402, "Insufficient credits"), "no credit left"),
        (error(429, "Hit free-models-per-day"), "daily quota"),
    ],
)
def test_an_account_problem_stops_the_run_at_once_and_blames_no_answer(workspace, provider, refusal, words):
    provider.script = lambda seen: refusal
    workspace.questions(50)
    said = workspace.run(*job(), status=1)
    assert words in said
    assert "run --resume" in said
    assert KEY not in said
    assert len(provider.requests) <= 5
    row = workspace.summary()
    assert (row["failed_answers"], row["overall"], row["accuracy"]) == (0, None, None)


def test_a_provider_that_stays_down_stops_the_run(workspace, provider):
    provider.script = lambda seen: error(503, "Down for repairs")
    workspace.questions(200)
    said = workspace.run(*job("--retries", 2, "--timeout", 1, "--retry-wait", 0.2), status=1)
    assert "is down" in said
    assert "Down for repairs" in said
    assert len(provider.requests) < 50
    provider.script = lambda seen: None
    workspace.run("run", "--resume", "--evaluator-models", "none", "--parallel-answers", 20, "--timeout", 600)
    assert_true_figures(workspace.summary(), 200, judges=())


def test_questions_that_always_fail_do_not_keep_a_resume_from_the_others(workspace, provider):
    provider.script = lambda seen: error(500) if seen.number % 2 else None
    workspace.questions(24)
    for arguments in (job("--parallel-answers", 1, "--retries", 0, judges=()), *[("run", "--resume")] * 4):
        workspace.run(*arguments, status=1)
    assert workspace.summary()["answered"] == 12


def test_a_model_that_is_set_aside_is_not_waited_for(workspace, provider):
    provider.script = lambda seen: error(429, headers={"Retry-After": "3600"})
    workspace.questions(20)
    assert "rate limit outlasts" in workspace.run(*job("--timeout", 600, judges=()), status=1)
    assert len(provider.requests) <= 5


def test_an_evaluator_that_exits_is_a_failure_and_not_a_hang(workspace):
    workspace.write("mine.py", "class Quits:\n    def evaluate(self, question, answer): raise SystemExit")
    workspace.questions(2)
    workspace.run(*job("--extra-evaluator", "mine.py:Quits", judges=()), status=1)
    assert workspace.summary()["accuracy"] is None


def test_a_provider_that_cannot_be_reached_stops_the_run(workspace, provider):
    workspace.questions(20)
    provider.close()
    assert "Cannot connect to 127.0.0.1" in workspace.run(*job("--retries", 1), status=1)


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (error(400, "This model's maximum context length is 8 tokens"), "too long"),
        (error(403, "Input refused", metadata={"reasons": ["violence"]}), "moderated"),
        (Says("", finish="content_filter"), "moderated"),
        (Says(None, finish="content_filter: PROHIBITED_CONTENT"), "moderated"),
        (Says("It is", finish="RECITATION"), "moderated"),
    ],
)
def test_one_questions_error_fails_it_alone_and_for_good(workspace, provider, refusal, cause):
    provider.script = lambda seen: refusal if seen.number == 2 else None
    workspace.questions(6)
    assert "1 answer failed (1 that a resume will not retry)" in workspace.run(*job())
    row = workspace.summary()
    assert_true_figures(row, [0, 1, 3, 4, 5])
    assert row["cost_usd"] == pytest.approx(provider.spent)
    assert cause in workspace.run("runs", "failures", 1)
    workspace.run("run", "--resume", "--run", 1)
    assert len(provider.asked(STUDENT)) == 6
    provider.script = lambda seen: None
    workspace.run("run", "--resume", "--retry-rejected")
    assert_true_figures(workspace.summary(), 6)


def test_unexplained_refusals_of_everything_are_not_blamed_on_the_questions(workspace, provider):
    provider.script = lambda seen: error(400, "No")
    workspace.questions(40)
    assert "set aside" in workspace.run(*job(), status=1)
    provider.script = lambda seen: None
    workspace.run("run", "--resume")
    assert_true_figures(workspace.summary(), 40)


def test_a_judge_that_is_never_readable_is_set_aside_while_the_rest_go_on(workspace, provider):
    workspace.questions(60)
    said = workspace.run(*job(judges=(JUDGES[0], "test/mumbler")), status=1)
    assert "test/mumbler is set aside" in said
    assert_true_figures(workspace.summary(), 60, judges=JUDGES[:1])
    assert len(provider.asked("test/mumbler")) < 60


def test_a_throttled_judge_does_not_starve_the_other(workspace, provider):
    def throttle_until_the_other_is_done(seen):
        is_held = seen.model == JUDGES[1] and len(provider.asked(JUDGES[0])) < 50
        return error(429, headers={"Retry-After": "0.1"}) if is_held else None

    provider.script = throttle_until_the_other_is_done
    workspace.questions(50)
    workspace.run(*job("--parallel-evaluations", 1, "--timeout", 60))
    assert_true_figures(workspace.summary(), 50)


def test_a_rate_limit_pauses_every_thread_of_that_model(workspace, provider):
    together, order = threading.Barrier(4, timeout=30), itertools.count()

    def script(seen):
        if next(order) < 4:
            if not (is_last := together.wait() == 0):  # The short refusals come once the long one is heeded.
                workspace.wait_until(lambda: workspace.has_logged("Trying again"))
            return error(429, headers={"Retry-After": "0.6" if is_last else "0.3"})
        return None

    provider.script, provider.latency = script, 0.01
    workspace.questions(30)
    workspace.run(*job("--parallel-answers", 4, judges=()))
    assert provider.requests[4].at - provider.requests[3].at >= 0.6


def test_a_fixed_pace_spaces_the_requests(workspace, provider):
    workspace.questions(12)
    workspace.run(*job("--requests-per-minute", 300, judges=()))
    # The first requests are late by the client's set-up, so the span is judged generously.
    assert provider.requests[-1].at - provider.requests[0].at >= 0.5


def test_a_call_that_drips_past_its_deadline_fails_and_is_owed(workspace, provider):
    provider.script = lambda seen: Raw([b" "] * 600, drip=0.05)
    workspace.questions(1)
    workspace.run(*job("--timeout", 2, judges=()), status=1)
    assert "timed out" in workspace.run("runs", "failures", 1)


def test_nul_bytes_and_lone_surrogates_are_stored_and_graded(workspace, provider):
    provider.script = lambda seen: (
        Says("a\x00b\ud83d \\boxed{1000}", {"reasoning": "\x00"}) if seen.model == STUDENT else None
    )
    workspace.questions(1)
    workspace.run(*job())
    (answer,) = workspace.export()["answers"]
    assert (answer["answer"], answer["correct"]) == ("a\ufffdb\ufffd \\boxed{1000}", "1")


def test_a_50_mb_reply_is_kept_and_leaves_nothing_owed(workspace, provider):
    huge = Raw({"choices": [{"message": {"content": "x " * 25_000_000}, "finish_reason": "stop"}]})
    provider.script = lambda seen: huge if seen.number == 0 else None
    workspace.questions(2)
    workspace.run(*job("--max-cost", 5, judges=JUDGES[:1]))
    row = workspace.summary()
    assert (row["answered"], row["graded"], row["failed_evaluations"], row["owed"]) == (2, 1, 1, 0)


def test_an_image_goes_to_models_that_see_and_is_counted_for_those_that_do_not(workspace, provider):
    provider.offer("test/student-100", architecture={"input_modalities": ["text"]})
    workspace.write(
        "data/questions.json", [{"question": "Item 0: what?", "solution": "1000", "image": "a.png"}]
    )
    (workspace.folder / "data/a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(30))
    workspace.run(*job(student=f"{STUDENT},test/student-100"), status=1)
    assert Counter(
        seen.model for seen in provider.requests if "data:image/png" in json.dumps(seen.body)
    ) == dict.fromkeys((STUDENT, *JUDGES), 1)
    blind = workspace.summary()
    assert (blind["failed_answers"], blind["accuracy"], provider.asked("test/student-100")) == (1, None, [])
