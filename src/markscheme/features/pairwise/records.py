"""Preferences for programs: the JSON, and `preferences.csv`. Their keys and columns are public."""

import dataclasses
from collections.abc import Iterator

from markscheme.analysis.breakdowns import Record, spelt_out
from markscheme.analysis.tables import Analysis, Table
from markscheme.core.records import Json
from markscheme.features.pairwise.figures import Preferences, Verdicts, leanings, preferences_among
from markscheme.features.pairwise.report import caveats, verdict


def as_json(preferences: Preferences) -> Json:
    return {
        "verdict": verdict(preferences),
        "warnings": caveats(preferences),
        "pairs": [
            _pair_record(preferences, pair)
            | {
                "is_clear": is_clear,
                "judges": [{"evaluator": judge.name} | _figures(pair.of([judge])) for judge in pair.judges],
            }
            for pair, is_clear in zip(preferences.pairs, preferences.is_clear, strict=True)
        ],
        "ratings": [
            {"run": run_id, "label": preferences.name_of(preferences.runs[run_id])}
            | {"rating": rating.value, "low": rating.low, "high": rating.high}
            for run_id, rating in preferences.ratings.items()
        ],
        "judges": [
            {"evaluator": judge.name, "prompt": judge.prompt_id} | _leanings(*own.pairs)
            for judge, own in preferences.by_judge.items()
        ],
    }


def _pair_record(preferences: Preferences, pair: Verdicts) -> Record:
    names = {"a": preferences.name_of(pair.a), "b": preferences.name_of(pair.b)}
    ids = {"a_run": pair.a.id, "b_run": pair.b.id, "run": pair.run.id}
    return names | ids | {"left_out": pair.left_out} | _figures(pair)


def _figures(pair: Verdicts) -> Record:
    rate, like = pair.win_rate, pair.like_length_rate
    return {
        **pair.counts,
        "questions": rate.count if rate else 0,
        "win_rate": rate and rate.value,
        "low": rate and rate.low,
        "high": rate and rate.high,
        "like_length_questions": like.count if like else 0,
        **spelt_out("like_length_win_rate", like),
        **_leanings(pair),
    }


def _leanings(*pairs: Verdicts) -> Record:
    found = leanings(pairs)
    return dataclasses.asdict(found) | {
        "position_rate": found.position_rate,
        "longer_win_rate": found.longer_rate,
    }


def _rows(analysis: Analysis) -> Iterator[Record]:
    every = preferences_among(
        analysis.db, [results.run for results in analysis.results], with_former_judges=True
    )
    for judge, own in every.by_judge.items():
        rated = {pair.run.id for pair in own.rated_pairs}
        for pair in own.pairs:
            ratings = own.ratings if pair.run.id in rated else {}
            yield {
                **_pair_record(every, pair),
                "evaluator": judge.name,
                "prompt": judge.prompt_id,
                "on_panel": int(any(member.id == judge.id for member in pair.run.judges)),
                **spelt_out("a_rating", ratings.get(pair.a.id)),
                **spelt_out("b_rating", ratings.get(pair.b.id)),
            }


TABLE = Table(
    """
    a b evaluator wins losses ties failed win_rate low high questions not_judged left_out judged first_twice
    second_twice position_rate longer_won shorter_won longer_win_rate like_length_questions
    like_length_win_rate like_length_win_rate_low like_length_win_rate_high a_rating a_rating_low
    a_rating_high b_rating b_rating_low b_rating_high a_run b_run run prompt on_panel""",
    _rows,
)
