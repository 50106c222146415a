"""Class 9's answers, derived from each question's givens."""

from sympy import (
    Circle,
    Eq,
    FiniteSet,
    Line,
    Point,
    Polygon,
    Rational,
    S,
    Sum,
    Triangle,
    cot,
    expand,
    groebner,
    interpolate,
    oo,
    pi,
    rad,
    radsimp,
    rem,
    roots,
    sqrt,
    tan,
)

from tests.bundled_questions.tools import (
    DIGITS,
    ORIGIN,
    TOLERANCE,
    angle_at,
    apex,
    cone,
    curved_area,
    heading,
    hemisphere,
    k,
    only,
    p,
    q,
    r,
    solved,
    volume,
    x,
    y,
    z,
)


def recurring_decimal():
    return Rational("0.2") + Sum(Rational(45, 10) / 100**k, (k, 1, oo)).doit()


def powers_and_surds():
    return [81 ** Rational(3, 4) * 32 ** Rational(-2, 5), (sqrt(50) + sqrt(98)) / sqrt(8)]


def rationalise():
    value = expand(radsimp((4 + sqrt(7)) / (3 - sqrt(7))))
    return [value.coeff(sqrt(7), 0), value.coeff(sqrt(7))]


def reciprocal_surds():
    value = (sqrt(7) + sqrt(3)) / (sqrt(7) - sqrt(3))
    return [value**2 + 1 / value**2, value**5 + 1 / value**5]


def remainder():
    return rem(2 * x**3 - 5 * x**2 + 4 * x + 9, x + 2)


def two_factors():
    cubic = x**3 + p * x**2 + q * x - 24
    return list(solved([rem(cubic, x - 2, x), rem(cubic, x + 3, x)], p, q))


def cubic_zeroes():
    return FiniteSet(*roots(2 * x**3 - 3 * x**2 - 23 * x + 12))


def symmetric_sums():
    givens = groebner([x + y + z - 7, x**2 + y**2 + z**2 - 29, x**3 + y**3 + z**3 - 142], x, y, z)
    assert givens.polys[-1].exclude().count_roots() == 3, "The question says that the numbers are real."
    return [givens.reduce(wanted)[1] for wanted in (x * y * z, (x * y) ** 2 + (y * z) ** 2 + (z * x) ** 2)]


def point_on_line():
    return solved(Eq(3 * x + 2 * y, 31).subs({x: k - 1, y: 2 * k + 3}), k)


def second_quadrant():
    x_axis, y_axis = Line(ORIGIN, (1, 0)), Line(ORIGIN, (0, 1))
    across = only(n for n in range(-9, 0) if y_axis.distance(Point(n, 0)) == 4)
    up = only(n for n in range(1, 10) if x_axis.distance(Point(0, n)) == 7)
    return across, up


def courier_charge():
    cost = interpolate([(3, 115), (8, 240)], x)
    return [cost.subs(x, 12), solved(Eq(cost, 465), x)]


def three_lines():
    lines = [Eq(x + 2 * y, 14), Eq(y, 3 * x), Eq(y, -3)]
    return abs(Triangle(*(solved([lines[n], lines[n - 1]], x, y) for n in range(3))).area)


def supplement():
    return solved(Eq(180 - x, 12 + 4 * (90 - x)), x)


def co_interior():
    angles = [3 * x + 14, 5 * x - 26]
    value = solved(Eq(sum(angles), 180), x)
    return max(angle.subs(x, value) for angle in angles)


def altitude_and_bisector():
    a, d = (0, 1), ORIGIN
    b, c = -cot(rad(74)).evalf(DIGITS), cot(rad(38)).evalf(DIGITS)
    ab, ac = sqrt(1 + b**2), sqrt(1 + c**2)
    e = ((b * ac + c * ab) / (ab + ac), 0)  # The bisector divides BC in the ratio AB : AC.
    return angle_at(a, d, e)


def isosceles_chain():
    def place(at_b):
        """A, D and C, with B at the origin, BC along the x-axis and AB = AD = 1."""
        across, up = heading(at_b)
        towards_a = heading(180 - 75 - at_b)
        return (across, up), (2 * across, 0), (across + up * towards_a[0] / towards_a[1], 0)

    at_b = only(n for n in range(1, 90) if abs(place(n)[2][0] - place(n)[1][0] - 1) < TOLERANCE)
    a, d, c = place(at_b)
    from_b, from_d = (tan(rad(angle / 2).evalf(DIGITS)) for angle in (S(at_b), angle_at(d, a, c)))
    across = from_d * d[0] / (from_d - from_b)
    return [at_b, angle_at((across, from_b * across), ORIGIN, d)]


def chord_distance():
    return solved(Eq(ORIGIN.distance(Point(S(30) / 2, r)), 17), r)


def rhombus_midpoints():
    across, up = Point(18, 0) / 2, Point(0, 80) / 2
    rhombus = Polygon(across, up, -across, -up)
    return [rhombus.perimeter, Polygon(*(side.midpoint for side in rhombus.sides)).perimeter]


def cyclic_diameter():
    a, b, d = heading(180), heading(0), heading(179)
    c = only(c for c in map(heading, range(1, 179)) if abs(angle_at(d, a, c) - 128) < TOLERANCE)
    return angle_at(a, b, c)


def parallel_chords():
    ends = [(-S(40) / 2, 0), (S(40) / 2, 0), (S(14) / 2, 9)]
    circle = Circle(*ends)
    assert circle.center.y < 0, "The question puts both chords on one side of the centre."
    return circle.radius


def three_sides():
    return Triangle(sss=(11, 25, 30)).area


def sides_in_ratio():
    ratio = (9, 10, 17)
    triangle = Triangle(sss=[Rational(108 * part, sum(ratio)) for part in ratio])
    return [triangle.area, min(2 * triangle.area / side.length for side in triangle.sides)]


def quadrilateral_plot():
    diagonal = Point(12, 0).distance(Point(0, 16))
    b, d = apex(diagonal, 12, 16), apex(diagonal, 21, 13)
    plot = Polygon(ORIGIN, (b.x, -b.y), (diagonal, 0), d)
    assert plot.is_convex()
    return plot.area


def trapezium():
    a, b = ORIGIN, Point(44, 0)
    d = Point(solved([x**2 + r**2 - 17**2, (x + 16 - b.x) ** 2 + r**2 - 25**2], x, r))
    c = d.translate(16)
    return [Polygon(a, b, c, d).area, max(a.distance(c), b.distance(d))]


def cone_surface():
    return curved_area(cone(9, 40))


def sphere_volume():
    radius = solved(Eq(2 * curved_area(hemisphere(r)), 900 * pi), r)
    return 2 * volume(hemisphere(radius))


def rolled_sector():
    radius = solved(Eq(2 * pi * r, 15 * rad(216)), r)
    return volume(cone(radius, solved(Eq(radius**2 + r**2, 15**2), r)))


def recast_bowl():
    inner, outer = hemisphere(6), hemisphere(9)
    rim = Circle(ORIGIN, 9).area - Circle(ORIGIN, 6).area
    height = solved(Eq(volume(cone(9, r)), volume(outer) - volume(inner)), r)
    return [curved_area(inner) + curved_area(outer) + rim, height]


def class_marks():
    marks = [17, 23, 29, 35]
    lowest, width = solved([Eq(x + (n + S.Half) * y, mark) for n, mark in enumerate(marks)], x, y)
    return lowest + (marks.index(29) + 1) * width


def histogram_height():
    return solved(Eq((35 - 15) * x / ((15 - 10) * 4), Rational(44, 8)), x)


def corrected_mean():
    others = solved(Eq((x + 73 + 45) / 25, 48), x)
    return (others + 37 + 54) / 25


def ordered_data():
    data = [S(6), S(11), x, x + 3, 2 * x - 5, y, S(34), S(41)]
    x_value, y_value = solved([Eq((data[3] + data[4]) / 2, 20), Eq(sum(data) / len(data), 22)], x, y)
    values = [item.subs({x: x_value, y: y_value}) for item in data]
    assert values == sorted(values)
    changed = sorted([*values[1:], 50])
    return [y_value, (changed[3] + changed[4]) / 2]
