"""Class 10's answers, derived from each question's givens."""

from itertools import count, product

from sympy import (
    Circle,
    Eq,
    FiniteSet,
    Line,
    Point,
    Rational,
    Segment,
    Triangle,
    asin,
    cos,
    discriminant,
    divisors,
    gcd,
    integrate,
    interpolate,
    lcm,
    pi,
    rad,
    roots,
    sin,
    solve,
    sqrt,
    tan,
)

from tests.bundled_questions.tools import (
    ORIGIN,
    apex,
    chance,
    cone,
    curved_area,
    cylinder,
    hemisphere,
    k,
    only,
    p,
    q,
    r,
    solved,
    t,
    volume,
    x,
    y,
)


def _grouped_mean(edges, frequencies):
    marks = [Rational(edges[n] + edges[n + 1], 2) for n in range(len(frequencies))]
    return sum(mark * weight for mark, weight in zip(marks, frequencies, strict=True)) / sum(frequencies)


def hcf_and_lcm():
    return [gcd(168, 308), lcm(168, 308)]


def greatest_divisor():
    return max(n for n in range(1, 796) if (447 % n, 588 % n, 796 % n) == (5, 10, 14))


def same_remainder():
    return next(n for n in count(10**4) if n % 18 == n % 28 == n % 45 == 7)


def pairs_with_hcf():
    candidates = product(divisors(5040), repeat=2)
    pairs = [(m, n) for m, n in candidates if m < n and gcd(m, n) == 12 and lcm(m, n) == 5040]
    return [len(pairs), min(map(sum, pairs))]


def linear_pair():
    return solved([Eq(4 * x + 3 * y, 11), Eq(5 * x - 2 * y, 31)], x, y)


def ratio_of_zeroes():
    alpha, beta = roots(3 * x**2 - 7 * x - 2)
    return alpha / beta + beta / alpha


def equal_roots():
    quadratic = (k - 1) * x**2 + 2 * (k + 1) * x + 9
    return FiniteSet(*solve(discriminant(quadratic, x))) - FiniteSet(*solve(quadratic.coeff(x, 2)))


def delayed_van():
    return solved(Eq(76 / r + Rational(24, 60) + (220 - 76) / (r + 12), 220 / r), r)


def nth_term():
    return interpolate([11, 18, 25], k).subs(k, 40)


def two_terms():
    term = interpolate([(6, 29), (15, 65)], k)
    return [term.subs(k, 1), sum(term.subs(k, n + 1) for n in range(25))]


def sum_with_remainder():
    return sum(n for n in range(200, 600) if n % 9 == 4)


def ratio_of_sums():
    # Only the ratio is given, so Q may be scaled to start at 1.
    first, second = p + (k - 1) * x, 1 + (k - 1) * y

    def total(term, n):
        return sum(term.subs(k, position + 1) for position in range(n))

    givens = [Eq(total(first, n) * (3 * n + 17), total(second, n) * (5 * n + 3)) for n in range(1, 6)]
    ratio = (first / second).subs(only(solve(givens, [p, x, y], dict=True)))
    return [ratio.subs(k, 12), solved(Eq(ratio, 1), k)]


def distance():
    return Point(-5, 4).distance(Point(7, -1))


def section_point():
    point = Point(x, y)
    return solved(list((point - Point(-7, 2)) * 2 - (Point(8, -8) - point) * 3), x, y)


def line_divides_segment():
    a, b = Point(-1, 2), Point(6, 9)
    crossing = only(Segment(a, b).intersection(Line(2 * x + y - 9, x=x, y=y)))
    return a.distance(crossing) / crossing.distance(b)


def circumcentre():
    circle = Circle((4, 6), (-4, 2), (7, -9))
    return [tuple(circle.center), circle.radius]


def parallel_segment():
    d, e, b = Point(6, 0), Point(6, 8), Point(6 + 9, 0)
    return b.distance(only(Line(d, e).parallel_line(b).intersection(Line(ORIGIN, e))))


def tangent_length():
    circle, point = Circle(ORIGIN, 20), Point(29, 0)
    return only({point.distance(only(circle.intersection(line))) for line in circle.tangent_lines(point)})


def incircle():
    b, c = ORIGIN, Point(18, 0)
    return b.distance(Line(b, c).projection(Triangle(apex(18, 13, 11), b, c).incenter))


def three_tangents():
    circle, point = Circle(ORIGIN, 15), Point(25, 0)
    tangents = circle.tangent_lines(point)
    third = only(circle.tangent_lines(only(circle.intersection(Segment(ORIGIN, point)))))
    a, b = (only(circle.intersection(line)) for line in tangents)
    c, d = (only(third.intersection(line)) for line in tangents)
    return [a.distance(b), c.distance(d)]


def standard_angles():
    return 8 * sin(rad(60)) ** 2 + 9 * tan(rad(30)) ** 2 - 4 * cos(rad(60)) * tan(rad(45))


def secant_plus_tangent():
    acute = asin(r)
    return solved(Eq(1 / cos(acute) + tan(acute), Rational(5, 2)), r)


def drone_height():
    return solved([Eq(y, x * tan(rad(30))), Eq(y, (140 - x) * tan(rad(45)))], x, y)[1]


def rising_balloon():
    def seen(seconds, degrees):
        return Eq(p * seconds - 24, q * tan(rad(degrees)))

    speed, away = solved([seen(0, -30), seen(40, 60)], p, q)
    return [speed, solved(seen(t, 45).subs({p: speed, q: away}), t)]


def sector_area():
    return integrate(r, (r, 0, 21), (t, 0, rad(80))).subs(pi, Rational(22, 7))


def minor_segment():
    return integrate(2 * sqrt(18**2 - x**2), (x, 18 * cos(rad(120) / 2), 18))


def buoy():
    pieces = [cylinder(6, 11), hemisphere(6), cone(6, 8)]
    return [sum(map(volume, pieces)), sum(map(curved_area, pieces))]


def ball_in_cone():
    radius = abs(Triangle(ORIGIN, (10, 24), (-10, 24)).inradius)
    return 2 * volume(hemisphere(radius)) / volume(cone(10, 24))


def numbered_tokens():
    return chance(lambda n: n % 4 == 0 or n % 7 == 0, range(1, 60 + 1))


def dice_product():
    return chance(lambda dice: dice[0] * dice[1] % 6 == 0, product(range(1, 6 + 1), repeat=2))


def grouped_mean_and_mode():
    edges, frequencies = [0, 10, 20, 30, 40, 50], [4, 9, 15, 7, 5]
    n = frequencies.index(max(frequencies))
    # The mode lies under the crossing of the lines from the tallest bar's corners to its neighbours'.
    rising = Line((edges[n], frequencies[n - 1]), (edges[n + 1], frequencies[n]))
    falling = Line((edges[n], frequencies[n]), (edges[n + 1], frequencies[n + 1]))
    return [_grouped_mean(edges, frequencies), only(rising.intersection(falling)).x]


def missing_frequencies():
    edges, frequencies = [0, 20, 40, 60, 80, 100], [6, x, 20, y, 9]
    shares = [min(1, max(0, Rational(54 - edges[n], edges[n + 1] - edges[n]))) for n in range(5)]
    below = sum(share * frequency for share, frequency in zip(shares, frequencies, strict=True))
    x_value, y_value = solved([Eq(sum(frequencies), 64), Eq(2 * below, 64)], x, y)
    return [x_value, y_value, _grouped_mean(edges, frequencies).subs({x: x_value, y: y_value})]
