"""Learn a model's token limits from what its provider does: refuse our limit, or cut the prompt."""

import dataclasses
import re
from collections.abc import Callable

from markscheme.core.records import Reply, Request, Usage

_ABOUT_OUR_LIMIT = re.compile(
    r"max_?(completion_?|output_?|new_?)?tokens|in the (completion|output)|\d output tokens", re.IGNORECASE
)
_ABOUT_THE_CONTEXT = re.compile(r"context|inputs?\b|prompt", re.IGNORECASE)
# Only a number that is worded as a bound: the same message may count the prompt's tokens too.
_BOUND = re.compile(
    r"(?:>|<=|at most|equal to|up to|maximum[a-z ]{0,30}(?:is|of)|\[1,|\) to)"
    r"[\s`:]*(\d{4,7})\b( \(exclusive)?",
    re.IGNORECASE,
)

# Groq and OpenAI count the prompt and the whole limit against an account's tokens a minute.
_RATE = re.compile(r"Limit:? (\d{1,9}), Requested:? (\d{1,9})")
_TOTAL = re.compile(r"requested (?:about )?(\d{1,9}) tokens")
_PROMPT = re.compile(r"(at least )?(\d{1,9})(?: `?inputs?`? tokens| in the messages| \+ \d+ >)")
_SPARE_TOKENS = 16  # A provider's count of the prompt may be an estimate.
_CONTEXT_STEP, _NEAR = 512, 8
_MOST_BYTES_A_TOKEN = 5
_PADDING = " one two three"


def within_context(context_tokens: int) -> int:
    """The most that a reply may be allowed, so as to leave the prompt some room."""
    return context_tokens * 3 // 4


def stated_limit(refusal: str) -> int | None:
    bound = _BOUND.search(refusal) if _ABOUT_OUR_LIMIT.search(refusal) else None
    if bound is None:
        return None
    tokens = int(bound[1]) - bool(bound[2])
    return within_context(tokens) if _ABOUT_THE_CONTEXT.search(refusal) else tokens


def room_left(refusal: str, limit: int) -> int | None:
    """The limit that would fit beside this prompt, where the two were refused for their sum."""
    if rate := _RATE.search(refusal):
        return int(rate[1]) - (int(rate[2]) - limit) - _SPARE_TOKENS
    bound, total, prompt = (pattern.search(refusal) for pattern in (_BOUND, _TOTAL, _PROMPT))
    if bound and total:
        return int(bound[1]) - (int(total[1]) - limit) - _SPARE_TOKENS
    if bound and prompt:
        room = int(bound[1]) - int(prompt[2]) - _SPARE_TOKENS
        return min(room, limit * 3 // 4) if prompt[1] else room  # vLLM stops counting once it is over.
    return None


def was_prompt_cut(request: Request, size: int, usage: Usage, send: Callable[[Request], Reply]) -> bool:
    """Whether Ollama has cut a prompt to fit its context, which it does without a word.

    A count that looks cut is tested by a longer prompt: only a cut one counts the same again.
    """
    tokens = usage.prompt_tokens or 0
    is_round = (tokens + _NEAR) % _CONTEXT_STEP <= 2 * _NEAR  # It keeps the whole context, or half.
    if tokens < _CONTEXT_STEP - _NEAR or not (is_round or size > tokens * _MOST_BYTES_A_TOKEN):
        return False
    *earlier, last = request.messages
    content = last["content"]
    longer = (
        content + _PADDING if isinstance(content, str) else [*content, {"type": "text", "text": _PADDING}]
    )
    padded = dataclasses.replace(request, messages=[*earlier, {**last, "content": longer}])
    return send(padded).usage.prompt_tokens == tokens
