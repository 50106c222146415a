r"""Find a judge's quotation in an answer, however it was spaced or typeset: `\frac{1}{2}` quotes `1 / 2`."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

Span = tuple[int, int]

_SHORT = 16
"""A quotation with fewer characters must end where a word or number does: `x = 5` is not in `x = 50`."""
_MOST_TRIES = 1_000
_TOKEN = re.compile(
    r"""
    (?P<dropped> \s+ | (?<=\d),(?=\d{3}\b) | \\[,;:!()\[\]\\\ ]
      | \*\* | (?<![\w)])\*(?=[^\W\d]) | (?<=[^\W\d])\*(?![\w(]) )
    | (?P<over> \}\s*\{ ) | (?P<degrees> \^\s*\{?\s*\\circ\b ) | \\(?P<command> [a-zA-Z]+ )
    | (?P<power> [⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ]+ ) | <= | >= | != | .
    """,
    re.VERBOSE | re.DOTALL,
)
_SILENT = re.compile(
    r"left|right|[dt]?frac|text(?:bf|it|rm)?|math(?:rm|bf|it)|boxed|displaystyle|q?quad|[bB]igg?"
)
_COMMANDS = {
    "times": "*",
    "cdot": "*",
    "div": "/",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "pm": "±",
    "approx": "≈",
    "sqrt": "√",
    "infty": "∞",
    "to": "→",
    "rightarrow": "→",
    "Rightarrow": "⇒",
    "implies": "⇒",
    "degree": "°",
    "angle": "∠",
    "in": "∈",
    "pounds": "£",
    "lt": "<",
    "gt": ">",
    "ldots": "...",
    "dots": "...",
    "cdots": "...",
    "lambda": "λ",
    "therefore": "∴",
}
_DIGRAPHS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_ALIKE = str.maketrans("×·⋅∗÷⁄−–—‑‐‘’′“”", "****//-----'''\"\"", "${}`\\_&\u200b\u00ad")
_GAP = re.compile(r"\[?(?:\.{3}|…)\]?")
_MID_WORD = re.compile(r"[A-Za-z]{2}|\d\d")
_MID_NUMBER = re.compile(r"\d[.,]\d")


class AnswerText:
    def __init__(self, text: str) -> None:
        self._text = text

    def spans_of(self, quotation: str) -> list[Span]:
        """Where it is: one place, or one for each piece between its ellipses. Empty if it is not there."""
        bare = quotation.strip().strip("\"'“”‘’«»").rstrip(".,;")
        for pieces in ([quotation.strip()], [bare], [piece.strip() for piece in _GAP.split(bare)]):
            spans: list[Span] = []
            wanted = list(filter(None, pieces))
            for piece in wanted:
                if found := next(self._places(piece, after=spans[-1][1] if spans else 0), None):
                    spans.append(found)
            if spans and len(spans) == len(wanted):
                return spans
        return []

    def _places(self, piece: str, *, after: int) -> Iterator[Span]:
        if not (wanted := "".join(letter for letter, _ in _folded(piece))):
            return
        if len(piece) >= _SHORT and (start := self._text.find(piece, after)) >= 0:
            yield start, start + len(piece)
        letters, sources = self._folded
        at = bisect_left(sources, (after, 0)) - 1
        for _ in range(_MOST_TRIES):
            if (at := letters.find(wanted, at + 1)) < 0:
                return
            span = sources[at][0], sources[at + len(wanted) - 1][1]
            if len(piece) >= _SHORT or not any(map(self._splits_a_word, span)):
                yield span

    def _splits_a_word(self, at: int) -> bool:
        text = self._text
        in_a_number = any(_MID_NUMBER.match(text, start) for start in (at - 2, at - 1) if start >= 0)
        return in_a_number or (at > 0 and bool(_MID_WORD.match(text, at - 1)))

    @cached_property
    def _folded(self) -> tuple[str, list[Span]]:
        pairs = list(_folded(self._text))
        return "".join(letter for letter, _ in pairs), [span for _, span in pairs]


def _folded(text: str) -> Iterator[tuple[str, Span]]:
    """Each character that carries meaning, in one spelling, with where it came from."""
    for token in _TOKEN.finditer(text):
        for letter in _spelling(token):
            yield letter, token.span()


def _spelling(token: re.Match[str]) -> str:
    if token["dropped"]:
        return ""
    if name := token["command"]:
        with suppress(KeyError):
            return unicodedata.lookup(f"GREEK SMALL LETTER {name.upper()}")
        symbol = "" if _SILENT.fullmatch(name) else _COMMANDS.get(name, name.casefold())
        return unicodedata.normalize("NFKD", symbol)
    if token["over"] or token["degrees"]:
        return "/" if token["over"] else "°"
    plain = unicodedata.normalize("NFKD", _DIGRAPHS.get(token[0], token[0]))
    return "^" * bool(token["power"]) + plain.casefold().translate(_ALIKE)
