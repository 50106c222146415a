"""Records as rows, and rows as records."""

import dataclasses
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from markscheme.core.machine import now
from markscheme.core.records import (
    Grade,
    Job,
    Json,
    Question,
    Reply,
    ResponderSpec,
    Spec,
    Status,
    Turn,
    Usage,
)
from markscheme.core.text import numeric_digest, storable, storable_json
from markscheme.database import tables
from markscheme.database.writer import Row

QUESTION_FIELDS = [field.name for field in dataclasses.fields(Question)]
_NULL_IF_EMPTY = ("columns", "reference_columns")
QUESTION_COLUMNS = tuple(tables.questions.c[name] for name in QUESTION_FIELDS)


def question_values(question: Question, name: str) -> dict[str, Any]:
    values = {"name": name} | {field: getattr(question, field) for field in QUESTION_FIELDS}
    empty = dict.fromkeys(field for field in _NULL_IF_EMPTY if not values[field])
    hashed = {field: value for field, value in values.items() if field not in empty}
    return values | empty | {"id": numeric_digest(hashed)}


def question_from(row: Sequence[Any]) -> Question:
    """From a row that starts with QUESTION_COLUMNS."""
    stored = zip(QUESTION_FIELDS, row, strict=False)
    return Question(**{field: value for field, value in stored if value is not None})


def batch_values(created_at: datetime, **given: Any) -> dict[str, Any]:
    fresh = {"committed_nano": 0, "deleted_nano": 0, "epoch": 0, "stop_requested": False}
    usual = {"kind": "benchmark", "fingerprint": "", "seed": 0, "repeats": 1, "settings": {}}
    return {"created_at": created_at, **fresh, **usual, **given}


def run_values(
    batch_id: int | None, label: str, student: ResponderSpec, task: Spec, timestamp: datetime
) -> dict[str, Any]:
    return {
        "batch_id": batch_id,
        "label": label,
        "student_model": student.name,
        "timestamp": timestamp,
        "question_count": 0,
        "student": student.as_json(),
        "task": task,
    }


def answer_row(
    job: Job,
    status: Status,
    turns: Sequence[Turn],
    *,
    text: str | None = None,
    turns_stored: bool = True,
    cause: str | None = None,
    error: str | None = None,
) -> Row:
    replies = [turn.reply for turn in turns]
    first, last = (replies[0], replies[-1]) if replies else (Reply(text=""),) * 2
    return tables.student_answers, {
        **job.answer_key,
        "status": status.value,
        "cause": cause,
        "stored_at": now(),
        "is_to_redo": False,
        "turn_count": len(turns) if turns_stored else 0,
        # One turn cut short spoils the conversation, whichever turn it was.
        "finish_reason": "length" if any(reply.cut_off for reply in replies) else last.finish_reason,
        "host": last.host,
        "latency_seconds": _total([reply.latency_seconds for reply in replies]),
        "first_token_seconds": first.first_token_seconds,
        "prompt_tokens": _total([reply.usage.prompt_tokens for reply in replies]),
        "completion_tokens": _total([reply.usage.completion_tokens for reply in replies]),
        "error": error,
        "text": text and storable(text),
        "reasoning": "\n\n".join(reply.reasoning for reply in replies if reply.reasoning),
        "columns": storable_json(last.columns) or None,
    }


def turn_row(job: Job, number: int, turn: Turn) -> Row:
    return tables.turns, {
        **job.answer_key,
        "number": number,
        "stored_at": now(),
        "finish_reason": turn.reply.finish_reason,
        "observation": storable_json(turn.observation),
        "sent": storable_json(turn.sent),
        "reply": dataclasses.asdict(turn.reply),
    }


def reply_from(stored: Json) -> Reply:
    return Reply(**{**stored, "usage": Usage(**stored["usage"])})


def turn_from(row: Any) -> Turn:
    return Turn(sent=row.sent, reply=reply_from(row.reply), observation=row.observation)


def grade_rows(
    job: Job,
    question_version: int,
    grade: Grade,
    *,
    cause: str | None = None,
    raw_replies: Sequence[str] = (),
) -> list[Row]:
    key = {**job.answer_key, "evaluator_id": job.evaluator_id, "question_version": question_version}
    evaluation = key | {
        "status": grade.status.value,
        "cause": cause,
        "stored_at": now(),
        "final_answer": grade.final_answer and storable(grade.final_answer),
        "feedback": storable(grade.feedback),
        "detail": storable_json(grade.detail),
        "raw_replies": list(raw_replies),
    }
    # Only a grade that succeeded has scores, so no query can mistake a failure for one.
    scores = grade.scores.items() if grade.status is Status.OK else ()
    score_rows: list[Row] = [
        (tables.scores, key | {"name": name, "value": float(value)}) for name, value in scores
    ]
    return [(tables.evaluations, evaluation), *score_rows]


def _total(parts: Sequence[Any]) -> Any:
    return None if not parts or None in parts else sum(parts)
