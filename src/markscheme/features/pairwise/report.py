"""Preferences for people: the tables, the caveats, and the verdict in a sentence."""

from markscheme.analysis.statistics.means import Estimate
from markscheme.analysis.tables import Analysis
from markscheme.analysis.verdict import joined
from markscheme.core.text import counted
from markscheme.features.pairwise.figures import (
    Preferences,
    Verdicts,
    leanings,
    preferences_among,
    preferences_in,
)
from markscheme.reports.grid import ABSENT, Grid, figure, filled, percent, with_range
from markscheme.reports.task_reports import TaskReport


def section_grids(analysis: Analysis) -> list[Grid]:
    return grids(preferences_among(analysis.db, [results.run for results in analysis.results]))


def grids(preferences: Preferences) -> list[Grid]:
    if not preferences.pairs:
        return []
    return filled(make(preferences) for make in (_win_rates, _ratings, _lengths, _judges))


def verdict(preferences: Preferences) -> str:
    name = preferences.name_of
    judged = [both for both in zip(preferences.pairs, preferences.is_clear, strict=True) if both[0].win_rate]
    if not judged:
        return "No pair of answers has a verdict yet."
    if preferences.ratings:
        leader = preferences.runs[next(iter(preferences.ratings))]
        own = [(pair, is_clear) for pair, is_clear in judged if leader.id in (pair.a.id, pair.b.id)]
        rivals = {
            "is preferred to": [pair.b for pair, is_clear in own if is_clear and pair.a.id == leader.id],
            "cannot be told apart from": [
                pair.b if pair.a.id == leader.id else pair.a for pair, is_clear in own if not is_clear
            ],
            "loses to": [pair.a for pair, is_clear in own if is_clear and pair.b.id == leader.id],
        }
        clauses = [
            f"it {verb} {joined([name(run) for run in runs], 'or' if 'cannot' in verb else 'and')}"
            for verb, runs in rivals.items()
            if runs
        ]
        return "; ".join([f"{name(leader)} has the highest rating", *clauses]) + "."
    return " ".join(
        f"{name(pair.a)} {'is preferred to' if is_clear else 'cannot be told apart from'} {name(pair.b)}, "
        f"with a win rate of {percent(rate)} on {counted(rate.count, 'question')}."
        for pair, is_clear in judged
        if (rate := pair.win_rate)
    )


def caveats(preferences: Preferences) -> list[str]:
    """Whatever the win rates leave out."""

    def where(count: dict[str, int]) -> str:
        return joined([f"{number:,} for {pair}" for pair, number in count.items() if number])

    pairs = {
        f"{preferences.name_of(pair.a)} against {preferences.name_of(pair.b)}": pair
        for pair in preferences.pairs
    }
    counts = {
        "Answers left out, as the other run has none to the same question and reference": {
            name: pair.left_out for name, pair in pairs.items()
        },
        "Verdicts that failed, and count in no rate": {
            name: pair.counts["failed"] for name, pair in pairs.items()
        },
        "Not judged yet, so `markscheme pairwise` on these runs may change the figures": {
            name: pair.counts["not_judged"] for name, pair in pairs.items()
        },
    }
    said = [f"{words}: {where(count)}." for words, count in counts.items() if any(count.values())]
    if len({frozenset(pair.judges) for pair in preferences.pairs}) > 1:
        said.append("These pairs had different judges or prompts, so their win rates are not like for like.")
    return said


def _names(preferences: Preferences, pair: Verdicts) -> list[str]:
    return [preferences.name_of(pair.a), preferences.name_of(pair.b)]


def _win_rates(preferences: Preferences) -> Grid:
    rows = [
        [
            *_names(preferences, pair),
            percent(pair.win_rate),
            *(f"{pair.counts[name]:,}" for name in ("wins", "ties", "losses", "failed")),
            "yes" if is_clear else "no",
        ]
        for pair, is_clear in zip(preferences.pairs, preferences.is_clear, strict=True)
    ]
    note = "A tie counts as half a win."
    note += " Each judge's verdict is counted." * any(len(pair.judges) > 1 for pair in preferences.pairs)
    note += " Clear allows for the number of pairs." * (len(rows) > 1)
    return Grid(
        title="Win rates, with 95% intervals",
        headers=["Run", "Against", "Win rate", "Wins", "Ties", "Losses", "Failed", "Clear"],
        rows=rows,
        text_columns=(0, 1),
        notes=[note, *caveats(preferences)],
    )


def _ratings(preferences: Preferences) -> Grid:
    rows = [
        [preferences.name_of(preferences.runs[run_id]), with_range(rating, ".0f"), f"{rating.count:,}"]
        for run_id, rating in preferences.ratings.items()
    ]
    notes = ["The average is 1000. A lead of 100 points means a win rate of 64%."]
    if others := len(preferences.pairs) - len(preferences.rated_pairs):
        notes.append(
            f"Leaves out {counted(others, 'pair')} with other judges, or no verdict that links it to these."
        )
    return Grid(
        title="Bradley–Terry ratings",
        headers=["Run", "Rating", "Questions"],
        rows=rows,
        notes=notes if rows else (),
    )


def _lengths(preferences: Preferences) -> Grid:
    def like(rate: Estimate | None) -> list[str]:
        return [percent(rate), f"{rate.count if rate else 0:,}"]

    rows = [
        [*_names(preferences, pair), _longer_won(pair), *like(pair.like_length_rate)]
        for pair in preferences.pairs
        if pair.win_rate
    ]
    return Grid(
        title="Does length decide?",
        headers=["Run", "Against", "Longer won", "Win rate at like length", "Questions"],
        rows=rows,
        text_columns=(0, 1),
        notes=["Longer won leaves out ties. Like length is within a fifth, in characters."] if rows else (),
    )


def _judges(preferences: Preferences) -> Grid:
    names, rows = [judge.name for judge in preferences.by_judge], []
    for judge, own in preferences.by_judge.items():
        if (found := leanings(own.pairs)).judged:
            name = judge.name + f" (prompt {judge.prompt_id})" * (names.count(judge.name) > 1)
            counts = (f"{count:,}" for count in (found.first_twice, found.second_twice))
            rows.append(
                [
                    name,
                    f"{found.judged:,}",
                    figure(found.position_rate, ".1%"),
                    *counts,
                    _longer_won(*own.pairs),
                ]
            )
    return Grid(
        title="Does position decide?",
        headers=["Judge", "Judged", "Follows position", "First twice", "Second twice", "Longer won"],
        rows=rows,
        notes=["A judge that names the same position in both orders gives a tie."] if rows else (),
    )


def _longer_won(*pairs: Verdicts) -> str:
    found = leanings(pairs)
    decided = found.longer_won + found.shorter_won
    return f"{found.longer_rate:.1%} of {decided:,}" if decided else ABSENT


def _own_grids(analysis: Analysis, _in_full: bool) -> list[Grid]:
    gone = Grid(title="", notes=["One of this pair's two runs has been deleted, so it has no figures."])
    return grids(preferences_in(analysis.db, [results.run for results in analysis.results])) or [gone]


REPORT = TaskReport(grids=_own_grids, replaces_scores=True, noun="comparison")
