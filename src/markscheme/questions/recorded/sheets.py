"""Gather recorded answers in any order, then set them out by who gave them, question and repeat."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from markscheme.core.errors import InputError
from markscheme.core.records import Json, Recorded
from markscheme.core.text import printable, shorten
from markscheme.questions.label_spelling import folded
from markscheme.questions.limits import MOST_RECORDED, MOST_SHEETS
from markscheme.questions.spool import Spool

Numbers = NDArray[np.int64]
_ALIKE = 0.8
"""The share of the questions that must have as many answers, for those to be repeats."""
_MOST_REPEATS = 1_000
_NONE = -1


@dataclass(frozen=True, slots=True)
class AnswerSheet:
    answers: Sequence[tuple[Recorded, Json]]
    """Everyone's, each with the other columns of its row."""
    numbers: Numbers
    """Questions × repeats: where each of this sheet's is among them."""
    own_columns: Collection[str]

    def at(self, place: int) -> list[Recorded]:
        return [
            Recorded() if number == _NONE else self._answer(number) for number in self.numbers[place].tolist()
        ]

    def _answer(self, number: int) -> Recorded:
        answer, columns = self.answers[number]
        own = {name: value for name, value in columns.items() if name in self.own_columns}
        if not (own and answer.replies):
            return answer
        *earlier, last = answer.replies
        return replace(answer, replies=[*earlier, replace(last, columns={**own, **last.columns})])


@dataclass(frozen=True, slots=True)
class Arrangement:
    questions: Numbers
    """For each place: the question's number, and from 0 which copy of it this is."""
    repeats: int
    numbers: dict[str, Numbers]
    """By who gave them: places × repeats."""


class Pile:
    def __init__(self) -> None:
        self.answers: Spool[tuple[Recorded, Json]] = Spool()
        self._givers: dict[tuple[str, str], int] = {}
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._given_by, self._given_to = array("q"), array("q")

    def add(self, file: str, who: str, question: int, answer: Recorded, columns: Json) -> None:
        who = who or _stem(file)
        self._spellings[folded(who)][who] += 1  # A hand-kept sheet spells one pupil in several ways.
        self._given_by.append(self._givers.setdefault((folded(who), file), len(self._givers)))
        self._given_to.append(question)
        self.answers.append((answer, columns))
        if len(self._givers) > MOST_SHEETS:
            raise InputError(
                f"{file}: more than {MOST_SHEETS:,} models or pupils answered, and each would get a run. "
                "Name the column that says who answered with --model-field, or use --model-field none."
            )
        _check_count(len(self.answers))

    def arranged(self, question_count: int, repeats: int | None) -> Arrangement:
        """An answer beyond the usual number goes to a copy of its question, so that none is lost."""
        to = np.array(self._given_to, np.int64)
        names, by = self._sheets(np.array(self._given_by, np.int64), to)
        order = np.argsort(by * question_count + to, kind="stable")
        _, starts, counts = np.unique(
            (by * question_count + to)[order], return_index=True, return_counts=True
        )
        earlier = np.empty_like(to)
        earlier[order] = np.arange(len(to)) - np.repeat(starts, counts)
        usual = int(np.bincount(counts).argmax())
        repeats = repeats or (min(usual, _MOST_REPEATS) if np.mean(counts == usual) >= _ALIKE else 1)
        copies = np.ones(question_count, np.int64)
        np.maximum.at(copies, to, earlier // repeats + 1)
        _check_count(len(names) * int(copies.sum()) * repeats)
        first_places = np.cumsum(copies) - copies
        numbers = np.full((len(names), copies.sum(), repeats), _NONE, np.int64)
        numbers[by, first_places[to] + earlier // repeats, earlier % repeats] = np.arange(len(to))
        originals = np.repeat(np.arange(question_count), copies)
        questions = np.stack([originals, np.arange(len(originals)) - first_places[originals]], axis=1)
        return Arrangement(questions, repeats, dict(zip(names, numbers, strict=True)))

    def _sheets(self, by: Numbers, to: Numbers) -> tuple[list[str], Numbers]:
        """One model's files are one sheet, unless they answer the same questions."""
        files_of = defaultdict(list)
        for (who, file), giver in self._givers.items():
            files_of[self._spellings[who].most_common(1)[0][0]].append((file, giver))
        names: dict[int, str] = {}
        for who, files in files_of.items():
            answered = [np.unique(to[by == giver]) for _, giver in files] if len(files) > 1 else []
            is_apart = answered and len(np.unique(np.concatenate(answered))) < sum(map(len, answered))
            are_stems_alike = len({_stem(file) for file, _ in files}) < len(files)
            for file, giver in files:
                trial = file if are_stems_alike else _stem(file)
                names[giver] = printable(shorten(who, 200) + (f" ({trial})" if is_apart else ""))
        distinct = list(dict.fromkeys(names[giver] for giver in sorted(names)))
        return distinct, np.array([distinct.index(names[giver]) for giver in sorted(names)])[by]


def _stem(file: str) -> str:
    stem = PurePath(file.removesuffix(".gz")).stem
    return PurePath(file).name if stem.isdecimal() else stem


def _check_count(count: int) -> None:
    if count > MOST_RECORDED:
        raise InputError(
            f"These files make more than {MOST_RECORDED:,} answers, counting those that a model lacks. "
            "Grade a part of them at a time."
        )
