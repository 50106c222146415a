"""Notice that Ollama has cut a prompt to fit its context, which it does without a word."""

import dataclasses
from collections.abc import Callable

from markscheme.core.records import Reply, Request, Usage
from markscheme.llm.failures import CallFailure, Cause

_CONTEXT_STEP, _NEAR = 512, 8
_MOST_BYTES_A_TOKEN = 5
_PADDING = " one two three"


def refuse_cut_prompt(request: Request, size: int, usage: Usage, send: Callable[[Request], Reply]) -> None:
    """A count that looks cut is tested by a longer prompt: only a cut one counts the same again."""
    tokens = usage.prompt_tokens or 0
    is_round = (tokens + _NEAR) % _CONTEXT_STEP <= 2 * _NEAR  # It keeps the whole context, or half.
    if tokens < _CONTEXT_STEP - _NEAR or not (is_round or size > tokens * _MOST_BYTES_A_TOKEN):
        return
    *earlier, last = request.messages
    content = last["content"]
    longer = (
        content + _PADDING if isinstance(content, str) else [*content, {"type": "text", "text": _PADDING}]
    )
    padded = dataclasses.replace(request, messages=[*earlier, {**last, "content": longer}])
    if send(padded).usage.prompt_tokens == tokens:
        raise CallFailure(
            Cause.TOO_LONG,
            f"Ollama read only {tokens:,} tokens of the prompt. Restart it with a higher "
            "OLLAMA_CONTEXT_LENGTH, then use --resume --retry-rejected.",
            status=200,
            usage=usage,
        )
