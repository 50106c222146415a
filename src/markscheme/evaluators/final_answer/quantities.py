"""Plain numbers: their exact value, the precision that they claim, and their units."""

import re
from dataclasses import dataclass
from fractions import Fraction

_DIGITS = r"(?:\d{1,3}(?:,\d{3})++|\d{1,2}(?:,\d\d(?!\d))++,\d{3}|\d{1,3}(?: \d{3})++|\d++)"
_DECIMAL = re.compile(
    rf"([-+]?) ?({_DIGITS})?(?:\.(\d*+))?(?:\.\.\.|\\l?dots)?(?: ?\* ?10\^\{{([-+]?\d{{1,3}})\}})?"
)
_TERM = r"-?\d++(?:\.\d++)?"
_FRACTION = re.compile(
    rf"([-+]?) ?(?:(\d++) ?(?=\\frac\{{\d+\}}\{{\d+\}})|(\d++) (?=\d+/\d+$))?"
    rf"(?:\\frac\{{({_TERM})\}}\{{({_TERM})\}}|({_TERM}) ?/ ?({_TERM}))"
)
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: str(value) for value, word in enumerate(_COUNTING.split())}
_MULTIPLIERS = {
    "hundred": 2,
    "thousand": 3,
    "lakh": 5,
    "million": 6,
    "crore": 7,
    "billion": 9,
    "trillion": 12,
}

# Each kind of quantity, with the size of its units in the first one. A slash separates spellings.
_SIZES = {
    "length": "m/metre/meter 1, in/inch/inche 0.0254, ft/foot/feet 0.3048, yd/yard 0.9144, mi/mile 1609.344, "
    "angstrom 1e-10",
    "mass": "g/gram 1, lb/pound 453.59237, oz/ounce 28.349523125, tonne 1e6",
    "time": "s/sec/second 1, min/minute 60, h/hr/hour 3600, day 86400, week 604800",
    "calendar": "month 1, yr/year 12",
    "force": "N/newton 1, dyne 1e-5",
    "energy": "J/joule 1, cal/calorie 4.184, eV 1.602176634e-19, erg 1e-7",
    "power": "W/watt 1, hp 745.7",
    "pressure": "Pa/pascal 1, atm 101325, bar 1e5, torr/mmHg 133.322, psi 6894.757",
    "frequency": "Hz/hertz 1",
    "voltage": "V/volt 1",
    "current": "A/amp/ampere 1",
    "resistance": "Ω/ohm 1",
    "amount": "mol/mole 1",
    "concentration": "M/molar 1",
    "kelvin": "K/kelvin 1",
    "celsius": "°C 1",
    "fahrenheit": "°F 1",
    "volume": "L/l/litre/liter 1, cc 0.001",
    "speed": "mph 0.44704",
}
_PREFIXES = {
    "G": 9, "giga": 9, "M": 6, "mega": 6, "k": 3, "kilo": 3, "d": -1, "c": -2, "centi": -2,
    "m": -3, "milli": -3, "μ": -6, "micro": -6, "n": -9, "nano": -9,
}  # fmt: skip
_DERIVED = {"volume": (Fraction(1, 1000), {"length": 3}), "speed": (Fraction(1), {"length": 1, "time": -1})}
_UNITS = {
    name: (kind, Fraction(entry.split()[1]), place == 0)
    for kind, entries in _SIZES.items()
    for place, entry in enumerate(entries.split(", "))
    for name in entry.split()[0].split("/")
}
_FACTOR = re.compile(r"(/|per )? ?(square |sq\.? |cubic )?(°[CF]|[^\W\d_]++)(?:\^\{(-?\d)\})?[ *.]*")


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction
    step: Fraction | None = None
    """What its last digit is worth, if it was written in decimal."""
    computed: bool = False
    """Whether it is only the first digits of an expression's value."""

    @property
    def figures(self) -> int:
        return len(str(abs(self.value) // self.step)) if self.step else 0

    def times(self, factor: Fraction) -> "Number":
        return Number(self.value * factor, self.step and self.step * factor, self.computed)

    def is_rounding_of(self, other: "Number") -> bool:
        if self.step is None or (other.step is not None and other.step >= self.step):
            return False
        gap = abs(self.value - other.value) * 2
        return gap < self.step or (gap == self.step and abs(self.value) > abs(other.value))


@dataclass(frozen=True, slots=True)
class Unit:
    size: Fraction
    dimensions: frozenset[tuple[str, int]]


def read_number(text: str) -> Number | None:
    """An integer, decimal, fraction, mixed number or scientific form, in normalised notation."""
    if (match := _DECIMAL.fullmatch(text)) and (match[2] or match[3]):
        sign, whole, decimals, exponent = match.groups("")
        step = Fraction(10) ** (int(exponent or 0) - len(decimals))
        return Number(int(sign + re.sub("[, ]", "", whole) + decimals) * step, step)
    if match := _FRACTION.fullmatch(text):
        denominator = Fraction(match[5] or match[7])
        if denominator:
            size = int(match[2] or match[3] or 0) + Fraction(match[4] or match[6]) / denominator
            return Number(-size if match[1] == "-" else size)
    return None


def multiplier(unit: str) -> Fraction:
    """What words such as 'million' after a number multiply it by."""
    return Fraction(10) ** _MULTIPLIERS.get(unit.partition(" ")[0].lower().removesuffix("s"), 0)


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
        scale, kinds = _DERIVED.get(named[0], (Fraction(1), {named[0]: 1}))
        size *= (named[1] * scale) ** power
        for kind, exponent in kinds.items():
            dimensions[kind] = dimensions.get(kind, 0) + exponent * power
        position = match.end()
    return Unit(size, frozenset(dimensions.items())) if dimensions else None


def _named_unit(word: str) -> tuple[str, Fraction] | None:
    for name in (word, word.lower().removesuffix("s")) if len(word) > 2 else (word,):
        if name in _UNITS:
            return _UNITS[name][:2]
        for prefix, exponent in _PREFIXES.items():
            stem = name.removeprefix(prefix)
            if stem in _UNITS and (_UNITS[stem][2] or stem in ("cal", "eV")):
                return _UNITS[stem][0], _UNITS[stem][1] * Fraction(10) ** exponent
    return None


def is_plain_integer(text: str) -> bool:
    """Most answers are, and they can skip all reading."""
    return len(text) < 100 and text.isascii() and text.removeprefix("-").isdigit()
