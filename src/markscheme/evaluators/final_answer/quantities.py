"""Plain numbers: their exact value, and the precision that they claim."""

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
    "hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12,
    "万": 4, "亿": 8, "만": 4, "억": 8,
}  # fmt: skip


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
    return Fraction(10) ** _MULTIPLIERS.get(scale_word(unit), 0)


def scale_word(unit: str) -> str:
    return unit.partition(" ")[0].lower().removesuffix("s") if unit.isascii() else unit[0]


def is_plain_integer(text: str) -> bool:
    """Most answers are, and they can skip all reading."""
    return len(text) < 100 and text.isascii() and text.removeprefix("-").isdigit()
