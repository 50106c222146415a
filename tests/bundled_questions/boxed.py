"""Reads a worked solution's boxed answer, and compares it with a derived one.

The product's own checker is lenient about rounding and form, and is not what is on trial here.
"""

import re

from latex2sympy2_extended import latex2sympy
from sympy import Eq, Float, I, Interval, MatrixBase, Rational, Set, simplify, sympify

from tests.bundled_questions.tools import DIGITS, TOLERANCE, x, y

PART = re.compile(r"(?:,\\ )?\\text\{\(([a-z])\) \}")
_ENDS_WITH_BOX = re.compile(r"\\boxed\{([^$]*)\}\$\.?\Z")
_NAMES = {"i": I, "x": x, "y": y}


def boxed_text(solution):
    assert solution.count("\\boxed") == 1, "A solution has exactly one box."
    box = _ENDS_WITH_BOX.search(solution)
    assert box, "A solution ends with its box."
    return box[1]


def read(latex):
    """A list for an answer in parts, a tuple for a point, and otherwise a SymPy object."""
    if PART.match(latex):
        return [read(part.strip()) for part in PART.split(latex)[2::2]]
    if latex.startswith("(") and latex.endswith(")") and "," in latex:
        # The parser would take (1, 4) for an open interval, which no bundled answer is.
        return tuple(read(coordinate.strip()) for coordinate in latex[1:-1].split(","))
    value = latex2sympy(latex)
    exact = {decimal: Rational(str(decimal)) for decimal in value.atoms(Float)}
    return value.xreplace(exact | {symbol: _NAMES[symbol.name] for symbol in value.free_symbols})


def same(boxed, derived):
    if isinstance(derived, list | tuple):
        return type(boxed) is type(derived) and len(boxed) == len(derived) and all(map(same, boxed, derived))
    if isinstance(derived, MatrixBase):
        return isinstance(boxed, MatrixBase) and same(boxed.tolist(), derived.tolist())
    if isinstance(derived, Eq):
        return isinstance(boxed, Eq) and same(boxed.args, derived.args)
    if isinstance(derived, Interval):
        ends_match = isinstance(boxed, Interval) and same(boxed.args[:2], derived.args[:2])
        return ends_match and boxed.args[2:] == derived.args[2:]
    if isinstance(derived, Set):
        return getattr(boxed, "is_FiniteSet", False) and same(sorted(boxed.args), sorted(derived.args))
    difference = boxed - sympify(derived)
    if difference.free_symbols:
        return simplify(difference) == 0
    # A few derivations are numerical, and SymPy cannot reduce every exact form.
    return bool(abs(difference.evalf(DIGITS)) < TOLERANCE)
