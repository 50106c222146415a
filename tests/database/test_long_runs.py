"""A long run is read a stretch at a time."""

from markscheme.analysis.summary import summarise_run
from markscheme.database import Database, owed, scores
from markscheme.database.batches import list_runs
from tests.support.provider import error
from tests.support.workspace import job


def test_the_figures_and_the_work_owed_do_not_depend_on_the_stretches(workspace, provider, monkeypatch):
    workspace.questions(23)
    provider.script = lambda seen: error(500, "Down.") if seen.number == 11 else None
    workspace.run(*job("--repeats", 2, "--retries", 0), status=1)
    with Database(workspace.db) as db:
        (run,) = list_runs(db)
        whole = summarise_run(db, run)
        assert (whole.answered, whole.graded) == (44, 88)
        for size in (1, 7, 23):
            monkeypatch.setattr(scores, "_ANSWERS_AT_ONCE", size)
            monkeypatch.setattr(owed, "_LAST_FEW", size)
            assert summarise_run(db, run) == whole
            assert owed.is_unfinished(db, run)
