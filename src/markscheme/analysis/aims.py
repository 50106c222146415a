"""What the user wants a pick to be: within `--gap` of the best, or the cheapest that is `--good-enough`."""

from dataclasses import dataclass

from markscheme.analysis.measures import Measure, read_amount
from markscheme.core.errors import InputError

USUAL_GAP = 0.05
"""As a share of the scale: half a point in ten, or five points of accuracy."""


@dataclass(frozen=True, slots=True)
class WithinGap:
    gap: float


@dataclass(frozen=True, slots=True)
class GoodEnough:
    bar: float


Aim = WithinGap | GoodEnough
"""Either figure is on the score's own scale."""


def read_aim(measure: Measure, gap: str | None, good_enough: str | None) -> Aim | None:
    if good_enough is not None:
        return GoodEnough(_chosen_bar(measure, good_enough))
    return None if gap is None else WithinGap(chosen_gap(measure, gap))


def chosen_gap(measure: Measure, typed: str | None) -> float:
    """`--gap` on the score's own scale. A percentage is a share of that scale."""
    value, is_share = (USUAL_GAP, True) if typed is None else read_amount(typed, "--gap")
    gap = value * measure.span if is_share else value
    if not measure.span / 10_000 <= gap <= measure.span:
        raise InputError(
            f"--gap is {typed}, but a gap in {measure.name} is from {measure.span / 10_000:g} to "
            f"{measure.span:g}. Give one in that range, or a share of the scale such as 5%."
        )
    return gap


def _chosen_bar(measure: Measure, typed: str) -> float:
    (value, is_share), scale = read_amount(typed, "--good-enough"), measure.scale
    bar = scale.low + value * measure.span if is_share else value
    if not scale.low < bar <= scale.high:
        raise InputError(
            f"--good-enough is {typed}, but a bar for {measure.name} is above {scale.low:g} and at most "
            f"{scale.high:g}. Give one in that range, or a share of the scale such as 80%."
        )
    return bar
