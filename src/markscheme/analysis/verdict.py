"""A comparison's figures and its verdict, in words."""

from collections.abc import Sequence

from markscheme.analysis.comparison import Comparison, Pair
from markscheme.analysis.measures import Measure
from markscheme.analysis.statistics.means import Estimate
from markscheme.core.text import counted

_MOST_NAMED = 3


def amount(measure: Measure, value: float) -> str:
    """A score: '7.41', or '81.7%'."""
    return f"{value:.1%}" if measure.is_percentage else f"{value:.2f}"


def gap_text(measure: Measure, gap: Estimate) -> str:
    """'0.80 (0.31 to 1.29)', or for accuracy '8.0 points (3.1 to 12.9)'."""
    factor, form, unit = (100, "z.1f", " points") if measure.is_percentage else (1, "z.2f", "")
    size = f"{factor * gap.value:{form}}{unit}"
    if gap.low is None or gap.high is None:
        return size
    return f"{size} ({factor * gap.low:{form}} to {factor * gap.high:{form}})"


def aside(left_out: int) -> str:
    """To follow a score."""
    return f", with {counted(left_out, 'answer')} left out" if left_out else ""


def joined(names: Sequence[str], word: str = "and") -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def runs_by_id(ids: Sequence[int]) -> str:
    """'run 3', or 'runs 1, 2'."""
    return f"run{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}"


def verdict(comparison: Comparison) -> str:
    """One sentence: who shares first place, whom the leader beats and, where it is alone, who comes next."""
    measure, leader = comparison.measure, comparison.entries[0]
    if leader.score is None:
        return f"No answer has been given a score for {measure.name} yet."
    if not comparison.pairs:
        score = leader.score
        ends = [amount(measure, end) for end in (score.low, score.high) if end is not None]
        size = amount(measure, score.value) + (f" ({' to '.join(ends)})" if ends else "")
        return f"{leader.name} scores {size} on {counted(score.count, 'question')}{aside(leader.left_out)}."
    of_leader = [pair for pair in comparison.pairs if pair.a is leader]
    # In a race a beaten run stopped, so its few questions would make it seem tied with anyone.
    beaten = [pair for pair in comparison.pairs if pair.winner is pair.a and comparison.is_sequential]
    ties = [p for p in of_leader if p.gap and not p.winner and not any(p.b is lost.b for lost in beaten)]
    wins = [pair for pair in of_leader if pair.winner is leader]
    clauses = [_tie(ties)] if ties else []
    if wins:
        names = [pair.b.name for pair in wins[1:] if ties]
        rest = f"the other {len(names)}" if len(names) > 2 else " and ".join(names)
        clauses.append(_win(measure, wins[0]) + (f", and also {rest}" if rest else ""))
    if not ties and len(wins) > 1:
        second = next(pair for pair in comparison.pairs if (pair.a, pair.b) == (wins[0].b, wins[1].b))
        if second.gap and second.winner is not second.b:
            clauses.append(_win(measure, second) if second.winner else _tie([second]))
    for pair in of_leader:
        if pair.gap and not pair.winner and not any(pair is tie for tie in ties):
            clauses.append(_win(measure, next(lost for lost in beaten if lost.b is pair.b)))
    if unmatched := [pair.b.name for pair in of_leader if pair.gap is None]:
        clauses.append(f"{leader.name} has no scored question in common with {joined(unmatched, 'or')}")
    clauses += [f"{pair.b.name} beats {leader.name}" for pair in of_leader if pair.winner is pair.b]
    return "; ".join(dict.fromkeys(clauses)) + "."


def _win(measure: Measure, pair: Pair) -> str:
    win, gap = f"{pair.a.name} beats {pair.b.name}", pair.deciding
    if pair.through:
        return f"{win}, by way of {pair.through.name}"
    return win + (f" by {gap_text(measure, gap)}" if gap else "")


def _tie(pairs: Sequence[Pair]) -> str:
    counts = [pair.gap.count for pair in pairs if pair.gap]
    questions = f"on {'up to ' * (min(counts) < max(counts))}{counted(max(counts), 'question')}"
    name, others = pairs[0].a.name, [pair.b.name for pair in pairs]
    if len(pairs) == 1:
        return f"{name} and {others[0]} cannot be told apart {questions}"
    return f"{name} cannot be told apart from {joined(others, 'or')} {questions}"
