"""The gate on a drop from the baseline: whether it is too large, and whether it could have been seen."""

import bisect
import math

import numpy as np

from markscheme.analysis.measures import Measure, read_amount
from markscheme.analysis.statistics.means import ROUNDING
from markscheme.analysis.statistics.paired import questions_needed
from markscheme.analysis.verdict import amount, aside, gap_text
from markscheme.api.gates.checks import Check, WorseQuestion, doubts, why_unfinished
from markscheme.api.gates.pairing import Pairing
from markscheme.core.errors import InputError
from markscheme.core.text import counted, printable, shorten
from markscheme.database import Database
from markscheme.database.questions import questions_at

_MOST_LISTED = 10
_TEXT_WIDTH = 100
_FEWEST_LOSSES = 6
"""With no wins, the sign test calls this many a clear drop."""
_SLACK = 1000 * ROUNDING


def is_no_worse(db: Database, pairing: Pairing, max_drop: str | None, terms: str) -> Check:
    run, measure = pairing.summaries[0].run, pairing.measure
    passed, reason = _verdict(pairing, _tolerated(max_drop, measure))
    falls = np.nan_to_num(pairing.before - pairing.after)
    worse = [at for at in np.argsort(-falls, kind="stable").tolist() if falls[at] > _SLACK]
    listed = {int(pairing.positions[at]): at for at in worse[:_MOST_LISTED]}
    questions = questions_at(db, run.id, list(listed))
    worst = [
        WorseQuestion(
            id=questions[position].name,
            text=shorten(printable(questions[position].text), _TEXT_WIDTH),
            before=amount(measure, pairing.before[at]),
            after=amount(measure, pairing.after[at]),
        )
        for position, at in listed.items()
    ]
    return Check(
        run=run,
        gate="fail_if_worse_than",
        terms=terms,
        passed=passed,
        reason=reason,
        worse_count=len(worse),
        worst=worst,
    )


def _tolerated(typed: str | None, measure: Measure) -> float:
    value, is_share = read_amount(typed or "0", "--max-drop")
    size = value * measure.span if is_share else value
    if size and not measure.span / 10_000 <= size < measure.span:
        raise InputError(
            f"--max-drop is {typed}, but {measure.name} runs from {measure.scale.low:g} to "
            f"{measure.scale.high:g}. Give 0, or a drop from 0.01% to under 100% of that scale, such as 2%.",
            option="max_drop",
        )
    return size


def _verdict(pairing: Pairing, tolerated: float) -> tuple[bool, str]:
    measure, name, change = pairing.measure, pairing.baseline, pairing.change
    if why_not := next(filter(None, map(why_unfinished, pairing.summaries[1:])), None):
        return False, f"{name} cannot be a baseline yet: {why_not}"
    if change is None:
        return False, f"no question has a score both here and in {name}"
    is_below = change.value < 0
    is_clear_drop = is_below and pairing.is_clear
    passed = not (is_clear_drop and -change.value > tolerated + _SLACK)
    basis = f"on {counted(change.count, 'question')}{aside(pairing.left_out)}"
    gap = gap_text(measure, -change if is_below else change)
    reason = f"{measure.name} is {'below' if is_below else 'above'} {name}'s by {gap} {basis}"
    if not change.value and change.low is None:
        reason = f"{measure.name} is the same as {name}'s {basis}"
    elif not pairing.is_clear:
        reason += ", which is within noise"
    elif is_clear_drop and tolerated:
        reason += (
            f", which is {'within' if passed else 'more than'} the {_in_words(measure, tolerated)} tolerated"
        )
    notes = [_unmatched(pairing), "" if is_clear_drop else _too_few(pairing, tolerated, change.count)]
    return passed, doubts(measure, pairing.summaries) + "; ".join(filter(None, [reason, *notes]))


def _in_words(measure: Measure, size: float) -> str:
    return f"{100 * size:g} point{'s' * (size != 0.01)}" if measure.is_percentage else f"{size:g}"


def _unmatched(pairing: Pairing) -> str:
    shared = pairing.positions.size
    here, there = pairing.summaries[0].run.question_count - shared, pairing.baseline_size - shared
    if not (here or there):
        return ""
    counts = f"{counted(here, 'question')} here and {there:,} in {pairing.baseline}"
    return f"unmatched, and so not compared: {counts}"


def _too_few(pairing: Pairing, tolerated: float, count: int) -> str:
    measure = pairing.measure
    size = tolerated or measure.span
    needed = questions_needed(np.round(pairing.after - pairing.before, 12), size)
    # Runs that agree show no spread, and in right-or-wrong marks a drop brings a spread of its own.
    if needed is None or measure.is_rate:
        needed = max(needed or 0, _needed_for_losses(size / measure.span))
    if needed <= count or not (tolerated or count < _FEWEST_LOSSES):
        return ""
    if not tolerated:
        return "that is too few questions to detect even a large drop"
    return f"that is too few questions to detect a drop of {_in_words(measure, size)}: about {needed:,} would"


def _needed_for_losses(share: float) -> int:
    """The questions that show it four times in five, if this share of them fall from top to bottom."""
    from scipy.special import bdtr

    counts = range(_FEWEST_LOSSES, math.ceil(2 * _FEWEST_LOSSES / share))
    return counts[bisect.bisect_left(counts, True, key=lambda n: bdtr(_FEWEST_LOSSES - 1, n, share) <= 0.2)]
