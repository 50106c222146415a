import pytest

from tests.support.provider import STUDENT, Says, grade
from tests.support.workspace import job

JUDGE = "test/kind"
RUBRIC = "For {{ reading_level }}: {{ question }} {{ answer }}"


@pytest.fixture
def sent(workspace):
    prompts = {STUDENT: [], JUDGE: []}

    def note(seen):
        prompts[seen.model].append(seen.prompt)
        return Says(grade(4, 5, 6) if seen.model == JUDGE else "Paris")

    workspace.provider.script = note
    return prompts


def rows(*levels):
    return [
        {"question": f"Capital {n}?", "answer": "Paris", "Reading level": level}
        for n, level in enumerate(levels)
    ]


def test_a_column_is_a_variable_and_its_text_stays_text(workspace, sent):
    workspace.questions(rows("{{ 7 * 7 }}", None))
    workspace.write("s.md", "{% if reading_level %}Write for {{ reading_level }}. {% endif %}{{ question }}")
    assert "In prompt Reading level Reference answer Not sent none" in workspace.run(
        *job("--student-prompt", "s.md", judges=[])
    )
    assert sorted(sent[STUDENT]) == ["Capital 1?", "Write for {{ 7 * 7 }}. Capital 0?"]


def test_a_passage_that_the_prompt_places_is_sent_once(workspace, sent):
    workspace.questions([{"problem": "Where?", "passage": "It is in Paris.", "answer": "Paris"}])
    workspace.write("s.md", "{{ question }}|{{ passage }}|{{ problem }}")
    workspace.run(
        *job("--student-prompt", "s.md", "--evaluation-prompt", "grounded", judges=[JUDGE]), status=None
    )
    assert sent[STUDENT] == ["Where?|It is in Paris.|Where?"]
    assert sent[JUDGE][0].count("It is in Paris.") == 1


@pytest.mark.parametrize(
    ("flag", "prompt", "fault"),
    [
        ("--student-prompt", "{{ question }} {{ readng_level }}", "use one of: reading_level"),
        ("--student-prompt", "{{ question }} {{ ground_truth }}", "would show the student the reference"),
        ("--student-prompt", "{{ reading_level }}", "never uses the question"),
        ("--evaluation-prompt", "{{ answer }} {{ context }}", "no question has such a column"),
    ],
)
def test_a_prompt_that_cannot_be_filled_is_refused_before_spending(workspace, sent, flag, prompt, fault):
    workspace.questions([{"question": "Capital?", "ground_truth": "Paris", "Reading level": "a child"}])
    assert fault in workspace.run(*job(flag, workspace.write("p.md", prompt), judges=[JUDGE]), status=2)
    assert sent == {STUDENT: [], JUDGE: []}


def test_rows_that_a_prompt_words_differently_are_not_duplicates(workspace, sent):
    workspace.questions(
        [{"question": "Cat", "into": into, "answer": word} for into, word in [("fr", "chat"), ("es", "gato")]]
    )
    workspace.run(
        *job("--student-prompt", workspace.write("s.md", "{{ question }} in {{ into }}"), judges=[])
    )
    workspace.run("run", "--resume", "--data-dir", "data")
    assert sorted(sent[STUDENT]) == ["Cat in es", "Cat in fr"]


def test_editing_a_rubrics_column_buys_that_questions_grade_and_undoing_it_is_free(workspace, sent):
    workspace.questions(rows("a child", "a child"))
    workspace.run(*job("--evaluation-prompt", workspace.write("r.md", RUBRIC), judges=[JUDGE]))
    for level in ("an expert", "a child"):
        workspace.questions(rows("a child", level))
        workspace.run("run", "--resume", "--data-dir", "data")
    assert [prompt.partition(":")[0] for prompt in sent[JUDGE]] == ["For a child"] * 2 + ["For an expert"]
    assert (len(sent[STUDENT]), workspace.summary()["graded"]) == (2, 2)


def test_editing_a_student_prompts_column_is_refused_on_a_resume(workspace, sent):
    workspace.questions(rows("a child"))
    workspace.run(
        *job("--student-prompt", workspace.write("s.md", "{{ question }} {{ reading_level }}"), judges=[])
    )
    workspace.questions(rows("an expert"))
    assert "would be a mixture" in workspace.run("run", "--resume", "--data-dir", "data", status=2)


def test_the_export_has_the_users_columns_and_each_answers_scores(workspace, sent):
    workspace.questions([{**rows("=1+1")[0], "id": "geo-1", "status": "draft", "tags": ["a", "b"]}])
    workspace.run(*job("--check", "contains:paris", judges=[JUDGE]))
    [row] = workspace.export()["answers"]
    wanted = {
        "id": "geo-1",
        "Reading level": "'=1+1",
        "status": "ok",
        "own.status": "draft",
        "tags": '["a", "b"]',
    }
    wanted |= {"correctness": "4", "overall": "5", "checks.contains": "1"}
    assert {name: row[name] for name in wanted} == wanted


def test_prose_prompts_are_suggested_for_prose_alone(workspace, sent):
    workspace.questions([{"question": "Explain inflation to a child."}])
    prose = job("--missing-solutions", "judge", judges=[JUDGE])
    advice = "--student-prompt prose --evaluation-prompt prose"
    assert advice in workspace.run(*prose, "--dry-run")
    assert "seem to want prose" not in workspace.run(*prose, *advice.split())
    assert sent[STUDENT] == ["Explain inflation to a child."]
    workspace.questions(3)
    assert "seem to want prose" not in workspace.run(*prose, "--dry-run")
    assert "one of: grounded, prose" in workspace.run(*prose, "--evaluation-prompt", "proze", status=2)
