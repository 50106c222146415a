"""JSON as models write it: comments, stray commas, any quotation marks or none, raw LaTeX.

Unlike a repairing parser, it never supplies what is missing, and it keeps both values of a repeated key.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from markscheme.core.errors import UnreadableGrade
from markscheme.evaluators.judge_reply.escapes import double_stray_backslashes

MAX_DEPTH = 32
MAX_STEPS = 100_000

_COMMENT = r"(?://|\#)[^\n]{0,1000}+|/\*(?:[^*]++|(?<!/)\*(?!/)){0,50}+\*/"
_GAP = rf"(?:\s++|{_COMMENT}){{0,200}}+"
_KEY = r"""(?:"(?:[^"\\\n]|\\.){0,500}+"|['“”‘][^'“”’\n]{0,100}+['”’]|[^\W\d][\w -]{0,60}+)\s*+[:：]"""
OPENING = rf"""(?:\[\s*+)?\{{{_GAP}(?:{_KEY}|(?:["'][\w ]{{0,60}}+["']?\s*+)?\Z)"""
"""The start of an object or of a list of them, even one that the end of the text cuts short."""

_READ_KEY = re.compile(_KEY)
_SKIP_GAP = re.compile(_GAP)
_SKIP_SEPARATORS = re.compile(rf"(?:[\s,，;…]++|\.\.\.|{_COMMENT}){{0,200}}+")
_BARE_VALUE = re.compile(r"(?:[^,，;{}\[\]\n\"#/]|/(?![/*]))++")
_NEXT_QUOTE = {
    opening: re.compile(rf"(?:[^\\{closing}]++|\\.)*+[{closing}]", re.DOTALL)
    for opening, closing in {'"': '"', "'": "'", "“": '”"', "”": "”", "‘": "’"}.items()
}
# Models leave quotation marks unescaped, so one ends its string only if what follows makes sense.
_THEN_QUOTED_KEY = rf"{_GAP}(?:[,，;]{_GAP})?(?:\}}|\Z|\.\.\.|(?=[\"'“‘]){_KEY})"
_ENDS_MEMBER = re.compile(rf"{_THEN_QUOTED_KEY}|[ ,\r]*+\n{_GAP}{_KEY}")
_ENDS_MEMBER_AMONG_BARE_KEYS = re.compile(rf"{_THEN_QUOTED_KEY}|{_GAP},?{_GAP}{_KEY}")
_ENDS_ITEM = re.compile(rf"{_GAP}(?:[,，\]]|\Z)")
_UNESCAPED_QUOTE = re.compile(r'(\\.)|"', re.DOTALL)


@dataclass(frozen=True, slots=True)
class Members:
    """An object's keys and values in the order written."""

    pairs: list[tuple[str, Any]]


class Malformed(Exception):
    """What began like an object is not one."""


class Unfinished(Malformed):
    """The text ends inside an object."""


_STRICT = json.JSONDecoder(object_pairs_hook=Members, parse_int=float, strict=False)


def read_whole(text: str) -> Any:
    """The value if the text is JSON and nothing else, at the speed of the standard parser; else None."""
    try:
        return _STRICT.decode(double_stray_backslashes(text))
    except (ValueError, RecursionError):
        return None


class LooseReader:
    """Reads values at chosen places in one text. Unquoted values, numbers included, come back as text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._steps = 0

    def read(self, start: int) -> tuple[Any, int]:
        """The object or list that opens at `start`, and where it ends."""
        self._at = start
        try:
            return self._container(0), self._at
        except Malformed:
            # The caller will go over this stretch again, so many failures could take quadratic time.
            self._spend((self._at - start) // 50)
            raise

    def _container(self, depth: int) -> Members | list[Any]:
        if depth > MAX_DEPTH:
            raise UnreadableGrade(f"the reply is nested more than {MAX_DEPTH} levels deep")
        closer = "}" if self._text[self._at] == "{" else "]"
        self._at += 1
        items: list[Any] = []
        while self._peek(_SKIP_SEPARATORS) != closer:
            if closer == "}":
                key = self._take(_READ_KEY)[:-1].strip()
                ends = _ENDS_MEMBER_AMONG_BARE_KEYS if key[0].isalpha() else _ENDS_MEMBER
                items.append((key.strip("\"'“”‘’"), self._value(ends, depth)))
            else:
                items.append(self._value(_ENDS_ITEM, depth))
        self._at += 1
        return Members(items) if closer == "}" else items

    def _value(self, ends: re.Pattern[str], depth: int) -> Any:
        first = self._peek(_SKIP_GAP)
        if first in "{[":
            return self._container(depth + 1)
        if first in _NEXT_QUOTE:
            return self._string(_NEXT_QUOTE[first], ends)
        word = self._take(_BARE_VALUE).strip()
        return None if word in ("null", "None") else word

    def _string(self, next_quote: re.Pattern[str], ends: re.Pattern[str]) -> str:
        self._at = start = self._at + 1
        open_braces = 0
        while quote := next_quote.match(self._text, self._at):
            self._spend(1)
            self._at = quote.end()
            open_braces = max(0, open_braces + quote[0].count("{") - quote[0].count("}"))
            # The members of an object quoted without escapes must not be taken for the outer one's.
            is_in_quoted_object = open_braces and quote.start() > start
            if not is_in_quoted_object and ends.match(self._text, self._at):
                return _unescape(self._text[start : self._at - 1])
        self._at = len(self._text)
        raise Unfinished

    def _peek(self, skipping: re.Pattern[str]) -> str:
        self._take(skipping)
        if self._at == len(self._text):
            raise Unfinished
        return self._text[self._at]

    def _take(self, pattern: re.Pattern[str]) -> str:
        self._spend(1)
        found = pattern.match(self._text, self._at)
        if not found:
            raise Malformed if self._text.find("}", self._at) >= 0 else Unfinished
        self._at = found.end()
        return found[0]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise UnreadableGrade("the reply holds too much that looks like JSON to search it for a grade")


def _unescape(body: str) -> str:
    escaped = _UNESCAPED_QUOTE.sub(lambda found: found[1] or '\\"', double_stray_backslashes(body))
    text: str = _STRICT.decode(f'"{escaped}"')
    return text
