"""The question file that a draft writes, for a person to edit. Their edits are never written over."""

import csv
import hashlib
import io
import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from markscheme.core.columns import whole_row
from markscheme.core.conversations import messages_of
from markscheme.core.errors import InputError
from markscheme.core.records import Question
from markscheme.features.schemes.column_names import MODEL_WRITTEN, SCHEME, WRITTEN_BY, named
from markscheme.features.schemes.marking import without_scheme_as_solution
from markscheme.reports.export import safe_cell

_SUFFIXES = (".csv", ".json", ".yaml", ".yml")


def require_writable(path: Path, our_own: Collection[str]) -> None:
    """`our_own` are the fingerprints of the files that drafts have written."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--output is {path}. End it in one of: {', '.join(_SUFFIXES)}.")
    try:
        is_someones = path.exists() and fingerprint(path.read_bytes()) not in our_own
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name another --output.") from error
    if is_someones:
        raise InputError(
            f"{path} has been edited, or is not a draft, so it is left as it is. "
            "Name another --output: schemes already drafted are not bought again."
        )


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def content_of(
    questions: Sequence[Question], drafts: Sequence[tuple[str, str] | None], model: str, path: Path
) -> bytes:
    """Each draft is a scheme, and what is wrong with it."""
    rows = [_row(question, draft, model) for question, draft in zip(questions, drafts, strict=True)]
    if path.suffix.lower() == ".json":
        return json.dumps(rows, indent=2, ensure_ascii=False).encode()
    if path.suffix.lower() != ".csv":
        return _as_yaml(rows).encode()
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    table: list[Sequence[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text).writerows(map(_cell, cells) for cells in table)
    return text.getvalue().encode("utf-8-sig")


def _row(question: Question, draft: tuple[str, str] | None, model: str) -> dict[str, Any]:
    known = whole_row(question)
    own = named(known, SCHEME)
    scheme, fault = draft or (next(filter(None, map(known.get, own)), ""), "")
    question = without_scheme_as_solution(question)
    is_a_conversation = question.history or question.later_turns
    solution = question.expected.get("by_turn") or question.expected.get("any_of") or question.solution
    row = {
        "question": messages_of(question, []) if is_a_conversation else question.text,
        "solutions" if isinstance(solution, list) else "solution": solution,
        "final answer": question.final_answer,
        "mark scheme": scheme,
        **{name: value for name, value in question.metadata.items() if name not in own},
        **(
            {WRITTEN_BY: f"{MODEL_WRITTEN}: {model}" if scheme else None, "to correct": fault or None}
            if draft
            else {}
        ),
        "image": question.image,
    }
    return {name: value for name, value in row.items() if value is not None}


def _cell(value: Any) -> Any:
    return safe_cell(json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value)


def _as_yaml(rows: list[dict[str, Any]]) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        """Writes text of several lines as a block, which is far easier to edit."""

    Dumper.add_representer(
        str,
        lambda dumper, text: dumper.represent_scalar(
            "tag:yaml.org,2002:str", text, "|" if "\n" in text else None
        ),
    )
    return yaml.dump(rows, Dumper=Dumper, allow_unicode=True, sort_keys=False, width=100)
