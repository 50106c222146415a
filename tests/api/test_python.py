import asyncio
import functools
import re
import subprocess
import typing

import numpy as np
import pandas as pd
import pytest

import markscheme
from markscheme import Criterion, Experiment, Grade, MarkschemeError, Results
from markscheme.api.python.keywords import BenchmarkOptions
from markscheme.core import experiment
from tests.support.provider import JUDGES, STUDENT, sums, total
from tests.support.workspace import assert_true_figures


@pytest.fixture
def asked(workspace):
    models = []
    workspace.provider.script = lambda seen: models.append(seen.model)
    return models


def perfect(question):
    return str(total(int(re.search(r"Item (\d+)", question)[1])))


def test_a_data_frame_models_and_a_function_give_frames_a_comparison_and_a_report(workspace, asked):
    frame = pd.DataFrame(sums(12)).assign(weight=np.arange(12), note=pd.NA)
    results = Experiment(frame, ["test/student-20", perfect], max_cost=1).run(quiet=True)
    assert (results.complete, list(results.summary["label"])) == (True, ["test/student-20", "python:perfect"])
    assert sorted(results.answers["weight"]) == sorted([*range(12)] * 2)
    comparison = results.compare()
    assert comparison.verdict.startswith("python:perfect beats test/student-20")
    assert (len(comparison.leaderboard), len(comparison.gaps)) == (2, 1)
    assert "python:perfect" in results.report("out").read_text(encoding="utf-8")
    assert "100.0%" in repr(Results())
    assert set(asked) == {"test/student-20"}


def test_running_a_cell_again_buys_nothing_and_fresh_asks_again(workspace, asked):
    first = Experiment(sums(3), STUDENT, judges=JUDGES).run(quiet=True)
    assert_true_figures(first.summary.iloc[0], 3)
    assert Experiment(sums(3), STUDENT, judges=JUDGES).run(quiet=True).run_ids == first.run_ids
    more = Experiment(sums(4), STUDENT, judges=JUDGES)
    assert len(more.run(quiet=True).compare(first).leaderboard) == 2
    assert len(asked) == 12
    more.run(quiet=True, fresh=True)
    assert len(asked) == 24


def test_scorers_are_functions_or_objects_and_a_crash_is_no_score(workspace):
    class Length:
        criteria = (Criterion(name="letters", high=100),)

        def evaluate(self, question, answer):
            return Grade(scores={"letters": len(answer.text)})

    async def loud(text, row):
        await asyncio.sleep(0)
        return None if row["question"] == "b" else text.isupper()

    def correct(answer, question):
        return {"a": True, "b": False}[question]

    results = Experiment(["a", "b", "c"], str.upper, scorers=[Length(), loud, correct]).run(quiet=True)
    row = results.summary.iloc[0]
    assert (row["Length.letters"], row["loud.score"], row["accuracy"], results.complete) == (1, 1, 0.5, False)
    assert "only that program has it" in workspace.run("run", "--resume", status=2)


def test_a_changed_scorer_marks_again_and_buys_nothing(workspace, asked):
    def shorter(answer, than):
        return len(answer) < than

    def share(than):
        scorers = {"short": functools.partial(shorter, than=than)}
        return Experiment(sums(2), STUDENT, scorers=scorers).run(quiet=True).summary["short.score"][0]

    assert ([share(1), share(1000)], len(asked)) == ([0, 1], 2)


def test_a_function_is_asked_again_unless_it_is_resumed_or_has_a_version(workspace):
    calls = []

    def flaky(question):
        calls.append(question)
        return perfect(question) if len(calls) > 1 else 1 / 0

    study = Experiment(sums(3), flaky, retries=0, parallel_answers=1)
    assert not study.run(quiet=True).complete
    assert (study.run(quiet=True, resume=True).complete, len(calls)) == (True, 4)
    flaky.version = 1
    study.run(quiet=True)
    study.run(quiet=True)
    assert len(calls) == 7


def test_recorded_answers_may_be_rows_and_gates_are_assertions(workspace):
    rows = [{**row, "response": "1000"} for row in sums(4)]
    results = Experiment(answers=pd.DataFrame(rows)).run(quiet=True)
    results.gate(fail_under="20%")
    with pytest.raises(AssertionError, match=r"accuracy 25\.0% is under 50\.0%"):
        results.gate(fail_under="50%")


def test_an_experiment_file_runs_from_python(workspace):
    workspace.run("init")
    assert (
        len(Experiment.from_file("study.yaml", student_model=STUDENT, limit=1).run(quiet=True).run_ids) == 4
    )


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"questions": {"question": "Why?"}}, "questions is a dict"),
        ({"questions": [("Why?", "So")]}, r"questions\[0\] is a tuple"),
        ({"questions": []}, "questions is empty"),
        ({"students": [3]}, "students holds 3"),
        ({"students": [lambda q: q, lambda q: q]}, "as a mapping"),
        ({"students": ""}, "students is empty"),
        ({"max_cost": "cheap"}, "max_cost is 'cheap'"),
        ({"temprature": 0}, "The nearest is 'temperature'"),
        ({"students": perfect, "engine": "cluster"}, "Workers cannot reach"),
        (
            {"questions": ["Why?"], "students": perfect, "scorers": lambda a, b: 1},
            "a scorer's parameters are",
        ),
    ],
)
def test_a_bad_argument_is_named(workspace, arguments, fault):
    with pytest.raises(MarkschemeError, match=fault):
        Experiment(**arguments).run(quiet=True)


@pytest.mark.parametrize("option", ["data_dir", "student_model", "evaluator_models", "stream"])
def test_run_benchmark_refuses_a_data_frame(workspace, option):
    with pytest.raises(MarkschemeError, match="is a DataFrame"):
        markscheme.run_benchmark(**{option: pd.DataFrame(sums(2))})


def test_the_text_false_is_false():
    assert experiment.Experiment(stream="false").stream is False


def test_every_option_is_a_typed_keyword():
    assert typing.get_type_hints(BenchmarkOptions).keys() == experiment.Experiment.model_fields.keys()


def test_in_a_notebook_progress_shows_and_results_are_a_table(workspace):
    from jupyter_client.manager import start_new_kernel

    code = f"""
import asyncio, os
async def slow(question):
    for _ in range(200):
        await asyncio.sleep(0 if os.path.exists("shown") else 0.05)
    return "1000"
students = {{"<b>": slow, "quick": lambda question: "1"}}
markscheme.Experiment({sums(4)!r}, students, parallel_answers=1, label="<i>").run()
"""
    # Calling a function wraps the kernel's streams, and that lasts into the next cell.
    earlier = (
        f"import markscheme; markscheme.Experiment({sums(1)!r}, {{'first': lambda question: '1'}}).run()"
    )
    messages = []

    def hear(message):
        messages.append(message)
        if "Answers " in message["content"].get("text", ""):
            workspace.write("shown", "")

    manager, client = start_new_kernel(kernel_name="python3", stderr=subprocess.DEVNULL)
    try:
        first = client.execute_interactive(earlier, output_hook=lambda _: None, timeout=120)
        assert first["content"]["status"] == "ok", first["content"]
        reply = client.execute_interactive(code, output_hook=hear, timeout=120)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    said = "".join(message["content"]["text"] for message in messages if message["msg_type"] == "stream")
    [shown] = [message["content"]["data"] for message in messages if message["msg_type"] == "execute_result"]
    assert re.search(r"\rAnswers [0-7]/8", said)
    assert ("<table>" in shown["text/html"], "25.0%" in shown["text/html"], "<i>" in shown["text/html"]) == (
        True,
        True,
        False,
    )


def test_a_resume_goes_on_with_its_own_experiment(workspace):
    first, second = Experiment(sums(2), perfect), Experiment(sums(3), str.upper)
    run_ids = first.run(quiet=True).run_ids
    second.run(quiet=True)
    assert first.run(quiet=True, resume=True).run_ids == run_ids


@pytest.mark.parametrize(
    "setting",
    [
        "WORDS = [{!r}]\ndef has(answer): return any(word in answer for word in WORDS)",
        "import re\nWORD = re.compile({!r})\ndef has(answer): return bool(WORD.search(answer))",
        "def word(): return {!r}\ndef has(answer): return word() in answer",
        "class Has:\n def __call__(self, text): return text in self.words\nhas = Has()\nhas.words = {{{!r}}}",
    ],
    ids=["list", "pattern", "helper", "attribute"],
)
def test_a_scorer_marks_again_when_what_it_uses_has_changed(workspace, setting):
    def share(word):
        exec(setting.format(word), cell := {"__name__": "notebook"})  # noqa: S102
        study = Experiment(answers=[{"question": "Pet?", "response": "cat"}], scorers={"has": cell["has"]})
        return study.run(quiet=True).summary["has.score"][0]

    assert [share("dog"), share("cat")] == [0, 1]


def test_a_frame_whose_index_is_also_a_column_is_read(workspace):
    frame = pd.DataFrame(sums(2)).assign(id=["a", "b"]).set_index("id", drop=False)
    assert sorted(Experiment(frame, perfect).run(quiet=True).answers["id"]) == ["a", "b"]
