"""Find where a prompt stops being the same from one request to the next, for a provider's cache."""

from collections.abc import Collection

from markscheme.core.errors import InputError
from markscheme.core.records import Json
from markscheme.core.templates import Prompt

_VARIES = "\0"


def constant_lengths(
    prompt: Prompt, values: Json, text: str, of_question: Collection[str], of_answer: Collection[str]
) -> list[int]:
    """Of a judge's `text`: how much is the same for every question, and any more that is for this one."""
    instructions, with_question = (
        shared_length(text, constant_start(prompt, values, varying))
        for varying in ([*of_answer, *of_question], of_answer)
    )
    return [instructions, with_question] if text[instructions:with_question].strip() else [instructions]


def constant_start(prompt: Prompt, values: Json, varying: Collection[str]) -> str:
    """The prompt as far as the first of the `varying` variables."""
    try:
        return prompt.render(**{**values, **dict.fromkeys(varying, _VARIES)}).partition(_VARIES)[0]
    except InputError:  # The template takes a value apart, and the placeholder has no such parts.
        return ""


def shared_length(text: str, start: str) -> int:
    """Of the whole lines that both begin with. Words are left after it: a blank part would be refused."""
    end = start.rfind("\n", 0, len(text.rstrip())) + 1
    while not text.startswith(start[:end]):  # The template chose its words by a value.
        end = start.rfind("\n", 0, end - 1) + 1
    return end
