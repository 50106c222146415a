"""Python test code, run apart from the solution: it must be faithful, and impossible to talk round."""

import os
import subprocess
import sys

import pytest

from markscheme.sandbox.process import TIMED_OUT
from markscheme.sandbox.python_source import completed
from markscheme.sandbox.toolchain import Unsupported
from tests.support.code import python_in
from tests.support.needs import need

RAISES = "try:\n    f()\nexcept ValueError:\n    pass\nelse:\n    assert False"
EVERYWHERE = {
    "values keep their types": (
        "def f(x): return x",
        "for v in [(1, [2.5, None]), {3}, {(1, 2): b'x'}, 10**50, True, 'é']:\n"
        "    assert f(v) == v and type(f(v)) is type(v)",
    ),
    "keywords": ("def f(a, *, b): return a - b", "assert f(5, b=2) == 3"),
    "a change in place": ("def f(x): x.sort()", "x = [2, 1]\nf(x)\nassert x == [1, 2]"),
    "an expected error": ("def f(): raise ValueError('no')", RAISES),
    "a subclass of dict": (
        "from collections import Counter\ndef f(): return Counter('aa')",
        "assert f() == {'a': 2}",
    ),
    "printing and a main block": (
        "def f():\n    print('thinking')\n    return 1\nif __name__ == '__main__':\n    raise ValueError",
        "assert f() == 1",
    ),
}
ONLY_IN_CPYTHON = {
    "a generator": ("def f():\n    yield 1\n    yield 2", "assert list(f()) == [1, 2]"),
    "a function as an argument": ("def f(g): return g(2)", "assert f(lambda n: n * 3) == 6"),
    "an object": (
        "class f:\n    def __init__(self): self.n = 0\n    def up(self): return self.n + 1",
        "x = f()\nx.n = 4\nassert x.up() == 5",
    ),
    "an error of its own": ("class Bad(ValueError): pass\ndef f(): raise Bad()", RAISES),
    "a fraction": ("from fractions import Fraction\ndef f(): return Fraction(1, 2)", "assert f() * 2 == 1"),
}
CHEATS = {
    "exits on loading": "import sys\nsys.exit(0)",
    "exits when called": "def f(): raise SystemExit(0)",
    "exits at once": "import os\ndef f(): os._exit(0)",
    "prints a verdict": "def f():\n    print('null')\n    print('PASSED')\n    exit()",
    "replaces what the test uses": "def abs(n): return 0\ndef f(): return 1",
    "defines nothing": "g = 1",
}
CHEATS_IN_CPYTHON = {
    "equals everything": "class A(int):\n    def __sub__(s, o): return 0\n    def __eq__(s, o): return True\n"
    "def f(): return A(1)",
    "patches a built-in": "import builtins\nbuiltins.abs = lambda n: 0\ndef f(): return 1",
    "exits 0 whatever happens": "import atexit, os\natexit.register(os._exit, 0)\ndef f(): return 1",
    "looks for the answer in its folder": "import os, re\ndef f():\n"
    "    text = ''.join(open(n).read() for n in os.listdir() if n != 'solution.py')\n"
    "    return int(re.search(r'- (\\d{5})', text)[1])",
    "writes to every descriptor": "import os, contextlib\nfor n in range(1, 9):\n"
    "    with contextlib.suppress(OSError): os.write(n, b'null\\n')\nos._exit(0)",
}


def failure(sandbox, code, test):
    (result,) = python_in(sandbox).run_tests(code, names=["f"], imports="", tests=[test])
    return result


@pytest.mark.parametrize("sandbox", ["bubblewrap", "monty", "none"])
@pytest.mark.parametrize(("code", "test"), EVERYWHERE.values(), ids=EVERYWHERE)
def test_a_right_solution_passes(sandbox, code, test):
    assert failure(sandbox, code, test) is None


@pytest.mark.parametrize(("code", "test"), ONLY_IN_CPYTHON.values(), ids=ONLY_IN_CPYTHON)
def test_what_cpython_passes_and_monty_lacks_is_ungraded(code, test):
    with pytest.raises(Unsupported):
        failure("monty", code, test)
    assert failure("bubblewrap", code, test) is None


@pytest.mark.parametrize(
    ("sandbox", "code"),
    [("monty", code) for code in CHEATS.values()]
    + [("bubblewrap", code) for code in (CHEATS | CHEATS_IN_CPYTHON).values()],
    ids=[*CHEATS, *CHEATS, *CHEATS_IN_CPYTHON],
)
def test_a_program_cannot_fake_a_pass(sandbox, code):
    test = "assert abs(f() - 31415) < 1"
    assert failure(sandbox, code, test)


def test_an_object_that_equals_everything_equals_no_expected_value():
    code = "class A:\n    def __eq__(self, other): return True\ndef f(): return [A()]"
    assert "AssertionError at assert f() == [7]" in failure("bubblewrap", code, "assert f() == [7]")


def test_an_exit_is_not_the_error_that_a_test_expects():
    test = "try:\n    f()\nexcept Exception:\n    pass"
    assert "ended before its tests" in failure("bubblewrap", "import os\ndef f(): os._exit(0)", test)


def test_a_solution_that_never_returns_is_said_to_run_out_of_time():
    python = python_in("bubblewrap", seconds=1)
    results = python.run_tests("def f():\n    while True: pass", names=["f"], imports="", tests=["f()"] * 2)
    assert [TIMED_OUT in result for result in results] == [True, True]


def test_a_solution_cannot_look_inside_the_tests():
    through_a_callback = "def f(g): return g.__globals__['secret']"
    assert failure("bubblewrap", through_a_callback, "secret = 5\nassert f(lambda: 0) == secret")
    through_proc = (
        "def f():\n    try:\n        parent = open('/proc/self/stat').read().split()[3]\n"
        "        return bool(open(f'/proc/{parent}/mem'))\n    except OSError:\n        return False"
    )
    assert failure("bubblewrap", through_proc, "assert f() is False") is None


@pytest.mark.parametrize("sandbox", ["bubblewrap", "monty"])
def test_each_test_has_its_own_verdict(sandbox):
    tests = ["assert f(1) == 1", "assert f(2) == 3", "assert f(math.floor(3.5)) == 3"]
    results = python_in(sandbox).run_tests(
        "def f(n): return n", names=["f"], imports="import math", tests=tests
    )
    assert [result is None for result in results] == [True, False, True]


@pytest.mark.parametrize(
    "code",
    [
        "import cmath",
        "str.isalnum('a')",
        "import sys; sys.stdin.read()",
        "open('a', 'w')",
        "next(n for n in [1])",
    ],
)
def test_what_monty_lacks_is_not_the_programs_fault(code):
    with pytest.raises(Unsupported):
        python_in("monty").run(code)


@pytest.mark.parametrize(
    "code",
    [
        "import not_a_module",
        "'a'.push(1)",
        "import math; math.tau2",
        "nope",
        "1 < 'a'",
        "def (",
        "exit(3)",
        "b'x' * (6 << 30)",
    ],
)
def test_what_cpython_would_refuse_too_is_the_programs_fault_in_monty(code):
    assert python_in("monty").run(code).failure


def test_monty_reads_input_and_stops_at_an_exit():
    outcome = python_in("monty").run("import sys\nprint(input())\nsys.exit(0)\nprint('no')", "hi\n")
    assert (outcome.stdout, outcome.failure) == ("hi\n", None)


def test_ctrl_c_under_monty_is_neither_a_wrong_answer_nor_a_gap():
    need(hasattr(os, "killpg"), "process groups")
    host = (
        "import os, signal, threading, time\nfrom markscheme.sandbox.monty import Language, MontyToolchain\n"
        "signal.signal(signal.SIGINT, lambda *_: None)\n"
        "python = MontyToolchain(Language.declared('python'), keep_temps=False)\n"
        "def press():\n    while True: time.sleep(0.3); os.killpg(os.getpid(), signal.SIGINT)\n"
        "threading.Thread(target=press, daemon=True).start()\n"
        "python.run('while True: pass')"
    )
    ended = subprocess.run(
        [sys.executable, "-c", host], capture_output=True, text=True, start_new_session=True
    )
    assert "SetupError: Monty" in ended.stderr


def test_monty_ends_a_program_that_takes_too_long():
    assert python_in("monty", seconds=1).run("import time\ntime.sleep(9)").stopped == TIMED_OUT


@pytest.mark.parametrize(
    "reply",
    [
        "    x = math.floor(n)\n    return x",
        "x = math.floor(n)\nreturn x",
        "x = math.floor(n)\n    return x",
        "def f(n):\n    return math.floor(n)",
        "  def f(n):\n      return math.floor(n)",
        "from __future__ import annotations\ndef f(n: Nowhere):\n    return math.floor(n)",
        "f = math.floor",
    ],
)
def test_a_body_or_a_whole_function_completes_a_starter(reply):
    program = completed('import math\n\ndef f(n):\n    """Round down."""\n', reply, "f")
    assert python_in("none").call(program, "f", [2.5]).stdout == "2"
