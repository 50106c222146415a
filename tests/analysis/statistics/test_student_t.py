import pytest
from scipy import stats

from markscheme.analysis.statistics.student_t import t_quantile


@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_the_quantile_equals_scipys(alpha):
    degrees = [*range(1, 260), 1_000, 10**6]
    assert [t_quantile(n, alpha) for n in degrees] == pytest.approx(
        stats.t.ppf(1 - alpha / 2, degrees), rel=1e-9
    )
