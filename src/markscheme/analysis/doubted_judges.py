"""Judges that the checker plainly contradicts, whose scores must not be shown without saying so."""

from dataclasses import dataclass

import numpy as np

from markscheme.analysis.results import PASS_MARK, Flags, RunResults
from markscheme.analysis.statistics.means import rate_interval
from markscheme.core.text import counted

_LEAST_SHARE = 0.1
"""Of all the answers. Below it, the fault may as well be the checker's."""
_MOST_OF_ALL, _MOST_OF_A_SIDE = 0.25, 0.5
"""A judge is doubted once it surely contradicts this share of all marks, or of the right or wrong ones."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DoubtedJudge:
    evaluator_id: int
    name: str
    wrong: int
    passed_wrong: int
    right: int
    failed_right: int

    def __str__(self) -> str:
        sides = (
            (self.passed_wrong, f"passed {self.passed_wrong:,} of {counted(self.wrong, 'wrong answer')}"),
            (self.failed_right, f"failed {self.failed_right:,} of {counted(self.right, 'right answer')}"),
        )
        errors = " and ".join(words for count, words in sides if count)
        return f"Do not rely on the scores from {self.name}: by the checker's marks, it {errors}."


def doubted_judges(results: RunResults) -> list[DoubtedJudge]:
    doubted = []
    # A scheme may rightly give most marks to a wrong result, or few to a right one with no working.
    for judge in () if results.run.gives_shares else results.judges:
        is_known = ~np.isnan(judge.rightness + results.checked)
        is_right = is_known & (results.checked >= PASS_MARK)
        is_wrong = is_known & ~is_right
        differs = is_known & ((judge.rightness >= PASS_MARK) != is_right)
        is_plain = _surely_over(differs, is_known, _MOST_OF_ALL) or any(
            _surely_over(differs, side, _MOST_OF_A_SIDE) for side in (is_right, is_wrong)
        )
        if is_plain and differs.sum() >= _LEAST_SHARE * is_known.sum():
            doubted.append(
                DoubtedJudge(
                    evaluator_id=judge.evaluator.id,
                    name=judge.evaluator.name,
                    wrong=int(is_wrong.sum()),
                    passed_wrong=int((differs & is_wrong).sum()),
                    right=int(is_right.sum()),
                    failed_right=int((differs & is_right).sum()),
                )
            )
    return doubted


def _surely_over(differs: Flags, among: Flags, share: float) -> bool:
    rate = rate_interval(np.where(among, differs, np.nan))
    return bool(rate and (rate.low or 0) > share)
