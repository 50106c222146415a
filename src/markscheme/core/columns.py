"""The columns of a question and its answer, as variables in prompts and as an application's `row`."""

import difflib
import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from markscheme.core.errors import InputError
from markscheme.core.records import Answer, Question

CONTEXT = "context"
_MOST_NAMED = 20
_ID_COLUMNS = (
    *("id", "questionid", "taskid", "problemid", "qid", "uniqueid", "sampleid", "uid"),
    *("questionnumber", "questionno", "qno", "number"),
)


@lru_cache(maxsize=1024)
def variable_name(column: str) -> str:
    """'Reading level' is `reading_level`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", column[:200]).casefold()).strip("_")


def own_id(metadata: Mapping[str, Any]) -> str | None:
    """What a question's own file calls it, such as 'HumanEval/12'."""
    known = {variable_name(column).replace("_", ""): value for column, value in metadata.items()}
    return next((str(known[name]) for name in _ID_COLUMNS if known.get(name) not in (None, "")), None)


def row_of(question: Question) -> dict[str, Any]:
    """What a student may see."""
    return {**question.metadata, "question": question.text, **question.columns}


def whole_row(question: Question, answer: Answer | None = None) -> dict[str, Any]:
    """What an evaluator may see. An answer's own column hides its question's."""
    return {**row_of(question), **question.reference_columns, **(answer.columns if answer else {})}


def values_in(row: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """A column that this row leaves empty is empty text, so that `{% if hint %}` works."""
    known = {variable_name(column): value for column, value in row.items()} if names else {}
    found = {name: row[name] if name in row else known.get(variable_name(name)) for name in names}
    return {name: "" if value is None else value for name, value in found.items()}


def text_without(question: Question, names: Collection[str]) -> str:
    """A passage that a prompt places by itself is not sent a second time."""
    text = question.text
    for passage in filter(None, values_in(dict(question.columns), names).values()):
        text = text.replace(f"{passage}\n\n", "", 1).removesuffix(f"\n\n{passage}")
    return text


def as_words(value: Any) -> str:
    """A list of texts is so many paragraphs. Anything more intricate is JSON."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n\n".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def require_columns(names: Collection[str], columns: Iterable[str], user: str) -> None:
    """`user` is whatever reads them, such as 'The rubric'."""
    known = dict.fromkeys(map(variable_name, columns)) if names else {}
    for name in sorted(names):
        if variable_name(name) not in known:
            nearest = difflib.get_close_matches(variable_name(name), known, _MOST_NAMED, cutoff=0)
            raise InputError(
                f"{user} uses {{{{ {name} }}}}, and no question has such a column. "
                f"Add the column, or use one of: {', '.join(nearest)}."
            )
