"""'Algebra', 'algebra' and 'Algebra.' are one topic, and must make one row in a breakdown."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from markscheme.core.records import Question
from markscheme.core.text import shorten
from markscheme.questions.findings import Remarks


def folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def with_one_spelling(questions: Sequence[Question], notices: Remarks) -> list[Question]:
    """Each topic and difficulty takes its commonest spelling."""
    result = list(questions)
    for key in ("topic", "difficulty"):
        counts = Counter(label for question in result if isinstance(label := question.metadata.get(key), str))
        usual: dict[str, str] = {}
        for label, _ in counts.most_common():
            if usual.setdefault(folded(label), label) != label:
                notices.add(
                    f"The {key} '{shorten(label, 40)}' is counted as '{shorten(usual[folded(label)], 40)}'."
                )
        if len(usual) == len(counts):
            continue
        for index, question in enumerate(result):
            if isinstance(label := question.metadata.get(key), str):
                result[index] = replace(question, metadata={**question.metadata, key: usual[folded(label)]})
    return result
