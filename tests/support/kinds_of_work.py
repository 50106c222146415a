"""Every kind of work that buys replies, for the soak and for the released databases.

Each function in KINDS writes its files for some numbered questions, does what must come first, and
returns the command that does the work. `reply` plays every model and application that they call.
"""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.chains import worker
from tests.support.provider import JUDGES, STUDENT, Raw, Says, is_right, sums, total
from tests.support.schemes import examiner
from tests.support.workspace import job

APPLICATION = "app/student-60"
TOKEN_LIMIT = 1000
_LIMITS = ("--max-tokens", TOKEN_LIMIT, "--evaluator-max-tokens", TOKEN_LIMIT)
_PROSE = "Plants make their own food from light, water and the gases of the air"
_APP = f"""\
import json, os, socket, sys


def answer(question):
    host, port = os.environ["OPENROUTER_BASE_URL"].split("/")[2].split(":")
    body = json.dumps({{"model": "{APPLICATION}", "messages": [{{"content": question}}]}})
    with socket.create_connection((host, port)) as link:
        link.sendall(f"POST / HTTP/1.0\\r\\nContent-Length: {{len(body)}}\\r\\n\\r\\n{{body}}".encode())
        return json.loads(link.makefile().read().partition("\\n\\n")[2])["answer"]


if __name__ == "__main__":
    print(answer(sys.stdin.buffer.read().decode()))
"""


def rubric(workspace, numbers):
    return job(*_LIMITS, data=_write(workspace, _sums(numbers)))


def suite(workspace, numbers):
    cases = [{"vars": {"number": n}, "expected": ("yes", "no")[n % 2]} for n in numbers]
    content = {"prompt": "Is {{number}} even?", "evaluators": [{"kind": "exact_text"}], "cases": cases}
    return job(*_LIMITS[:2], judges=(), data=_write(workspace, content))


def code(workspace, numbers):
    cases = [{"entry_point": f"add_{n}", "tests": [{"args": [1], "expected": n + 1}]} for n in numbers]
    prompt = "Write the Python function {{entry_point}}(n)."
    content = {"language": "python", "evaluators": ["program_tests"], "prompt": prompt, "cases": cases}
    return job(*_LIMITS[:2], judges=(), data=_write(workspace, content))


def chains(workspace, numbers):
    name = f"chains-{numbers[0]}.yaml"
    workspace.run("chains", name, "--lengths", 3, "--cases", len(numbers) // 2, "--seed", numbers[0])
    return job(*_LIMITS[:2], "--technique", "loop", judges=(), data=name)


def recorded(workspace, numbers):
    held = _write(workspace, _answers(numbers, [STUDENT], cost=0.001))
    return ("run", "--answers", held, "--evaluator-models", ",".join(JUDGES), *_LIMITS[2:])


def function(workspace, numbers):
    return _application(workspace, numbers, f"python:{workspace.write('app.py', _APP)}:answer")


def command(workspace, numbers):
    return _application(workspace, numbers, f"command:python3 -IS {workspace.write('app.py', _APP)}")


def service(workspace, numbers):
    body = f'{{ model = "{APPLICATION}", messages = [{{ content = "{{{{ question }}}}" }}] }}'
    declared = f'[students.bot]\nurl = "{workspace.provider.url}"\nbody = {body}\nanswer = "answer"\n'
    workspace.write("markscheme.toml", declared)
    return _application(workspace, numbers, "bot")


def conversation(workspace, numbers):
    rows = [
        {"turns": [row["question"], "Check it.", "And the result?"], "reference": row["solution"]}
        for row in _sums(numbers)
    ]
    return job(*_LIMITS, judges=JUDGES[:1], data=_write(workspace, rows))


def scheme(workspace, numbers):
    rows = [
        row | {"mark scheme": f"[1] Multiply first\n[2] {total(n)} (needs 1)"}
        for n, row in zip(numbers, _sums(numbers), strict=True)
    ]
    return job(*_LIMITS, "--marking", "scheme", data=_write(workspace, rows))


def draft(workspace, numbers):
    files = ("--data-dir", _write(workspace, _sums(numbers)), "--output", f"schemes-{numbers[0]}.csv")
    return ("schemes", "draft", "--model", JUDGES[0], *files, *_LIMITS[:2])


def pairwise(workspace, numbers):
    held = _write(workspace, _answers(numbers, [f"test/student-{skill}" for skill in (20, 50, 90)]))
    workspace.run("run", "--answers", held, "--evaluator-models", "none")
    return ("pairwise", *run_ids(workspace)[-3:], "--evaluator-models", JUDGES[0], *_LIMITS[2:])


def reuse(workspace, numbers):
    whole = rubric(workspace, numbers)
    workspace.run(*whole, "--limit", len(numbers) // 3)
    return (*whole, "--reuse")


def experiment(workspace, numbers):
    """Its second version, which adds questions and a student."""
    study = {"student_model": STUDENT, "evaluator_models": JUDGES[0]}
    study |= {"max_tokens": TOKEN_LIMIT, "evaluator_max_tokens": TOKEN_LIMIT}
    name = f"study-{numbers[0]}.yaml"
    workspace.run("run", workspace.write(name, study | {"data_dir": _write(workspace, _sums(numbers[:2]))}))
    students = [STUDENT, "test/student-40"]
    changes = {"data_dir": _write(workspace, _sums(numbers)), "student_model": students}
    return ("run", workspace.write(name, study | changes))


def settling(workspace, numbers):
    """The checker can mark only every third answer."""
    rows = [
        row | ({"solution": _PROSE, "response": "Like so."} if n % 3 else {})
        for n, row in zip(numbers, _answers(numbers, [STUDENT]), strict=True)
    ]
    return ("run", "--answers", _write(workspace, rows), "--settle-with", JUDGES[0], *_LIMITS[2:])


def dealt_judges(workspace, numbers):
    return (*rubric(workspace, numbers), "--judges-per-answer", 1)


def pick(workspace, numbers):
    data, students = _write(workspace, _sums(numbers)), "test/student-10,test/student-70,test/student-90"
    return job(*_LIMITS[:2], "--gap", "5%", student=students, judges=(), data=data)


OF_THE_FIRST_RELEASE = (rubric, suite, code, chains)
KINDS = {
    kind.__name__: kind
    for kind in (
        *OF_THE_FIRST_RELEASE,
        *(recorded, function, command, service, conversation, scheme, draft, pairwise),
        *(reuse, experiment, settling, dealt_judges, pick),
    )
}


def resuming(runs):
    return ("run", "--resume", "--run", ",".join(map(str, runs)))


def reply(seen, provider):
    """Says, or for an application, a Raw that no bill counts."""
    prompt = seen.prompt
    if seen.model == APPLICATION:
        return Raw({"answer": provider.usual(seen)}, then_close=True)
    if "tools" in seen.body:
        return worker(seen)
    if found := re.search(r"function add_(\d+)", prompt):
        colon = ":" if int(found[1]) % 2 or len(seen.body["messages"]) > 2 else ""  # Half need a fix.
        return Says(f"```python\ndef add_{found[1]}(n){colon}\n    return n + {found[1]}\n```")
    if " even?" in prompt:
        return Says("yes")
    if prompt.startswith("Say whether an answer"):
        return Says(json.dumps({"feedback": "Compared.", "correct": seen.number % 2}))
    if len(skills := re.findall(r"From test/student-(\d+)", prompt)) == 2:
        first, second = (is_right(f"-{skill}", seen.number) for skill in skills)
        return Says(json.dumps({"feedback": "Weighed.", "verdict": ("tie", "A", "B")[first - second]}))
    return examiner(seen) or Says(provider.usual(seen))


def rows_of(workspace, query):
    """Straight from the database, which it neither migrates nor tidies after a kill."""
    if workspace.db.startswith("postgresql:"):
        import psycopg

        with psycopg.connect(workspace.db) as connection:
            return connection.execute(query).fetchall()
    with closing(sqlite3.connect(f"{Path(workspace.db).as_uri()}?mode=ro", uri=True, timeout=60)) as file:
        return file.execute(query).fetchall()


def run_ids(workspace):
    return [number for (number,) in rows_of(workspace, "SELECT id FROM runs ORDER BY id")]


def figures(workspace, name, runs):
    """What must not depend on kills, failures or the time of day."""
    if name == "draft":
        newest = max(workspace.folder.glob("schemes-*.csv"), key=lambda path: path.stat().st_mtime)
        return [{"drafts": newest.read_text(encoding="utf-8-sig").count("Adds 1000")}]
    if name == "pick":
        compared = json.loads(workspace.run("compare", *runs, "--json").out)
        return [
            {"pick": compared["pick"]},
            *(_at_the_decision(workspace, row["run"]) for row in compared["runs"]),
        ]
    if name == "pairwise":
        pairs = json.loads(workspace.run("compare", *range(runs[0] - 3, runs[0]), "--json").out)
        return [
            _only(pair, "a", "wins", "ties", "losses", "failed") for pair in pairs["preferences"]["pairs"]
        ]
    summary = json.loads(workspace.run("analyze", "--run", ",".join(map(str, runs)), "--json").out)["summary"]
    counts = ("answered", "graded", "owed", "settled", "failed_answers", "failed_evaluations")
    return [_only(row, *counts, "overall", "overall_low", "accuracy", "marks") for row in summary]


def _at_the_decision(workspace, run):
    """The printed score also counts the answers that were then on their way, and their number varies."""
    query = f"""SELECT max(horizon), avg(value) FROM scores JOIN runs ON runs.id = run_id
        WHERE run_id = {run} AND position < coalesce(horizon, position + 1)"""  # noqa: S608
    [(questions, score)] = rows_of(workspace, query)
    return {"decided_after": questions, "score": round(score, 9)}


def _only(row, *names):
    kept = {name: row[name] for name in names if row.get(name) is not None}
    return {name: round(value, 9) if isinstance(value, float) else value for name, value in kept.items()}


def _application(workspace, numbers, student):
    return job(*_LIMITS[2:], student=student, judges=JUDGES[:1], data=_write(workspace, _sums(numbers)))


def _sums(numbers):
    return sums(len(numbers), numbers[0])


def _answers(numbers, models, **more):
    return [
        row
        | {"model": model, "response": f"From {model}: \\boxed{{{total(n) + 1 - is_right(model, n)}}}"}
        | more
        for model in models
        for n, row in zip(numbers, _sums(numbers), strict=True)
    ]


def _write(workspace, content):
    """Named by its first number, so that kinds can share a folder."""
    first = re.search(r'(?:Item |add_|"number": )(\d+)', json.dumps(content))[1]
    return workspace.write(f"questions-{first}.json", content)
