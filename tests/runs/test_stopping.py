import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.needs import need
from tests.support.provider import STUDENT
from tests.support.workspace import assert_true_figures, job


@pytest.fixture
def held(provider):
    """Replies stay in flight, from the tenth request on, until this is set."""
    release = threading.Event()

    def hold(seen):
        if len(provider.requests) >= 10:
            release.wait(120)

    provider.script = hold
    yield release
    release.set()


def start_and_hold(workspace):
    workspace.questions(20)
    process = workspace.start(*job())
    workspace.wait_until(lambda: len(workspace.provider.requests) >= 12, process)
    return process


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stores_the_replies_in_flight(workspace, provider, held, how):
    need(os.name == "posix", "POSIX signals")
    process = start_and_hold(workspace)
    process.send_signal(how)
    workspace.wait_until(lambda: "Waiting for calls" in workspace.output(), process)
    held.set()
    assert process.wait(60) == 130
    assert "--resume" in workspace.output()
    assert provider.sold < 60
    workspace.run("run", "--resume")
    assert (provider.sold, provider.sold_again) == (60, 0)


def test_a_signal_that_first_ends_the_reader_of_our_output_loses_nothing(workspace, provider, held):
    need(os.name == "posix", "POSIX signals")
    workspace.questions(20)
    command = [sys.executable, "-m", "markscheme", *job()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        workspace.wait_until(lambda: len(provider.requests) >= 12)
        process.stdout.close()
        process.send_signal(signal.SIGINT)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        held.set()
    assert process.returncode == 130
    workspace.run("run", "--resume")
    assert provider.sold_again == 0


def test_a_second_signal_stops_without_waiting(workspace, held):
    need(os.name == "posix", "POSIX signals")
    process = start_and_hold(workspace)
    process.send_signal(signal.SIGINT)
    workspace.wait_until(lambda: "Waiting for calls" in workspace.output(), process)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert "Traceback" not in workspace.output()


@pytest.mark.both_databases
def test_a_second_process_is_refused_and_can_ask_the_first_to_stop(workspace, held):
    process = start_and_hold(workspace)
    assert "Another process" in workspace.run("run", "--resume", status=2)
    assert "Another process" in workspace.run("runs", "delete", 1, "--yes", status=2)
    assert "running" in workspace.run("runs")
    workspace.run("runs", "stop", 1)
    workspace.wait_until(lambda: "Waiting for calls" in workspace.output(), process)
    held.set()
    assert process.wait(60) == 130
    assert "unfinished" in workspace.run("runs")


@pytest.mark.both_databases
def test_after_a_kill_a_resume_starts_at_once_and_asks_for_nothing_stored(workspace, provider, held):
    process = start_and_hold(workspace)
    process.kill()
    process.wait()
    held.set()
    stored = {row["question"] for row in workspace.export()["answers"]}
    before = len(provider.asked(STUDENT))
    workspace.run("run", "--resume")
    assert stored
    assert not [seen for seen in provider.asked(STUDENT)[before:] if seen.prompt.splitlines()[-1] in stored]
    assert_true_figures(workspace.summary(), 20)
    (answers,) = workspace.folder.glob("benchmarking/*/answers.jsonl")
    assert len(answers.read_text("utf-8").splitlines()) == 20


def test_a_full_disk_stops_the_run_with_no_paid_reply_lost(workspace, provider):
    def on_a_small_disk(script):
        mounted = f"mkdir -p small && mount -t tmpfs -o size=10m tmpfs small && {script}"
        return subprocess.run(["unshare", "-rm", "sh", "-c", mounted], capture_output=True, text=True)

    need(shutil.which("unshare") and on_a_small_disk("true").returncode == 0, "a private mount")
    provider.script = lambda seen: provider.usual(seen).ljust(5000)
    workspace.questions(150)
    run = shlex.join([sys.executable, "-m", "markscheme", *job("--db", "small/benchmarking.db")])
    done = on_a_small_disk(f"{run}; status=$?; cp small/*.db* . 2>/dev/null; exit $status")
    assert done.returncode == 1
    assert "is full" in done.stderr
    assert "--resume" in done.stderr
    assert 0 < provider.sold < 450
    workspace.run("run", "--resume")
    assert_true_figures(workspace.summary(), 150)
    assert provider.sold_again == 0


def test_a_stop_asked_for_while_a_resume_is_still_reading_its_files_is_kept(workspace, provider):
    workspace.questions(30)
    workspace.run(*job("--pilot", 2, judges=()))
    slow = "import pathlib, time\npathlib.Path('loading').touch()\n"
    slow += "while not pathlib.Path('asked').exists():\n    time.sleep(0.01)\n"
    slow += "class Check:\n    def evaluate(self, question, answer): ...\n"
    process = workspace.start(
        "run", "--resume", "--extra-evaluator", workspace.write("slow.py", slow) + ":Check"
    )
    workspace.wait_until((workspace.folder / "loading").exists, process)
    workspace.run("runs", "stop", 1)
    workspace.write("asked", "")
    assert (process.wait(60), provider.sold) == (130, 2)
    assert "Stopped on request" not in workspace.run("run", "--resume", status=1)
