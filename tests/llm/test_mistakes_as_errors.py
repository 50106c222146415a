"""A model's own mistake is a score, however the provider reports it."""

import pytest

from markscheme.features.chains.generator import generate_suite
from markscheme.llm.failures import CallFailure
from tests.support.chains import jobs_in, results_in, technique, worker
from tests.support.provider import PRICE_OUT, Raw, error, events
from tests.support.workspace import job

LIMIT_REACHED = "Could not finish the message because max_tokens or model output limit was reached."
EXCEEDED = {"code": 400, "message": "Stopped", "metadata": {"error_type": "max_tokens_exceeded"}}
MALFORMED = [
    error(400, "Failed to call a function.", code="tool_use_failed", failed_generation="<f=api key image"),
    Raw({"error": {"code": "tool_use_failed", "status_code": 400}}),
    Raw({"error": {"message": "error parsing tool call: raw='{', err=unexpected end"}}, 500),
    error(500, "Failed to parse tool call arguments as JSON"),
    error(
        502, "Provider returned error", metadata={"raw": "tool_use_failed"}, availability={"retryable": True}
    ),
    Raw({"choices": [{"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}]}),
    Raw({"choices": [{"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]}),
]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("sent", MALFORMED)
def test_a_malformed_call_is_a_reply_with_a_call_that_no_tool_takes(attempt, sent, stream):
    reply = attempt(sent, stream=stream)
    assert [call["function"]["name"] for call in reply.tool_calls] == ["[malformed]"]
    assert (reply.text, reply.finish_reason) == ("", "malformed_tool_call")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "sent", [error(400, LIMIT_REACHED), Raw({"error": EXCEEDED}, 400), Raw({"error": EXCEEDED})]
)
def test_a_cut_off_is_a_reply_of_unknown_cost(attempt, sent, stream):
    reply = attempt(sent, stream=stream)
    assert (reply.text, reply.cut_off, reply.usage.cost_nano) == ("", True, None)


@pytest.mark.parametrize("fault", [EXCEEDED, {"code": 400, "message": "context_length_exceeded"}])
def test_a_cut_off_in_mid_stream_keeps_its_text_and_its_cost(attempt, fault):
    stream = events(
        {"choices": [{"delta": {"content": "Fif"}}]},
        {"error": fault, "choices": [{"delta": {"content": "ty"}, "finish_reason": "error"}]},
        {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": {"cost": 0.5}},
    )
    reply = attempt(stream, stream=True)
    assert (reply.text, reply.cut_off, reply.usage.cost_nano) == ("Fifty", True, 500_000_000)


@pytest.mark.parametrize(
    "sent",
    [
        error(400, "max_tokens must be at most 4096", code="max_tokens_exceeded"),
        error(400, "Invalid tool call in messages[2]"),
        error(429, "Your output token limit was reached for this minute"),
    ],
)
def test_a_refused_request_is_still_no_answer(attempt, sent):
    with pytest.raises(CallFailure):
        attempt(sent)


@pytest.mark.parametrize("sent", [MALFORMED[0], MALFORMED[2], MALFORMED[5]])
def test_a_model_that_botches_its_last_call_scores_nothing_and_is_asked_once(workspace, provider, sent):
    def script(seen):
        is_last = len(results_in(seen)) == len(jobs_in(seen.body["messages"][1]["content"])) - 1
        return sent if technique(seen) == "native" or is_last else worker(seen)

    provider.script = script
    chains = workspace.write("chains.json", generate_suite((3,), 2))
    workspace.run(*job("--technique", "native,loop", judges=(), data=chains))
    rows = workspace.export()["summary"]
    assert [(row["answered"], float(row["accuracy"])) for row in rows] == [("2", 0)] * 2
    assert len({str(seen.body) for seen in provider.requests}) == len(provider.requests)


def test_cut_offs_are_scored_and_a_higher_limit_redoes_only_them(workspace, provider):
    provider.script = lambda seen: (
        error(400, LIMIT_REACHED) if seen.number % 2 and seen.body["max_tokens"] < 900 else None
    )
    workspace.questions(4)
    workspace.run(*job("--max-tokens", 500, student="test/student-100", judges=()))
    assert [workspace.summary()[name] for name in ("answered", "cut_off", "accuracy")] == [4, 2, 0.5]
    workspace.run("run", "--resume", "--run", 1, "--max-tokens", 1000)
    assert (workspace.summary()["accuracy"], len(provider.requests)) == (1, 6)


def test_cut_offs_that_may_be_billed_count_against_the_cap(workspace, provider):
    provider.script = lambda seen: error(400, LIMIT_REACHED)
    workspace.questions(30)
    workspace.run(*job("--max-tokens", 5000, "--max-cost", 0.05, judges=()), status=None)
    workspace.run("run", "--resume", status=None)
    assert 0 < len(provider.requests) * 5000 * PRICE_OUT <= 0.05
