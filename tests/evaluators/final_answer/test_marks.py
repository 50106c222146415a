"""What the checker makes of whole replies. A new odd answer costs one row."""

import pytest

from markscheme.core.errors import InputError
from markscheme.core.records import Answer, Question, Status
from markscheme.evaluators import build_evaluator
from markscheme.evaluators.final_answer import VERSION, FinalAnswerChecker, reference_answer, same_answer


def grade(reference, reply, question="Solve it.", finish_reason=None, **fields):
    return FinalAnswerChecker().evaluate(
        Question(text=question, solution=reference, **fields), Answer(text=reply, finish_reason=finish_reason)
    )


def correct(*arguments, **keywords):
    return grade(*arguments, **keywords).scores.get("correct")


def box(text):
    return rf"Working comes first. So $\boxed{{{text}}}$."


# The reference, the same answer in another form, and a near miss.
FORMS = [
    ("1234", "1{,}234", "1.234"),
    ("1234567", r"1\,234\,567", "1,234"),
    ("125000", r"\text{₹}1,25,000", "1,25"),
    ("025", "25", "250"),
    ("-6", "−6", "6"),
    ("18", r"\$18.00", "18.4"),
    ("18", "১৮", "১৯"),
    ("7", r"\text{seven}", r"\text{not } 7"),
    ("12", r"12^{\text{th}}", "12!"),
    ("12", "3 \\times 4 = 12", "12x"),
    ("6", "2(3)", "2+3"),
    ("0.5", r"\tfrac12", "0.54"),
    (r"\frac{7}{2}", r"3\frac{1}{2}", r"3\cdot\frac{1}{2}"),
    (r"-\frac{7}{2}", "-3 1/2", "-2.5"),
    (r"\frac{3}{4}", "¾", "0.7"),
    (r"\frac{1}{6}", r"0.1\overline{6}", r"0.\overline{16}"),
    (r"\frac{1}{3}", "0.3333", "0.3"),
    (r"\frac{2}{3}", "0.6666666666666666", "0.666"),
    ("0.635", "0.6346", "0.6344"),
    ("1.41", r"\sqrt{2}", r"\sqrt{3}"),
    ("2.5", r"\sqrt{6.25}", r"\sqrt{6}"),
    (r"\frac{1001}{2}", "500.5", "501"),
    (r"3.2 \times 10^{-5}", "3.2e-5", "3.2e-6"),
    (r"2^{-90}", r"\frac{1}{4^{45}}", r"2^{-91}"),
    ("0", r"\sin^2 1 + \cos^2 1 - 1", "e^{-300}"),
    (r"2^{300}", r"4^{150}", r"2^{300}+1"),
    (r"\frac{\sqrt{6}}{3}", "sqrt(6)/3", "sqrt(6/3)"),
    (r"\sqrt{3+2\sqrt{2}}", "1+√2", "1+√3"),
    (r"\frac{3\pi}{4}", "3*pi/4", "3/(4*pi)"),
    (r"\frac{\pi}{6}", r"30^\circ", r"60^\circ"),
    (r"45^{\circ}", r"45 \text{ degrees}", r"\frac{\pi}{3}"),
    ("-2", r"\sqrt[3]{-8}", r"\sqrt[3]{8}"),
    ("2+3i", r"i(3-2i)", "2-3i"),
    (r"\infty", r"+\infty", r"-\infty"),
    ("35%", "0.35", "3.5"),
    ("0.0758", r"7.58\%", r"75.8\%"),
    ("2.5 million", "2,500,000", r"2.5 \text{ billion}"),
    ("150 cm", r"1.5\,\mathrm{m}", r"150\text{ m}"),
    ("72 km/h", "20 m/s", "72 m/s"),
    ("160 cm/sec", "160 cm/s", "160 cm"),
    (r"154\text{ cm}^2", r"154 \text{ sq. cm}", r"154\text{ cm}^3"),
    (r"38.5\text{ cm}^2", "38.48 cm²", "39.2 cm²"),
    (r"36\pi\text{ cm}^3", r"36\pi", r"36\text{ cm}^3"),
    ("$2 m$", "m+m", "2"),
    ("3:4", "6 : 8", "4:3"),
    ("1:2:3", "2:4:6", "1:2:4"),
    ("(x+1)^2", "x**2 + 2*x + 1", "x^2+1"),
    ("a(b+c)", "ab+ac", "abc"),
    ("|x|", r"\sqrt{x^2}", "x"),
    (r"\lfloor n/2 \rfloor", r"\lceil (n-1)/2 \rceil", "n/2"),
    (r"\binom{n}{2}", "n(n-1)/2", "n(n+1)/2"),
    (r"\sin 2x", "2 sin(x) cos(x)", r"2\sin x"),
    (r"\sec^2 x", r"1+\tan^2 x", r"\sec x"),
    (r"\ln|x| + C", r"\log|x| + c", r"\ln|x|"),
    (r"\frac{\sin^2 x}{2} + C", r"-\frac{\cos 2x}{4} + C", r"\frac{\cos 2x}{4} + C"),
    (r"\frac{1}{2}", "1/2", r"\int_0^1 x\,dx"),
    (r"x = k\pi", r"n\pi,\ n \in \mathbb{Z}", r"2n\pi"),
    ("f(n) = 2n+1", r"f(m) = 2m+1 \text{ for all } m", "f(m) = 2m"),
    (
        r"2\hat{i} - \hat{j} + 3\hat{k}",
        r"2\mathbf{i} + 3\mathbf{k} - \mathbf{j}",
        r"2\hat{i} + \hat{j} + 3\hat{k}",
    ),
    (r"2\hat{i} - \hat{j} + 3\hat{k}", "(2, -1, 3)", "(2, 3, -1)"),
    ("x = 4", "4", "y = 4"),
    ("a + b = 7", "7", "8"),
    ("4x - 2y + 6 = 0", "y = 2x + 3", "4x + 2y + 6 = 0"),
    ("y = 2x + 3", "2x - y = -3", "2x + y = 3"),
    ("x^2 + y^2 = 25", r"\frac{x^2}{25} + \frac{y^2}{25} = 1", "25"),
    ("c < a < d < b", "b > d > a > c", "c < d < a < b"),
    (r"40\ {cm}^3", "40", "40 m^3"),
    ("3.141", r"\pi", r"-\pi"),
    ("30.5°", r"30^\circ 30'", r"30^\circ 5'"),
    ("9.8 m/s^2", "9.8 m s<sup>-2</sup>", "9.8 m s<sup>-1</sup>"),
    (r"20 \AA", "2 nm", "20 nm"),
    ("infinitely many", r"\infty", "0"),
    ("x + y < 3", "6 > 2x + 2y", "x + y > 3"),
    (r"\pm 5", r"5 \text{ or } -5", "5"),
    (r"1 \pm \sqrt{2}", r"1-\sqrt2, 1+\sqrt2", r"1+\sqrt2"),
    ("2, 3, 7", r"\{7, 2, 3\}", "2, 3"),
    ("200, 100", "100,200", "100,300"),
    ("5", r"5 \text{ or } 5.0", r"5 \text{ or } 6"),
    ("x = 1, y = 2", "y = 2, x = 1", "x = 2, y = 1"),
    ("(1, 2)", "y = 2, x = 1", "(2, 1)"),
    ("(1, 100)", "(1,100)", "1100"),
    ("(1,2), (3,4)", r"(3, 4) \text{ and } (1, 2)", "(1,4), (3,2)"),
    (r"(\pm 3, 0)", "(-3, 0), (3, 0)", "(3, 0)"),
    ("[1, 4)", r"1 \le x < 4", "[1, 4]"),
    (r"x \geq 2", r"x \in [2, +\infty)", "x > 2"),
    (r"(-\infty, 1) \cup (3, \infty)", r"x > 3 \text{ or } x < 1", "(1, 3)"),
    (r"\{x \mid -1 < x < 1\}", "(-1, 1)", "[-1, 1]"),
    (r"\mathbb{R} - \{2\}", r"x \neq 2", r"\mathbb{R}"),
    (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", "[[1, 2], [3, 4]]", "[1, 3; 2, 4]"),
    (r"\begin{bmatrix}1\\-2\end{bmatrix}", "(1, -2)", "(-2, 1)"),
    (
        r"\frac{1}{2}\begin{bmatrix}1&2\\3&4\end{bmatrix}",
        r"\begin{pmatrix}0.5&1\\3/2&2\end{pmatrix}",
        r"\begin{pmatrix}1&2\\3&4\end{pmatrix}",
    ),
    (r"\text{(a) } 3,\ \text{(b) } 5", r"(a)\ 3 \quad (b)\ 5", r"(a)\ 5 \quad (b)\ 3"),
    (r"\text{(a) } 3,\ \text{(b) } 5", "3, 5", "5, 3"),
    (r"\text{(a) } 3,\ \text{(b) } 3", "3; 3", "3"),
    (r"\text{(i) } 1, 2,\ \text{(ii) } 9", r"\text{(i) } x=2 \text{ or } x=1; \text{(ii) } 9", "1, 9, 2"),
    (r"\text{Yes}", "yes", r"\text{No}"),
    (r"\text{No real roots}", r"\emptyset", "0"),
    ("Paris", r"\text{paris}", r"\text{Rome}"),
    ("odd", r"n \text{ is odd}", r"\text{not odd}"),
]


@pytest.mark.parametrize(("reference", "same", "different"), FORMS)
def test_another_form_is_right_and_a_near_miss_is_wrong(reference, same, different):
    assert (correct(reference, box(same)), correct(reference, box(different))) == (1, 0)


@pytest.mark.parametrize(
    "reply",
    [
        "42",
        "**42**",
        r"First \boxed{41}, but I miscounted. It is \boxed{42}.",
        r"\[ \boxed{\mathbf{42}} \] Check: 42 / 6 = 7.",
        r"\boxed{42}. As asked, my answer is inside \boxed{}.",
        "\\boxed{41}\nThat was a slip.\nFinal answer: 42",
        "<answer>\n42\n</answer> That took 3 steps.",
        "<think>\\boxed{41}</think>It is 42.",
        "Perhaps \\boxed{41}.\n</think>\n42",
        "6 rows of 7.\n#### 42",
        "#### 1. Count\n6 rows of 7.\n#### 2. Multiply\nThere are 42 chairs.",
        "6 rows of 7.\nA: 42",
        "**Final Answer:**\n\n$$\n42\n$$\n\nThis took 3 steps.",
        "### Answer\nThere are **42** chairs in the 6 rows.",
        "The answer is 42, which is 6 times 7.",
        "The answer is: 42 chairs. Each row has 7.",
        "Final Answer: The final answer is $42$. I hope it is correct.",
        "We need the product.\nThe product of 6 and 7 is 42.",
        "Multiply the rows by the seats.\nSo there are 6 * 7 = 42 chairs.\nI hope this helps!",
        "Multiply.\nThe hall has 42 chairs in its 6 rows.",
        "Multiply.\n\\[ 6 \\times 7 = 42 \\]",
        "Answer: 42\n\nQuestion: What is 5 + 5?\nAnswer: 10",
        "6かける7なので、答えは42脚です。",
        "Wir rechnen 6 mal 7.\nDie Antwort lautet 42.",
    ],
)
def test_the_final_answer_is_found_and_no_other_number(reply):
    question = "A hall has 6 rows of 7 chairs. How many chairs?"
    marks = {number: correct(number, reply, question) for number in ("42", "41", "7", "6", "3", "10")}
    assert marks == dict.fromkeys(marks, 0) | {"42": 1}


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot work this out.",
        r"\boxed{42} is wrong, so it must be \boxed{4",
        r"<think>It is \boxed{42}",
        r"Either \boxed{41} or \boxed{42}.",
        "The answer is 41 or 42.",
        "The answer is not 42.",
        "It must be more than 42.",
        "The answer is 142.",
        "The answer is 2^42.",
        "The answer is 42 squared.",
        r"\boxed{42 + }",
    ],
)
def test_a_missing_hedged_or_unreadable_answer_is_wrong(reply):
    assert correct("42", reply) == 0


def test_a_reply_that_was_cut_off_counts_only_what_it_had_finished_stating():
    assert correct("42", "Adding 40 and 2 gives 42", finish_reason="length") == 0
    assert correct("42", "The answer is 42", finish_reason="length") == 0
    assert correct("42", r"So \boxed{42}. To check, we", finish_reason="length") == 1


PARTS = r"First 3, then 5. \boxed{\text{(a) } 3,\ \text{(b) } 5}"


@pytest.mark.parametrize(
    ("reply", "mark"),
    [
        ("(a) It is \\boxed{3}.\n\n(b) It is \\boxed{5}.", 1),
        ("(a) \\boxed{3}\n(b) \\boxed{5}\nIn summary:\n\\boxed{\\text{(a) } 3}\n\\boxed{\\text{(b) } 5}", 1),
        ("\\boxed{\\begin{aligned} &\\text{(a) } x = 3 \\\\ &\\text{(b) } y = 5 \\end{aligned}}", 1),
        ("\\boxed{\\begin{array}{l} \\text{(a) } 3 \\\\ \\text{(b) } 5 \\end{array}}", 1),
        ("Working.\n\n**Final answers:**\n- **(a)** $3$\n- **(b)** $5$ metres", 1),
        ("(a) It is \\boxed{5}.\n\n(b) It is \\boxed{3}.", 0),
        ("(a) It is \\boxed{4}.\n\n(b) It is \\boxed{5}.", 0),
        ("(a) \\boxed{3}, no, wait: \\boxed{4}\n(b) \\boxed{5}", 0),
        ("(b) \\boxed{5}", 0),
    ],
)
def test_parts_may_share_a_box_or_have_one_each(reply, mark):
    assert correct(PARTS, reply) == mark


@pytest.mark.parametrize(
    ("reference", "boxes"),
    [
        (r"\text{(a) } 3,\ \text{(b) } (1, -2, 5)", [r"|A| = 3", r"x = 1,\ y = -2,\ z = 5"]),
        (r"\text{(a) } 28,\ \text{(b) } 1848", [r"\text{HCF} = 28", r"\text{LCM} = 1{,}848"]),
        (r"\text{(a) } 25,\ \text{(b) } \frac{170}{7}", [r"\text{Mean} = 25", r"\text{Mode} \approx 24.29"]),
        (r"\text{(a) } 6,\ \text{(b) } 10800", [r"6\text{ chairs}", r"\text{Rs. } 10{,}800"]),
        (
            r"\text{(a) } 4,\ \text{(b) } 9\pi",
            [r"\textbf{(a)}\; r = 4\ \text{cm}", r"(b)\, 9\pi\,\text{cm}^2"],
        ),
        (
            r"\text{(a) } 2,\ \text{(b) } 1+\sqrt{3}",
            [r"2.0\text{ m}", r"(\sqrt3+1)\text{ m} \approx 2.73\text{ m}"],
        ),
        (
            r"\text{(a) } 1,\ \text{(b) } \frac{4}{11}",
            [r"\lim_{x \to 0} f(x) = 1", r"P(A \mid B) = \dfrac4{11}"],
        ),
        (r"\text{(a) } 2,\ \text{(b) } \frac{5}{6}", [r"\lambda = 2", r"\dfrac{5}{6} \text{ sq. units}"]),
        ("2, 7", ["x = 7", "x = 2"]),
    ],
)
def test_each_box_may_name_its_result_and_give_its_unit(reference, boxes):
    assert correct(reference, "\n\n".join(map(box, boxes))) == 1
    assert correct(reference, box(r",\quad ".join(boxes))) == 1
    assert correct(reference, box(boxes[-1])) == 0


def test_a_reference_may_box_each_part():
    reference, question = r"(a) \boxed{3}. (b) \boxed{5}.", "Find (a) the width and (b) the length."
    assert correct(reference, box("3, 5"), question) == 1
    assert correct(reference, box("4, 5"), question) == 0


@pytest.mark.parametrize(
    "question",
    [
        "How long?\nA) 15 m\nB) 27 m\nC) 31 m\nD) 62 m",
        "How long? (A) 15 m (B) 27 m (C) 31 m (D) 62 m",
        "How long?\n(a) 15 m\n(b) 27 m\n(c) 31 m\n(d) 62 m",
        "A rod is cut. How long?\nA. 15 m\nB. 27 m\nC. 31 m\nD. 62 m\n\nShow your working.",
        r"Length? $\textbf{(A)} 15 \qquad \textbf{(B)}\ 27 \qquad \textbf{(C)}\ 31 \qquad \textbf{(D)}\ 62$",
    ],
)
def test_a_letter_and_its_value_are_the_same_choice(question):
    right = ["C", "(c)", "Answer: **C**", "The correct option is (C) 31 m.", "31", box(r"\text{C}")]
    wrong = ["B", "B) 31 m", "27 m", "B and C", "The answer is C or D.", "A rod cannot be cut."]
    for reference in ("C", "31"):
        assert [reply for reply in right if correct(reference, reply, question) != 1] == []
        assert [reply for reply in wrong if correct(reference, reply, question) != 0] == []


def test_the_short_answer_and_the_options_column_win_over_the_solution():
    fields = {"final_answer": "B", "expected": {"options": {"A": "4", "B": "9"}}}
    assert correct("Half of 8 is 4", box("9"), **fields) == 1
    assert correct("Half of 8 is 4", box("4"), **fields) == 0


def test_an_equal_value_that_is_another_option_is_that_option():
    question = "Simplify.\nA) $2\\sqrt{2}$\nB) $\\sqrt{8}$"
    assert (correct("A", "2√2", question), correct("A", "√8", question)) == (1, 0)


def test_the_question_can_fix_the_form_or_the_precision():
    assert correct("12", "11.8", "Find the area to the nearest whole number.") == 1
    assert correct("12", "11.8", "Find the area.") == 0
    assert correct("3.1416", "3.14", "Give it to 4 decimal places.") == 0
    assert correct(r"\sqrt{2}", "1.414", "Find the exact value.") == 0
    assert correct("(x-2)(x-3)", "x^2-5x+6", "Factorise x^2 - 5x + 6.") == 0
    assert correct("(x-2)(x-3)", "(3-x)(2-x)", "Factorise x^2 - 5x + 6.") == 1


def test_a_yes_at_the_start_answers_a_yes_or_no_question():
    reply = "Yes, it is.\nIts only factors are 1 and 13."
    assert (correct("Yes", reply), correct("No", reply)) == (1, 0)


@pytest.mark.parametrize(
    ("question", "solution", "expected"),
    [
        ("How many?", "Six bags of 9.\n#### 54", "54"),
        ("Solve.", r"The roots are $\boxed{2}$ and $\boxed{3}$.", "2, 3"),
        ("Solve 2x = 8.", "Divide by 2. So x = 4.", "x = 4."),
        ("Show that it has one root, and find it.", r"It rises, so $\boxed{2}$.", "2"),
        ("Prove that the sum is 180.", r"Draw a parallel. Hence $\boxed{180}$.", None),
        ("Construct a triangle with sides 3, 4 and 5.", "Draw AB. Then BC = 5.", None),
        ("Explain why.", "The angles are equal because the two lines are parallel to each other.", None),
        ("What is it?", "See the diagram", None),
        ("What is it?", None, None),
    ],
)
def test_a_reference_is_checkable_only_if_it_states_a_result(question, solution, expected):
    assert reference_answer(Question(text=question, solution=solution)) == expected


@pytest.mark.parametrize(
    ("reference", "reply", "question"),
    [
        (None, box("3"), "Solve it."),
        ("right triangle", box(r"\text{right isosceles triangle}"), "What shape?"),
        (r"\oint \nabla", box("3"), "Solve it."),
        ("A", "A) 7", "Which?\nA) -7\nB) 2"),
    ],
)
def test_the_checker_abstains_rather_than_guess(reference, reply, question):
    result = grade(reference, reply, question)
    assert (result.status, result.scores) == (Status.ABSTAINED, {})
    assert result.final_answer and result.feedback


def test_a_grade_shows_what_was_found_and_what_was_expected():
    result = grade("12", box(r"\frac{25}{2}"))
    assert (result.final_answer, result.feedback) == (r"\frac{25}{2}", "Does not match 12")


def test_two_found_answers_agree_in_either_order():
    assert same_answer("0.50", r"\frac12") is True
    assert same_answer("1/3", "0.3333") is same_answer("0.3333", "1/3") is True
    assert same_answer("3", "4") is False
    assert same_answer("triangle", "right triangle") is None


def test_a_run_marked_by_a_newer_checker_is_refused():
    build_evaluator({"kind": "final_answer", "version": VERSION}).prepare()
    with pytest.raises(InputError, match="Upgrade"):
        build_evaluator({"kind": "final_answer", "version": VERSION + 1})
