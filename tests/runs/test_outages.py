import itertools
import threading

import pytest

from tests.support.provider import Raw, error
from tests.support.workspace import assert_true_figures, job

HANGS_UP = Raw(hang_up=True)


def go_down(provider, reply, *, seconds=None, after=12):
    order = itertools.count()

    def script(seen):
        if next(order) == after:
            provider.down = reply
            if seconds:
                threading.Timer(seconds, setattr, (provider, "down", None)).start()

    provider.script = script


def paid_attempts(provider):
    return [seen for seen in provider.while_down if seen.model]


@pytest.mark.parametrize("reply", [HANGS_UP, error(500), Raw(b"<h1>Bad gateway</h1>", 502)])
def test_an_outage_is_waited_out_with_one_probe_and_uses_no_retries(workspace, provider, reply):
    go_down(provider, reply, seconds=2.5)
    workspace.questions(20)
    said = workspace.run(*job("--retries", 1, "--max-cost", 0.5))
    assert_true_figures(workspace.summary(), 20)
    assert (said.err.count("is down. Waiting"), said.err.count("is back")) == (1, 1)
    assert len(paid_attempts(provider)) <= 5 + 3
    assert len(provider.while_down) - len(paid_attempts(provider)) <= 3


def test_an_outage_that_outlasts_the_timeout_stops_the_run_and_blames_no_answer(workspace, provider):
    go_down(provider, HANGS_UP)
    workspace.questions(20)
    said = workspace.run(*job("--timeout", 4, "--retry-wait", 0.001), status=1)
    assert "is down, and has been for the 4 s that --timeout allows" in said
    assert workspace.summary()["failed_answers"] == 0
    provider.down = None
    workspace.run("run", "--resume", "--timeout", 600)
    assert_true_figures(workspace.summary(), 20)


def test_a_model_that_is_unavailable_is_waited_for_though_its_provider_is_up(workspace, provider):
    provider.script = lambda seen: error(503) if len(provider.requests) <= 45 else None
    workspace.questions(10)
    workspace.run(*job("--retries", 3, "--retry-wait", 0.02, judges=()))
    assert_true_figures(workspace.summary(), 10, judges=())


def test_lost_replies_are_risked_one_at_a_time_while_the_probe_sees_nothing_wrong(workspace, provider):
    def script(seen):
        return HANGS_UP if seen.at - provider.requests[0].at < 1.5 else None

    provider.script = script
    workspace.questions(10)
    workspace.run(*job("--retry-wait", 0.1, "--max-cost", 0.5, judges=()))
    assert_true_figures(workspace.summary(), 10, judges=())
    assert len(provider.requests) - 10 <= 10
