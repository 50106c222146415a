"""The rows of answers.csv: each answer with its question, its scores and the user's own columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from markscheme.analysis.results import OVERALL, RunResults
from markscheme.analysis.statistics.means import Floats, mean_along
from markscheme.core.conversations import messages_of
from markscheme.core.records import Job, Json, Question
from markscheme.database import Database, transcripts
from markscheme.database.job_inputs import stored_turns
from markscheme.database.questions import questions_at

MOST_OWN_COLUMNS = 500
_EXPORTED = ("topic", "difficulty")


def own_headings(names: Sequence[str], ours: Sequence[str]) -> dict[str, str]:
    """For each of the user's columns, its heading. One that has a name of ours is marked as theirs."""
    kept = [name for name in dict.fromkeys(names) if name not in _EXPORTED][:MOST_OWN_COLUMNS]
    return {name: f"own.{name}" if name in ours else name for name in kept}


def answer_rows(db: Database, results: RunResults, headings: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    run, scores = results.run, _scores(results)
    for page in transcripts.pages(db, run):
        questions = questions_at(db, run.id, page)
        for record in transcripts.answer_records(db, run, page):
            question, at = questions[record["position"]], (record["position"], record["repeat"])
            own = {**question.metadata, **record["columns"]}
            yield {
                **record,
                "name": run.name,
                "reference_answer": question.final_answer,
                "conversation": _conversation(db, Job(run.id, *at), question, record),
                **{name: None if np.isnan(table[at]) else float(table[at]) for name, table in scores.items()},
                **{heading: _cell(own.get(name)) for name, heading in headings.items()},
            }


def _scores(results: RunResults) -> dict[str, Floats]:
    """Each questions × repeats. A criterion's is the mean of the judges'."""
    judged = [*(criterion.name for criterion in results.criteria), OVERALL] if results.judges else []
    return {name: mean_along(results.panel_scores(name), 2) for name in judged} | {
        f"{grades.evaluator.name}.{criterion.name}": grades.of(criterion.name)
        for grades in results.grades
        if not grades.evaluator.judge
        for criterion in grades.evaluator.criteria
    }


def _conversation(db: Database, job: Job, question: Question, record: Json) -> str | None:
    if not (question.history or question.later_turns):
        return None
    replies = (
        [turn.reply.text for turn in stored_turns(db, job)] if question.later_turns else [record["answer"]]
    )
    return json.dumps(
        messages_of(question, [reply for reply in replies if reply is not None]), ensure_ascii=False
    )


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
