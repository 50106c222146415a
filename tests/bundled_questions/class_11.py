"""Class 11's answers, derived from each question's givens."""

from itertools import accumulate, combinations, count, permutations, product

from sympy import (
    Circle,
    Curve,
    Ellipse,
    Eq,
    FiniteSet,
    I,
    Interval,
    Line,
    Point,
    Rational,
    Reals,
    atan2,
    conjugate,
    cos,
    expand,
    limit,
    oo,
    pi,
    rad,
    sin,
    solve,
    solveset,
    sqrt,
    symbols,
    tan,
)
from sympy.calculus.util import continuous_domain, function_range
from sympy.stats import DiscreteUniform, E, variance
from sympy.utilities.iterables import multiset_permutations

from tests.bundled_questions.tools import ORIGIN, chance, only, p, q, r, solved, t, x, y


def _quadrant(number, angles):
    return only(angle for angle in angles if (number - 1) * pi / 2 < angle < number * pi / 2)


def set_difference():
    first = FiniteSet(*(n for n in range(-20, 20) if n**2 < 20))
    return first - FiniteSet(*range(-2, 7 + 1))


def domain():
    return continuous_domain(sqrt(12 + x - x**2) / sqrt(x + 1), x, Reals)


def three_clubs():
    regions = dict(zip(["", "m", "c", "d", "mc", "md", "cd", "mcd"], symbols("n:8"), strict=True))
    counts = {"": 120, "m": 65, "c": 52, "d": 40, "mc": 24, "md": 18, "cd": 15, "mcd": 7}
    sizes = solve(
        [
            Eq(sum(size for region, size in regions.items() if set(clubs) <= set(region)), total)
            for clubs, total in counts.items()
        ]
    )
    return [sizes[regions[""]], sum(sizes[regions[club]] for club in "mcd")]


def rational_range():
    return function_range((x**2 + x + 4) / (x**2 - x + 4), x, Reals)


def arc_length():
    return Curve((18 * cos(t), 18 * sin(t)), (t, 0, rad(140))).length


def compound_angles():
    a = _quadrant(2, solve(Eq(sin(x), Rational(8, 17))))
    b = _quadrant(3, solve(Eq(cos(x), Rational(-3, 5))))
    return [sin(a + b), cos(a - b)]


def half_angle():
    return tan(_quadrant(3, solve(Eq(cos(x), Rational(-7, 25)))) / 2)


def sums_of_sines():
    # The two unit vectors are where the unit circles about the origin and about their sum cross.
    total = Point(Rational(5, 4), Rational(1, 2))
    first, second = (atan2(end.y, end.x) for end in Circle(ORIGIN, 1).intersection(Circle(total, 1)))
    return [cos(first - second), sin(first + second)]


def factor_limit():
    return limit((x**2 + 2 * x - 15) / (x**2 - 9), x, 3, "+-")


def quotient_rule():
    return ((3 * x**2 - 1) / (x + 2)).diff(x).subs(x, 1)


def trigonometric_limit():
    return limit((cos(3 * x) - cos(7 * x)) / (x * sin(4 * x)), x, 0, "+-")


def limit_constants():
    top, bottom = sqrt(p * x + q) - 3, x**2 - 4
    by_lhopital = (top.diff(x) / bottom.diff(x)).subs(x, 2)
    return list(solved([top.subs(x, 2), Eq(by_lhopital, Rational(5, 24))], p, q))


def complex_quotient():
    return (7 + 4 * I) / (2 - I)


def double_inequality():
    middle = (5 - 3 * x) / 2
    return solveset(middle > -7, x, Reals) & solveset(middle <= 4, x, Reals)


def juice_blend():
    percent, added = (240 * 15 + 40 * x) / (240 + x), Interval(0, oo)
    return solveset(percent >= 20, x, added) & solveset(percent <= 25, x, added)


def conjugate_equation():
    number = x + I * y
    solutions = solve(expand(number**2 + 4 * conjugate(number) - 5).as_real_imag(), [x, y], dict=True)
    return [len(solutions), sum(abs(number.subs(solution)) ** 2 for solution in solutions)]


def book_choice():
    return len(list(product(combinations(range(8), 3), combinations(range(6), 2))))


def letter_arrangements():
    words = ["".join(letters) for letters in multiset_permutations("PARALLEL")]
    return [len(words), sum("LL" not in word for word in words)]


def constant_term():
    return expand((2 * x**2 - 1 / x) ** 9).coeff(x, 0)


def multiples_of_fifteen():
    numbers = (int("".join(map(str, digits))) for digits in permutations([0, 1, 2, 3, 4, 5, 6], 5))
    return sum(number >= 10**4 and number % 15 == 0 for number in numbers)


def geometric_sum():
    first, ratio = solved([Eq(p * q ** (3 - 1), 20), Eq(p * q ** (6 - 1), 160)], p, q)
    return sum(first * ratio**n for n in range(9))


def sum_of_squares():
    first, ratio = solved([Eq(p / (1 - q), 20), Eq(p**2 / (1 - q**2), 100)], p, q)
    assert abs(ratio) < 1
    return [first, ratio]


def two_means():
    larger = r + 30
    return larger.subs(r, solved(Eq((r + larger) / 2, sqrt(r * larger) + 3), r))


def adjusted_progression():
    givens = [Eq(p + p * q + p * q**2, 57), Eq(p * q - p, p * q**2 - 3 - p * q)]
    first, ratio = only((a, b) for a, b in solve(givens, [p, q]) if a < a * b < a * b**2)
    sums = accumulate(first * ratio**n for n in count())
    return [ratio, next(n for n, total in enumerate(sums, 1) if total > 5000)]


def perpendicular_line():
    line = Line(2 * x + 5 * y - 7, x=x, y=y).perpendicular_line(Point(4, -1))
    return Eq(y, solved(line.equation(x, y), y))


def ellipse():
    curve = 16 * x**2 + 36 * y**2 - 576
    shape = Ellipse(ORIGIN, max(solve(curve.subs(y, 0))), max(solve(curve.subs(x, 0))))
    low, high = sorted(solve(curve.subs(x, shape.foci[0].x)))
    return [shape.eccentricity, high - low]


def reflection():
    point = Point(7, 1)
    return tuple(Line(3 * x - 2 * y + 7, x=x, y=y).projection(point) * 2 - point)


def circle_chord():
    first, second = Point(-1, 8), Point(11, 4)
    bisector = Line(first, second).perpendicular_line(first.midpoint(second))
    centre = only(bisector.intersection(Line(x + 2 * y - 10, x=x, y=y)))
    circle = Circle(centre, centre.distance(first))
    start, end = circle.intersection(Line(3 * x + 4 * y + 1, x=x, y=y))
    return [circle.radius, start.distance(end)]


def neither_event():
    both = Rational("0.12")
    givens = [Eq(p + both, Rational("0.45")), Eq(q + both, Rational("0.3")), Eq(p + q + both + x, 1)]
    return solved(givens, p, q, x)[-1]


def dispersion():
    observation = DiscreteUniform("observation", [4, 7, 9, 12, 13, 15])
    return [E(abs(observation - E(observation))), variance(observation)]


def every_colour():
    return chance(lambda beads: len(set(beads)) == 3, combinations("r" * 5 + "b" * 4 + "g" * 3, 4))


def remaining_group():
    # The whole variance is the mean variance within the groups plus the variance between them.
    share = Rational(20, 50)
    mean = Eq(share * 50 + (1 - share) * x, 56)
    spread = Eq(share * (16 + (50 - 56) ** 2) + (1 - share) * (y + (x - 56) ** 2), 55)
    return list(solved([mean, spread], x, y))
