"""Find the question that a row of recorded answers is about, among those of --data-dir."""

from collections.abc import Sequence
from typing import Any

from markscheme.core.records import Question
from markscheme.questions.columns import best
from markscheme.questions.findings import Unreadable
from markscheme.questions.label_spelling import folded

_ID = ("questionid taskid problemid qid", "id uniqueid sampleid uid", "questionnumber questionno number")
_SEVERAL = -1


def id_columns(names: list[str]) -> list[str]:
    """The likeliest first."""
    return [name for rank in _ID for name in best(names, (rank,))]


class QuestionIndex:
    def __init__(self, questions: Sequence[Question]) -> None:
        self._questions = questions
        self._by_id: dict[str, int] = {}
        self._by_text: dict[str, int] = {}
        for place, question in enumerate(questions):
            ids = {
                question.name,
                *(_as_id(question.metadata[name]) for name in id_columns([*question.metadata])[:1]),
            }
            for known, keys in ((self._by_id, ids), (self._by_text, _wordings(question))):
                for key in keys:
                    known[key] = _SEVERAL if key in known else place

    def place_of(self, given_id: Any, text: str) -> int:
        """Raises Unreadable. The text settles it, since another tool may number the questions afresh."""
        said = folded(text)
        if given_id is None and said not in self._by_text and said in self._by_id:
            given_id, said = said, ""  # A sheet's `question` is often just the question's number.
        by_text = self._by_text.get(said) if said else None
        by_id = None if given_id is None else self._by_id.get(_as_id(given_id))
        if by_text is not None and by_text != _SEVERAL:
            return by_text
        if by_id is not None and by_id != _SEVERAL:
            if any(said in wording or wording in said for wording in _wordings(self._questions[by_id])):
                return by_id
            raise Unreadable("has the id of one question and the text of another")
        raise Unreadable(
            "matches several questions" if _SEVERAL in (by_text, by_id) else "matches no question"
        )


def _wordings(question: Question) -> set[str]:
    """As it is sent; and without its options, or the passage before it."""
    asked = question.text.rpartition("\n\n")[0] if "options" in question.expected else question.text
    bare = asked.removeprefix(f"{question.columns.get('context')}\n\n")
    return {folded(text) for text in (question.text, asked, bare) if text}


def _as_id(value: Any) -> str:
    return folded(str(value)).removesuffix(".0")  # A spreadsheet may have made a number of it.
