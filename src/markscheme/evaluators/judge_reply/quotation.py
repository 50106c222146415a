"""Telling a grade that the judge gave from one that it copied out of the student's answer."""

import re
from functools import cached_property

from markscheme.core.records import Criterion
from markscheme.evaluators.judge_reply.claims import NUMBER, Claim, number_in

_BETWEEN_WORDS = re.compile(r"[\W_]+")


class StudentText:
    def __init__(self, answer: str) -> None:
        self._text = answer.casefold()
        self._awarded: dict[Criterion, set[float]] = {}
        self._contained: dict[str, bool] = {}

    def is_source_of(self, claim: Claim) -> bool:
        """Equal scores do not make a quotation if the judge explains them in words of its own."""
        if not all(_words(criterion.name).split(" ")[1] in self._text for criterion, _ in claim.written):
            return False
        if self.contains(claim.source):
            return True
        return self.awards_scores_of(claim) and self.contains(claim.feedback)

    def awards_scores_of(self, claim: Claim) -> bool:
        return all(number_in(value, each) in self._awards(each) for each, value in claim.written)

    def _awards(self, criterion: Criterion) -> set[float]:
        if criterion not in self._awarded:
            name = r"[\W_]{0,3}".join(_words(criterion.name).split())
            found = re.findall(rf"{name}(?:[\W_]{{1,20}}score)?\W{{1,20}}?({NUMBER})", self._text)
            self._awarded[criterion] = set(map(float, found))
        return self._awarded[criterion]

    def contains(self, passage: str) -> bool:
        """Spacing, case and punctuation change in the quoting, so only the words are compared."""
        if passage not in self._contained:
            words = _words(passage)
            self._contained[passage] = words.isspace() or words in self._words
        return self._contained[passage]

    @cached_property
    def _words(self) -> str:
        return _words(self._text)


def _words(text: str) -> str:
    return f" {_BETWEEN_WORDS.sub(' ', text.casefold()).strip()} "
