"""Symbolic work stays in child processes that cannot hurt the run."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from markscheme.core.errors import SetupError
from markscheme.core.records import Answer, Question, Status
from markscheme.evaluators.final_answer import FinalAnswerChecker, children, scalars
from markscheme.evaluators.final_answer.children import OutOfTime, Pool

TOWER = "9^{9^{9^{9^{9}}}}"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes through /proc")


@pytest.fixture
def started(monkeypatch):
    """Every real process that is started during the test."""
    processes, popen = [], subprocess.Popen

    def record(*arguments, **keywords):
        processes.append(popen(*arguments, **keywords))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    return processes


@pytest.fixture
def pool():
    pool = Pool(2)
    yield pool
    pool.close()


def test_plain_numbers_need_no_child_and_the_parent_never_imports_sympy():
    script = r"""
import sys
from markscheme.evaluators.final_answer import FinalAnswerChecker, children, same_answer
FinalAnswerChecker().prepare()
plain = [("1,200", "1200.0"), ("3/4", "75%"), ("(1, 2), (3, 4)", "(3, 4), (1, 2.0)"), ("2 km", "2000 m")]
print(all(same_answer(*pair) for pair in plain), len(children.POOL._idle))
print(same_answer("x + x", "2x"), len(children.POOL._idle), "sympy" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["True", "0", "True", "1", "False"]


def test_many_threads_share_a_few_children_and_waiting_is_not_charged(pool, started):
    def compare(number):
        return pool.compare("value", f"{number}x + x", f"{number + number % 2}x", seconds=2).same

    with ThreadPoolExecutor(100) as threads:
        assert list(threads.map(compare, range(100))) == [number % 2 == 1 for number in range(100)]
    assert len(started) <= 2


def test_a_hang_costs_one_child_and_the_next_comparison_works(pool, started):
    with pytest.raises(OutOfTime):
        pool.compare("value", "1", TOWER, seconds=0.2)
    assert pool.compare("value", "x + x", "2x", seconds=5).same
    assert [process.poll() is None for process in started] == [False, True]

    started[1].kill()
    started[1].wait()
    assert pool.compare("value", "x + x", "2x", seconds=5).same


def test_running_out_of_time_is_an_abstention(monkeypatch):
    monkeypatch.setattr(scalars, "CPU_SECONDS", 0.2)
    grade = FinalAnswerChecker().evaluate(
        Question(text="?", solution="1"), Answer(text=rf"\boxed{{{TOWER}}}")
    )
    assert (grade.status, grade.final_answer) == (Status.ABSTAINED, TOWER)


def test_a_child_that_cannot_start_is_a_setup_error(pool, monkeypatch, tmp_path):
    (tmp_path / "sympy.py").write_text("raise ImportError('this copy is broken')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SetupError, match="this copy is broken"):
        pool.compare("value", "x", "y", seconds=5)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with pytest.raises(SetupError, match="cannot start"):
        pool.compare("value", "x", "y", seconds=5)


def test_text_that_reaches_sympify_in_the_child_is_not_run(tmp_path):
    script = """
import runpy, sys, sympy
runpy.run_path(sys.argv[1], run_name="__main__")
sympy.sympify("open('written', 'w')")
"""
    command = [sys.executable, "-c", script, children._SCRIPT]
    result = subprocess.run(command, cwd=tmp_path, input=b"", capture_output=True, check=False)
    assert (result.stdout, result.returncode, list(tmp_path.iterdir())) == (b"ready\n", 1, [])


@linux_only
def test_a_child_holds_no_keys_has_limited_memory_and_is_out_of_reach_of_ctrl_c(pool, started, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "made-up-key")
    pool.compare("value", "x", "y", seconds=5)
    about = Path("/proc", str(started[0].pid))
    assert b"made-up-key" not in (about / "environ").read_bytes()
    assert str(1 << 30) in (about / "limits").read_text()
    assert os.getpgid(started[0].pid) != os.getpgid(0)


@linux_only
def test_a_child_ends_when_its_parent_dies_without_warning():
    script = """
import os
from markscheme.evaluators.final_answer import children, same_answer
same_answer("x + x", "2x")
print(children.POOL._idle[0].process.pid, flush=True)
os._exit(0)
"""
    child = int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)

    def running():
        try:
            return Path(f"/proc/{child}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    give_up = time.monotonic() + 60
    while running() and time.monotonic() < give_up:
        time.sleep(0.05)
    assert not running()
