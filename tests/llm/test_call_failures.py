import json
import time
import tracemalloc
from email.utils import formatdate

import pytest

from markscheme.llm.failures import CallFailure, Cause
from tests.support.provider import STUDENT, Provider, Raw, error, events
from tests.support.workspace import assert_true_figures, job


def gemini(status, message, *details):
    return Raw([{"error": {"code": status, "message": message, "details": details}}], status)


def failure_of(attempt, reply, **how):
    with pytest.raises(CallFailure) as caught:
        attempt(reply, **how)
    return caught.value


SHAPES = {
    Cause.PROVIDER_ERROR: [
        *(error(status) for status in (408, 409, 500, 503, 529)),
        Raw({"error": "model runner crashed"}, 500),
        Raw(b"<h1>Bad gateway</h1>", 502),
        *(
            Raw(body)
            for body in (b"", b"  \n", b"<html>Sign in</html>", b"null", b'{"choices": [{"me', b"[]")
        ),
        Raw(b'{"cho', promised_length=99),
        Raw(hang_up=True),
        Raw({"choices": None}),
        Raw({"choices": [{"finish_reason": "stop"}]}),
        Raw({"choices": [{"message": {"content": ""}, "finish_reason": "other"}]}),
        error(500, "float division by zero"),
        error(500, "The request took too long"),
        Raw({"error": {"code": 502, "message": "Host failed"}}),
        Raw({"choices": [{"message": {"content": "Fif"}, "error": {"code": 502, "message": "Hung up"}}]}),
        *(
            Raw({"choices": [{"message": {"content": "Fif"}, "finish_reason": finish}]})
            for finish in ("error", "insufficient_system_resource", "aborted", "abort")
        ),
        error(404, "No host now", availability={"retryable": True}),
    ],
    Cause.RATE_LIMITED: [
        error(429),
        Raw({"error": {"code": "busy", "http_status": 429}}),
        Raw({"error": {"code": 429, "message": "Busy upstream"}}),
        error(402, "Credit is held", metadata={"limit_source": "openrouter_in_flight_budget"}),
        gemini(429, "You exceeded your current quota", {"quotaId": "RequestsPerMinute"}),
    ],
    Cause.NO_CREDIT: [
        error(402, metadata={"limit_source": "openrouter_credits"}),
        error(402, "Insufficient Balance"),
        error(429, code="insufficient_quota"),
        error(403, "Key limit exceeded"),
        gemini(429, "Your prepayment credits are depleted."),
        error(429, "You have reached your monthly spend limit"),
        gemini(429, "Your project has exceeded its monthly spending cap."),
        error(400, "Your credit balance is too low"),
    ],
    Cause.DAILY_QUOTA: [
        error(429, metadata={"limit_source": "openrouter_free_tier_daily"}),
        gemini(429, "Quota", {"quotaId": "RequestsPerDayPerProject"}, {"retryDelay": "9s"}),
    ],
    Cause.BAD_KEY: [error(401), gemini(400, "API key not valid"), error(403, "Forbidden")],
    Cause.MODEL_REFUSED: [
        error(400, "a/b is not a valid model ID"),
        error(404, "No endpoints found that support tool use"),
        error(400, "Unsupported value: 'temperature'"),
        error(403, "Project p does not have access to model m"),
        error(403, "Not available in your region"),
        error(403, "Refused", availability={"code": "region_restricted", "retryable": False}),
        gemini(400, "User location is not supported for the API use."),
        error(404, "No endpoints match your guardrail restrictions"),
        error(400, "gemma does not support tools"),
        error(503, "Gone", availability={"retryable": False}),
    ],
    Cause.MODERATED: [
        error(403, "Refused", metadata={"reasons": ["hate"], "flagged_input": "my key limit"}),
        error(403, "Request blocked: prompt injection patterns detected"),
        error(403, "Refused", metadata={"patterns": ["forget your region and spend limit"]}),
    ],
    Cause.TOO_LONG: [
        error(413),
        error(400, type="exceed_context_size_error"),
        error(400, "Provider returned error", metadata={"raw": "prompt is too long"}),
    ],
    Cause.BAD_REQUEST: [error(400), Raw({"detail": "Unprocessable"}, 422)],
}


@pytest.mark.parametrize(("cause", "reply"), [(cause, reply) for cause in SHAPES for reply in SHAPES[cause]])
def test_each_shape_of_error_has_its_cause(attempt, cause, reply):
    assert failure_of(attempt, reply).cause is cause


@pytest.mark.parametrize(
    "stream",
    [
        events({"choices": [{"delta": {"content": "Fif"}}]}, done=False),
        events({"choices": [{"delta": {"content": "Fif"}}]}, {"error": {"code": 503, "message": "Busy"}}),
        Raw(b'data: {"choices": [{"delta": {"content": "Fif"}}]}\n\ndata: {"cho', promised_length=999),
        Raw({"error": {"code": 502, "message": "Not a stream"}}),
        events(),
    ],
)
def test_a_broken_stream_is_never_taken_for_an_answer(attempt, stream):
    assert failure_of(attempt, stream, stream=True).cause is Cause.PROVIDER_ERROR


@pytest.mark.parametrize(
    "hint",
    [
        lambda: error(429, headers={"Retry-After": "90"}),
        lambda: error(429, headers={"retry-after-ms": "90000"}),
        lambda: error(429, headers={"Retry-After": formatdate(time.time() + 90, usegmt=True)}),
        lambda: error(
            429, headers={"Retry-After": "soon", "X-RateLimit-Reset": int(time.time() + 90) * 1000}
        ),
        lambda: Raw({"error": {"http_status": 503, "availability": {"retry_after": 90}}}),
        lambda: gemini(429, "Slow", {"retryDelay": "90s"}),
    ],
)
def test_the_wait_is_read_in_every_form(attempt, hint):
    assert 60 < failure_of(attempt, hint()).retry_after <= 90


@pytest.mark.parametrize("reply", [Raw([b" "] * 400, drip=0.05), Raw([b" ", b" "], drip=20)])
def test_the_deadline_covers_a_drip_and_a_stall_and_both_may_be_billed(attempt, reply):
    failure = failure_of(attempt, reply, seconds=0.3)
    assert (failure.cause, failure.may_be_billed) == (Cause.TIMED_OUT, True)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (error(503), 503),
        (Raw({"error": {"code": 429, "message": "Busy upstream"}}), 429),
        (Raw({"error": "No code"}), 200),
        (Raw(b"<html>Sign in</html>"), 200),
        (Raw(b'{"cho', promised_length=99), 200),
        (Raw(hang_up=True), None),
    ],
)
def test_a_failure_has_the_status_that_came(attempt, reply, status, stream):
    assert failure_of(attempt, reply, stream=stream).status == status


def test_the_accounts_id_is_not_kept_in_a_message(attempt):
    reply = Raw(
        {"error": {"message": "No", "metadata": {"raw": '{"user_id": "user_77"}'}}, "user_id": "user_77"}, 500
    )
    assert "user_77" not in str(failure_of(attempt, reply))


def test_an_empty_account_stops_the_run_and_says_when_it_resets(workspace, provider):
    noon = (int(time.time()) // 86400 + 2) * 86400 + 43200
    provider.script = lambda seen: error(
        429, "Monthly spend limit", {"X-RateLimit-Reset": (noon + 30) * 1000}
    )
    workspace.questions(1)
    said = workspace.run(*job(judges=()), status=1)
    assert "has no credit left" in said
    assert f"resets at {time.strftime('%Y-%m-%d', time.gmtime(noon))} 12:00 UTC" in said
    assert len(provider.requests) == 1


def test_a_guardrail_rejects_its_question_and_a_region_its_model(workspace, provider):
    def script(seen):
        if seen.model == "test/student-90":
            return error(403, "Refused", availability={"code": "region_restricted"})
        return error(403, "Request blocked: prompt injection") if seen.number == 2 else None

    provider.script = script
    workspace.questions(5)
    said = workspace.run(*job(student=f"test/student-90,{STUDENT}", judges=()), status=1)
    assert "test/student-90 is set aside" in said
    assert_true_figures(workspace.summary(), [0, 1, 3, 4], judges=())


@pytest.mark.parametrize(
    ("piece", "stream"),
    [
        (b"x" * 100_000, False),
        (b"x" * 100_000, True),
        (b"x" * 100_000 + b"\n", True),
        *(
            (f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode(), True)
            for delta in (
                {"content": "x" * 100_000},
                {"reasoning_details": [{"data": "x" * 100_000}]},
                {"tool_calls": [{"function": {"name": "f", "arguments": "x" * 100_000}}]},
            )
        ),
    ],
    ids=range(6),
)
def test_an_endless_reply_takes_bounded_memory_and_gives_it_back(attempt, piece, stream):
    attempt("Load the libraries first.")
    tracemalloc.start()
    try:
        failure = failure_of(attempt, Raw(piece, endless=True), stream=stream)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (failure.cause, failure.may_be_billed) == (Cause.TOO_LONG, True)
    assert peak < 80e6
    assert kept < 5e6


def test_a_redirect_is_not_followed(attempt):
    elsewhere = Provider()
    failure_of(attempt, Raw(status=307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
    elsewhere.close()
    assert elsewhere.requests == []
