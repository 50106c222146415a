import subprocess
import sys

from tests.support.question_files import programming_problem, record


def validate(folder, *arguments):
    command = [sys.executable, "-m", "markscheme", "validate", *arguments]
    return subprocess.run(command, cwd=folder.path, capture_output=True, encoding="utf-8", check=False)


def test_findings_are_listed_as_plain_text_and_do_not_fail_the_check(folder):
    figure = record("[red]\x1b[2J In the diagram, find x.")
    folder.write("set/q.json", [record(), record(), figure, record("Why?", "")])
    done = validate(folder, "set", "--missing-solutions", "skip")
    assert done.returncode == 0
    assert "2 questions in 1 file" in done.stdout
    assert "Question   question\n  Context    none\n  Options    none\n  Reference  solution" in done.stdout
    assert "q.json: [red]" in done.stdout
    assert "\x1b" not in done.stdout
    assert "repeats an earlier question" in done.stderr


def test_a_refused_file_exits_with_2_and_no_traceback(folder):
    folder.write("q.csv", "question,notes\nWhy?,3\n")
    done = validate(folder, "q.csv")
    assert done.returncode == 2
    assert "--solution-field" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_failing_reference_solution_exits_with_2(folder):
    wrong = programming_problem("wrong") | {"canonical_solution": "    return 2\n"}
    folder.write("code.json", [programming_problem("right"), wrong])
    done = validate(folder, "code.json")
    assert done.returncode == 2
    assert "code.json (wrong)" in done.stdout
    assert "marked correct: 1 of 2" in done.stdout
