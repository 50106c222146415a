"""Choose among the questions: --where, then --limit, then --sample."""

import heapq
import re
from collections.abc import Sequence

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.records import Question
from markscheme.core.text import digest, shorten
from markscheme.questions.findings import some
from markscheme.questions.label_spelling import folded

_FILE = "source_file"


def select(questions: Sequence[Question], options: QuestionOptions) -> Sequence[int]:
    """The places of those chosen."""
    places: Sequence[int] = range(len(questions))
    for (key, wanted), values in conditions(options.where).items():
        places = _matching(questions, places, key, values, wanted)
    places = places[: options.limit]
    if options.sample is None:
        return places
    # Ranking by a hash makes a larger sample contain a smaller one, whatever the order of the files.
    return sorted(
        heapq.nsmallest(options.sample, places, key=lambda at: digest([options.seed, questions[at].name]))
    )


def conditions(where: Sequence[str]) -> dict[tuple[str, bool], list[str]]:
    """Values for one key are alternatives; different keys must all hold."""
    found: dict[tuple[str, bool], list[str]] = {}
    for condition in where:
        if not (match := re.fullmatch(r"([^=]+?)(!?)==?(.*)", condition, re.DOTALL)):
            raise InputError(f"--where {condition!r} is not KEY=VALUE or KEY!=VALUE, such as topic=Algebra.")
        found.setdefault((folded(match[1]), not match[2]), []).append(match[3])
    return found


def _values(question: Question, key: str) -> list[str]:
    if key == _FILE:
        parts = question.source_file.split("/")
        return ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]
    found = [value for name, value in question.metadata.items() if folded(name) == key]
    return [str(item) for value in found for item in (value if isinstance(value, list) else [value])]


def _matching(
    questions: Sequence[Question], places: Sequence[int], key: str, values: list[str], wanted: bool
) -> list[int]:
    held = [_values(questions[place], key) for place in places]
    present = sorted({value for own in held for value in own})
    if not present:
        keys = sorted({name for question in questions for name in question.metadata} | {_FILE})
        raise InputError(f"--where names '{key}', which no question has. Choose from: {some(keys, 20)}.")
    known = set(map(folded, present))
    for value in values:
        if folded(value) not in known:
            listing = some([shorten(one, 40) for one in present], 20)
            raise InputError(f"--where {key}={value} matches no question. '{key}' is one of: {listing}.")
    named = set(map(folded, values))
    kept = [at for at, own in zip(places, held, strict=True) if named.isdisjoint(map(folded, own)) != wanted]
    if not kept:
        raise InputError(f"--where {key}!={values[0]} leaves no question. Loosen it.")
    return kept
