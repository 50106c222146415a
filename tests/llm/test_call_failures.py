import time
from email.utils import formatdate

import pytest

from markscheme.llm.failures import CallFailure, Cause
from tests.support.provider import Provider, Raw, error, events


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
        Raw({"error": {"code": 429, "message": "Busy upstream"}}),
        error(402, "Credit is held", metadata={"limit_source": "openrouter_in_flight_budget"}),
        gemini(429, "You exceeded your current quota", {"quotaId": "RequestsPerMinute"}),
    ],
    Cause.NO_CREDIT: [
        error(402, metadata={"limit_source": "openrouter_credits"}),
        error(402, "Insufficient Balance"),
        error(429, code="insufficient_quota"),
        error(403, "Key limit exceeded"),
        error(400, "Your credit balance is too low"),
    ],
    Cause.DAILY_QUOTA: [
        error(429, metadata={"limit_source": "openrouter_free_tier_daily"}),
        gemini(429, "Quota", {"quotaId": "RequestsPerDayPerProject"}, {"retryDelay": "9s"}),
    ],
    Cause.BAD_KEY: [error(401), gemini(400, "API key not valid"), error(403, "Not available in your region")],
    Cause.MODEL_REFUSED: [
        error(400, "a/b is not a valid model ID"),
        error(404, "No endpoints found that support tool use"),
        error(400, "Unsupported value: 'temperature'"),
        error(403, "Project p does not have access to model m"),
        error(400, "gemma does not support tools"),
        error(503, "Gone", availability={"retryable": False}),
    ],
    Cause.MODERATED: [error(403, "Refused", metadata={"reasons": ["hate"], "flagged_input": "my key limit"})],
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


def test_a_redirect_is_not_followed(attempt):
    elsewhere = Provider()
    failure_of(attempt, Raw(status=307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
    elsewhere.close()
    assert elsewhere.requests == []
