"""The bundled questions are model-written, so each reference answer is derived a second time.

The question with id `class-9-three-lines` is derived by `three_lines` in class_9.py. A derivation
returns a list for an answer in parts, and a tuple for a point.
"""

import inspect
import json
import re
from collections import Counter
from string import ascii_lowercase

import pytest
from sympy import Eq, FiniteSet, Interval, Matrix, Rational, pi, sympify

from markscheme.core.resources import bundled
from markscheme.core.text import printable
from tests.bundled_questions import class_9, class_10, class_11, class_12
from tests.bundled_questions.boxed import PART, boxed_text, read, same
from tests.bundled_questions.tools import x, y

CLASSES = {f"class-{year}": f"benchmarking_data/Class {year} maths" for year in (9, 10, 11, 12)}
FILES = {name: sorted(bundled(folder).rglob("*.json")) for name, folder in CLASSES.items()}
SETS = {
    name: [item for path in paths for item in json.loads(path.read_text(encoding="utf-8"))]
    for name, paths in FILES.items()
}
MODULES = {"class-9": class_9, "class-10": class_10, "class-11": class_11, "class-12": class_12}
DERIVATIONS = {
    f"{name}-{function_name.replace('_', '-')}": function
    for name, module in MODULES.items()
    for function_name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not function_name.startswith("_")
}
ITEMS = [item for items in SETS.values() for item in items]

each_question = pytest.mark.parametrize("item", ITEMS, ids=lambda item: item["metadata"]["id"])
each_class = pytest.mark.parametrize("name", CLASSES)


def numbers_in(text):
    return set(re.findall(r"\d+(?:\.\d+)?", text))


@each_question
def test_boxed_answer_is_the_one_derived_from_the_givens(item):
    derivation = DERIVATIONS[item["metadata"]["id"]]
    # Catches most edits to a question that leave its derivation behind. 0, 1 and 2 are often mere notation.
    unused = numbers_in(item["question"]) - numbers_in(inspect.getsource(derivation)) - {"0", "1", "2"}
    assert not unused, "The derivation does not use these numbers of the question."
    assert same(read(boxed_text(item["solution"])), derivation())


def test_questions_and_derivations_pair_off():
    assert sorted(item["metadata"]["id"] for item in ITEMS) == sorted(DERIVATIONS)


@each_question
def test_question_is_well_formed(item):
    assert item.keys() == {"question", "solution", "metadata"}
    assert item["metadata"].keys() == {"id", "topic", "difficulty"}
    for text in (item["question"], item["solution"]):
        # An unescaped \frac, \boxed or \times in JSON arrives as a control character, and \neq as a new line.
        assert printable(text) == text
        assert "\t" not in text
        assert text.count("$") % 2 == 0
        for maths in text.split("$")[1::2]:
            assert "\n" not in maths
            assert maths.count("{") == maths.count("}")
    asked = list(dict.fromkeys(re.findall(r"(?<!\S)\(([a-d])\)", item["question"])))
    assert PART.findall(boxed_text(item["solution"])) == asked == list(ascii_lowercase[: len(asked)])


def test_no_question_is_asked_twice():
    texts = Counter(" ".join(item["question"].lower().split()) for item in ITEMS)
    assert [text for text, times in texts.items() if times > 1] == []


@each_class
def test_class_has_enough_questions_for_every_breakdown(name):
    items = SETS[name]
    topics = Counter(item["metadata"]["topic"] for item in items)
    difficulties = Counter(item["metadata"]["difficulty"] for item in items)
    assert len(items) >= 30
    assert len(topics) >= 6
    assert min(topics.values()) >= 3
    assert difficulties.keys() == {"easy", "medium", "hard"}
    assert min(difficulties.values()) >= 6
    assert sum(bool(PART.search(item["solution"])) for item in items) >= 5


@each_class
def test_class_folder_holds_only_question_files(name):
    assert sorted(bundled(CLASSES[name]).rglob("[!.]*")) == FILES[name]


def test_the_working_of_each_demo_question_gives_its_final_answer():
    items = json.loads(bundled("examples/demo/questions.json").read_text(encoding="utf-8"))
    assert len({item["question"] for item in items}) == len(items) > 20
    for item in items:
        working, result = item["solution"].split(" = ")
        assert (
            sympify(working.replace("×", "*").replace("÷", "/")) == int(result) == int(item["final_answer"])
        )


@pytest.mark.parametrize(
    ("latex", "right", "wrong"),
    [
        (r"0.3333", Rational(3333, 10000), Rational(1, 3)),
        (r"14\pi", 14 * pi, 44),
        (r"\text{(a) } 3,\ \text{(b) } 5", [3, 5], [5, 3]),
        (r"\text{(a) } 3,\ \text{(b) } 5", [3, 5], [3]),
        (r"(-4, 7)", (-4, 7), (7, -4)),
        (r"(-1, 4]", Interval.Lopen(-1, 4), Interval(-1, 4)),
        (r"\{2, 5\}", FiniteSet(5, 2), FiniteSet(2, 5, 1)),
        (r"y = 2x - 1", Eq(y, 2 * x - 1), Eq(y, 2 * x + 1)),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", Matrix([[1, 2], [3, 4]]), Matrix([[1, 3], [2, 4]])),
    ],
)
def test_comparison_tells_a_near_miss_from_the_answer(latex, right, wrong):
    assert same(read(latex), right)
    assert not same(read(latex), wrong)
