"""Which run to use, in words for someone who will read nothing else. It claims only what was shown."""

from dataclasses import dataclass, replace

import numpy as np

from markscheme.analysis.aims import USUAL_GAP, GoodEnough, WithinGap, read_aim
from markscheme.analysis.comparison import Comparison, Entry, Pair, compare_runs
from markscheme.analysis.measures import Measure, shared_measures
from markscheme.analysis.pick_races import best_buy
from markscheme.analysis.picks import Finding, find_pick, own_aim
from markscheme.analysis.results import ACCURACY, OVERALL
from markscheme.analysis.statistics.means import present
from markscheme.analysis.summary import is_a_pilot
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import aside, joined, runs_by_id, verdict
from markscheme.core.text import counted

_TIMES = {2: "twice"} | {
    number: f"{word} times"
    for number, word in enumerate(("three", "four", "five", "six", "seven", "eight", "nine", "ten"), 3)
}
_MOST_OF_THE_QUESTIONS = 0.5
_MOST_UNMARKED = 0.1


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    pick: Entry | None = None
    advice: str
    grounds: str = ""
    """What was shown, about which questions, and how surely."""
    evidence: str = ""
    """The comparison's verdict, where the advice has not said it all."""

    def __str__(self) -> str:
        return f"{self.advice} {self.grounds}".strip()


def comparison_to_decide_by(
    analysis: Analysis, by: str | None = None, gap: str | None = None, good_enough: str | None = None
) -> Comparison:
    """By the usual score; or by accuracy, where no score or aim was chosen and every judge is in doubt."""
    comparison = compare_runs(analysis, by)
    measure, summaries = comparison.measure, analysis.summaries
    if by or gap or good_enough or comparison.is_sequential or own_aim(comparison) or len(summaries) < 2:
        return comparison
    is_marked = ACCURACY in shared_measures([summary.run for summary in summaries]) and all(
        summary.unmarked <= _MOST_UNMARKED * summary.answered for summary in summaries
    )
    if not (is_marked and measure.evaluator_ids <= _doubted(comparison)):
        return comparison
    return replace(compare_runs(analysis, ACCURACY), set_aside=measure)


def decide(comparison: Comparison, gap: str | None = None, good_enough: str | None = None) -> Decision:
    """With neither a gap nor a bar, by the runs' own; and failing that, by who is clearly best."""
    own = own_aim(comparison)
    aim = read_aim(comparison.measure, gap, good_enough) or own
    is_alone = len(comparison.entries) == 1
    if not comparison.entries[0].score or (is_alone and not isinstance(aim, GoodEnough)):
        return Decision(advice=verdict(comparison))
    if aim is None:
        pick, advice, grounds = _by_the_tests(comparison)
        evidence = verdict(comparison)
    else:
        found = find_pick(comparison, aim)
        advice, grounds = (
            _within_gap(comparison, found, aim)
            if isinstance(aim, WithinGap)
            else _good_enough(comparison, found, aim)
        )
        pick, grounds = found.pick, [*grounds, *_how_surely(comparison, found, is_own_aim=own in (None, aim))]
        evidence = f"For other questions like these: {verdict(comparison)}"
    if comparison.measure.is_rate and (settled := sum(e.summary.settled for e in comparison.entries)):
        grounds.append(f"A model marked {counted(settled, 'answer')} that the checker could not.")
    if comparison.set_aside:
        grounds.append("This goes by the checker's marks, since the judges' scores are in doubt.")
    if comparison.measure.evaluator_ids & _doubted(comparison):
        advice = f"A judge is in doubt, so check its grades before you act on this. {advice}"
    return Decision(pick=pick, advice=advice, grounds=" ".join(grounds), evidence=evidence)


def _by_the_tests(comparison: Comparison) -> tuple[Entry | None, str, list[str]]:
    measure, leader = comparison.measure, comparison.entries[0]
    scored = [entry for entry in comparison.entries if entry.score]
    is_open = any(entry.summary.owed or is_a_pilot(entry.run) for entry in comparison.entries)
    so_far = ["The runs are not finished, so this may change."] * is_open
    pairs = [pair for pair in comparison.pairs if pair.a is leader and pair.b.score]
    if not pairs:
        return None, f"Only {leader.name} has a score: {_profile(measure, leader)}.", so_far
    if not (unbeaten := [pair.b for pair in pairs if pair.winner is not leader]):
        # With no price, the runs may well be pupils.
        opening = f"Use {leader.name}" if leader.cost_per_thousand is not None else f"{leader.name} is best"
        advice = f"{opening}: {_profile(measure, leader)}.{_beside(measure, leader, scored[1])}"
        return leader, advice, ["Its lead is more than chance would explain.", *so_far]
    tied = [leader, *([entry for entry in unbeaten if entry.ranks[0] == 1] or unbeaten)]
    shared = max(present(leader.scores - entry.scores).size for entry in tied[1:])
    advice = (
        f"No clear winner: {leader.name} cannot be told apart from "
        f"{joined([entry.name for entry in tied[1:]], 'or')} on {counted(shared, 'question')}."
    )
    scores = {entry.run.id: entry.score.value for entry in tied if entry.score}
    buy = best_buy(scores, {entry.run.id: entry.cost_per_thousand for entry in tied})
    cheap = next(entry for entry in tied if entry.run.id == buy)
    if _is_nearly_as_good(measure, next((pair for pair in pairs if pair.b is cheap), None)):
        advice += (
            f" On price, choose {cheap.name}: {_profile(measure, cheap)}.{_beside(measure, cheap, leader)}"
        )
    else:
        rival = tied[1] if cheap is leader else cheap
        advice += f" {leader.name} scored {_profile(measure, leader)}.{_beside(measure, leader, rival)}"
    return None, advice, ["That does not make them equal: more questions could show a gap.", *so_far]


def _is_nearly_as_good(measure: Measure, pair: Pair | None) -> bool:
    """Whether the questions rule out more than a small gap to the leader. A few cannot, however they fell."""
    if not (pair and (gap := pair.deciding) and pair.a.score and pair.a.score.value > measure.scale.low):
        return False
    # Runs that agree on all of n questions may still differ on 3 in n of others.
    unseen = 3 / gap.count * measure.span
    return max(gap.value if gap.high is None else gap.high, unseen) <= USUAL_GAP * measure.span


def _within_gap(comparison: Comparison, found: Finding, aim: WithinGap) -> tuple[str, list[str]]:
    measure, pick = comparison.measure, found.pick
    claim = f"within {_points(measure, aim.gap)} of the best{_on_these(comparison)}"
    if pick is None:
        return f"No pick yet: no run has been shown to be {claim}.", [_what_is_missing(found)]
    rivals = [entry for entry in found.among if entry is not pick and entry.score]
    # The run that lasted longest is the closest rival, whatever the others scored on their few questions.
    rival = max(rivals, key=lambda e: (e.run.end, e.score and e.score.value), default=None)
    advice = f"Use {pick.name}: {_profile(measure, pick)}.{_beside(measure, pick, rival) if rival else ''}"
    grounds = [f"{pick.name} is {claim}."]
    if (pick.run.horizon or 0) > _MOST_OF_THE_QUESTIONS * pick.run.question_count:
        grounds.append("Close rivals take most of the questions to tell apart, so stopping saves little.")
    return advice, grounds


def _good_enough(comparison: Comparison, found: Finding, aim: GoodEnough) -> tuple[str, list[str]]:
    measure, pick = comparison.measure, found.pick
    bar = f"{_level(measure, aim.bar)}{_on_these(comparison, names_the_score=False)}"
    scored = [entry for entry in found.among if entry.score]
    short = [entry.name for entry in found.short if entry.score]
    fell = [f"{joined(short)} {'falls' if len(short) == 1 else 'fall'} short."] if short else []
    if not found.is_decided:
        advice = f"No pick yet: it is not clear which run is the cheapest to reach {bar}."
        return advice, [*fell, _what_is_missing(found)]
    best = max(scored, key=lambda entry: entry.score.value if entry.score else 0, default=None)
    if pick is None:
        nearest = f" The nearest is {best.name}: {_profile(measure, best)}." if best else ""
        return f"No run reaches {bar}.{nearest}", []
    # A dearer run's few answers say nothing about its score.
    rival = _beside(measure, pick, best) if best and best is not pick and best.run.end >= pick.run.end else ""
    others = [entry for entry in scored if entry is not pick and entry not in found.short]
    unpriced = [entry.name for entry in (pick, *others) if entry.cost_per_thousand is None]
    if len(found.among) == 1 or pick.cost_per_thousand is None:
        grounds = [f"{pick.name} reaches {bar}.", *fell]
    else:
        grounds = [f"At the prices measured, {pick.name} is the cheapest run to reach {bar}.", *fell]
    if unpriced and others:
        grounds.append(f"The price of {joined(unpriced)} is unknown, so another run may be cheaper.")
    return f"Use {pick.name}: {_profile(measure, pick)}.{rival}", grounds


def _how_surely(comparison: Comparison, found: Finding, *, is_own_aim: bool) -> list[str]:
    if not found.is_decided:
        return []
    said = []
    if len(found.among) < len(comparison.entries):
        said.append(f"This is only among {runs_by_id([e.run.id for e in found.among])}, started together.")
    if unscored := [entry.name for entry in found.among if not entry.score]:
        said.append(f"Set aside, with no score: {joined(unscored)}.")
    if left_out := sum(entry.left_out for entry in found.among if entry.score):
        said.append(f"This leaves out {counted(left_out, 'answer')} with no score, which could change it.")
    if found.is_certain:
        return [*said, "Other questions could give another result."]
    said.append("It was decided on part of the answers: at most 1 such decision in 20 is wrong.")
    if found.pick and found.pick.run.end < found.pick.run.question_count:
        said.append("A score at an early stop tends to flatter the pick.")
    if not is_own_aim:
        said.append(
            "The runs were started with another --gap or --good-enough, so this is a second try, "
            "with its own 1 in 20 chance of being wrong."
        )
    return [*said, "Other questions could give another result."]


def _what_is_missing(found: Finding) -> str:
    if any(entry.summary.owed or is_a_pilot(entry.run) for entry in found.among):
        return "The runs are not finished; --resume continues them."
    flag = "--gap" if isinstance(found.aim, WithinGap) else "--good-enough"
    return f"The runs stopped too early to say. To buy what is missing, resume them with this {flag}."


def _doubted(comparison: Comparison) -> set[int]:
    return {doubt.evaluator_id for entry in comparison.entries for doubt in entry.summary.doubted_judges}


def _on_these(comparison: Comparison, *, names_the_score: bool = True) -> str:
    measure, count = comparison.measure, comparison.question_count
    score = (
        f"the judges' {measure.name} grade"
        if measure.is_judged and not measure.is_percentage
        else measure.name
    )
    return f" in {score}" * names_the_score + (
        f" on these {count:,} questions" if count > 1 else " on this question"
    )


def _profile(measure: Measure, entry: Entry) -> str:
    """'84% right, $0.54 per 1,000 answers'."""
    if not entry.score:
        return "no score"
    is_part = entry.run.end < entry.run.question_count and entry.score.count < entry.run.question_count
    tried = f" on the {counted(entry.score.count, 'question')} tried" * is_part
    score = f"{_level(measure, entry.score.value)}{tried}{aside(entry.left_out)}"
    if (price := entry.cost_per_thousand) is None:
        return score
    figure = (
        f"{price:,.2f}"
        if price >= 0.1 or not price
        else np.format_float_positional(price, 2, fractional=False)
    )
    return f"{score}, ${figure} per 1,000 answers"


def _level(measure: Measure, value: float) -> str:
    """'84% right', '71.5% of the marks', '8.4 of 10 from the judges'."""
    if measure.is_percentage:
        return f"{_plain(100 * value, 1)}% {'right' if measure.is_rate else f'of the {measure.name}'}"
    source = " from the judges" if measure.name == OVERALL else f" for {measure.name}"
    return f"{_plain(value, 2)} of {measure.scale.high:g}{source}"


def _points(measure: Measure, gap: float) -> str:
    size = _plain(100 * gap, 1) if measure.is_percentage else _plain(gap, 2)
    if size == "0":
        size = np.format_float_positional(100 * gap if measure.is_percentage else gap, 1, fractional=False)
    return f"{size} point{'s' * (size != '1')}"


def _beside(measure: Measure, pick: Entry, rival: Entry) -> str:
    """' Y scored 2 points more at nine times the price.' On the questions that both have."""
    if not (gaps := present(rival.scores - pick.scores)).size:
        return ""
    lead = round(float(gaps.mean()), 9)
    scored = f"{_points(measure, abs(lead))} {'more' if lead > 0 else 'less'}" if lead else "the same"
    return f" {rival.name} scored {scored}{_at_price(rival.cost_per_thousand, pick.cost_per_thousand)}."


def _at_price(price: float | None, other: float | None) -> str:
    if price is None or other is None:
        return "" if other is None else " at an unknown price"
    if not (price and other):
        return " at a higher price" if price else " for nothing" if other else ""
    ratio = price / other
    if ratio < 0.9:
        return f" at {ratio:.0%} of the price" if ratio >= 0.01 else " at under 1% of the price"
    if ratio <= 1.1:
        return " at about the same price"
    times = round(ratio, 1 if ratio < 3 else 0)
    return f" at {_TIMES.get(int(times) if times.is_integer() else 0, f'{_plain(times, 1)} times')} the price"


def _plain(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".rstrip("0").rstrip(".")
