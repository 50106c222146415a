"""The Run and Live pages without a browser. A started command is run to its end, in this process."""

import io
import shlex
import zipfile
from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from markscheme.api.background import as_arguments
from markscheme.core.errors import InputError
from markscheme.core.resources import bundled
from markscheme.database.batches import list_runs
from markscheme.ui import navigation, starting
from markscheme.ui.run_form import experiment_files
from markscheme.ui.wording import reworded
from tests.support.postgres import PASSWORD
from tests.support.provider import JUDGES, STUDENT, Says, error, sums
from tests.support.workspace import job

pytestmark = pytest.mark.xdist_group("pages")
DATA = "benchmarking_data/sums.json"
RUBRIC_SUITE = bundled("examples/suites/rubric.yaml").read_text("utf-8")


@pytest.fixture(autouse=True)
def home(workspace, monkeypatch):
    def launch(flags, db, folder):
        workspace.run("run", *as_arguments(flags), status=None)
        return SimpleNamespace(log=folder, error=None, is_alive=False)

    monkeypatch.setattr(starting, "launch", launch)
    monkeypatch.setattr(navigation, "go_to", lambda name: None)
    # Otherwise each AppTest searches every installed package for components.
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)
    st.cache_data.clear()
    st.cache_resource.clear()
    workspace.provider.offer("deepseek/deepseek-chat")  # The default judge.
    workspace.write(DATA, sums(4))


def draw(name):
    from importlib import import_module

    import_module(f"markscheme.ui.pages.{name}").show()


def page(name="run", **form):
    app = AppTest.from_function(draw, args=(name,), default_timeout=60)
    app.session_state["draft"] = "test", {"data_dir": DATA, "student_model": [STUDENT], **form}
    assert not app.run().exception
    return app


def button(app, label):
    return next(each for each in app.button if each.label == label)


def words(app):
    texts = [each.value for each in (*app.error, *app.warning)] + [
        each.proto.body for each in app.get("html")
    ]
    return " ".join(texts).replace("\\", "").replace("\u200b", "")


def plans(workspace):
    with workspace.database() as db:
        found = {}
        for run in list_runs(db):
            shape = (
                run.label,
                run.student,
                run.task,
                run.evaluators,
                run.batch.fingerprint,
                run.batch.cap_nano,
            )
            found.setdefault(run.batch.id, []).append(shape)
        return list(found.values())


@pytest.mark.parametrize(
    ("data", "standing"),
    [
        (DATA, ""),
        ("benchmarking_data/judged.yaml", ""),
        ("examples/suites/yes_or_no.yaml", ""),
        (
            DATA,
            'student_prompt = ["one.md", "prose"]\nevaluator_models = ["test/kind"]\nmax_cost = 3\nlimit = 2',
        ),
    ],
)
def test_the_page_and_a_command_make_the_same_plan(workspace, data, standing):
    workspace.write(
        "benchmarking_data/judged.yaml",
        RUBRIC_SUITE.replace("    scale:", f"    judges: [{JUDGES[1]}]\n    scale:"),
    )
    workspace.write("one.md", "Briefly: {{ question }}")
    workspace.write("markscheme.toml", f"[defaults]\n{standing}")
    app = page(data_dir=data)
    command = shlex.split(app.code[0].value)
    button(app, "Start the run").click().run()
    workspace.run("run", "--data-dir", data, "--student", STUDENT, status=None)
    of_the_page, of_the_command = plans(workspace)
    assert of_the_page == of_the_command
    shown = workspace.db.replace(PASSWORD, "***").removeprefix(f"{workspace.folder}/")
    assert command[-1] == f"--db={shown}"


def test_a_rejected_figure_starts_nothing_even_when_it_arrives_with_the_click(workspace):
    app = page()
    figures = [
        ("pilot", "1"),
        ("max_cost", "-1"),
        ("max_cost", "nan"),
        ("temperature", "0,2"),
        ("sample", "x"),
    ]
    for name, text in figures:
        app.text_input(key=f"form-{name}").set_value(text)
        button(app, "Start the run").click().run()
        assert button(app, "Start the run").disabled and "”" in app.error[0].value
        app.text_input(key=f"form-{name}").set_value("").run()
    assert workspace.provider.requests == []


def test_a_large_run_shows_its_ceiling_before_it_can_start_and_keeps_it_under_a_cap():
    app = page(repeats="800", evaluator_models=[])
    assert button(app, "Start the run").disabled
    button(app, "Work out the most it could cost").click().run()
    app.text_input(key="form-max_cost").set_value("$900").run()
    assert "Cost ceiling" in words(app) and "cap of $900" in words(app)


def test_stored_work_is_offered_before_it_is_bought_again(workspace):
    workspace.run(*job("--pilot", 2, judges=(), data=DATA))
    assert "Estimate for all 4 questions, from 2" in words(page("live"))
    button(page(evaluator_models=[]), "Resume run 1").click().run()
    assert "Run 1 has these settings, and is finished" in words(page(evaluator_models=[]))

    app = page(evaluator_models=[JUDGES[0]])
    assert "This run buys its own" in words(app)
    app.checkbox(key="form-reuse").check().run()
    assert "Reusing 4 stored answers" in words(app)
    button(app, "Start the run").click().run()
    assert (workspace.provider.sold, workspace.provider.sold_again) == (8, 0)


def test_a_rubrics_criteria_are_listed_and_its_fault_is_shown_beside_start():
    app = page(evaluation_prompt="prose")
    assert "The judges score" in words(app)
    app.text_area(key="form-text of evaluation_prompt prose").set_value("{{ question }}").run()
    assert button(app, "Start the run").disabled and len(app.error) == 2
    assert all(each.value.replace("\\", "").startswith("prose_evaluation_prompt") for each in app.error)


def test_a_saved_grid_is_the_same_run_on_the_page_and_in_a_terminal(workspace):
    questions = starting.kept([("my, sums.json", (workspace.folder / DATA).read_bytes())]) / "my, sums.json"
    prompt = starting.kept([("brief.md", b"Briefly: {{ question }}")]) / "brief.md"
    flags = {"data_dir": str(questions), "student_model": [STUDENT], "evaluator_models": ["none"]}
    flags |= {"student_prompt": [str(prompt), "prose"], "temperature": "0, 0.7", "seed": "3", "sample": "1"}
    packed = experiment_files.saved(flags)
    button(page(**experiment_files.opened({"study.zip": packed})), "Start the run").click().run()
    zipfile.ZipFile(io.BytesIO(packed)).extractall("unpacked")
    workspace.run("run", "unpacked/study.yaml")
    of_the_page, of_the_command = plans(workspace)
    assert len(of_the_page) == 4 and of_the_page == of_the_command


@pytest.mark.parametrize(
    "line",
    [
        "student: python:app.py:answer",
        "students: [a/b, {command: ./app}]",
        "student: 'a/b, python:app.py:answer'",
        "judges: local:./weights",
        "settle_with: command:./app",
        "extra_evaluator: mine.py:score",
        "data_dir: secret.json",
        "data_dir: benchmarking_data/../secret.json",
        "answers: secret.json",
        "student_prompt: [prose, secret.json]",
        "evaluation_prompt: secret.json",
        "check: json:secret.json",
        'check: "contains:a\\njson:secret.json"',
        "skill_md: secret.json",
        "results_dir: elsewhere",
        "db: other.db",
    ],
)
def test_an_opened_file_can_name_no_code_and_no_path_of_this_machine(workspace, line):
    workspace.write("secret.json", sums(1))
    with pytest.raises(InputError, match=r"^study\.yaml, line 2: "):
        experiment_files.opened({"study.yaml": f"repeats: 2\n{line}".encode()})


def test_recorded_answers_are_marked_by_scheme_and_nobody_else_is_asked(workspace):
    files = {name: bundled(f"examples/schemes/{name}").read_bytes() for name in ("answers.csv", "paper.yaml")}
    files["study.yaml"] = b"answers: answers.csv\ndata_dir: paper.yaml\nmarking: scheme\njudges: test/kind"
    app = page(**experiment_files.opened(files))
    del app.session_state["draft"][1]["student_model"]
    assert "Given by" in words(app.run()) and not button(app, "Start the run").disabled
    assert "--marking=scheme" in app.code[0].value and "--student" not in app.code[0].value


def test_a_declared_service_is_offered_and_code_is_neither_started_nor_resumed(workspace):
    workspace.write("markscheme.toml", f'[students.bot]\nurl = "{workspace.provider.url}"\nanswer = ""')
    workspace.write("app.py", "def answer(question):\n    raise OSError('Out of order')")
    app = page(student_model=["python:app.py:answer"])
    assert app.multiselect(key="form-student_model").options[0] == "bot · your service"
    assert button(app, "Start the run").disabled and "runs code" in words(app)
    workspace.run(*job("--retries", 0, student="python:app.py:answer", judges=(), data=DATA), status=1)
    app = page("live")
    assert "Out of order" in words(app) and "resume it in a terminal" in words(app)
    assert [each.label for each in (*app.button, *app.toggle)] == ["Results"]


def test_a_broken_judge_is_replaced_and_only_the_new_grades_are_bought(workspace):
    workspace.provider.script = lambda seen: Says("Hmm.") if seen.model == JUDGES[0] else None
    workspace.run(*job(judges=JUDGES[:1], data=DATA), status=1)
    app = page("live")
    assert "Some requests failed" in words(app) and "4 failures" in words(app)
    app.toggle[0].set_value(True).run()
    app.multiselect[0].set_value([JUDGES[1]]).run()
    assert "Cost ceiling" in words(app)
    button(app, "Resume").click().run()
    assert "Complete" in words(page("live"))
    assert [len(workspace.provider.asked(name)) for name in (STUDENT, JUDGES[1])] == [4, 4]


def test_a_stopped_run_says_where_its_key_came_from_or_that_it_was_killed(workspace):
    workspace.write(".env", "OPENROUTER_API_KEY=sk-another")
    workspace.provider.script = lambda seen: error(401, "No such key")
    workspace.run(*job(judges=(), data=DATA), status=1)
    assert "OPENROUTER_API_KEY, read from the environment, which overrides" in words(page("live"))

    log = next(workspace.folder.rglob("run.log"))
    log.write_text(log.read_text("utf-8").splitlines()[0], encoding="utf-8")
    assert "it was killed" in words(page("live"))


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("out/web-app/uploads/0123456789ab/my sums.csv is bad.", "my sums.csv is bad."),
        ("/a/web-app/uploads/0123456789ab has 2 problems", "The upload has 2 problems"),
        ("To mark by 'x', add --marking scheme.", "To mark by 'x', use “Mark by: scheme”."),
        (
            "Raise --evaluator-max-tokens or --timeout.",
            "Raise “Most tokens in a grade” or “Seconds allowed for a call”.",
        ),
        (
            "3 more are in a.csv, from --export.",
            "3 more are in a.csv, among the “CSV files” on the Results page.",
        ),
        ("Try `markscheme run --resume`, i--, x--limit", "Try `markscheme run --resume`, i--, x--limit"),
    ],
)
def test_a_message_names_controls_and_the_users_own_file(message, shown):
    assert reworded(message) == shown
