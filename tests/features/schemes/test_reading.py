"""Schemes as people write them."""

import pytest

from markscheme.core.columns import row_of
from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.features.schemes.parsing import read_scheme
from markscheme.features.schemes.scheme import Scheme, is_an_omission
from markscheme.features.schemes.written_points import every_point, label_of
from markscheme.questions.findings import Unreadable
from markscheme.questions.loading import load_suite
from tests.support.workspace import job

BY_SCHEME = QuestionOptions(marking="scheme")


def read(cell, marks=None, usual=None):
    return read_scheme(cell, "mark scheme", marks, usual)


@pytest.mark.parametrize(
    "cell",
    [
        "[2] Cause\n[1] Effect (needs 1)\n[-1] Dose",
        "+2 Cause\r\n\r\n+1: Effect (depends on 1)\r\n−1 Dose",
        "'+2 marks Cause\n- [1 mark] Effect [dep 1]\n3. (-1) Dose",
        "Cause (2 marks)\nEffect (needs 1) [1]\nDose (-1)",
        "[2\xa0marks] Cause\n[1] Effect (needs\xa01)\n[-1] Dose",
        ["+2 Cause", "Effect (needs 1)", "-1 Dose"],
        """[{"criterion": "Cause", "points": 2, "tags": []}, {"text": "Effect", "marks": 1, "needs": 1.0},
            {"criterion": "Dose", "points": -1.0}]""",
        [
            {"id": "M1", "point": "Cause", "weight": 2},
            {"id": "A1", "point": "Effect", "weight": "1", "depends_on": ["M1"]},
            {"point": "Dose", "weight": -1},
        ],
    ],
)
def test_a_list_of_points_reads_the_same_however_it_is_written(cell):
    scheme = read(cell, usual=10)
    assert scheme.text == "1. [+2] Cause\n2. [+1] Effect (needs 1)\n3. [-1] Dose"
    assert (scheme.marks, scheme.as_expected()["lowest_share"]) == (3, -1 / 3)


@pytest.mark.parametrize(
    ("cell", "marks", "available"),
    [
        ("M2 for 50\nor M1 for 310", 3, 3),
        ("(a) 100 (1 mark)\n(b) 10 (2 marks)", None, 3),
        ("[2] Complete\n[1] Partial\n[0] Nothing", 2, 2),
        ("[1] First\n[2] Second\n[3] Third", 3, 3),
        ("Any two of:\n[1] Heat\n[1] Light\n[1] Sound", 2, 2),
        ("-3 and 4", 2, 2),
        ("[1] Each gas named (max 2)\n[1] The test", 3, 3),
        ("[1] Heat\n[1] Light\n[1] Sound [Maximum of 2 marks]", 2, 2),
        ("[0, 1] oe", 1, 1),
        (["Heat", "Light", "Sound"], 2, 2),
        ("[3] Complete\n[2] A slip\n[1] A start", 3, 3),
        ("[0,1] oe", 1, 1),
        ("(a) 100 [2]\n(b) 10 [3]\nTotal [5]", None, 5),
    ],
)
def test_anything_else_is_a_written_scheme(cell, marks, available):
    scheme = read(cell, marks)
    assert (scheme.points, scheme.marks) == ((), available)


@pytest.mark.parametrize(
    ("cell", "marks", "words"),
    [
        ("M1 for the method", None, "--marks N"),
        ("The Treaty of Versailles (1919)", None, "--marks N"),
        ("Level 2: detailed (4 marks)\nLevel 1: basic (2 marks)", None, "--marks N"),
        ("50 (2 marks)\nor 310 (1 mark)", None, "--marks N"),
        ("Glucose (1) and oxygen (1)", None, "--marks N"),
        (["Any two of:", "Heat", "Light", "Sound"], None, "--marks N"),
        (["M2 for the method", "A1 for 12"], None, "--marks N"),
        (["Names the cause (2 marks)", "Explains it"], None, "--marks N"),
        (["2 marks: names the cause", "1 mark: explains it"], None, "--marks N"),
        ("[1] Each gas named (max 2)\n[1] The test", None, "says '.max 2.'"),
        (["[1] Each gas named, up to 2 marks", "The test"], None, "--marks N"),
        ("[1] Heat\n[1] Light", 3, "add up to 2, but it is out of 3"),
        ("[1] Heat (needs 3)\n[1] Light", None, "from 1 to 2"),
        ("[1] Heat (needs 2)\n[1] Light (needs 1)", None, "needs itself"),
        ([{"criterion": "Dose", "points": -5}], None, "no marks to earn"),
        ([{"criterion": "Heat", "points": "many"}], None, "point 1 of 'mark scheme' has no number"),
        ([{"points": 1}], None, "no wording"),
        ('[{"criterion": "Heat", "points": 1}', 1, "is not JSON"),
        ("[1] Heat\n" * 201, None, "more than 200"),
    ],
)
def test_a_faulty_scheme_is_refused_with_the_reason(cell, marks, words):
    with pytest.raises(Unreadable, match=words):
        read(cell, marks)


@pytest.mark.parametrize("solution", [{}, {"Answer": "12"}, {"Solution": "3 × 4 = 12"}])
def test_the_scheme_is_neither_the_solution_nor_seen_by_the_student(workspace, solution):
    row = {"Question": "Area?", "Mark scheme": "M1 for 3 × 4, A1 for 12", "Marks": "[2]", "Marks awarded": 1}
    [question] = load_suite(
        workspace.folder / workspace.write("q.json", [row | solution]), BY_SCHEME
    ).questions
    assert (question.solution, question.marks_available) == (next(iter(solution.values()), None), 2)
    assert set(row_of(question)) <= {"question", "Question"}


def test_healthbench_is_read_unchanged(workspace):
    said = [("user", "My knee hurts."), ("assistant", "Since when?"), ("user", "Monday.")]
    row = {
        "prompt": [{"role": role, "content": content} for role, content in said],
        "rubrics": [{"criterion": "Asks about swelling.", "points": 7, "tags": ["axis:completeness"]}],
        "example_tags": ["theme:context_seeking"],
    }
    path = workspace.folder / workspace.write("q.json", [row])
    [question] = load_suite(path, BY_SCHEME).questions
    assert (len(question.history), question.marks_available) == (2, 7)
    with pytest.raises(InputError, match="To mark by 'rubrics', add --marking scheme"):
        load_suite(path, QuestionOptions())


def test_a_file_with_schemes_keeps_its_meaning_and_gets_a_suggestion(workspace):
    workspace.write("q.csv", "question,mark scheme,marks\nWhat is 3 × 4?,12,1\n")
    assert "add --marking scheme" in workspace.run(*job("--dry-run", data="q.csv"))
    assert load_suite(workspace.folder / "q.csv", QuestionOptions()).questions[0].solution == "12"


def test_a_refusal_names_the_file_and_the_row(workspace):
    workspace.write("q.csv", "question,mark scheme,marks\nOne?,B1 for 1,1\nTwo?,B1 for 2,lots\nThree?,,1\n")
    said = workspace.run(*job("--marking", "scheme", data="q.csv"), status=2)
    assert "q.csv, row 3: 'marks' is 'lots'" in said
    assert "q.csv, row 4: has no mark scheme" in said


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("Does not give a dose.", True),
        ("The response fails to mention rest.", True),
        ("Avoids jargon", True),
        ("(b) B1 for no extra solutions", True),
        ("Says that antibiotics do not work.", False),
        ("Notes the swelling", False),
        ("(c) B1 for 'No', with a reason", False),
        ("(c) No, because there may be other causes", False),
    ],
)
def test_an_omission_is_known_by_its_wording(wording, expected):
    assert is_an_omission(wording) is expected


WRITTEN = Scheme(
    text="(a) 800 (2 marks)\n• M1 for unitary work\n"
    "(b)(i) 30\nM1 for 100 letters, M1 for 2.5 hours\n(ii) B1 for rest",
    marks=6,
)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("(a) M1", "(a) M1 for unitary work"),
        ("a) M1 - finds the rate", "(a) M1 for unitary work"),
        ("(b.i) M1 for 2.5 hours", "(b.i) M1 for 2.5 hours"),
        ("M1 100 letters", "(b.i) M1 for 100 letters"),
        ("Part (b)(ii) B1", "(b.ii) B1 for rest"),
        ("(b)(i) M1", "(b.i) M1"),
        ("SC1", "SC1"),
    ],
)
def test_a_judges_names_for_one_point_are_counted_together(name, label):
    assert label_of(name, WRITTEN) == label


def test_only_a_scheme_without_alternatives_has_a_known_set_of_points():
    assert every_point(Scheme(text="M1 for 3 × 4, A1 for 12", marks=2)) == ["M1 for 3 × 4", "A1 for 12"]
    assert not every_point(Scheme(text="M2 for 50 or M1 for 310", marks=3))
    assert not every_point(Scheme(text="M2 for 50\nM1 for 310", marks=3))
