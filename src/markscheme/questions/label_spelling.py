"""'Algebra', 'algebra' and 'Algebra.' are one topic, and must make one row in a breakdown."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from markscheme.core.records import Question
from markscheme.core.text import shorten
from markscheme.questions.findings import Remarks
from markscheme.questions.spool import like

_KEYS = ("topic", "difficulty")


def folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def in_one_spelling(questions: Sequence[Question], notices: Remarks) -> Sequence[Question]:
    """Each with its topic's and its difficulty's commonest spelling. If all have it, they are not copied."""
    labels = ((key, question.metadata.get(key)) for question in questions for key in _KEYS)
    usual: dict[tuple[str, str], str] = {}
    respelt: dict[tuple[str, str], str] = {}
    for (key, label), _ in Counter(pair for pair in labels if isinstance(pair[1], str)).most_common():
        if (commonest := usual.setdefault((key, folded(str(label))), str(label))) != label:
            respelt[key, str(label)] = commonest
            notices.add(f"The {key} '{shorten(str(label), 40)}' is counted as '{shorten(commonest, 40)}'.")

    def respell(question: Question) -> Question:
        own = ((key, str(question.metadata.get(key))) for key in _KEYS)
        changes = {pair[0]: respelt[pair] for pair in own if pair in respelt}
        return replace(question, metadata={**question.metadata, **changes}) if changes else question

    return like(questions, map(respell, questions)) if respelt else questions
