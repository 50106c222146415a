"""What a failed attempt means, whichever way the provider spelt it."""

import json
import os
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any

from markscheme.core.errors import MarkschemeError
from markscheme.core.records import Usage
from markscheme.core.text import printable, shorten
from markscheme.llm.token_limits import stated_limit

_CERTIFICATE_VARIABLES = {"SSL_CERT_FILE": "a PEM file", "SSL_CERT_DIR": "a folder"}


class Cause(StrEnum):
    # Worth another attempt
    RATE_LIMITED = "rate limited"
    NO_CAPACITY = "no flex capacity"
    PROVIDER_ERROR = "provider error"
    UNREACHABLE = "unreachable"
    TIMED_OUT = "timed out"
    ADJUSTED = "setting refused"
    # The model's own answer, reported as an error. It becomes a Reply, and is scored.
    CUT_OFF = "cut off"
    MALFORMED_CALL = "malformed tool call"
    # The question's own
    TOO_LONG = "too long"
    MODERATED = "moderated"
    CANNOT_SEE = "cannot see images"
    # The question's or the model's: the reply does not say which
    BAD_REQUEST = "request refused"
    # The model's
    MODEL_REFUSED = "model refused"
    # The account's
    BAD_KEY = "key refused"
    NO_CREDIT = "no credit"
    DAILY_QUOTA = "daily quota"
    # The user's own application's
    APP_ERROR = "application error"
    APP_TIMED_OUT = "application timed out"
    APP_UNUSABLE = "unusable reply"
    APP_REFUSED = "service refused"


TRANSIENT = {
    Cause.RATE_LIMITED,
    Cause.NO_CAPACITY,
    Cause.PROVIDER_ERROR,
    Cause.UNREACHABLE,
    Cause.TIMED_OUT,
    Cause.ADJUSTED,
}
OF_THE_ANSWER = {Cause.CUT_OFF, Cause.MALFORMED_CALL}
OF_THE_QUESTION = {Cause.TOO_LONG, Cause.MODERATED, Cause.CANNOT_SEE}
OF_THE_ACCOUNT = {Cause.BAD_KEY, Cause.NO_CREDIT, Cause.DAILY_QUOTA}
OF_THE_APPLICATION = {Cause.APP_ERROR, Cause.APP_TIMED_OUT, Cause.APP_UNUSABLE, Cause.APP_REFUSED}
_LONGEST_DETAIL = 10_000


class CallFailure(MarkschemeError):
    """One attempt went wrong. `may_be_billed` is false only where the provider surely did no work.

    `status` is the HTTP status, or the code inside a 200. It is None where no reply came.
    `detail` is a traceback or the like, of which the end is kept.
    """

    def __init__(
        self,
        cause: Cause,
        message: str,
        *,
        status: int | None = None,
        retry_after: float | None = None,
        may_be_billed: bool = False,
        usage: Usage | None = None,
        detail: str = "",
    ) -> None:
        super().__init__(shorten(printable(message), 500))
        self.cause, self.status, self.retry_after = cause, status, retry_after
        self.may_be_billed, self.usage = may_be_billed, usage
        self.detail = printable(detail[-_LONGEST_DETAIL:]).strip()


_REFUSALS = (400, 403, 404, 413, 415, 422)
_AFTER_WRITING = (400, 422, 424, 500, 502)
_SHORTEST_RESET_SECONDS = 300  # Gemini suggests a few seconds even for a quota that lasts the day.
MALFORMED_CALL = (
    r"tool_use_failed|output_parse_failed|malformed[_ ](function|tool|model)[_ ](call|use|output)"
    r"|(error parsing|failed to parse) tool.call|failed to parse input at pos|tool call validation failed"
    r"|unexpected_tool_call|too_many_tool_calls|model produced (invalid sequence|output that does not match)"
)
# The first rule whose statuses and words both match decides.
_RULES = [
    (statuses, re.compile(words, re.IGNORECASE), cause)
    for statuses, words, cause in (
        # These come first because they quote the model, which may have written anything.
        (_AFTER_WRITING, MALFORMED_CALL, Cause.MALFORMED_CALL),
        (
            _AFTER_WRITING,
            r"max_(output_)?tokens_(exceeded|reached)"
            r"|(max.(completion.|output.)?tokens|output (token )?limit)( limit)? (was |has been )?reached",
            Cause.CUT_OFF,
        ),
        ((402,), r"in_flight_budget", Cause.RATE_LIMITED),
        ((402,), r"", Cause.NO_CREDIT),
        ((429,), r"free_tier_daily|per[-_ ]?day|limit_rpd|daily (limit|quota)", Cause.DAILY_QUOTA),
        ((400, 403, 429), r"insufficient[_ ](quota|credit|balance)|credit balance", Cause.NO_CREDIT),
        (
            (400, 403, 429),
            r"credits? (are |is )?(depleted|exhausted)|(out of|no|all available) credits|billing.hard.limit"
            r"|(spend|spending|budget).(limit|cap)|monthly.{0,20}(limit|quota|cap\b)",
            Cause.NO_CREDIT,
        ),
        ((400, 403), r"key limit|usage limits?\b", Cause.NO_CREDIT),
        ((413, 429), r"request too large for", Cause.BAD_REQUEST),  # Over the account's tokens a minute.
        ((429,), r"", Cause.RATE_LIMITED),
        ((401,), r"", Cause.BAD_KEY),
        ((400,), r"api[_ ]key", Cause.BAD_KEY),
        ((403,), r"region|country|model.{0,60}not (allowed|permitted)", Cause.MODEL_REFUSED),
        ((400,), r"location is not supported|unsupported countr", Cause.MODEL_REFUSED),
        ((451,), r"", Cause.MODEL_REFUSED),
        ((400, 403), r'guardrail|prompt.injection|request blocked:|"patterns":', Cause.MODERATED),
        (
            _REFUSALS,
            r'moderat|flagged|"reasons"|content.?(policy|filter|management|exists risk)|prohibited.content',
            Cause.MODERATED,
        ),
        ((413,), r"", Cause.TOO_LONG),
        ((*_REFUSALS, 500), r"(maximum|exceed).{0,40}context|context.(length|window|limit)", Cause.TOO_LONG),
        (_REFUSALS, r"too long|too many tokens|input token count|inputs. tokens", Cause.TOO_LONG),
        (_REFUSALS, r"\bimage|\bvision\b|multi-?modal", Cause.CANNOT_SEE),
        ((500,), r"image input", Cause.CANNOT_SEE),
        ((403,), r"access to (this |the )?model", Cause.MODEL_REFUSED),
        ((403,), r"", Cause.BAD_KEY),
        ((404, 405), r"", Cause.MODEL_REFUSED),
        (
            _REFUSALS,
            r"valid model|(unknown|invalid) model|model.{0,80}(not.found|not exist)"
            r"|(not support|unsupported|deprecated).{0,60}(tool|temperature|reasoning|thinking)"
            r"|(tool|temperature|reasoning).{0,60}(not support|unsupported|deprecated|requires --)",
            Cause.MODEL_REFUSED,
        ),
    )
]


def classify(status: int, body: Any, headers: Mapping[str, str]) -> CallFailure:
    """Read an error reply. `body` is parsed JSON, or text; a status of 200 defers to the code inside."""
    error = _inner_error(body)
    codes = (str(error.get(key)) for key in ("code", "http_status", "status_code") if status == 200)
    stated = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), status)
    status = 502 if stated == 200 else stated
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    # Filters quote the prompt, whose words say nothing about the cause.
    unquoted = {key: "" if key in ("flagged_input", "patterns") else part for key, part in metadata.items()}
    words = json.dumps({"code": None} | error | {"metadata": unquoted}, default=str)[:8000]
    message = " ".join(str(part) for part in (error.get("message"), metadata.get("raw")) if part)
    cause = next((cause for codes, rule, cause in _RULES if status in codes and rule.search(words)), None)
    if cause is None and (status in (408, 409, 425) or status >= 500):
        cause = Cause.PROVIDER_ERROR
    elif cause is None:
        cause = Cause.BAD_REQUEST if status >= 400 else Cause.MODEL_REFUSED
    elif cause is Cause.CUT_OFF and stated_limit(message):
        cause = Cause.BAD_REQUEST  # The limit itself was refused, and nothing was written.
    availability = error.get("availability")
    retryable = availability.get("retryable") if isinstance(availability, dict) else None
    if retryable is True and cause not in TRANSIENT | OF_THE_ANSWER:
        cause = Cause.PROVIDER_ERROR
    elif retryable is False and cause in TRANSIENT:
        cause = Cause.MODEL_REFUSED
    if cause is Cause.MALFORMED_CALL:
        message = str(error.get("failed_generation") or message)
    wait = retry_after(headers, words)
    if cause in OF_THE_ACCOUNT and wait and wait >= _SHORTEST_RESET_SECONDS:
        reset = time.strftime("%Y-%m-%d %H:%M", time.gmtime(time.time() + wait))
        message = f"{shorten(message, 400)} (It resets at {reset} UTC.)"
    return CallFailure(
        cause,
        f"HTTP {status}: {_ACCOUNT_ID.sub('', message) or 'no message'}",
        status=stated,
        retry_after=wait,
        # A gateway that gave up waiting has not stopped the model behind it.
        may_be_billed=status in (504, 524),
    )


_ACCOUNT_ID = re.compile(r'"user_id"\s*:\s*"[^"]*"')


def _inner_error(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if isinstance(body, dict):
        return {"message": body.get("detail")} | body
    return {"message": re.sub(r"<[^<>]*>", " ", str(body or "")[:2000])}


def retry_after(headers: Mapping[str, str], words: str = "") -> float | None:
    hinted = re.search(r'"(?:retryDelay|retry_after|resets_in_seconds)": "?([\d.]+)s?"?[,}]', words)
    reset = re.search(r'"X-RateLimit-Reset": "?(\d{13})', words)
    readings = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
        lambda: float(hinted[1] if hinted else ""),
        lambda: float(reset[1] if reset else headers["x-ratelimit-reset"]) / 1000 - time.time(),
    )
    for reading in readings:
        try:
            seconds: float = reading()  # type: ignore[no-untyped-call]
        except (KeyError, ValueError, OverflowError):
            continue
        if 0 <= seconds < 1e7:
            return seconds
    return None


def certificate_advice() -> str:
    """A sentence for where a variable replaces the trusted certificates, which no library's error names."""
    for name, kind in _CERTIFICATE_VARIABLES.items():
        if path := os.environ.get(name):
            return f" {name} is set to {path}: point it at {kind} of certificates to trust, or unset it."
    return ""
