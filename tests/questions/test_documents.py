import gzip
import json

import pytest

from tests.support.question_files import record

ONE, TWO = record("One?", "1"), record("Two?", "2")
LINES = f"{json.dumps(ONE)}\n{json.dumps(TWO)}\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.json", LINES),
        ("q.JSONL", [ONE, TWO]),
        ("q.jsonl.gz", gzip.compress(LINES.encode())),
        ("q.jsonl", LINES.replace("\n", ",\r\n\r\n")),
        ("q.jsonl", json.dumps(ONE, indent=2) + json.dumps(TWO, indent=2)),
        ("q.json", json.dumps([ONE, TWO]).encode("utf-16")),
        ("q.json", f"// Set 1\n[{json.dumps(ONE)}, /* easy */ {json.dumps(TWO)}, // last\n]"),
        ("q.json", {"name": "Set 1", "data": [ONE, TWO]}),
        ("q.json", {"train": [ONE], "test": [TWO]}),
        ("q.json", {"a": ONE, "b": TWO}),
        ("q.json", {"question": {"0": "One?", "1": "Two?"}, "solution": {"0": 1, "1": 2}}),
        ("q.json", [["question", "answer"], ["One?", 1], ["Two?", 2]]),
        ("q.json", [{"Question": " One? ", "Solution": ["1"]}, {"problem": "Two?\0", "answer": 2}]),
        ("q.yaml", "questions:\n- {question: 'One?', solution: 1}\n- question: |\n    Two?\n  solution: 2\n"),
        ("q.yml", "question: One?\nsolution: 1\n---\nquestion: Two?\nsolution: 2\n"),
        (
            "q.yaml",
            "- &first {question: 'One?', solution: 1}\n- {<<: *first, question: 'Two?', solution: 2}\n",
        ),
    ],
)
def test_every_usual_shape_of_document_gives_the_same_questions(folder, name, content):
    assert folder.pairs(name, content) == [("One?", "1"), ("Two?", "2")]


@pytest.mark.parametrize(
    "typed", ["0", "1.10", "1e3", "false", "9" * 5000, "0.5"], ids=lambda typed: typed[:9]
)
def test_json_numbers_stay_as_typed(folder, typed):
    assert folder.pairs("q.json", f'[{{"question": "Which?", "solution": {typed}}}]') == [("Which?", typed)]


@pytest.mark.parametrize("typed", ["010", "1.10", "no", "1:30", "2025-01-02", "None", "1_000", "0x1F"])
def test_yaml_scalars_stay_as_typed(folder, typed):
    assert folder.pairs("q.yaml", f"- question: Which?\n  solution: {typed}\n") == [("Which?", typed)]


@pytest.mark.parametrize(
    "latex",
    [
        r"Find \frac{1}{2} \times \beta",
        r"\boxed{\text{yes}}",
        r"Is $\sqrt{2} \neq \pi$, \(x\) or \underline{y}?",
        r"$a \ne b$ and $h\nu$ as $x \to 0$",
        r"$\left(\tan\theta\right) \triangleq \rho$",
        r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}",
    ],
)
def test_latex_with_single_backslashes_is_restored_and_reported(folder, latex):
    suite = folder.load("q.json", f'[{{"question": "{latex}", "solution": "{latex}"}}]')
    assert (suite.questions[0].text, suite.questions[0].solution) == (latex, latex)
    assert "single backslashes" in suite.notices[0]


@pytest.mark.parametrize(
    "text",
    [
        "Show that:\ni) it is odd\nii) it is prime",
        "It costs $5 more.\ni e. $7 in all",
        "Let\nu = 2 and\ne = 3",
        "$$\ne^x + 1\n$$",
        "def f():\n\treturn 1\n\ttotal = 2\n\ttop = 3",
        "Name\tage\textra",
        "$\\frac{1}{2} \\neq \\theta$ // see http://example.org, ]",
    ],
)
def test_real_line_breaks_and_tabs_are_left_alone(folder, text):
    suite = folder.load("q.json", json.dumps([record(text)])[:-1] + ",]")
    assert (suite.questions[0].text, suite.notices) == (text, [])


def test_an_escape_that_could_be_either_is_reported(folder):
    assert "item 1: \\ne" in folder.notices("q.json", r'[{"question": "Is x \ne 2?", "solution": "no"}]')


def test_latex_in_yaml_is_restored_in_double_quotes_and_untouched_elsewhere(folder):
    content = '- question: "\\frac{\\alpha}{\\vec{v}}"\n  solution: |\n    see\n    eq 1, \\frac12\n'
    assert folder.pairs("q.yaml", content) == [(r"\frac{\alpha}{\vec{v}}", "see\neq 1, \\frac12")]


def test_a_yaml_text_that_a_comment_may_have_cut_short_is_reported(folder):
    assert "line 1" in folder.notices("q.yaml", "- question: Find the # of primes\n  solution: 4 # checked\n")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("q.jsonl", LINES + '{"question": "Thr\n' + LINES + "{oops}\n", "line 3: is not valid JSON"),
        ("q.jsonl", LINES + '{"question": "Thr\n' + LINES + "{oops}\n", "line 6: is not valid JSON"),
        ("q.json", json.dumps([ONE, TWO], indent=1)[:-9], "cut short"),
        ("q.json", str([ONE]), "straight double quotes"),
        ("q.json", '[{"question": "A?", "solution": 1, "question": "B?"}]', "the key 'question' twice"),
        ("q.yaml", "- question: A?\n  solution: 1\n  question: B?\n", "the key 'question' twice"),
        ("q.json", [ONE, "Two?"], "item 2: is not a record"),
        ("q.json", [record(solution={"x": 1})], "such as --solution-field solution.x"),
        ("q.json", {"version": 3}, "holds no list of questions"),
        ("q.json", "[" * 100_000, "nested more than 50"),
        (
            "q.json",
            '[{"question": "A?", "answer": 1, "x": ' + "[" * 60 + "]" * 60 + "}]",
            "nested more than 50",
        ),
        ("q.yaml", "[" * 100_000, "nested more than 50"),
        ("q.yaml", ALIASES, "aliases"),
        ("q.yaml", "- &loop [*loop]", "alias"),
        ("q.yaml", '- question: "\\sqrt{2}"\n', "single quotes"),
        ("q.yaml", "- question: A?\n  solution:\xa01\n  topic: B\n", "no-break spaces"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_faulty_document_is_refused_with_the_place_and_the_cause(folder, name, content, said):
    assert said in folder.refusal(name, content)
