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


def select(questions: list[Question], options: QuestionOptions) -> list[Question]:
    for (key, wanted), values in _conditions(options.where).items():
        questions = _matching(questions, key, values, wanted)
    questions = questions[: options.limit]
    if options.sample is None:
        return questions
    # Ranking by a hash makes a larger sample contain a smaller one, whatever the order of the files.
    ranks = [digest([options.seed, question.name]) for question in questions]
    chosen = heapq.nsmallest(options.sample, range(len(questions)), key=ranks.__getitem__)
    return [questions[index] for index in sorted(chosen)]


def _conditions(where: Sequence[str]) -> dict[tuple[str, bool], list[str]]:
    """Values for one key are alternatives; different keys must all hold."""
    conditions: dict[tuple[str, bool], list[str]] = {}
    for condition in where:
        if not (match := re.fullmatch(r"([^=]+?)(!?)==?(.*)", condition, re.DOTALL)):
            raise InputError(f"--where {condition!r} is not KEY=VALUE or KEY!=VALUE, such as topic=Algebra.")
        conditions.setdefault((folded(match[1]), not match[2]), []).append(match[3])
    return conditions


def _values(question: Question, key: str) -> list[str]:
    if key == _FILE:
        parts = question.source_file.split("/")
        return ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]
    found = [value for name, value in question.metadata.items() if folded(name) == key]
    return [str(item) for value in found for item in (value if isinstance(value, list) else [value])]


def _matching(questions: list[Question], key: str, values: list[str], wanted: bool) -> list[Question]:
    held = [_values(question, key) for question in questions]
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
    kept = [q for q, own in zip(questions, held, strict=True) if named.isdisjoint(map(folded, own)) != wanted]
    if not kept:
        raise InputError(f"--where {key}!={values[0]} leaves no question. Loosen it.")
    return kept
