"""What the derivations share. Solids are measured by integration, where the solutions quote formulas."""

from sympy import Point, Rational, acos, atan2, cos, deg, integrate, pi, rad, sin, solve, sqrt, symbols

k, p, q, t, x, y, z = symbols("k p q t x y z", real=True)
r = symbols("r", positive=True)
ORIGIN = Point(0, 0)
DIGITS = 50
TOLERANCE = 1e-30


def only(candidates):
    """Fails where a question has no answer, or more than one."""
    (candidate,) = candidates
    return candidate


def solved(equations, *unknowns):
    """The one solution: a value for one unknown, a tuple for several."""
    solution = only(solve(equations, unknowns, dict=True))
    values = tuple(solution[unknown] for unknown in unknowns)
    return values if len(values) > 1 else values[0]


def chance(event, outcomes):
    outcomes = list(outcomes)
    return Rational(sum(1 for outcome in outcomes if event(outcome)), len(outcomes))


def heading(degrees):
    """A point of the unit circle. Numerical: SymPy takes minutes over exact forms of awkward angles."""
    return cos(rad(degrees)).evalf(DIGITS), sin(rad(degrees)).evalf(DIGITS)


def angle_at(vertex, first, second):
    """In degrees."""
    one, other = (atan2(end[1] - vertex[1], end[0] - vertex[0]).evalf(DIGITS) for end in (first, second))
    return deg(acos(cos(one - other))).evalf(DIGITS)


def apex(base, left, right):
    """The point above the x-axis that is `left` from the origin and `right` from (base, 0)."""
    return Point(solved([x**2 + r**2 - left**2, (x - base) ** 2 + r**2 - right**2], x, r))


def cone(radius, height):
    """A profile: the distance from the axis at x, and where x ends."""
    return radius * x / height, height


def cylinder(radius, length):
    return radius + 0 * x, length


def hemisphere(radius):
    return sqrt(radius**2 - x**2), radius


def volume(solid):
    profile, end = solid
    return integrate(pi * profile**2, (x, 0, end))


def curved_area(solid):
    profile, end = solid
    squared = (profile**2 * (1 + profile.diff(x) ** 2)).simplify()
    return integrate(2 * pi * sqrt(squared).subs(x, t), (t, 0, end))
