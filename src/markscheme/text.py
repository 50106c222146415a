"""Small operations on text that every layer needs."""

import hashlib
import json
import re
from typing import Any

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_REASONING_OPENS = re.compile(r"\s*<(think|thinking|thought|reasoning)>", re.IGNORECASE)
_REASONING_CLOSES = re.compile(r"</(?:think|thinking|thought)>", re.IGNORECASE)


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which databases and JSON encoders refuse."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def storable_json(value: Any) -> Any:
    """`storable`, applied to every string inside a JSON value."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable(str(key)): storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    return value


def printable(text: str) -> str:
    """Replace the control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", storable(text).replace("\r\n", "\n"))


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text[: 20 * width].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 answer', '2,000 answers'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def dollars(amount: float | None) -> str:
    """Enough digits that a small cost never reads as nothing."""
    if amount is None:
        return "unknown"
    if amount >= 1 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if amount >= 0.001 else f"${amount:.6f}"


def digest(value: Any) -> str:
    """A stable hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def split_reasoning(text: str) -> tuple[str, str]:
    """Part a reply into (reasoning, answer) where the model marked its reasoning with tags.

    The opening tag may be missing (some chat templates supply it), and so may the closing one
    (the token limit came first). Tags that are merely mentioned further on are left alone.
    """
    thoughts = []
    while opening := _REASONING_OPENS.match(text):
        closing = re.compile(f"</{opening[1]}>", re.IGNORECASE).search(text, opening.end())
        thoughts.append(text[opening.end() : closing.start() if closing else None].strip())
        text = text[closing.end() :].lstrip() if closing else ""
    if not thoughts and (closing := _REASONING_CLOSES.search(text)):
        before = text[: closing.start()]
        if closing[0].replace("/", "").lower() not in before.lower():
            return before.strip(), text[closing.end() :].lstrip()
    return "\n\n".join(thoughts), text
