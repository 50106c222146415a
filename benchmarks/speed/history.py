"""Make a long run that was cut short, without making its calls."""

import sqlalchemy as sa

from benchmarks.speed.bench import timed, write_questions
from benchmarks.speed.tools import MARKSCHEME, OURS
from markscheme.database import Database, changes, tables
from markscheme.database.batches import list_runs

_PATTERNS = 10


def make_unfinished_run(folder, *, answered, owed):
    """A real pilot stores the questions and a few results, whose rows are then repeated in SQL."""
    questions = write_questions(folder, answered + owed)
    timed([*OURS.command(folder, questions), f"--pilot={_PATTERNS}"], folder)
    with Database(folder / "benchmarking.db", create=False) as db:
        (run,) = list_runs(db)

        def fill(connection):
            for table in (tables.student_answers, tables.evaluations, tables.scores, tables.costs):
                connection.execute(_repeating(table, answered))
            changes.update_batch(connection, run.batch.id, horizon=None)

        db.transact(fill)
    timed([*MARKSCHEME, "runs", "rebuild", str(run.id)], folder)


def _repeating(table, answered):
    place = tables.run_questions.c
    # Materialised, so that SQLite searches these few rows and not the growing table.
    pattern = sa.select(table).cte("pattern").prefix_with("MATERIALIZED")
    own = {"position": place.position, "question_version": place.question_version}
    if table is tables.costs:
        own["attempt"] = sa.func.printf("%06d-%s", place.position, pattern.c.attempt)
    rows = (
        sa.select(*(own.get(column.name, column) for column in pattern.c))
        .join_from(tables.run_questions, pattern, pattern.c.position == place.position % _PATTERNS)
        .where(place.position.between(_PATTERNS, answered - 1))
        .order_by(place.position)
    )
    return table.insert().from_select(table.c.keys(), rows)
