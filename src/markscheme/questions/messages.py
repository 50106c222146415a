"""A question that is written as a list of chat messages, or of the user's turns."""

from typing import Any, TypeGuard

from markscheme.core.records import Message
from markscheme.questions.cells import text_of
from markscheme.questions.findings import Unreadable
from markscheme.questions.limits import MOST_TURNS

_ROLES = ("system", "user", "assistant")
_SPEAKERS = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


def is_chat(value: Any) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and bool(value) and all(map(_speaker, value))


def split_off_reply(value: list[Any]) -> tuple[list[Any], Any] | None:
    """The messages to send, and the assistant's last word, which would give the answer away."""
    if not is_chat(value):
        return None
    return (value[:-1], _content(value[-1])) if _speaker(value[-1]) == "assistant" else (value, None)


def text_of_chat(messages: list[Any], column: str) -> str:
    """Instructions and a question follow one another. An exchange says who spoke."""
    said = [(_speaker(message), _words(_content(message), column)) for message in messages]
    is_exchange = any(speaker not in ("system", "user") for speaker, _ in said)
    return "\n\n".join(f"{who.capitalize()}: {text}" if is_exchange else text for who, text in said if text)


def split_off_question(messages: list[Any], column: str) -> tuple[list[Message], str]:
    """The history, and the user's last message. What no provider would take as it stands is one text."""
    said = [{"role": _speaker(one), "content": _words(_content(one), column)} for one in messages]
    said = [message for message in said if message["content"]]
    if not said or said[-1]["role"] != "user" or any(one["role"] not in _ROLES for one in said):
        return [], text_of_chat(messages, column)
    return [*said[:-1]], said[-1]["content"]


def texts_of_turns(turns: list[Any], column: str) -> list[str]:
    if len(turns) > MOST_TURNS:
        raise Unreadable(f"has more than {MOST_TURNS} turns. Shorten the conversation.")
    said = (turn.get("content", turn) if isinstance(turn, dict) else turn for turn in turns)
    texts = [text_of_chat(one, column) if is_chat(one) else text_of(one, column) for one in said]
    if not all(texts):
        raise Unreadable(f"has an empty turn in '{column}'. Write it, or remove it.")
    return texts


def _speaker(message: Any) -> str:
    if not isinstance(message, dict) or message.keys().isdisjoint(("content", "value")):
        return ""
    role = str(message.get("role") or message.get("from") or "").casefold()
    if role == "system" and str(message.get("name")).startswith("example_"):  # OpenAI Evals' few-shot turns.
        role = message["name"].removeprefix("example_")
    return _SPEAKERS.get(role, role)


def _content(message: dict[str, Any]) -> Any:
    return message.get("content", message.get("value"))


def _words(content: Any, column: str) -> str:
    parts = content if isinstance(content, list) else [content]
    if any(isinstance(part, dict) and "text" not in part for part in parts):
        raise Unreadable(f"'{column}' has a message that is not text. Name a picture in an 'image' column.")
    return "\n\n".join(text_of(part["text"] if isinstance(part, dict) else part, column) for part in parts)


def without_a_begun_reply(messages: list[dict[str, str]]) -> list[dict[str, str]]:
    """A prompt may end in the start of a reply, for the model to go on from."""
    while len(messages) > 1 and messages[-1]["role"] == "assistant":
        messages = messages[:-1]
    return messages
