"""Match what a judge calls a point of a written scheme to the scheme's own words, to count it by."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from markscheme.features.schemes.scheme import ROUNDING, Scheme

_PART = re.compile(
    r"\s*(?:part )?\d{0,2} ?(?:\(([a-h])(?:[.) (]{1,3}([ivx]{1,4}))?\)|([a-h])\)|\(([ivx]{1,4})\))",
    re.IGNORECASE,
)
_CODE = r"(?:SC|[Dd]?[MABCPE])([1-9])(?!\d)"
_BETWEEN_POINTS = re.compile(rf"(?:[,;.:]|\b(?:[Oo]r|OR|and|AND|then))\s+(?={_CODE}\w* +(?!if\b)\w)")
_BULLET = re.compile(r"[\s•*-]*(?:(?:[Oo]r|OR)\b\s*)?")
_WORD = re.compile(r"[^\W_]+")
# After an M2, an M1 is usually the lesser alternative, even with no "or".
_ALTERNATIVE = re.compile(
    r"\b(?:or\s+[A-Z]{1,2}\d|SC\d|alternative|([MB])[2-9].{0,400}\b\1\d)", re.I | re.DOTALL
)
_SEVERAL_TIMES = re.compile(r"\b(?:each|per|every|any|max(?:imum)?|up to)\b", re.IGNORECASE)
_LEAST_SHARED = 0.7


@dataclass(frozen=True, slots=True)
class _Clause:
    part: str
    text: str

    @property
    def label(self) -> str:
        return f"({self.part}) {self.text}" if self.part else self.text


def label_of(name: str, scheme: Scheme) -> str:
    """The one clause of the scheme that the name fits best; otherwise the name itself."""
    named = _in_its_part(name, "")
    words, code = _words(named.text), re.match(_CODE, named.text)
    fits = sorted(
        (len(words & _words(clause.text)), clause.label)
        for clause in _clauses(scheme.text)
        if named.part in ("", clause.part) and (not code or clause.text.startswith(code[0]))
    )
    is_clear = fits and (len(fits) == 1 or fits[-1][0] > fits[-2][0])
    # A part with one such code has only one point that can be meant, however it is described.
    is_close = is_clear and ((code and len(fits) == 1) or fits[-1][0] >= max(1, _LEAST_SHARED * len(words)))
    return fits[-1][1] if is_close else named.label


def which_point(name: str, evidence: str, scheme: Scheme) -> object | None:
    """Equal for two of a judge's entries that award one point. None if the name may be earned again."""
    named = _in_its_part(name, "")
    words, code = _words(named.text), re.match(_CODE, named.text)
    in_part = [clause.text for clause in _clauses(scheme.text) if named.part in ("", clause.part)]
    is_repeatable = _SEVERAL_TIMES.search(label_of(name, scheme))
    if code and not is_repeatable and " ".join(in_part).count(code[0]) == 1:
        return named.part, code[0]
    fitting = sum(max(1, text.count(code[0]) if code else 1) for text in in_part if words <= _words(text))
    if fitting > 1 or _SEVERAL_TIMES.search(name) or (code and is_repeatable):
        return None
    return named.part, named.text.casefold(), evidence if is_repeatable else ""


def every_point(scheme: Scheme) -> Sequence[str]:
    """Empty unless the scheme is simply coded points that add up to its total: 'M1 for …, A1 for …'."""
    coded = {c.label: int(code[1]) for c in _clauses(scheme.text) if (code := re.match(_CODE, c.text))}
    is_plain = abs(sum(coded.values()) - scheme.marks) < ROUNDING and not _ALTERNATIVE.search(scheme.text)
    return list(coded) if is_plain else ()


@lru_cache(maxsize=256)
def _clauses(scheme: str) -> list[_Clause]:
    clauses, part = [], ""
    for line in scheme.splitlines():
        whole = _in_its_part(line, part)
        part = whole.part
        texts = (text[_BULLET.match(text).end() :] for text in _BETWEEN_POINTS.split(whole.text)[::2])  # type: ignore[union-attr]
        clauses += [_Clause(part, text.rstrip(" ,;")) for text in texts if text]
    return list(dict.fromkeys(clauses))


def _in_its_part(text: str, current: str) -> _Clause:
    """'(b)(ii)', '(b.ii)', and '(ii)' within part b, are all 'b.ii'."""
    if found := _PART.match(text):
        letter = found[1] or found[3] or current.partition(".")[0].strip("ivx")
        current, text = ".".join(filter(None, (letter, found[2] or found[4]))).lower(), text[found.end() :]
    return _Clause(current, " ".join(text.split()).lstrip(": "))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold())) - {"for", "the"}
