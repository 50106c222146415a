import csv
import io
import json
import sys

import openpyxl
import pytest

from markscheme.analysis.comparable_runs import latest_batch
from markscheme.analysis.results import load_results
from markscheme.core.records import Job
from markscheme.features.review import sampling
from markscheme.features.review.labels import corrections
from tests.support.provider import STUDENT, grade, is_right, sums, total
from tests.support.workspace import job


@pytest.fixture
def typing(monkeypatch):
    return lambda keys: monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{key}\n" for key in keys)))


def labels_row(workspace):
    (row,) = json.loads(workspace.run("analyze", "--json").out)["labels"]
    return row


def exported(workspace, *arguments, name="sheet.csv"):
    workspace.run("review", "--export", name, *arguments)
    with (workspace.folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def truth(row):
    number = int(row["question"].split()[1].rstrip(":"))
    return int(f"boxed{{{total(number)}}}" in row["answer"])


def saved(rows, *, delimiter=",", title=""):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return title + text.getvalue()


def bring_in(workspace, rows, status=0):
    (workspace.folder / "marked.csv").write_bytes(saved(rows).encode())
    return workspace.run("review", "--import", "marked.csv", status=status)


def stored_marks(workspace):
    with workspace.database() as db:
        sample = sampling.sample_of(db, [load_results(db, run) for run in latest_batch(db)], 50)
        items = [sampling.load_item(db, each) for each in sample.jobs]
        return [item.label.mark for item in items if item.label]


def test_a_sitting_is_blind_resumable_and_correctable(workspace, provider, typing):
    provider.script = lambda seen: "\x1b[2J[red]So 5." if seen.model == STUDENT else None
    workspace.questions(6)
    workspace.run(*job())
    before = workspace.summary()
    typing(["y", "what?", "", "N"])
    said = workspace.run("review")
    shown = said.out.partition("Share of answers")[0]
    assert "[red]So 5." in shown and "\x1b" not in shown
    assert not any(secret in shown for secret in ("test/", "Checked", "match", "correctness"))
    assert "2 of 6 answers reviewed" in said
    typing(["b", "p", "s", "q"])
    said = workspace.run("review")
    assert "1 of 6" not in said.out and "Your mark: wrong" in said
    assert stored_marks(workspace) == [1, 0.5, None]
    typing(["n", "", "y"])
    workspace.run("review", "--again")
    assert stored_marks(workspace) == [0, 0.5, 1]
    assert workspace.summary() == before
    assert "Nothing is owed" in workspace.run("run", "--resume")
    assert "needs 6 random labels" in workspace.run("analyze")


def test_labels_correct_a_judge_that_passes_wrong_answers_and_chosen_ones_do_not(workspace, provider):
    provider.script = lambda seen: grade(9, 9, 9) if seen.model != STUDENT and seen.number % 2 else None
    workspace.questions(100)
    workspace.run(*job(judges=["test/kind"]))
    rows = [row | {"mark": truth(row)} for row in exported(workspace, "--count", 100)]
    assert "test/" not in (workspace.folder / "sheet.csv").read_text(encoding="utf-8")

    said = bring_in(workspace, [row for row in rows[5:] if not row["mark"]])
    assert "outside the random sample" in said
    assert labels_row(workspace)["corrected"] is None

    bring_in(workspace, rows[:60])
    row = labels_row(workspace)
    assert row["uncorrected"] == pytest.approx(sum(is_right(STUDENT, n) or n % 2 for n in range(100)) / 100)
    assert row["corrected_low"] < 0.7 < row["corrected_high"] < row["uncorrected"]
    assert row["outside_sample"] > 0
    assert "corrected by your labels" in workspace.run("analyze")


def test_skipping_the_wrong_answers_widens_the_interval_to_hold_the_truth(workspace):
    workspace.questions(100)
    workspace.run(*job(judges=[]))
    rows = exported(workspace, "--count", 100)
    bring_in(workspace, [row | {"mark": truth(row) or "skip"} for row in rows])
    row = labels_row(workspace)
    assert (row["sampled"], row["gaps"]) == (70, 30)
    assert row["corrected_low"] < 0.7 < row["corrected_high"]


def test_the_sample_has_one_answer_a_question_and_mixes_the_runs(workspace):
    workspace.questions(12)
    workspace.run(*job("--repeats", 2, student="test/student-70,test/student-30", judges=[]))
    with workspace.database() as db:
        results = [load_results(db, run) for run in latest_batch(db)]
        jobs = sampling.sample_of(db, results, 50).jobs
        assert len({(each.run_id, each.position) for each in jobs}) == len(jobs) == 24
        assert {each.run_id for each in jobs[::2]} == {1, 2}
        assert sampling.sample_of(db, results, 5).jobs == jobs[:10]
        second_try = sampling.load_item(db, Job(1, jobs[0].position, 1))
        sampling.save_labels(db, [(second_try, sampling.Label(mark=1))])
        (correction,) = corrections(db, results)
        assert (correction.sampled, correction.outside) == (0, 1)


def test_a_sheet_reads_the_same_however_it_was_saved(workspace):
    workspace.questions(4)
    workspace.run(*job(judges=[]))
    rows = exported(workspace)
    forms = {
        "german.csv": (["WAHR", "0,5", "FALSCH", "?"], {"delimiter": ";"}, "cp1252"),
        "unicode.csv": ([" Yes", "50%", "✗", "skip"], {"delimiter": "\t"}, "utf-16"),
        "titled.csv": (["1.0", "5E-01", ".0", "s"], {"title": "Marks for Monday\r\n\r\n"}, "utf-8-sig"),
    }
    for name, (marks, style, encoding) in forms.items():
        bring_in(workspace, [row | {"mark": 0.25} for row in rows])
        marked = [{"Mark": mark, "Item": row["item"]} for row, mark in zip(rows, marks, strict=True)]
        (workspace.folder / name).write_bytes(saved(marked[::-1], **style).encode(encoding))
        assert "4 changed" in workspace.run("review", "--import", name)
        assert stored_marks(workspace) == [1, 0.5, 0, None]
    book = openpyxl.Workbook()
    for cells in [["item", "mark"], [rows[0]["item"], False], [rows[1]["item"], 1], [rows[2]["item"], None]]:
        book.active.append(cells)
    book.save("marks.xlsx")
    assert "2 changed, 0 as before, 1 left blank" in workspace.run("review", "--import", "marks.xlsx")
    assert stored_marks(workspace) == [0, 1, 0, None]


def test_a_sheet_round_trips_its_marks_and_runs_no_formula(workspace, provider):
    provider.script = lambda seen: "=1+1" + " and so on" * 4000
    workspace.questions(2)
    workspace.run(*job(judges=[]))
    rows = exported(workspace)
    assert rows[0]["answer"].startswith("'=1+1") and len(rows[0]["answer"]) < 32_767
    bring_in(workspace, [rows[0] | {"mark": 1, "note": "- units"}, rows[1] | {"mark": "skip"}])
    assert "may hold someone's marks" in workspace.run("review", "--export", "sheet.csv", status=2)
    assert "0 changed, 2 as before" in bring_in(workspace, exported(workspace, name="again.csv"))
    assert "0 changed, 1 as before" in bring_in(workspace, [{"item": rows[0]["item"], "mark": 1}])


def test_a_faulty_sheet_is_refused_whole_with_its_rows(workspace):
    workspace.questions(4)
    workspace.run(*job(judges=[]))
    rows = [row | {"mark": 1} for row in exported(workspace)]
    faults = [rows[0], rows[1] | {"mark": 7}, rows[2] | {"item": ""}, rows[0] | {"mark": 0}]
    said = bring_in(workspace, faults, status=2)
    assert "row 3: has the mark '7'" in said and "row 4: has a mark but no item" in said
    assert "row 5: gives an item a second, different mark" in said
    assert "lacks the columns" in bring_in(workspace, [{"id": "x", "score": 1}], status=2)
    assert "lacks the columns" in bring_in(workspace, [{"item": rows[0]["item"], "score": 1}], status=2)
    assert "has no marks" in workspace.run("review", "--import", "sheet.csv", status=2)
    assert "Cannot read" in workspace.run("review", "--import", "absent.csv", status=2)
    workspace.questions([sums(1)[0] | {"solution": "1"}, *sums(3, 1)])
    workspace.run("run", "--resume", "--data-dir", "data")
    assert "has changed since the export" in bring_in(workspace, rows, status=2)
    assert stored_marks(workspace) == []
