"""When two numbers count as the same: in which units, and after what rounding."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from markscheme.evaluators.final_answer.quantities import Number, multiplier, read_unit
from markscheme.evaluators.final_answer.values import Scalar

MEASUREMENT_ERROR = Fraction(5, 1000)
"""Physical constants and rounded working move a measured result about this much."""
_ONE = Fraction(1)
_DEGREES_IN_A_RADIAN = 180 / Fraction("3.14159265358979323846264338327950288419716939937510582097494459")
_NOISE = Fraction(1, 10**50)
_ASKS_FOR_ROUNDING = re.compile(
    r"nearest|decimal places?|significant (?:figure|digit)|\bround(?:ed)? (?:off|to|your)"
)


@dataclass(frozen=True, slots=True)
class Tolerance:
    question: str = ""
    """Its wording can fix the precision, or forbid a decimal."""

    def conversions(self, expected: Scalar, given: Scalar) -> list[Fraction]:
        """What the given amount may be multiplied by to be in the reference's unit. None fits: empty."""
        if expected.unit == given.unit:
            return [_ONE]
        ours, theirs = read_unit(expected.unit), read_unit(given.unit)
        if ours and theirs:
            return [theirs.size / ours.size] if ours.dimensions == theirs.dimensions else []
        factor = _scale(given) / _scale(expected)
        if _is_degrees(expected.unit) != _is_degrees(given.unit):
            to_degrees = _is_degrees(expected.unit)
            other = given if to_degrees else expected
            if "\\pi" in other.text or other.unit.startswith("rad"):
                return [_DEGREES_IN_A_RADIAN if to_degrees else 1 / _DEGREES_IN_A_RADIAN]
        # A side with no unit may have left it out: 35 for 35%, or 500 for 500 million.
        both_scaled = _scale(given) != 1 and _scale(expected) != 1
        return [factor] if both_scaled or factor == 1 else [factor, _ONE]

    def accepts(self, expected: Number, given: Number, unit: str) -> bool:
        gap = abs(expected.value - given.value)
        if gap == 0:
            return True
        if (
            max(expected.value.denominator, given.value.denominator) > 1 / _NOISE
            and gap < abs(expected.value) * _NOISE
        ):
            return True  # All that is left of a change of unit, to the digits that were computed.
        if expected.step == given.step == 1:
            return False
        asked = bool(_ASKS_FOR_ROUNDING.search(self.question))
        measured = read_unit(unit) is not None
        if expected.step is not None and expected.value:
            decimals = -math.log10(expected.step.numerator) + math.log10(expected.step.denominator)
            precise = expected.step != 1 and expected.figures >= (2 if decimals > 1.5 or decimals < 0 else 3)
            if expected.is_rounding_of(given) and (asked or precise or (measured and expected.figures > 1)):
                return True
            if precise and measured and not asked and gap <= abs(expected.value) * MEASUREMENT_ERROR:
                return True
        if (asked and expected.step) or re.search(r"\bexact", self.question):
            return False
        # The student rounded. A whole number passes for a decimal, but not for an exact fraction or surd.
        informative = given.value.denominator > 1 or (expected.step is not None and expected.step != 1)
        return informative and given.figures >= 3 and given.is_rounding_of(expected)


def _is_degrees(unit: str) -> bool:
    return unit in ("°", "deg", "degree", "degrees")


def _scale(scalar: Scalar) -> Fraction:
    return Fraction(1, 100) if re.match(r"%|per ?cent", scalar.unit) else multiplier(scalar.unit)
