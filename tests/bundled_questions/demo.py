"""The demo's answers, derived from each question's givens."""

from sympy import Eq, Integer, Polygon, Rational

from tests.bundled_questions.tools import solved, x


def addition():
    return Integer(17) + 26


def pencils():
    return Integer(12) * 4


def percentage():
    return Rational(25, 100) * 80


def rectangle_area():
    return Polygon((0, 0), (9, 0), (9, 4), (0, 4)).area


def add_equation():
    return solved(Eq(x + 7, 19), x)


def multiply_equation():
    return solved(Eq(6 * x, 42), x)
