"""A user's own application, written into the working folder."""

import textwrap

from tests.support.workspace import job

APP = "python:app.py:answer"
_OPENING = """\
import asyncio, os, sys, time

def solve(question):
    return f"The answer is {1000 + 7 * int(question.split()[1][:-1])}."

def count(name):
    with open(name, "a") as file:
        file.write("x")
    return os.path.getsize(name)

"""


def write_app(workspace, source, name="app.py"):
    """It may call `solve`, for the right answer to one of `sums`; and `count`, to tally in a file."""
    workspace.write(name, _OPENING + textwrap.dedent(source))


def grade(workspace, *more, student=APP, judges=(), data="data", status=0):
    return workspace.run(*job(*more, student=student, judges=judges, data=data), status=status)


def tally(workspace, name):
    path = workspace.folder / name
    return path.stat().st_size if path.exists() else 0


def answers(workspace):
    return sorted(row["answer"] for row in workspace.export()["answers"])


def everything_kept(workspace):
    """The database, logs and exports, as bytes."""
    workspace.export()
    files = [*workspace.folder.glob("benchmarking.db*"), *workspace.folder.glob("benchmarking/*/*")]
    return b"".join(
        path.read_bytes() for path in [*files, *workspace.folder.glob("export/*")] if path.is_file()
    )
