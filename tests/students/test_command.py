"""A command as the student."""

import shlex
import sys
import threading
import time

import pytest
from filelock import FileLock

from tests.support.applications import answers, grade, write_app

COMMAND = f"command:{shlex.quote(sys.executable)} app.py"


def test_the_question_is_only_input_and_dotenv_is_not_handed_over(workspace, monkeypatch):
    question = "$(touch made); what is é?"
    workspace.questions([{"question": question, "solution": "1"}])
    monkeypatch.delenv("OPENROUTER_API_KEY")
    workspace.write(".env", "OPENROUTER_API_KEY=from-the-file")
    source = """
        seen = f"{sys.argv[1]} {os.environ.get('OPENROUTER_API_KEY')} ".encode()
        sys.stdout.buffer.write(seen + b"\\xff " + sys.stdin.buffer.read())
    """
    write_app(workspace, source)
    grade(workspace, student=f"{COMMAND} a,$HOME")
    assert answers(workspace) == [f"a,$HOME None \ufffd {question}"]
    assert not (workspace.folder / "made").exists()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("print('An answer'); sys.exit('the index is down')", "Exit status 1: the index is down"),
        ("while True: print('x' * 100_000)", "over the limit of 10 MB"),
    ],
)
def test_a_bad_exit_or_a_flood_is_a_failure(workspace, source, words):
    workspace.questions(1)
    write_app(workspace, source)
    assert words in grade(workspace, "--retries", 0, student=COMMAND, status=1)
    assert workspace.summary()["answered"] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="It has no process groups to kill.")
def test_at_the_deadline_its_children_end_too(workspace):
    workspace.questions(1)
    source = (
        "import fcntl\nheld = open('held', 'w'); fcntl.flock(held, fcntl.LOCK_EX); os.fork(); time.sleep(99)"
    )
    write_app(workspace, source)
    assert "No answer came in time" in grade(
        workspace, "--retries", 0, "--timeout", 5, student=COMMAND, status=1
    )
    assert (workspace.folder / "held").exists()
    with FileLock("held", timeout=30):
        pass


def test_the_whole_answer_is_kept_however_late_it_is_read(workspace):
    def stall(frame, event, _):
        if event == "call" and frame.f_code.co_name == "take_output" and not stalled:
            stalled.append(time.sleep(5))

    stalled = []
    workspace.questions(1)
    write_app(workspace, "print('The answer')")
    threading.setprofile(stall)
    try:
        grade(workspace, student=COMMAND)
    finally:
        threading.setprofile(None)
    assert answers(workspace) == ["The answer"] and stalled


@pytest.mark.skipif(sys.platform == "win32", reason="It has no process groups to leave.")
def test_a_server_that_it_leaves_running_holds_up_no_answer_and_can_still_print(workspace):
    workspace.questions(1)
    server = "for _ in $(seq 1200); do [ -e go ] && break; sleep 0.1; done; echo late && touch printed"
    source = f"""
        import subprocess
        subprocess.Popen(["sh", "-c", {server!r}], start_new_session=True)
        print("word " * 60_000 + "end", flush=True)
        os.set_blocking(1, False)  # As Node.js does, which changes the pipe for all who hold it.
    """
    write_app(workspace, source)
    grade(workspace, student=COMMAND)
    assert answers(workspace) == ["word " * 60_000 + "end"]
    workspace.write("go", "")
    workspace.wait_until((workspace.folder / "printed").exists, seconds=60)


def test_a_script_edited_during_a_run_stops_it_and_resumes_from_anywhere_once_restored(
    workspace, monkeypatch
):
    workspace.questions(2)
    source = "print(solve(input()))\nif count('calls') == 1: open('app.py', 'a').write('# An edit')"
    write_app(workspace, source)
    assert "is not as it was" in grade(workspace, "--parallel-answers", 1, student=COMMAND, status=1)
    assert "has changed" in workspace.run("run", "--resume", status=2)
    write_app(workspace, source)
    monkeypatch.chdir("data")
    workspace.run("run", "--resume")
    assert [workspace.summary()[name] for name in ("answered", "accuracy")] == [2, 1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "names no program"),
        ("cat 'a", "quotes"),
        ("cat | wc", "no shell"),
        ("no-such-app", "on the PATH"),
    ],
)
def test_a_line_that_cannot_run_is_refused(workspace, line, words):
    workspace.questions(1)
    assert words in grade(workspace, student=f"command:{line}", status=2)
