import pytest

from markscheme.core.records import Question, Suite
from markscheme.runs.validation import validate
from tests.support.question_files import programming_problem, record


def test_questions_are_counted_by_file_and_uncheckable_references_are_listed(folder):
    proof = (
        "Suppose that there were finitely many. Their product plus one has a new factor, so there are not."
    )
    folder.write("a.json", [record(), record("Prove that the primes never end.", proof)])
    folder.write("b.json", [record("Half of 8?", "Halving gives $\\boxed{4}$."), record("Discuss.", "")])
    validation = validate(folder.load(missing_solutions="judge"))
    assert validation.by_source == {"a.json": 2, "b.json": 2}
    assert [question.solution for question in validation.unreadable_references] == [proof]


@pytest.mark.parametrize(
    ("text", "image", "listed"),
    [
        ("In the figure, AB is a diameter. Find x.", None, True),
        ("The graph below shows a journey. How far?", None, True),
        ("Find the area shaded in Fig. 3.", None, True),
        ("Find x. ![](triangle.png)", None, True),
        ("In the figure, find x.", "data:image/png;base64,AAAA", False),
        ("In the diagram, find x. [asy]draw((0,0)--(1,1));[/asy]", None, False),
        ("Figure out 2 ÷ 3 to 2 significant figures.", None, False),
        ("Where does the graph of y = x + 1 meet the axis?", None, False),
    ],
)
def test_a_question_that_mentions_a_figure_but_has_none_is_listed(text, image, listed):
    suite = Suite(questions=[Question(text=text, solution="1", image=image)])
    assert bool(validate(suite).missing_figures) is listed


def test_reference_programs_are_run_against_their_own_tests(folder):
    wrong = programming_problem("wrong") | {"canonical_solution": "    return 2\n"}
    validation = validate(folder.load("code.json", [programming_problem("right"), wrong]))
    ((question, why),) = validation.failed_references
    assert validation.references_run == 2
    assert "def wrong" in question.text
    assert "AssertionError" in why
