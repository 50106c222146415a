import pytest

from markscheme.features.code.extraction import program_in
from markscheme.sandbox.fences import fenced
from markscheme.sandbox.language import Language

PYTHON = Language.declared("python")
RIGHT, WRONG = "def triple(n):\n    return 3 * n", "def triple(n):\n    return n ** 3"
LONG_WRONG = "def triple(n):\n    cube = n * n * n\n    return cube  # The longest of all these blocks."
USES_ADD, ADD = "def triple(n):\n    return add(n, add(n, n))", "def add(a, b):\n    return a + b"


def py(code):
    return fenced(code, "python")


def reply(*parts):
    return "\n\n".join(parts)


FUNCTIONS = {
    "example calls": (reply(py(RIGHT), "Try:", py("print(triple(1))  # 3\n" * 9)), 12),
    "a session at the prompt": (reply(py(RIGHT), py(">>> def triple(n): return 0\n>>> triple(4)\n0")), 12),
    "untagged output": (reply(fenced(RIGHT), "It prints:", fenced("12\n" * 30)), 12),
    "tests that import it": (reply(py(RIGHT), py("from solution import triple\nassert triple(2) == 6")), 12),
    "a withdrawn draft": (reply(py(LONG_WRONG), "No. Rather:", py(RIGHT)), 12),
    "a wrong final version": (reply(py(RIGHT + "  # Longer than what follows."), "Neater:", py(WRONG)), 64),
    "an unfenced correction": (reply(py(LONG_WRONG), "Sorry, I meant:", RIGHT, "That's it."), 12),
    "an unfenced draft": (reply("First:", LONG_WRONG, "No:", RIGHT, "Output: 12", "Done"), 12),
    "unfenced, with an import": (
        reply("Use:", "import math", "and", "def triple(n):\n    return math.prod([3, n])", "OK?"),
        12,
    ),
    "unfenced and indented": (reply("It's this:", "    def triple(n):\n\n        return 3 * n", "See?"), 12),
    "unfenced and decorated": (
        reply("So:", "from functools import cache\n@cache\n" + RIGHT, "It's fast."),
        12,
    ),
    "a helper before": (reply(py(ADD), "Then", py(USES_ADD)), 12),
    "a helper after": (reply(py(USES_ADD), "where", py(ADD)), 12),
    "a helper's own import": (reply(py("import operator"), py("add = operator.add"), py(USES_ADD)), 12),
    "a helper beside a draft": (reply(py(f"{ADD}\n{WRONG}\nassert False"), "Fixed:", py(USES_ADD)), 12),
    "a corrected helper": (reply(py(f"{ADD.replace('+', '-')}\n{USES_ADD}"), "Oops:", py(ADD)), 12),
    "a constant, then an example's": (
        reply(py("K = 3"), py("def triple(n):\n    return K * n"), py("K = 9")),
        12,
    ),
    "a future import": (reply(py(ADD), py(f"from __future__ import annotations\n{USES_ADD}")), 12),
    "the heading shown again": (reply(py(RIGHT), py("def triple(n):\n    ..."), py("def triple(n):")), 12),
    "a line that is explained": (reply(py(RIGHT), "The key line:", py("return 3 * n")), 12),
    "a shorter version of the same lines": (
        reply(py("def triple(n):\n    n += 1\n    return 3 * n"), py(RIGHT)),
        12,
    ),
    "a warning": (reply(py(RIGHT), "A common mistake is to write:", py(WRONG)), 12),
    "a fix": (reply(py(WRONG), "To fix this common mistake:", py(RIGHT)), 12),
    "examples in the same block": (py(f"{RIGHT}\nassert triple(2) == 7\nprint(triple(x))"), 12),
    "a table that is filled": (
        reply(py("T = []\nfor i in range(9):\n    T.append(3 * i)"), py("def triple(n):\n    return T[n]")),
        12,
    ),
    "an import with a fallback": (
        reply(py("try:\n    from operator import add\nexcept ImportError:\n    add = None"), py(USES_ADD)),
        12,
    ),
    "a lambda": (reply(py(LONG_WRONG), py("triple = lambda n: 3 * n")), 12),
    "fences in a docstring": (
        '```python\ndef triple(n):\n    """So:\n```\ntriple(1)\n```\n"""\n    return 3 * n\n```',
        12,
    ),
    "three quotes in a string": (reply(py(f'{RIGHT}\nmark = \'"""\''), 'It has """ in it.'), 12),
}
PROGRAMS = {
    "sample output": (reply(py("print(7)"), "Output:", fenced("7\nand a good deal more")), "7"),
    "untagged throughout": (reply(fenced("print(7)"), "gives", fenced("7\n7\n7\n7\n7\n7")), "7"),
    "a command": (reply(fenced("print(7)"), fenced("python solution.py --verbose")), "7"),
    "a withdrawn draft": (reply(py("total = 3 + 5\nprint(total)"), "No:", py("print(7)")), "7"),
    "a wrong final version": (reply(py("total = 3 + 4\nprint(total)"), "Shorter:", py("print(8)")), "8"),
    "a helper": (reply(py(ADD), py("print(add(3, 4))")), "7"),
    "an example": (reply(py(f"{ADD}\nprint(add(3, 4))"), "Also:", py("print(add(1, 1))")), "7"),
    "a line that is explained": (reply(py("x = 3\nprint(x)\nprint(4)"), "Here", py("print(4)")), "3\n4"),
    "unfenced": (reply("Here you are:", "for n in (3, 4):\n    print(n)", "It's short."), "3\n4"),
}


@pytest.mark.parametrize(("text", "result"), FUNCTIONS.values(), ids=FUNCTIONS)
def test_the_last_version_of_a_function_is_taken_with_its_helpers(text, result):
    names = {}
    exec(program_in(text, PYTHON, ["triple"]), names)  # noqa: S102
    assert names["triple"](4) == result


@pytest.mark.parametrize(("text", "printed"), PROGRAMS.values(), ids=PROGRAMS)
def test_the_last_whole_program_is_taken(text, printed, capsys):
    exec(program_in(text, PYTHON), {})  # noqa: S102
    assert capsys.readouterr().out.strip() == printed


@pytest.mark.parametrize("wanted", [["triple"], []])
def test_a_broken_final_version_is_not_rescued_by_its_draft(wanted):
    broken = "def triple(n):\n    return (3 * n"
    assert program_in(reply(py(f"{RIGHT}\nprint(1)"), "Better:", py(broken)), PYTHON, wanted) == broken


def test_a_body_alone_is_told_from_example_calls():
    text = reply(py("    return 3 * n"), py("print(triple(1), triple(2), triple(3))"))
    assert program_in(text, PYTHON, ["triple"]) == "    return 3 * n"


def test_another_language_gets_its_last_version_and_its_helper():
    script = Language.declared({"name": "js", "needs": ["node"], "run": ["node", "{file}"], "file": "a.js"})
    add, final = "const add = (a, b) => a + b;", "function triple(n) { return add(n, 2 * n); }"
    blocks = [
        "function triple(n) { return n * n * n; /* a long draft */ }",
        add,
        final,
        "console.log(triple(1));",
    ]
    assert (
        program_in(reply(*(fenced(code, "js") for code in blocks)), script, ["triple"]) == f"{add}\n\n{final}"
    )


@pytest.mark.parametrize("unit", ["```python\nx = 1\n```\n", "a = 1\n", '"""\n', "def f(\n", "@"])
def test_a_long_stutter_before_the_code_does_not_hide_it(unit):
    assert program_in(f"{unit * 50_000}\n{py(RIGHT)}", PYTHON, ["triple"]) == RIGHT
