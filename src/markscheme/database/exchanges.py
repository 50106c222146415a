"""The rows behind `ask`: an exchange is a batch of one question, with a run for each model."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from markscheme.core.records import Status
from markscheme.database.core import Database
from markscheme.database.ledger import CostState
from markscheme.database.tables import (
    ANSWER_KEY,
    IS_ITS_ANSWER,
    asked,
    batches,
    costs,
    questions,
    run_questions,
    runs,
    same,
    scores,
    turns,
)
from markscheme.database.tables import student_answers as answers

ASK = "ask"
"""The kind of an exchange's batch, and the purpose of those that the command makes."""
_ASKED = batches.join(runs).join(asked, run_questions.c.run_id == runs.c.id)
_ANSWERED = _ASKED.outerjoin(answers, IS_ITS_ANSWER)


def newest_exchanges(purpose: str, limit: int | None) -> sa.Select[int]:
    """Their ids, for `exchange_rows`. A query, since there may be too many for a list."""
    is_wanted = (batches.c.kind == ASK) & (questions.c.metadata["purpose"].as_string() == purpose)
    chosen = sa.select(batches.c.id).select_from(_ASKED).where(is_wanted)
    return chosen.distinct().order_by(batches.c.id.desc()).limit(limit).correlate(None)


def exchange_openings(db: Database, purpose: str, characters: int) -> Sequence[Any]:
    """Every one's id, its time and the start of its prompt, newest first."""
    select = sa.select(*batches.c["id", "created_at"], sa.func.substr(questions.c.text, 1, characters))
    select = select.select_from(_ASKED).where(batches.c.id.in_(newest_exchanges(purpose, None)))
    return db.read(select.distinct().order_by(batches.c.id.desc()))


def exchange_rows(db: Database, ids: Sequence[int] | sa.Select[int], marker_id: int) -> Sequence[Any]:
    """One for each model asked, newest exchange first, with its reply, its cost and that evaluator's mark."""
    is_paid = (costs.c.run_id == runs.c.id) & (costs.c.state == CostState.SETTLED.value)
    select = sa.select(
        *runs.c["id", "batch_id", "label", "student_model", "student", "task"],
        *(batches.c.created_at, questions.c.text, questions.c.inputs["system"].as_string().label("system")),
        questions.c.inputs["prediction"].as_string().label("prediction"),
        *answers.c["status", "cause", "error"],
        sa.exists().where(costs.c.run_id == runs.c.id).label("has_attempts"),
        *turns.c["sent", "reply", "observation"],
        sa.select(sa.func.sum(costs.c.cost_nano)).where(is_paid).label("cost_nano"),
        sa.exists().where(is_paid, costs.c.cost_nano.is_(None)).label("is_unpriced"),
        sa.select(scores.c.value).filter_by(run_id=runs.c.id, evaluator_id=marker_id).label("mark"),
    ).select_from(_ANSWERED.outerjoin(turns, same(turns, answers, *ANSWER_KEY)))
    select = select.where(batches.c.kind == ASK, batches.c.id.in_(ids))
    return db.read(select.order_by(batches.c.id.desc(), runs.c.id))


def replied_version(db: Database, run_id: int) -> int | None:
    """The version of the prompt, if the run is part of an exchange and has its reply."""
    replied = sa.select(run_questions.c.question_version).select_from(_ANSWERED)
    replied = replied.where(runs.c.id == run_id, batches.c.kind == ASK, answers.c.status == Status.OK.value)
    return next((version for (version,) in db.read(replied)), None)
