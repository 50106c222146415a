"""Each guard is tried against a file, a listener or a variable that the test itself sets up."""

import os
import socket
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from markscheme.core.errors import SetupError
from markscheme.sandbox import choice
from markscheme.sandbox.bubblewrap import find_bubblewrap
from markscheme.sandbox.commands import CommandToolchain
from markscheme.sandbox.installed_programs import installation
from markscheme.sandbox.language import Language
from markscheme.sandbox.process import FLOODED, OUT_OF_MEMORY, TIMED_OUT, run_process
from tests.support.code import need_bubblewrap, python_in


@pytest.fixture
def python():
    return python_in("bubblewrap", seconds=1)


@pytest.fixture
def without_bubblewrap(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(choice, "_CHOSEN", {})


def shell(**keys):
    return {"name": "shell", "file": "main.sh", "needs": ["sh"], "run": ["sh", "{file}"], **keys}


def processes_named(marker):
    def command_line(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if marker.encode() in command_line(path)]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def detached_sleeper(marker):
    return (
        "import subprocess, sys\n"
        f"command = [sys.executable, '-c', 'import time; time.sleep(60)', {marker!r}]\n"
        "subprocess.Popen(command, start_new_session=True)\n"
    )


def test_a_program_has_its_input_and_a_scratch_folder_that_does_not_last(python):
    code = "import os; print(os.path.exists('note'), input()); open('note', 'w').write('x')"
    assert [python.run(code, "é\n").stdout for _ in range(2)] == ["False é\n"] * 2


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_the_environment_is_hidden(sandbox, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-secret")
    code = (
        "import contextlib, glob, os\nprint(os.environ)\n"
        f"for path in glob.glob('/proc/*/environ') * {sandbox == 'bubblewrap'}:\n"
        "    with contextlib.suppress(OSError): print(open(path, 'rb').read())"
    )
    printed = python_in(sandbox).run(code).stdout
    assert "PATH" in printed
    assert "made-up-secret" not in printed


def test_files_can_be_neither_read_nor_written(python, tmp_path):
    (tmp_path / "private").write_text("7")
    for path in (tmp_path / "private", Path(__file__)):
        assert "FileNotFoundError" in python.run(f"open({str(path)!r})").stderr
    python.run(f"import os; os.makedirs({str(tmp_path)!r}); open({str(tmp_path / 'written')!r}, 'w')")
    assert not (tmp_path / "written").exists()
    read_only = (
        "import os, sys\n"
        "print([bool(os.statvfs(p).f_flag & os.ST_RDONLY) for p in ('/', sys.executable, os.__file__)])"
    )
    assert python.run(read_only).stdout == "[True, True, True]\n"


def test_a_listener_on_this_machine_cannot_be_reached(python):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()!r}, 2); print('reached')"
        assert python_in("none").run(code).stdout.strip() == "reached"
        assert "ConnectionRefusedError" in python.run(code).stderr


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("while True: pass", TIMED_OUT),
        ("while True: print('x' * 1000)", FLOODED),
        ("import sys\nwhile True: sys.stderr.write('x' * 1000)", FLOODED),
        ("b'x' * (2 << 30)", "MemoryError"),
        ("import mmap; mmap.mmap(-1, 2 << 30)", "Cannot allocate memory"),
        ("open('big', 'wb').write(bytes(20 << 20))", "File too large"),
        ("for n in range(10): open(str(n), 'wb').write(bytes(10 << 20))", "No space left"),
    ],
)
def test_a_limit_ends_the_program(code, failure):
    assert failure in python_in("bubblewrap", seconds=1 if failure == TIMED_OUT else 10).run(code).failure


def test_the_limit_on_processes_holds_for_whoever_runs_the_tests():
    code = (
        "import os, time\nfor count in range(60):\n"
        "    try:\n        os.fork() or time.sleep(20) or os._exit(0)\n    except OSError:\n        break\n"
        "print(count)"
    )
    assert 20 < int(python_in("bubblewrap").run(code).stdout) < 32


@pytest.mark.parametrize("orphaned", [False, True])
def test_the_limit_on_memory_is_for_all_processes_together(orphaned):
    code = (
        "import os, time\nfor _ in range(6):\n    if not os.fork():\n"
        f"        if {orphaned} and os.fork(): os._exit(0)\n"
        "        os.setsid(); held = b'x' * (80 << 20); break\ntime.sleep(20)"
    )
    assert python_in("bubblewrap", memory_mb=256).run(code).stopped == OUT_OF_MEMORY


def test_memory_that_forks_share_counts_once():
    code = (
        "import os, time\nheld = b'x' * (80 << 20)\n"
        "for _ in range(6): os.fork() or time.sleep(20) or os._exit(0)\ntime.sleep(0.5)"
    )
    assert python_in("bubblewrap", memory_mb=256).run(code).failure is None


def test_a_sleeping_program_is_ended_by_the_clock():
    outcome = run_process(
        [sys.executable, "-c", "import time; time.sleep(60)"], seconds=0.2, environment=os.environ
    )
    assert outcome.stopped == TIMED_OUT


@pytest.mark.parametrize("ending", ["print('done')", "while True: print('x' * 1000)"])
def test_a_detached_child_does_not_outlive_its_program(ending):
    marker = uuid.uuid4().hex
    assert python_in("bubblewrap").run(detached_sleeper(marker) + ending).stdout
    assert eventually(lambda: not processes_named(marker))


def test_nothing_survives_our_own_death(tmp_path):
    need_bubblewrap()
    marker = uuid.uuid4().hex
    (tmp_path / "program").write_text(detached_sleeper(marker) + "import time; time.sleep(60)")
    (tmp_path / "temporary").mkdir()
    host = (
        "from markscheme.sandbox.choice import Language, toolchain_for\n"
        "toolchain_for(Language.declared('python').spec()).run(open('program').read())"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    with subprocess.Popen([sys.executable, "-c", host], cwd=tmp_path, env=environment) as process:
        started = eventually(lambda: processes_named(marker))
        process.kill()
    assert started
    assert eventually(lambda: not processes_named(marker))
    assert not list((tmp_path / "temporary").iterdir())


def test_a_broken_sandbox_is_our_failure_but_a_program_cannot_stage_one(python):
    staged = python.run("import sys; sys.exit('bwrap: No permissions to create new namespace')")
    assert staged.status == 1
    with pytest.raises(SetupError, match="The sandbox failed"):
        CommandToolchain(python.language, replace(find_bubblewrap(), bwrap="/bin/false"), keep_temps=False)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"needs": ["no-such-compiler"], "install": "ask the vendor"}, "'no-such-compiler'.*ask the vendor"),
        ({"hello": "echo goodbye"}, "printed 'goodbye"),
        (
            {"hello": "echo hello", "check": {"command": ["sh", "-c", "echo no licence; exit 3"]}},
            "no licence",
        ),
        ({"version": ["sh", "-c", "exit 4"]}, "Exit status 4"),
    ],
)
def test_a_language_that_does_not_work_is_found_out_at_once(changes, message):
    need_bubblewrap()
    with pytest.raises(SetupError, match=message):
        choice.toolchain_for(shell(**changes))


def test_a_declared_command_runs_inside_the_sandbox(tmp_path):
    need_bubblewrap()
    choice.toolchain_for(shell(version=["sh", "-c", f"mkdir -p {tmp_path} && touch {tmp_path}/made"]))
    assert not (tmp_path / "made").exists()


def test_python_falls_back_to_monty(without_bubblewrap):
    toolchain = choice.toolchain_for(Language.declared("python").spec())
    assert (toolchain.sandbox_name, toolchain.run("print(6 * 7)").stdout) == ("monty", "42\n")


def test_another_language_needs_bubblewrap_or_the_unsafe_flag(without_bubblewrap):
    language = {"name": "snake", "file": "a.py", "needs": ["python"], "run": ["python", "{file}"]}
    with pytest.raises(SetupError, match=r"install bubblewrap.*--unsafe-no-sandbox"):
        choice.toolchain_for(language)
    toolchain = choice.toolchain_for(language, unsafe_no_sandbox=True)
    assert (toolchain.sandbox_name, toolchain.run("print(input())", "hi").stdout.strip()) == ("none", "hi")


def test_only_the_working_parts_of_an_installation_are_shown(tmp_path, monkeypatch):
    for path in (
        "tool/bin/cc",
        "tool/lib/a.so",
        "tool/share/keys",
        "tool/.env",
        "home/bin/mine",
        "home/lib/notes",
    ):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    assert installation(str(tmp_path / "tool/bin/cc")) == [
        str(tmp_path / "tool/bin"),
        str(tmp_path / "tool/lib"),
    ]
    assert installation(str(tmp_path / "home/bin/mine")) == [str(tmp_path / "home/bin/mine")]
