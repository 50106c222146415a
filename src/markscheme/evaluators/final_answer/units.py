"""Physical units. Pint knows their sizes; here is only which of a reply's words may be one."""

import functools
import re
import threading
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

# Pint has a meaning for nearly every short word: to it, "cats" are centi-atmospheres.
_SYMBOL = re.compile(
    r"[GMkdcmμn]?(?:[mgsNJWVAΩMKLl]|Pa|Hz|mol|cal|eV|Wh|bar)"
    r"|h|in|ft|yd|mi|oz|cc|hp|(?:hr|lb|yr|min|sec|day|amp|ohm|erg|ton|gal|cup|kg|km|cm)s?|atm|psi|mph|kph|mmHg"
)
_MOSTLY_NOT_UNITS = ("point", "bag", "pin", "count", "turn", "cycle", "line", "grade", "drop", "link", "shot")
_SPELLINGS = {
    "amp": "A", "amps": "A", "小时": "h", "个小时": "h", "分钟": "min", "秒": "s", "天": "day", "米": "m",
    "厘米": "cm", "毫米": "mm", "千米": "km", "公里": "km", "克": "g", "千克": "kg", "公斤": "kg", "升": "L",
    "毫升": "mL", "시간": "h", "분": "min", "초": "s", "미터": "m", "센티미터": "cm", "킬로미터": "km",
}  # fmt: skip
_FACTOR = re.compile(r"(/|per )? ?(square |sq\.? |cubic )?(°[CF]|[^\W\d_]++)(?:\^\{(-?\d)\})?[ *.]*")
_LOADING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Unit:
    size: Fraction
    dimensions: frozenset[tuple[str, int]]


def is_unit_symbol(word: str) -> bool:
    return bool(_SYMBOL.fullmatch(word) or (len(word) > 2 and _SYMBOL.fullmatch(word.lower())))


def read_unit(text: str) -> Unit | None:
    """A physical unit such as 'km/h' or 'square metres'. None for any other words."""
    size, position = Fraction(1), 0
    dimensions: dict[str, int] = {}
    text = re.split(r" (?:of|in|at|to|from) ", text)[0].replace("° ", "°")
    while position < len(text):
        match = _FACTOR.match(text, position)
        if not match or not (named := _named_unit(match[3])):
            return None
        power = int(match[4] or {"s": 2, "c": 3}.get((match[2] or " ")[0], 1)) * (-1 if match[1] else 1)
        size *= named.size**power
        for kind, exponent in named.dimensions:
            dimensions[kind] = dimensions.get(kind, 0) + exponent * power
        position = match.end()
    return Unit(size, frozenset(dimensions.items())) if dimensions else None


@functools.lru_cache(maxsize=4096)
def _named_unit(word: str) -> Unit | None:
    if word.startswith("°"):  # These scales start at different zeros, so no factor converts them.
        return Unit(Fraction(1), frozenset([(word, 1)]))
    word = _SPELLINGS.get(word, word)
    word = word if _SYMBOL.fullmatch(word) or len(word) < 3 else word.lower()
    is_symbol = is_unit_symbol(word)
    if not is_symbol and (len(word) < 4 or not word.isascii() or word.removesuffix("s") in _MOSTLY_NOT_UNITS):
        return None
    with _LOADING:
        for prefix, name, _ in _registry().parse_unit_name(word):
            if is_symbol or (word.startswith(prefix) and name[:1] == word[len(prefix) :][:1]):
                size, root = _registry().get_root_units(prefix + name, check_nonmult=True)
                if size and root.dimensionality:
                    return Unit(Fraction(size), frozenset(root.dimensionality.items()))
    return None


@functools.cache
def _registry() -> Any:
    import pint  # Half a second, which most runs never need.

    return pint.UnitRegistry(non_int_type=Fraction)
