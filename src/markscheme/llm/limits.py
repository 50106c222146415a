"""Read a model's token limit out of its refusal of ours."""

import re

_ABOUT_OUR_LIMIT = re.compile(
    r"max_?(completion_?|output_?|new_?)?tokens|in the (completion|output)", re.IGNORECASE
)
_ABOUT_THE_CONTEXT = re.compile(r"context|inputs?\b|prompt", re.IGNORECASE)
# Only a number that is worded as a bound: the same message may count the prompt's tokens too.
_BOUND = re.compile(
    r"(?:>|<=|at most|equal to|up to|maximum[a-z ]{0,30}(?:is|of)|\[1,|\) to)"
    r"[\s`:]*(\d{4,7})\b( \(exclusive)?",
    re.IGNORECASE,
)


def within_context(context_tokens: int) -> int:
    """The most that a reply may be allowed, so as to leave the prompt some room."""
    return context_tokens * 3 // 4


def stated_limit(refusal: str) -> int | None:
    bound = _BOUND.search(refusal) if _ABOUT_OUR_LIMIT.search(refusal) else None
    if bound is None:
        return None
    tokens = int(bound[1]) - bool(bound[2])
    return within_context(tokens) if _ABOUT_THE_CONTEXT.search(refusal) else tokens
