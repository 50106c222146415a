"""How far below 0 the penalties in a run's mark schemes can take a share."""

import sqlalchemy as sa

from markscheme.database.batches import Run
from markscheme.database.core import Database
from markscheme.database.tables import asked, questions, run_questions


def lowest_share(db: Database, run: Run) -> float:
    """The least `Question.lowest_share` of them all, without loading any text."""
    least = sa.select(sa.func.min(questions.c.expected["lowest_share"].as_float())).select_from(asked)
    [(found,)] = db.read(least.where(run_questions.c.run_id == run.id))
    return float(found or 0)
