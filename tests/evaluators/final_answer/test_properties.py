"""Any text gives a mark or an abstention, and never an error or a hang."""

import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markscheme.core.records import Answer, Question, Status
from markscheme.evaluators.final_answer import FinalAnswerChecker, same_answer, scalars

TOKENS = r"""
    \boxed{ \frac \sqrt \text{ \pm \le \infty \cup \in \approx \overline{3} \begin{pmatrix} \end{pmatrix}
    \\ \{ \} \( \) \[ \] (a) (b) sqrt( 1,000 0.5 1/0 e-9 ** <think> </think> <answer> </answer> ####
"""
PIECES = [
    *"0179xeiAB(){}[]$,;:.=<>+-*/^_|&%!#\\ \n\x00\ud800√π²½°−৩",
    *TOKENS.split(),
    *[" or ", " and ", " is ", " cm", " km/h", " million", "Answer: ", "yes", "\nA) ", "\nB) "],
]
mathematical = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
texts = st.one_of(mathematical, mathematical.map(lambda text: rf"\boxed{{{text}}}"), st.text(max_size=40))


@pytest.fixture(scope="module", autouse=True)
def short_deadline():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scalars, "CPU_SECONDS", 1.0)
        yield


@settings(max_examples=400)
@given(question=texts, reference=texts, reply=texts, finish=st.sampled_from([None, "length"]))
def test_any_text_gives_a_mark_or_an_abstention(question, reference, reply, finish):
    grade = FinalAnswerChecker().evaluate(
        Question(text=question, solution=reference), Answer(text=reply, finish_reason=finish)
    )
    outcomes = [(Status.OK, {"correct": 0}), (Status.OK, {"correct": 1}), (Status.ABSTAINED, {})]
    assert (grade.status, grade.scores) in outcomes
    assert grade.feedback


@given(
    first=st.fractions(max_denominator=10**9),
    second=st.fractions(max_denominator=10**9),
    scale=st.integers(1, 99),
)
def test_fractions_are_the_same_only_when_they_are_equal(first, second, scale):
    def written(number: Fraction):
        return rf"\dfrac{{{number.numerator * scale}}}{{{number.denominator * scale}}}"

    assert same_answer(str(first), written(first)) is True
    assert same_answer(str(first), written(second)) is (first == second)


def test_huge_repetitive_text_does_not_hang():
    """In a process of its own, so that a runaway pattern fails the test rather than stalling it."""
    script = r"""
from markscheme.evaluators.final_answer import FinalAnswerChecker
from markscheme.core.records import Answer, Question
checker, count = FinalAnswerChecker(), 0
checker.evaluate(Question(text="?", solution="1"), Answer(text="<think></think>" * 3_500_000))
for piece in ["1", "1,", " ", "\n", "{", "(", "$", "**", "\\(", "\\[", "a ", "π", "\\boxed{", "Answer: "]:
    long = piece * (500_000 // len(piece))
    for text in (long, "\\boxed{" + long[:990] + "}", "Answer: " + long[:990]):
        checker.evaluate(Question(text="?", solution="yes"), Answer(text=text))
        checker.evaluate(Question(text=text, solution=text), Answer(text="(A)"))
        count += 1
print(count)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120, check=True)
    assert int(result.stdout) == 42
