"""A person's marks for single points: what they change, what they leave, and how long they last."""

import csv
import json

import pytest

from markscheme.core.errors import InputError
from markscheme.database import Database
from markscheme.database.batches import list_runs
from markscheme.features.schemes.marked import marked_answers, overrule
from tests.support.provider import Says
from tests.support.schemes import examiner
from tests.support.workspace import job

SCHEME = "[1] alpha\n[2] beta (needs 1)\n[-1] poison"


def mark(workspace, response, scheme=SCHEME, script=examiner):
    workspace.provider.script = script
    row = {"pupil": "Pupil A", "question": "Why?", "mark scheme": scheme, "response": response, "marks": 3}
    workspace.write("class.json", [row])
    workspace.run("run", "--answers", "class.json", "--marking", "scheme", "--evaluator-models", "test/kind")


def only_answer(db):
    (answer,) = marked_answers(db, list_runs(db)[0])
    return answer


def after(workspace, *overrulings):
    with workspace.database() as db:
        for point, marks in overrulings:
            overrule(db, only_answer(db), point, marks)
        return only_answer(db)


@pytest.mark.both_databases
def test_an_overruling_is_shown_as_the_persons_and_leaves_the_judges_figures(workspace):
    mark(workspace, "beta")
    before = workspace.export()
    after(workspace, ("1", 1))
    tables = workspace.export()
    columns = "marks", "marks_by_person", "final_marks"
    rows = [[row[name] for name in columns] for row in tables["marks"]]
    assert rows == [["0", "1", "1"], ["0", "", "2"], ["0", "", "0"]]
    assert [(row["awarded"], row["final_marks"]) for row in tables["marks_by_question"]] == [("0", "3")]
    assert all(tables[name] == before[name] for name in ("summary", "evaluations", "points"))

    assert "†3" in workspace.run("schemes", "sheets")
    folder = workspace.folder / "marked"
    (row,) = csv.DictReader((folder / "mark_book.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["total"], row["percent"], row["overruled by a person"]) == ("3", "100", "Q1")
    sheet = (folder / "feedback.html").read_text(encoding="utf-8")
    assert "3 of 3 (100%)" in sheet and "s mark. The judge gave 0." in sheet

    after(workspace, ("1", None))
    assert workspace.export()["marks"] == before["marks"]


def test_a_point_follows_the_one_that_it_needs_unless_it_is_overruled_too(workspace):
    mark(workspace, "alpha beta")
    steps = [("1", 0), ("2", 2), ("3", -1), ("1", None)]
    assert [after(workspace, step).final for step in steps] == [0, 2, 1, 2]
    for refused in (("2", 1), ("3", 1), ("4", 1), ("1", float("nan"))):
        with pytest.raises(InputError):
            after(workspace, refused)
    assert after(workspace).awarded == 3


def test_a_written_schemes_point_can_be_given_though_the_judge_left_it_out(workspace):
    reply = {"points": [{"point": "M2 for dividing", "marks": 2, "evidence": "halved"}], "feedback": ""}
    mark(workspace, "I halved it", "M2 for dividing\nA1 for 7", lambda seen: Says(json.dumps(reply)))
    assert after(workspace, ("A1 for 7", 1)).final == 3
    last = workspace.export()["marks"][-1]
    assert (last["wording"], last["marks"], last["marks_by_person"]) == ("A1 for 7", "0", "1")


def test_an_overruling_outlasts_a_resume_and_a_copy_but_not_a_changed_scheme(workspace):
    workspace.provider.script = lambda seen: examiner(seen) or "alpha"
    workspace.write("paper.json", [{"question": "Why?", "mark scheme": SCHEME}])
    command = job("--marking", "scheme", judges=("test/kind",), data="paper.json")
    workspace.run(*command)
    after(workspace, ("2", 2))
    workspace.run(*command, "--resume")
    workspace.run("db", "copy", workspace.db, "copy.db")
    with Database(workspace.folder / "copy.db") as db:
        assert (only_answer(db).awarded, only_answer(db).final) == (1, 3)

    workspace.write("paper.json", [{"question": "Why?", "mark scheme": "[1] alpha\n[5] delta"}])
    workspace.run(*command, "--resume")
    answer = after(workspace)
    assert (answer.scheme.marks, answer.final, answer.is_overruled) == (6, 1, False)
