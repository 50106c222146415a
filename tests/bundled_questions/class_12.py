"""Class 12's answers, derived from each question's givens."""

from itertools import combinations, permutations, product

from sympy import (
    E,
    Eq,
    Function,
    Integral,
    Interval,
    Line3D,
    Matrix,
    Point3D,
    Rational,
    acos,
    asin,
    atan,
    cos,
    dsolve,
    exp,
    integrate,
    limit,
    log,
    maximum,
    minimum,
    pi,
    sin,
    solve,
    sqrt,
    symbols,
    tan,
)
from sympy.solvers.simplex import lpmax, lpmin

from tests.bundled_questions.tools import DIGITS, chance, k, p, q, r, solved, t, x, y, z

f = Function("f")


def principal_values():
    return asin(-sqrt(3) / 2) + acos(-1 / sqrt(2)) + atan(1 / sqrt(3))


def equivalence_classes():
    numbers = range(1, 14 + 1)
    pairs = {(m, n) for m, n in product(numbers, repeat=2) if (m**2 - n**2) % 5 == 0}
    return [len({frozenset(n for n in numbers if (m, n) in pairs) for m in numbers}), len(pairs)]


def inverse_function():
    return solved(Eq((4 * y + 1) / (y - 3), x), y)


def inverse_of_large_angles():
    return asin(sin(8)) + acos(cos(11)) + atan(tan(5))


def matrix_product():
    return Matrix([[2, -1], [3, 4]]) * Matrix([[1, 5], [-2, 0]])


def matrix_equation():
    unknown = Matrix(2, 2, symbols("u:4"))
    return unknown.subs(solve(unknown * Matrix([[3, 5], [1, 2]]) - Matrix([[4, -1], [1, 3]])))


def adjoint_determinant():
    matrix = Matrix([[1, 2, 0], [3, -1, 2], [0, 1, 1]])
    return [matrix.det(), (2 * matrix.adjugate()).det()]


def dependent_system():
    rows = Matrix([[1, 2, 1, 4], [2, 5, 3, 11], [1, 4, p, q]])
    minors = [rows[:, list(columns)].det() for columns in combinations(range(4), 3)]
    p_value, q_value = solved(minors, p, q)
    equations = rows.subs({p: p_value, q: q_value}) * Matrix([x, y, z, -1])
    return [p_value, q_value, solved([*equations, x + y + z - 6], x, y, z)]


def greatest_value():
    return lpmax(5 * x + 4 * y, [x + y <= 9, 2 * x + y <= 14, x >= 0, y >= 0])[0]


def least_value():
    return lpmin(6 * x + 5 * y, [2 * x + y >= 12, x + y >= 9, x + 3 * y >= 15, x >= 0, y >= 0])[0]


def workshop_plan():
    # Whole stools and shelves, so this also shows that relaxing the problem loses nothing.
    plans = [(m, n) for m in range(60) for n in range(14 + 1) if 2 * m + 3 * n <= 60 and 3 * m + 2 * n <= 65]
    stools, shelves = max(plans, key=lambda plan: 400 * plan[0] + 500 * plan[1])
    ties = [Rational(400 * (stools - m), n - shelves) for m, n in plans if n > shelves]
    return [400 * stools + 500 * shelves, min(ties)]


def chain_rule():
    return log(x**2 + 3 * x + 6).diff(x).subs(x, 2)


def continuity():
    from_right = limit((sqrt(1 + 8 * x) - 1) / x, x, 0, "+")
    return [from_right, solved(Eq(limit((exp(k * x) - 1) / (3 * x), x, 0, "-"), from_right), k)]


def parametric_curve():
    across, up = r**2 + 1, r**3 - 6 * r
    explicit = up.subs(r, solved(Eq(across, x), r))
    return explicit.diff(x, 2).subs(x, across.subs(r, 2))


def absolute_extrema():
    cubic, interval = 2 * x**3 - 9 * x**2 - 24 * x + 5, Interval(-2, 6)
    return [maximum(cubic, x, interval), minimum(cubic, x, interval)]


def cheapest_tank():
    width, length = r, 2 * r
    height = 48 / (width * length)
    cost = 450 * width * length + 100 * 2 * (width + length) * height
    assert cost.diff(r, 2).is_positive
    best = solved(cost.diff(r), r)
    return [height.subs(r, best), cost.subs(r, best)]


def power_rule():
    return integrate(3 * sqrt(x) - 2 / x**2, (x, 1, 4))


def by_parts():
    return integrate(x**3 * log(x), (x, 1, E))


def partial_fractions():
    return integrate((3 * x + 7) / ((x + 1) * (x + 3)), (x, 0, 1))


def enclosed_area():
    gap = (x + 4) - (x**2 - 2 * x)
    return abs(integrate(gap, (x, *solve(gap))))


def symmetric_integral():
    # There is no elementary antiderivative, so this one is by quadrature.
    return Integral(x * sin(x) ** 3 / (3 + cos(x) ** 2), (x, 0, pi)).evalf(DIGITS)


def separable():
    return dsolve(Eq(f(x).diff(x), 3 * x**2 * f(x)), ics={f(0): 5}).rhs


def integrating_factor():
    return dsolve(Eq(x * f(x).diff(x) + 3 * f(x), 10 * x**2), ics={f(1): 5}).rhs


def brine_tank():
    litres = 100 + (4 - 2) * t
    salt = dsolve(Eq(f(t).diff(t), Rational("0.2") * 4 - 2 * f(t) / litres), ics={f(0): 0}).rhs
    return salt.subs(t, 30)


def projection():
    return Matrix([4, -1, 5]).dot(Matrix([2, -3, 6]).normalized())


def triangle_in_space():
    a, b, c = Point3D(1, 0, 2), Point3D(3, 1, 1), Point3D(0, 3, 4)
    return a.distance(b) * Line3D(a, b).distance(c) / 2


def foot_of_perpendicular():
    point = Point3D(7, 4, 3)
    foot = Line3D(Point3D(1, -2, 3), direction_ratio=[2, 1, -2]).projection(point)
    return [tuple(foot), point.distance(foot)]


def skew_lines():
    on_l = Matrix([2, 0, -1]) + p * Matrix([1, 2, 2])
    on_m = Matrix([6, 8, -3]) + q * Matrix([2, -1, 1])
    squared = (on_l - on_m).dot(on_l - on_m)
    nearest = solve([squared.diff(p), squared.diff(q)])
    return [tuple(on_l.subs(nearest)), sqrt(squared.subs(nearest))]


def independent_events():
    return solved(Eq((1 - Rational(2, 7)) * (1 - p), 1 - Rational(3, 5)), p)


def late_parcel():
    late_parcels = "X" * 50 * 2 + "Y" * 30 * 5 + "Z" * 20 * 8  # Out of ten thousand sent.
    return chance(lambda depot: depot == "Z", late_parcels)


def different_faces():
    return chance(lambda dice: sum(dice) == 9, permutations(range(1, 6 + 1), 3))


def moved_counters():
    box_a, box_b = "r" * 4 + "b" * 3, "r" * 2 + "b" * 4
    outcomes = [(moved, drawn) for moved in combinations(box_a, 2) for drawn in (*box_b, *moved)]
    moved_before_red = [moved for moved, drawn in outcomes if drawn == "r"]
    return [
        Rational(len(moved_before_red), len(outcomes)),
        chance(lambda moved: "b" not in moved, moved_before_red),
    ]
