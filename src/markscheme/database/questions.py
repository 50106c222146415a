"""A run's stored questions: by position, by their metadata or source, and by the words in them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from markscheme.core.columns import own_id
from markscheme.core.records import Question
from markscheme.database.batches import Run
from markscheme.database.core import Database
from markscheme.database.rows import QUESTION_COLUMNS, question_from
from markscheme.database.tables import IS_ITS_ANSWER, asked, questions, run_questions, student_answers

UNGROUPED = "(none)"
_PAGE = 500
_STORED = sa.select(*QUESTION_COLUMNS, *run_questions.c["position", "file_order"]).select_from(asked)


def rows_at(db: Database, select: Any, run_id: int, positions: Sequence[int]) -> Iterator[Any]:
    """Run a query that includes `run_questions` on any number of positions, a page at a time."""
    select = select.where(run_questions.c.run_id == run_id).order_by(run_questions.c.position)
    for start in range(0, len(positions), _PAGE):
        yield from db.read(select.where(run_questions.c.position.in_(positions[start : start + _PAGE])))


def stored_questions(db: Database, run: Run) -> Iterator[tuple[int, int, Question]]:
    """The run's questions in the order in which they are asked: position, order in the files, question."""
    for row in rows_at(db, _STORED, run.id, range(run.question_count)):
        yield row.position, row.file_order, question_from(row)


def questions_at(db: Database, run_id: int, positions: Sequence[int]) -> dict[int, Question]:
    return {row.position: question_from(row) for row in rows_at(db, _STORED, run_id, positions)}


def question_at(db: Database, run: Run, position: int) -> Question:
    return questions_at(db, run.id, [position])[position]


def by_position(run: Run, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    in_run = (run_questions.c.run_id == run.id) & (run_questions.c.position < run.question_count)
    return sa.select(*columns).where(in_run).order_by(run_questions.c.position)


def question_versions(db: Database, run: Run) -> list[int]:
    """Sorted, so that runs of the same questions have the same list."""
    listed = sa.func.aggregate_strings(sa.cast(run_questions.c.question_version, sa.Text), ",")
    [(versions,)] = db.read(by_position(run, listed).order_by(None))
    return sorted(map(int, versions.split(","))) if versions else []


def file_order(db: Database, run: Run) -> list[int]:
    """For each position, the place in the files of the question that is asked there."""
    return [place for (place,) in db.read(by_position(run, run_questions.c.file_order))]


def group_labels(db: Database, run: Run, key: str) -> list[str]:
    return labels_by_key(db, run, [key])[key]


def labels_by_key(db: Database, run: Run, keys: Sequence[str]) -> dict[str, list[str]]:
    """For `source_file` or any key of the metadata, each question's value, by position."""
    columns = [
        questions.c[key] if key == "source_file" else questions.c.metadata[key].as_string() for key in keys
    ]
    rows = db.read(by_position(run, *columns).select_from(asked))
    return {
        key: [UNGROUPED if row[at] in (None, "") else str(row[at]) for row in rows]
        for at, key in enumerate(keys)
    }


def questions_by_source(db: Database, run: Run) -> Sequence[tuple[str, int]]:
    counts = sa.select(questions.c.source_file, sa.func.count()).select_from(asked)
    counts = counts.where(run_questions.c.run_id == run.id).group_by(questions.c.source_file)
    return db.read(counts.order_by(sa.func.min(run_questions.c.file_order)))


def with_own_id(db: Database, run_ids: Sequence[int], words: str) -> list[tuple[str, Any]]:
    """The questions whose id in their own file holds these words: that id, and where a run has them."""
    stored = sa.cast(questions.c.metadata, sa.Text)
    spellings = {json.dumps(words, ensure_ascii=is_escaped)[1:-1] for is_escaped in (True, False)}
    select = sa.select(*questions.c["metadata", "name"], *run_questions.c["position", "question_version"])
    select = select.select_from(asked).where(
        run_questions.c.run_id.in_(run_ids),
        sa.or_(*(stored.icontains(each, autoescape=True) for each in spellings)),
    )
    named = ((own_id(row.metadata) or "", row) for row in db.read(select))
    return [(name, row) for name, row in named if words.casefold() in name.casefold()]


def search_questions(db: Database, run_ids: Sequence[int], words: str) -> list[int]:
    """The versions of those with these words in their text, reference or ids, or in a run's answer."""

    def holds(*columns: sa.Column[str]) -> sa.ColumnElement[bool]:
        return sa.or_(*(column.icontains(words, autoescape=True) for column in columns))

    versions = sa.select(run_questions.c.question_version).where(run_questions.c.run_id.in_(run_ids))
    ids = sa.select(questions.c.id).where(holds(questions.c.text, questions.c.solution, questions.c.name))
    answered = versions.join(student_answers, IS_ITS_ANSWER).where(holds(student_answers.c.text))
    either = sa.union(versions.where(run_questions.c.question_id.in_(ids)), answered)
    by_own_id = (row.question_version for _, row in with_own_id(db, run_ids, words))
    return [*(version for (version,) in db.read(either)), *by_own_id]
