"""Student's t quantile. Importing SciPy for it would add a sixth to every run's start-up time and memory."""

import functools
import math
from statistics import NormalDist

_SERIES_UP_TO = 200


@functools.cache
def t_quantile(degrees_of_freedom: int, alpha: float) -> float:
    """The t within which, either side of 0, all but `alpha` of the distribution lies."""
    n = degrees_of_freedom
    if n > _SERIES_UP_TO:
        # Fisher's expansion about the normal quantile, which is exact to ten digits from here on.
        z = NormalDist().inv_cdf(1 - alpha / 2)
        terms = (
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return z + sum(term / n**power for power, term in enumerate(terms, 1))
    low, high = 0.0, math.pi / 2
    for _ in range(55):
        angle = (low + high) / 2
        low, high = (angle, high) if _share_within(angle, n) < 1 - alpha else (low, angle)
    return math.sqrt(n) * math.tan(low)


def _share_within(angle: float, n: int) -> float:
    """P(|T| < √n·tan(angle)), a finite series for whole n."""
    cosine, is_odd = math.cos(angle), n % 2
    term, series = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, n - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return 2 / math.pi * (angle + series) if is_odd else series
