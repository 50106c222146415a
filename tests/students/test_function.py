"""A Python function as the student."""

import json

import pytest

from markscheme import run_benchmark
from markscheme.analysis.summary import describe_spent
from markscheme.database.batches import list_runs
from markscheme.database.spending import load_spending
from tests.support.applications import APP, answers, everything_kept, grade, tally, write_app
from tests.support.provider import JUDGES, KEY, STUDENT


def test_a_function_shares_a_table_with_a_model_and_gets_the_bare_question(workspace, provider):
    workspace.questions(4)
    write_app(workspace, "version = 3\ndef answer(q): print('thinking hard'); return solve(q)")
    said = grade(workspace, "--temperature", 0, student=f"{APP},{STUDENT}")
    assert f"{APP}, version 3, your application. Its cost is unknown" in said and "no cap covers it" in said
    assert f"{APP} ignores the setting of temperature" in said
    assert "thinking hard" not in said and b"printed: thinking hard" in everything_kept(workspace)
    own, model = workspace.export()["summary"]
    assert (own["label"], float(own["accuracy"]), own["cost_usd"]) == (APP, 1, "")
    assert (model["label"], provider.sold) == (STUDENT, 4)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def answer(text, /, k=5): return f'{text} {k}'", "User: Hi\n\nAssistant: Yes\n\nUser: Go on 5"),
        ("def answer(messages, k=5): return f'{len(messages)} {k}'", "3 5"),
        (
            "def answer(*, row, messages, asked): return f'{asked} {\"solution\" in row} {len(messages)}'",
            "Go on False 3",
        ),
        ("async def answer(row): await asyncio.sleep(0); return {'answer': row['level']}", "easy"),
        ("def answer(*given): return ''", ""),
    ],
)
def test_each_parameter_gets_what_its_name_asks_for(workspace, source, expected):
    said = [("user", "Hi"), ("assistant", "Yes"), ("user", "Go on")]
    messages = [{"role": role, "content": content} for role, content in said]
    workspace.questions([{"messages": messages, "solution": "42", "level": "easy"}])
    write_app(workspace, source)
    grade(workspace)
    assert answers(workspace) == [expected]


@pytest.mark.parametrize(
    ("source", "student", "words"),
    [
        ("", "python:app.py", "Write it as python:app.py:answer"),
        ("", "python:absent.py:answer", "Cannot read the application"),
        ("", APP, "has no function answer. Name one of: solve, count"),
        ("import absent_module", APP, "No module named 'absent_module' (app.py, line 11)"),
        ("def answer(:", APP, "SyntaxError"),
        ("sys.exit(3)", APP, "SystemExit: 3"),
        ("def answer(question, passage): pass", APP, "`row` for the other columns"),
    ],
)
def test_one_that_cannot_be_called_is_refused_before_a_run_is_stored(workspace, source, student, words):
    workspace.questions(1)
    write_app(workspace, source)
    assert words in grade(workspace, student=student, status=2)
    assert not (workspace.folder / "benchmarking.db").exists()


@pytest.mark.parametrize(
    ("kind", "fault", "words"),
    [
        ("def", "raise KeyError('index')", "KeyError: 'index' (app.py, line 14)"),
        ("async def", "sys.exit(1)", "SystemExit: 1"),
        ("def", "return None", "It returned None as its answer"),
        ("def", "return {'text': 'a'}", 'a mapping with no "answer"'),
        ("def", "time.sleep(30)", "application timed out"),
        ("async def", "await asyncio.sleep(30)", "application timed out"),
    ],
)
def test_a_failure_is_retried_never_scored_and_owed(workspace, kind, fault, words):
    workspace.questions(3)
    source = f"""
        {kind} answer(question):
            if "Item 1" in question and count("tries") <= 2:
                {fault}
            return solve(question)
    """
    write_app(workspace, source)
    grade(workspace, "--retries", 1, "--timeout", 3 if "sleep" in fault else 60, status=1)
    assert tally(workspace, "tries") == 2 and words in workspace.run("runs", "failures", 1)
    assert [workspace.summary()[name] for name in ("answered", "accuracy")] == [2, 1]
    workspace.run("run", "--resume", "--timeout", 60)
    assert (workspace.summary()["answered"], tally(workspace, "tries")) == (3, 3)


def test_a_long_traceback_is_kept_without_secrets(workspace, monkeypatch):
    workspace.questions(1)
    monkeypatch.setenv("INDEX_PASSWORD", "correct-horse-battery")
    source = """
        def deep_inside():
            raise OSError("x" * 600 + os.environ["INDEX_PASSWORD"] + os.environ["OPENROUTER_API_KEY"])
        def answer(question):
            print(os.environ["INDEX_PASSWORD"])
            deep_inside()
    """
    write_app(workspace, source)
    grade(workspace, "--retries", 0, status=1)
    shown = workspace.run("runs", "answer", 1, workspace.export()["answers"][0]["question_id"])
    assert "in deep_inside" in shown and "x[INDEX_PASSWORD][OPENROUTER_API_KEY]" in shown
    assert "in deep_inside" in next(workspace.folder.glob("benchmarking/*/run.log")).read_text()
    assert not any(secret.encode() in everything_kept(workspace) for secret in ("correct-horse", KEY))


def test_one_that_always_fails_is_set_aside_and_the_model_goes_on(workspace, provider):
    workspace.questions(60)
    write_app(workspace, "def answer(question): count('tries'); raise RuntimeError('no index')")
    said = grade(workspace, student=f"{APP},{STUDENT}", status=1)
    assert f"{APP} is set aside" in said and "RuntimeError: no index" in said
    assert tally(workspace, "tries") < 100 and provider.sold == 60


def test_questions_that_failed_before_do_not_block_a_resume(workspace):
    workspace.questions(14)
    write_app(workspace, "def answer(question): return None")
    grade(workspace, "--retries", 0, "--parallel-answers", 1, "--pilot", 11, status=1)
    assert "set aside" not in workspace.run("run", "--resume", status=1)
    assert workspace.summary()["failed_answers"] == 14


@pytest.mark.both_databases
def test_a_reported_cost_is_shown_and_leaves_the_cap_to_the_judges(workspace, provider):
    workspace.questions(4)
    write_app(
        workspace, "def answer(q): return dict(answer=solve(q), cost=50, tokens=dict(input=7, output=2))"
    )
    assert "plus whatever your application spends" in grade(workspace, "--dry-run", judges=JUDGES[:1])
    grade(workspace, "--max-cost", 1, "--pilot", 2, judges=JUDGES[:1])
    workspace.run("run", "--resume")
    [own] = [
        row for row in json.loads(workspace.run("analyze", "--json").out)["costs"] if row["role"] == "student"
    ]
    assert (own["cost_usd"], own["total_tokens"], provider.sold) == (200, 36, 4)


@pytest.mark.both_databases
def test_the_cost_of_an_application_that_only_failed_is_unknown(workspace):
    workspace.questions(1)
    write_app(workspace, "def answer(q): raise OSError")
    assert "Spent unknown" in grade(workspace, "--retries", 0, status=1)
    assert workspace.summary()["cost_usd"] is None


def test_a_reported_cost_is_not_shown_as_part_of_the_cap(workspace):
    workspace.questions(1)
    write_app(workspace, "def answer(q): return dict(answer=solve(q), cost=50)")
    grade(workspace, "--max-cost", 1)
    with workspace.database() as db:
        [run] = list_runs(db)
        said = describe_spent(load_spending(db, run), run.batch.cap_nano)
    assert said == "spent $0.00 of $1.00, and outside the cap $50.00 on your application"


def test_an_absurd_cost_or_context_does_not_lose_the_answer(workspace):
    workspace.questions(6)
    source = """
        ODD = [-1, float("nan"), 1e30, 10**400, "free", True]
        def answer(question):
            odd = ODD[int(question[5])]
            return dict(answer=solve(question) + "\\0", cost=odd, tokens=odd, context=[odd, object()])
    """
    write_app(workspace, source)
    assert "a cost that is not a number" in grade(workspace, "--max-cost", 1)
    assert [workspace.summary()[name] for name in ("answered", "cost_usd")] == [6, None]


def test_async_calls_share_one_loop(workspace):
    workspace.questions(4)
    write_app(workspace, "async def answer(question): return str(id(asyncio.get_running_loop()))")
    grade(workspace)
    assert len(set(answers(workspace))) == 1


def test_an_edited_neighbour_is_imported_again_and_two_of_one_name_are_refused(workspace):
    workspace.questions(1)
    for folder, word in (("a", "one"), ("a", "second"), ("b", "the third")):
        workspace.write(f"{folder}/wording.py", f"WORD = {json.dumps(word)}")
        write_app(workspace, "import wording\ndef answer(q): return wording.WORD", f"{folder}/app.py")
        run_benchmark(
            student_model=f"python:{folder}/app.py:answer", evaluator_models="none", data_dir="data"
        )
        assert word in answers(workspace)
    both = "python:a/app.py:answer,python:b/app.py:answer"
    assert "each have a module named wording" in grade(workspace, student=both, status=2)
