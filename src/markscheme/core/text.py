"""Small operations on text that every layer needs."""

import hashlib
import json
import logging
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from markscheme.core.errors import InputError

log = logging.getLogger(__name__)

_LARGEST_TEXT_FILE = 4_000_000
_MOST_WESTERN_CHAOS = 1.6  # A table of fractions scores just under this; Russian misread, just over.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_REASONING_OPENS = re.compile(r"\s*<(think|thinking|thought|reasoning)>", re.IGNORECASE)
_REASONING_CLOSES = re.compile(r"</(?:think|thinking|thought)>", re.IGNORECASE)
_FORMULA = re.compile(
    r"\\[$\\]|\$\$[^$]+\$\$|\$(?!\s)(?:\\.|[^$\\])+(?<!\s)\$(?!\d)|\\\(.+?\\\)|\\\[.+?\\\]"
    r"|\\begin(\{[\w*]+\}).+?\\end\1|\\[A-Za-z]+(?:\{(?:[^{}]|\{[^{}]*\})*\})+"
)


def read_text(path: Path) -> str:
    """A prompt or settings file, however an editor saved it."""
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_stream(file: IO[bytes], name: str) -> str:
    """`read_text`, for a file that is already open."""
    raw = file.read(_LARGEST_TEXT_FILE + 1)
    if len(raw) > _LARGEST_TEXT_FILE:
        raise InputError(f"{name} is over the limit of 4 MB for a prompt or settings file. Shorten it.")
    text = decode(raw, lambda notice: log.warning("%s %s", printable(name), notice))
    if text is None or "\x00" in text:
        raise InputError(f"{name} is not plain text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes, notice: Callable[[str], None]) -> str | None:
    """The text, or None if it is in none of the encodings that docs/questions.md lists."""
    from charset_normalizer import from_bytes

    # Almost any bytes pass for UTF-16 without a mark, so it is on offer only where NULs are common.
    wide = data[:2000].count(0) > len(data[:2000]) // 20
    encodings = ["utf_8", "utf_16", "utf_32", *(["utf_16_le", "utf_16_be"] if wide else ["cp1252"])]
    # Valid UTF-8 can look odd, as LaTeX does: no threshold may rule it out, and no ranking may pass it over.
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    match = next((each for each in matches if wide or each.encoding == "utf_8"), matches.best())
    if match and match.encoding == "cp1252":
        if match.chaos > _MOST_WESTERN_CHAOS:
            return None
        notice("is not UTF-8, so it was read as Windows-1252. If accents look wrong, save it as UTF-8.")
    return str(match) if match else None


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


def without_passwords(text: str) -> str:
    """For a message that may quote a database's URL, typed where it does not belong."""
    text = re.sub(r"(?i)(postgres[\w+]*:/+[^:/\s]*:)\S*@", r"\1***@", text)
    return re.sub(r"(?i)([?&]\w*password=)[^&\s]+", r"\1***", text)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters, which ends before a formula rather than inside it."""
    line = " ".join(text[: 20 * width].split())
    if len(line) <= width:
        return line
    cut = (found.start() for found in _FORMULA.finditer(line) if 0 < found.start() < width - 1 < found.end())
    return line[: next(cut, width - 1)] + "…"


def listed(value: Any) -> tuple[str, ...]:
    """The items of a list, of text with commas, or of a list of such texts."""
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(part.strip() for item in items for part in str(item).split(",") if part.strip())


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 answer', '2,000 answers'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def dollars(amount: float | None) -> str:
    """Enough digits that a small cost never reads as nothing."""
    if amount is None:
        return "unknown"
    if amount >= 1 or amount == round(amount, 2):
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if amount >= 0.001 else f"${amount:.6f}"


def digest(value: Any) -> str:
    """A stable hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def numeric_digest(value: Any) -> int:
    """A stable hash that fits a signed 64-bit column."""
    return int(digest(value)[:15], 16)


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
        is_quoted = before.lstrip().startswith(("{", "```")) or before.endswith(("`", '"', "'"))
        if not is_quoted and closing[0].replace("/", "").lower() not in before.lower():
            return before.strip(), text[closing.end() :].lstrip()
    return "\n\n".join(thoughts), text


def announce(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
