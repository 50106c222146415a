"""Whether two numbers, expressions or equations are the same. Plain numbers never reach a child."""

import re
from dataclasses import replace
from fractions import Fraction

from markscheme.evaluators.final_answer import tolerance
from markscheme.evaluators.final_answer.children import POOL, Kind, Outcome, OutOfTime
from markscheme.evaluators.final_answer.notation import outermost, squeezed
from markscheme.evaluators.final_answer.prose import words
from markscheme.evaluators.final_answer.quantities import Number, read_number
from markscheme.evaluators.final_answer.units import is_unit_symbol
from markscheme.evaluators.final_answer.values import Scalar, Verdict

CPU_SECONDS = 5.0
"""For all the symbolic work on one answer."""

_NAME = re.compile(
    r"(?:\\(?:angle|triangle|Delta) ?)?(?:[A-Za-z]|[A-Z]+|\\[a-zA-Z]+(?:\{\w+\})?)(?: ?_ ?(?:\{[^{}]*\}|\w))?"
    r"(?:\^\{-1\}|'+)? ?(?:\([^()]*\))?|\\frac\{d[^{}]*\}\{d[^{}]*\}|d[a-z]/d[a-z]"
)
_FUNCTION_OF = re.compile(r"[A-Za-z]\(([a-z])\)")
_STILL_TO_WORK_OUT = re.compile(r"\\(?:int|sum|prod|lim)(?![a-z])")
_MEASURES = re.compile(
    r"\d ?(?:[ck]?m|k?g|m?[lL]|s|h)\b|met(?:re|er)|gram|lit(?:re|er)|second|hour"
    r"|\b(?:area|volume|length|width|height|distance|perimeter|mass|weigh\w*|speed|long|far|tall|high|wide)\b"
)
_ASKS_FOR_FACTORS = re.compile(r"\b[Ff]actor(?:i[sz]e\b| completely| the |:| \$)")


class ScalarComparison:
    """Raises OutOfTime once its symbolic work has used its allowance."""

    def __init__(self, question: str) -> None:
        self._question = question
        self._seconds = CPU_SECONDS

    def same(self, expected: Scalar, given: Scalar) -> Verdict:
        if self._is_unfinished(expected.text, given.text):
            return False
        if _is_curve(expected) or (expected.name in ("x", "y") and _is_rearranged(expected, given)):
            if not given.name and "x" in given.text and "y" in expected.name and expected.name != "y":
                given = replace(given, name="y")  # A curve may be given as its function of x.
            if not given.name or words(given.name):
                return False
            return self.related("equation", (expected.name, expected.text), (given.name, given.text))
        if _is_curve(given) and given.text == "0":
            return False
        given = _with_same_argument(expected, given)
        expected, given = self._unit_apart(expected, given), self._unit_apart(given, expected)
        verdict = self._amounts(expected, given)
        if not verdict and expected.rounded and read_number(given.text):
            return self._amounts(Scalar(expected.rounded, expected.unit), given)
        return verdict

    def related(self, kind: Kind, expected: tuple[str, str], given: tuple[str, str]) -> Verdict:
        """Whether two equations or inequalities, each given as its two sides, say the same."""
        first, second = (f"({left})-({right})" for left, right in (expected, given))
        return squeezed(first) == squeezed(second) or self._ask(kind, first, second).same

    def _unit_apart(self, scalar: Scalar, other: Scalar) -> Scalar:
        """12m is a product, unless it is set beside a plain amount and m is no variable of the question."""
        match = re.fullmatch(r"(-?[\d.,]+)(([a-zA-Z]{1,2})(?:\^\{\d\}|/[a-z]+(?:\^\{\d\})?)?)", scalar.text)
        if scalar.unit or not match or not is_unit_symbol(match[3]) or not read_number(other.text):
            return scalar
        is_variable = re.search(
            rf"(?<![\w'/{{])(?<!\d )(?<!\bin ){match[3]}\b(?! [a-z]{{3}})", self._question
        )
        is_measured = other.unit or "." in match[1] or _MEASURES.search(self._question)
        return replace(scalar, text=match[1], unit=match[2]) if is_measured and not is_variable else scalar

    def _is_unfinished(self, expected: str, given: str) -> bool:
        """A copy of the question has the right value, and is no answer."""
        if _STILL_TO_WORK_OUT.search(given) and not _STILL_TO_WORK_OUT.search(expected):
            return True
        if "(" in expected and _ASKS_FOR_FACTORS.search(self._question):
            return _is_sum(given) and not _is_sum(expected)
        return False

    def _amounts(self, expected: Scalar, given: Scalar) -> Verdict:
        if squeezed(expected.text + expected.unit) == squeezed(given.text + given.unit):
            return True
        factors = tolerance.conversions(expected, given, self._question)
        if not factors:
            return False
        first, second = read_number(expected.text), read_number(given.text)
        if first is None or second is None:
            if 1 in factors and squeezed(expected.text) == squeezed(given.text):
                return True
            outcome = self._ask("value", expected.text, given.text)
            if outcome.same is None or (outcome.same and 1 in factors):
                return outcome.same
            first, second = first or _computed(outcome.decimals[0]), second or _computed(outcome.decimals[1])
        if first is None or second is None:
            return False
        return any(
            tolerance.accepts(first, second, factor, expected.unit, self._question) for factor in factors
        )

    def _ask(self, kind: Kind, first: str, second: str) -> Outcome:
        if self._seconds <= 0:
            raise OutOfTime
        outcome = POOL.compare(kind, _for_algebra(first), _for_algebra(second), self._seconds)
        self._seconds -= outcome.seconds
        # An answer that cannot be read is wrong, but only against a reference that can be.
        return replace(outcome, same=False) if list(outcome.readable) == [True, False] else outcome


def _for_algebra(text: str) -> str:
    if number := read_number(text):
        return rf"\frac{{{number.value.numerator}}}{{{number.value.denominator}}}"
    text = re.sub(r"(?<![\d.])([\d.]++)°", r"(\1*\\pi/180)", text)
    # Unit vectors are written with and without hats.
    return re.sub(r"\\(?:hat|vec) ?(?:\{([ijk])\}|([ijk]))", r" \1\2", text).replace("*", r" \cdot ")


def _computed(decimal: str | None) -> Number | None:
    """A value from the child, unless its exponent is so large that writing it out would itself hang."""
    if decimal is None or re.search(r"e[-+]\d{4}", decimal):
        return None
    return Number(Fraction(decimal), computed=True)


def _is_sum(text: str) -> bool:
    return bool(re.search(r"[-+]", outermost(text)[1:]))


def _is_curve(scalar: Scalar) -> bool:
    """An equation that is itself the answer, unlike 'a + b = 7', where the 7 is."""
    if not scalar.name or words(scalar.name) or _NAME.fullmatch(scalar.name):
        return False
    if _STILL_TO_WORK_OUT.search(scalar.name):
        return False
    letters = set(re.findall("[a-zA-Z]", re.sub(r"\\[a-zA-Z]+", "", scalar.name)))
    return bool(letters & set("xyz")) or (bool(letters) and scalar.text == "0")


def _is_rearranged(expected: Scalar, given: Scalar) -> bool:
    """Whether 'y = …' has been answered with an equation of another form."""
    return _is_curve(given) or {expected.name, given.name} == {"x", "y"}


def _with_same_argument(expected: Scalar, given: Scalar) -> Scalar:
    """f(m) = 2m is the same function as f(n) = 2n."""
    ours, theirs = _FUNCTION_OF.fullmatch(expected.name), _FUNCTION_OF.fullmatch(given.name)
    if not ours or not theirs or re.search(rf"(?<![\\a-z]){ours[1]}(?![a-z])", given.text):
        return given
    return replace(given, text=re.sub(rf"(?<![\\a-z]){theirs[1]}(?![a-z])", ours[1], given.text))
