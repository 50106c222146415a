"""Whole runs marked by schemes: their figures, their files, and the commands that take `marks`."""

import csv
import io
import json

import pytest

from tests.support.provider import STUDENT, Says
from tests.support.schemes import examiner
from tests.support.workspace import job

KIND, BOTH = "test/kind", "test/kind,test/harsh"
SHORT, LONG = "[1] alpha\n[1] beta (needs 1)", "[4] gamma\n[4] delta\n[-16] poison"


@pytest.fixture(autouse=True)
def with_an_examiner(workspace):
    workspace.provider.script = examiner


def mark(workspace, rows, *more, judges=KIND, status=0):
    workspace.write("class.json", rows)
    flags = ("--answers", "class.json", "--marking", "scheme", "--evaluator-models", judges)
    return workspace.run("run", *flags, *more, status=status)


def paper(pupil, *answers, schemes=(SHORT, LONG), **columns):
    return [
        {
            "pupil": pupil,
            "question": f"Item {n}: why?",
            "mark scheme": schemes[n % len(schemes)],
            "response": text,
        }
        | {name: values[n] for name, values in columns.items()}
        for n, text in enumerate(answers)
    ]


CLASS = [
    *paper("Pupil A", "alpha beta", "gamma <b>", marks_awarded=[2, 8]),
    *paper("Pupil B", "beta", "gamma poison", marks_awarded=["1/2", "absent"]),
    *paper("=Pupil/C", "alpha", marks_awarded=[1]),
]


def by_label(rows):
    return {row["label"]: row for row in rows}


@pytest.mark.both_databases
def test_a_class_gets_shares_totals_missed_points_and_agreement_with_its_teacher(workspace):
    said = mark(workspace, CLASS)
    tables = workspace.export()
    figures = {
        name: [row[column] for column in ("marks", "marks_awarded", "marks_available")]
        for name, row in by_label(tables["summary"]).items()
    }
    assert figures == {
        "Pupil A": ["0.75", "6", "10"],
        "Pupil B": ["0", "-12", "10"],
        "'=Pupil/C": ["0.5", "1", "2"],
    }
    assert "75.0%" in said
    assert "6 of 10" in said
    assert "cannot say" not in said
    missed = {row["point"]: (row["missed"], row["answers"]) for row in tables["points"]}
    assert missed == {
        "1. alpha": ("1", "3"),
        "2. beta": ("2", "3"),
        "1. gamma": ("0", "2"),
        "2. delta": ("2", "2"),
        "3. Penalty: poison": ("1", "2"),
    }
    assert "Q2 2. delta 2 of 2 Q1 2. beta 2 of 3" in said
    [agreement] = tables["mark_agreement"]
    assert [agreement[name] for name in ("answers", "same", "within_one", "bias")] == [
        "4",
        "0.5",
        "0.75",
        "-1.25",
    ]
    assert "not a mark for that question: 1 entry" in said
    assert not any("absent" in seen.prompt for seen in workspace.provider.requests)


def test_the_points_on_which_judges_disagree_are_named(workspace):
    assert "judges disagree Point Answers" in mark(workspace, CLASS, judges=BOTH)
    tables = workspace.export()
    assert [row["point"] for row in tables["points"] if row["judges_differ"] != "0"] == ["2. beta"]
    assert by_label(tables["summary"])["Pupil A"]["marks_awarded"] == "5.5"


def test_a_written_schemes_missed_points_are_counted_from_the_awards_alone(workspace):
    award = {"point": "M1", "marks": 1, "evidence": "3 x 4"}
    workspace.provider.script = lambda seen: Says(json.dumps({"points": [award], "feedback": ""}))
    rows = [
        row for pupil in "AB" for row in paper(pupil, f"3 x 4 = {pupil}", schemes=["M1 for 3 × 4, A1 for 12"])
    ]
    assert "Q1 A1 for 12 2 of 2" in mark(workspace, rows, "--marks", "2")


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [(("7 Why?", "9. (a) How?"), ["Q7", "Q9"]), (("20 pears cost?", "3 figs cost?"), ["Q1", "Q2"])],
)
def test_questions_keep_the_numbers_that_the_paper_gives_them(workspace, texts, numbers):
    mark(workspace, [{"question": text, "rubric": SHORT, "response": "alpha"} for text in texts])
    assert [row["number"] for row in workspace.export()["marks_by_question"]] == numbers
    assert texts[1] in workspace.run("runs", "answer", 1, numbers[1])


def test_an_answer_is_found_by_its_number_on_the_paper(workspace):
    mark(workspace, paper("Pupil B", "alpha", "gamma", number=[3, "4a"], id=["x", "y"]))
    for name, item in ((3, 0), ("q4A", 1), ("y", 1)):
        assert f"Item {item}: why?" in workspace.run("runs", "answer", "Pupil B", name)
    for digit in "012456789":
        assert "has no question with the id" in workspace.run("runs", "answer", "Pupil B", digit, status=2)


def test_one_answer_is_shown_with_its_evidence_and_the_sheets_are_safe_to_open(workspace):
    mark(workspace, CLASS)
    question = workspace.export()["answers"][0]["question_id"]
    assert "⟦alpha⟧(1) ⟦beta⟧(2)" in workspace.run("runs", "answer", "Pupil A", question)
    assert "does not count without point 1" in workspace.run("runs", "answer", "Pupil B", question)
    workspace.run("schemes", "sheets")
    folder = workspace.folder / "marked"
    assert list(csv.reader(io.StringIO((folder / "mark_book.csv").read_text("utf-8-sig"))))[1:] == [
        ["Pupil A", "2", "4", "6", "10", "60", "", "", ""],
        ["Pupil B", "0", "-12", "-12", "10", "0", "", "", ""],
        ["'=Pupil/C", "1", "", "1", "2", "50", "", "Q2 (no answer)", ""],
    ]
    sheets = {path.name: path.read_text("utf-8") for path in (folder / "feedback").iterdir()}
    assert sorted(sheets) == ["Pupil_A_1.html", "Pupil_B_2.html", "Pupil_C_3.html"]
    assert '<mark class="earned">gamma</mark><sup>(1)</sup> &lt;b&gt;' in sheets["Pupil_A_1.html"]
    assert "Pupil B" not in sheets["Pupil_A_1.html"]
    assert (folder / "feedback.html").read_text("utf-8").count("<article>") == 3


def test_a_failed_grade_is_no_mark_and_editing_one_scheme_buys_only_that_question(workspace):
    provider, rows = workspace.provider, paper("A", "alpha", "gamma delta")
    provider.script = lambda seen: Says("Full marks!") if seen.number == 0 else examiner(seen)
    mark(workspace, rows, status=1)
    assert [workspace.summary()[name] for name in ("marks", "marks_available")] == [1, 8]
    provider.script = examiner
    workspace.run("run", "--resume")
    before = len(provider.requests)
    rows[1]["mark scheme"] += "\n[8] epsilon\n[-99] worse"
    workspace.write("class.json", rows)
    workspace.run("run", "--resume", "--answers", "class.json")
    assert [seen.number for seen in provider.requests[before:] if seen.number is not None] == [1]
    assert workspace.summary()["marks"] == 0.5


def test_shares_are_clipped_only_after_averaging_and_gates_and_compare_take_them(workspace):
    good, mixed = (
        paper("good", *["gamma delta"] * 12, schemes=[LONG]),
        ["gamma delta", "gamma delta", "poison", "gamma"],
    )
    mark(workspace, [*good, *paper("mixed", *mixed * 3, schemes=[LONG])])
    assert workspace.summary()["marks"] == pytest.approx((1 + 1 - 2 + 0.5) / 4)
    assert "mixed scored 87.5 points less" in workspace.run("compare")
    assert "marks 12.5% is under 70.0%" in workspace.run("compare", "mixed", "--fail-under", "70%", status=3)
    workspace.run("compare", "good", "--fail-under", "70%")
    assert "marks is below run 1's" in workspace.run(
        "compare", "mixed", "--fail-if-worse-than", "good", status=3
    )
    workspace.run("report")


@pytest.mark.both_databases
def test_a_race_bets_within_the_true_bounds(workspace):
    workspace.questions([{"question": f"Item {n}: why?", "rubric": LONG} for n in range(200)])
    answers = {"test/student-90": "gamma delta", "test/student-10": "poison"}
    workspace.provider.script = lambda seen: examiner(seen) or Says(answers[seen.model])
    flags = ("--data-dir", "data", "--marking", "scheme", "--evaluator-models", KIND, "--until-decided")
    said = workspace.run("run", "--student-model", ",".join(answers), *flags)
    assert "Decided after" in said
    assert "test/student-90 beats test/student-10 by 300.0 points" in said
    worst = workspace.summary()
    assert 0 == worst["marks"] == worst["marks_low"] <= worst["marks_high"]


def test_a_run_graded_by_the_rubric_can_be_marked_by_its_schemes_without_new_answers(workspace):
    workspace.questions([{"question": "Item 0: why?", "mark scheme": "[1] care\n[3] unsaid"}])
    workspace.run(*job(judges=[KIND]))
    workspace.run("run", "--resume", "--marking", "scheme")
    assert (workspace.summary()["marks"], len(workspace.provider.asked(STUDENT))) == (0.25, 1)


def test_a_pilot_projects_the_cost_of_marking(workspace):
    said = mark(workspace, paper("A", *["alpha gamma"] * 8), "--pilot", "4")
    assert "Estimate for all 8 questions, from 4" in said
    assert workspace.summary()["marks"] == 0.5


def test_a_review_takes_marks_and_corrects_the_share(workspace, monkeypatch):
    mark(workspace, paper("A", *["gamma delta"] * 12, schemes=[LONG]))
    monkeypatch.setattr("sys.stdin", io.StringIO("9\ny\n-8\nq\n"))
    said = workspace.run("review")
    assert "[+4] gamma" in said
    assert said.err.count("How many marks, out of 8?") == 4
    workspace.run("review", "--export", "sheet.csv")
    with (workspace.folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["mark"], rows[0]["out of"]) == ("-8", "8")

    def take(marks, status):
        lines = (f"{row['item']},{each}\n" for row, each in zip(rows, marks, strict=True))
        return workspace.run(
            "review", "--import", workspace.write("done.csv", "item,mark\n" + "".join(lines)), status=status
        )

    assert "from -16 to 8" in take([9] * 12, 2)
    take([-8, 1, "7/8", *[8] * 9], 0)
    [labels] = workspace.export()["labels"]
    assert [float(labels[name]) for name in ("uncorrected", "agreement", "corrected")] == [1, 0.75, 0.75]


@pytest.mark.parametrize("is_worked", [True, False])
def test_an_audit_allows_method_marks_and_catches_a_judge_that_gives_marks_away(workspace, is_worked):
    working = "First multiply the two numbers, and then add the thousand to that product: $\\boxed{%d}$."
    workspace.questions(
        [
            {"question": f"Item {n}: sum?", "mark scheme": "M3 for the method, A1 for the result", "marks": 4}
            | ({"solution": working % (1000 + n)} if is_worked else {})
            for n in range(10)
        ]
    )

    def judge(seen):
        answer = seen.prompt.partition("## The answer to mark")[2]
        fair = 3 * ("multiply" in answer) + (f"{{{1000 + seen.number}}}" in answer)
        marks = 4 if seen.model == KIND else fair
        return Says(
            json.dumps({"points": [{"point": "M", "marks": marks, "evidence": ""}], "feedback": "So."})
        )

    workspace.provider.script = judge
    flags = ("--data-dir", "data", "--marking", "scheme", "--evaluator-models", BOTH, "--count", "10")
    audits = json.loads(workspace.run("audit", *flags, "--json").out)["judges"]
    assert [audit["verdict"] for audit in audits] == ["fail", "pass"]
    assert ("too harsh would not be caught" in workspace.run("audit", "--resume")) is not is_worked
