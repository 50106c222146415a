"""The child process: read two LaTeX expressions with SymPy, and say whether they are the same.

It is run as a script and never imported, so it imports nothing from markscheme. A request and its
reply are one line of JSON each. The process ends when its input closes, and kills itself when a
request overruns, so it cannot outlive its parent by more than one deadline.
"""

import contextlib
import faulthandler
import functools
import itertools
import json
import os
import random
import re
import signal
import sys
import time
from collections.abc import Iterator
from typing import Any

import sympy
from latex2sympy2_extended.latex2sympy2 import ConversionConfig, latex2sympy
from math_verify import verify
from sympy.core.function import AppliedUndef
from sympy.parsing import sympy_parser

MEMORY_BYTES = 1 << 30
DEEPEST = 15
SAMPLES = 6
_WHOLE_NUMBER_LETTERS = frozenset("klmnN")
_CONSTANT_LETTERS = frozenset("cCkK")
_CONVERSION = ConversionConfig(lowercase_symbols=False)

Expression = Any
"""SymPy has no type annotations."""


def _number_only(text: str, *_: object, **__: object) -> Expression:
    """Stands in for SymPy's `parse_expr`, which hands any string that reaches `sympify` to `eval`."""
    if not re.fullmatch(r"[\d.]+(?:[eE][-+]?\d{1,4})?", text):
        raise ValueError("not a number")
    return sympy.Rational(text)


@functools.lru_cache(maxsize=512)
def _read(latex: str) -> Expression | None:
    depths = itertools.accumulate((each in "({") - (each in ")}") for each in latex)
    if max(depths, default=0) > DEEPEST:  # The parser takes seconds to fail on these.
        return None
    if "!!" in latex:  # The parser would take a double factorial for the factorial of a factorial.
        return None
    latex = re.sub(r"(?<![\w.])([\d.]++) ?(?=\()", r"\1 \\cdot ", latex)  # And 2(3) for the mixed number 5.
    try:
        expression = latex2sympy(latex, normalization_config=None, conversion_config=_CONVERSION)
        if not isinstance(expression, sympy.Expr):
            return expression
        expression = expression.replace(_is_product, _as_product).replace(_is_odd_root, _as_real_root)
        return expression.xreplace({sympy.Symbol("i"): sympy.I})
    except Exception:  # The parser raises a bare Exception for bad syntax.
        return None


def _is_product(node: Expression) -> bool:
    """The parser takes a(b) for a call, which only the usual names of functions are."""
    return isinstance(node, AppliedUndef) and len(node.args) == 1 and node.name not in ("f", "g")


def _as_product(node: Expression) -> Expression:
    return sympy.Symbol(node.name) * node.args[0]


def _is_odd_root(node: Expression) -> bool:
    """SymPy takes the complex cube root of -8, where a school takes -2."""
    return bool(
        node.is_Pow and node.exp.is_Rational and node.exp.q % 2 and node.exp.q > 1 and node.base.is_negative
    )


def _as_real_root(node: Expression) -> Expression:
    return (-1) ** (node.exp.p % 2) * (-node.base) ** node.exp


def _evaluated(expression: Expression) -> Expression | None:
    """The value to 60 digits, or None if it is not a finite number.

    What is left of an exact cancellation is noise that changes with the precision, however small or
    large the terms were. So no fixed tolerance is needed, and tiny numbers stay apart.
    """
    rough, fine = expression.evalf(30), expression.evalf(60, maxn=200)
    if not all(part.is_Number and part.is_finite for part in (*rough.as_real_imag(), *fine.as_real_imag())):
        return None
    return fine if abs(rough - fine) < abs(fine) / 10**15 else sympy.S.Zero


def _samples(*expressions: Expression) -> Iterator[list[Expression]]:
    """The expressions at fixed points: positive ones, unless a modulus makes the sign matter."""
    symbols = sorted(set().union(*(each.free_symbols for each in expressions)), key=str)
    signed = any(each.has(sympy.Abs) for each in expressions)
    generator = random.Random(0)  # noqa: S311 - the same points every time, not a secret
    for index in range(SAMPLES if symbols else 1):
        point = {}
        for place, symbol in enumerate(symbols):
            if str(symbol) in _WHOLE_NUMBER_LETTERS:
                point[symbol] = sympy.Integer(2 + index + (6 * place + 1) * generator.randrange(2) * place)
            else:
                sign = -1 if signed and (index + place) % 2 else 1
                point[symbol] = sympy.Rational(sign * generator.randrange(11, 97 * (index + 1)), 97)
        yield [each.subs(point).doit() for each in expressions]


def _same_value(first: Expression, second: Expression) -> bool | None:
    if first.doit() == second.doit():
        return True
    constant = sympy.Symbol("C")
    variables = (first.free_symbols | second.free_symbols) - {constant}
    antiderivatives = len(variables) == 1 and all(each.diff(constant) == 1 for each in (first, second))
    gaps = []
    for left, right in _samples(first, second):
        if left.is_infinite or right.is_infinite:
            if not first.free_symbols or not second.free_symbols:
                return False
        elif _evaluated(left) is not None and _evaluated(right) is not None:
            gaps.append(left - right)
    if not gaps:
        return None
    offset = gaps[0] if antiderivatives and len(gaps) > 1 else 0
    return all(_evaluated(gap - offset) == 0 for gap in gaps)


def _proportional(first: Expression, second: Expression, *, keep_sign: bool) -> bool | None:
    """Whether one is a constant multiple of the other, as the sides of equivalent relations are."""
    if not keep_sign:
        first, second = (sympy.together(each.doit()).as_numer_denom()[0] for each in (first, second))
    pairs = [pair for pair in _samples(first, second) if all(_evaluated(each) for each in pair)]
    if len(pairs) < 2:
        return _same_value(first, second)
    ratios = [left / right for left, right in pairs]
    if keep_sign and not ratios[0].evalf().is_positive:
        return False
    return all(_evaluated(ratio - ratios[0]) == 0 for ratio in ratios)


def _with_same_letters(first: Expression, second: Expression) -> Expression:
    """Rename a letter that is the writer's own choice: the n of nπ, or a constant of integration."""
    ours, theirs = first.free_symbols - second.free_symbols, second.free_symbols - first.free_symbols
    if len(ours) == len(theirs) == 1:
        letters = {str(symbol) for symbol in ours | theirs}
        periodic = letters <= _WHOLE_NUMBER_LETTERS and first.has(sympy.pi)
        if periodic or (letters <= _CONSTANT_LETTERS and len(first.free_symbols) > 1):
            return second.xreplace({theirs.pop(): ours.pop()})
    return second


def _compare(kind: str, first: Expression, second: Expression) -> bool | None:
    if not all(isinstance(each, sympy.Expr) and not each.is_Matrix for each in (first, second)):
        return bool(verify(first, second, float_rounding=30, timeout_seconds=None))
    second = _with_same_letters(first, second)
    if kind != "value":
        return _proportional(first, second, keep_sign=kind == "inequality")
    verdict = _same_value(first, second)
    if verdict is None:  # Unknown functions have no value at a point.
        return bool(verify(first, second, float_rounding=30, timeout_seconds=None))
    return verdict


def _decimal(expression: Expression) -> str | None:
    if not isinstance(expression, sympy.Expr) or expression.free_symbols:
        return None
    value = _evaluated(expression.doit())
    return str(value) if value is not None and value.is_Number else None


def _answer(kind: str, first: str, second: str) -> dict[str, Any]:
    texts = (first, second)
    expressions = [_read(text) for text in texts]
    reply: dict[str, Any] = {"readable": [each is not None for each in expressions]}
    # SymPy raises errors of every kind on odd input; each leaves the question undecided.
    with contextlib.suppress(Exception):
        if all(reply["readable"]):
            reply["same"] = _compare(kind, *expressions)
            natural = tuple(re.sub(r"\\log(?!\s*_)", r"\\ln", text) for text in texts)
            if not reply["same"] and natural != texts:  # Schools differ on the base of a bare log.
                reply["same"] = _compare(kind, *map(_read, natural))
            if not reply["same"] and kind == "value":
                reply["decimals"] = [_decimal(each) for each in expressions]
    return reply


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):  # macOS refuses this limit.
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


@contextlib.contextmanager
def _deadline(cpu_seconds: float, log: int) -> Iterator[None]:
    """End the process on overrun. Neither timer needs Python to be running, as it is not in a huge power.

    Processor time is what counts, so that a busy machine does not change a grade. The clock on the
    wall is a backstop, and the only timer on Windows.
    """
    faulthandler.dump_traceback_later(
        cpu_seconds * (4 if sys.platform == "win32" else 60), exit=True, file=log
    )
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    yield
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, 0)
    faulthandler.cancel_dump_traceback_later()


def main() -> None:
    sympy_parser.parse_expr = _number_only
    _limit_memory()
    _answer("value", r"\frac{x}{\sqrt{2}}", r"\sin(1.5)")  # Lazy imports are start-up, not a request's time.
    # Nobody reads the error stream after start-up, and nothing but replies may reach the other.
    replies, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    os.write(replies, b"ready\n")
    for line in sys.stdin.buffer:
        request, started = json.loads(line), time.process_time()
        with _deadline(request.pop("seconds"), nowhere):
            reply = _answer(**request)
        os.write(replies, json.dumps(reply | {"seconds": time.process_time() - started}).encode() + b"\n")


if __name__ == "__main__":
    main()
