"""Gather a run's free checks from --check and from the questions' columns, and try each before it counts."""

import re
from collections.abc import Sequence
from pathlib import Path

from markscheme.core.columns import variable_name
from markscheme.core.errors import InputError
from markscheme.core.records import Json, Question, Spec
from markscheme.core.text import read_text, shorten
from markscheme.questions.columns import check_columns

_COLUMN = re.compile(r"\s*\{\{\s*([^{}]+?)\s*\}\}\s*")
_ANY_JSON = "{}"


def checks_spec(typed: Sequence[str], questions: Sequence[Question]) -> Spec | None:
    columns = check_columns(dict.fromkeys(name for question in questions for name in question.metadata))
    if not (typed or columns):
        return None
    from markscheme.evaluators.checks import Checks, UnusableCheck

    checks = [_read(check) for check in typed]
    named = {variable_name(check.get("column", "")) for check in checks}
    checks += [
        {"kind": kind, "column": name} for name, kind in columns.items() if variable_name(name) not in named
    ]
    for check in checks:
        evaluator = Checks([check])
        for question in questions if evaluator.columns else questions[:1]:
            try:
                evaluator.wanted_of(question)
            except UnusableCheck as fault:
                place = f"{question.source_file}, '{check.get('column')}' of '{shorten(question.text, 40)}'"
                raise InputError(
                    f"{place if evaluator.columns else '--check'}: {fault}. Correct it."
                ) from None
    return {"kind": "checks", "checks": checks}


def _read(typed: str) -> Json:
    kind, _, value = typed.partition(":")
    if kind not in ("contains", "matches", "json") or not (value or kind == "json"):
        raise InputError(
            f"--check is {shorten(typed, 60)!r}. Give contains:TEXT, matches:PATTERN, json or json:FILE; "
            "or after the colon, a {{ column }}.",
            option="check",
        )
    if column := _COLUMN.fullmatch(value):
        return {"kind": kind, "column": column[1]}
    if kind == "json" and not value.lstrip().startswith("{"):
        value = read_text(Path(value).expanduser()) if value else _ANY_JSON
    return {"kind": kind, "value": value}
