"""When two numbers count as the same: in which units, and after what rounding."""

import re
from fractions import Fraction

from markscheme.evaluators.final_answer.quantities import Number, multiplier, scale_word
from markscheme.evaluators.final_answer.units import read_unit
from markscheme.evaluators.final_answer.values import Scalar

MEASUREMENT_ERROR = Fraction(5, 1000)
"""Physical constants and rounded working move a measured result about this much."""
_ONE = Fraction(1)
_HUNDREDTH = Fraction(1, 100)
_DEGREES_IN_A_RADIAN = 180 / Fraction("3.14159265358979323846264338327950288419716939937510582097494459")
_COMPUTING_ERROR = Fraction(1, 10**50)
_FLOATING_POINT_ERROR = Fraction(1, 10**14)
_FIXES_THE_PRECISION = re.compile(
    r"nearest|decimal places?|significant (?:figure|digit)|\b[Rr]ound(?:ed)? (?:off|to|your)"
)


def conversions(expected: Scalar, given: Scalar, question: str) -> list[Fraction]:
    """What the given amount may be multiplied by to be in the reference's unit. Empty if the units clash."""
    if expected.unit == given.unit:
        return [_ONE]
    if given.unit and (ours := read_unit(expected.unit)) and (theirs := read_unit(given.unit)):
        return [theirs.size / ours.size] if ours.dimensions == theirs.dimensions else []
    if _is_degrees(expected) and _is_radians(given):
        return [_DEGREES_IN_A_RADIAN]
    if _is_degrees(given) and _is_radians(expected):
        return [1 / _DEGREES_IN_A_RADIAN]
    factor = _scale(given) / _scale(expected)
    if _scale(given) > 1 and question and scale_word(given.unit) not in question.lower():
        return [factor]  # 8 million is no answer to a question that never speaks of millions, and wants 8.
    # A side with no scale may have left it out: 35 for 35%, or 500 for 500 million.
    return [factor] if factor == 1 or 1 not in (_scale(given), _scale(expected)) else [factor, _ONE]


def accepts(expected: Number, given: Number, factor: Fraction, unit: str, question: str) -> bool:
    """Whether `given`, times `factor`, is the reference's value or a fair rounding of it."""
    given = given.times(factor)
    gap, size = abs(expected.value - given.value), abs(expected.value)
    if not expected.computed and not given.computed and gap == 0:
        return True
    if (expected.computed or given.computed) and factor != 1 and gap <= size * _COMPUTING_ERROR:
        return True
    if expected.step == given.step == 1 or not size:
        return False
    fixed = bool(_FIXES_THE_PRECISION.search(question))
    # Nobody counts in steps of a million: 3.55 × 10^10 of anything has been measured.
    measured = ((expected.step or 0) >= 10**6 and bool(unit)) or read_unit(unit) is not None
    if _reference_was_rounded(expected, given, gap / size, fixed=fixed, measured=measured):
        return True
    if (fixed and expected.step) or re.search(r"\bexact (?:value|form|answer)", question):
        return False
    if given.value.denominator == 1:  # It can pass for a long decimal, but not for a fraction or a surd.
        return expected.step not in (None, 1) and given.figures >= 4 and given.is_rounding_of(expected)
    return given.figures >= 3 and (given.is_rounding_of(expected) or gap < size * _FLOATING_POINT_ERROR)


def _reference_was_rounded(
    expected: Number, given: Number, error: Fraction, *, fixed: bool, measured: bool
) -> bool:
    """0.635 invites 0.6346, but 0.5 is more likely to be exactly a half than anything near it."""
    if expected.step is None:
        return False
    whole = expected.step == 1
    enough_figures = expected.figures >= (3 if _HUNDREDTH < expected.step <= 1 else 2)
    if expected.is_rounding_of(given):
        return fixed or ((enough_figures or error <= _HUNDREDTH) and (measured or not whole))
    copied_digits = given.step is None and 0 < abs(given.value) - abs(expected.value) < expected.step
    if copied_digits and error < _HUNDREDTH and not whole and expected.figures >= 4:
        return True  # The reference stops short, as 3.141 does of π.
    return measured and expected.figures >= 3 and not fixed and error <= MEASUREMENT_ERROR


def _is_degrees(scalar: Scalar) -> bool:
    return scalar.unit in ("°", "deg", "degree", "degrees")


def _is_radians(scalar: Scalar) -> bool:
    return scalar.unit.startswith("rad") or (not scalar.unit and "\\pi" in scalar.text)


def _scale(scalar: Scalar) -> Fraction:
    return _HUNDREDTH if re.match(r"%|per ?cent", scalar.unit) else multiplier(scalar.unit)
