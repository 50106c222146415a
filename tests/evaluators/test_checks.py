import pytest

from markscheme.core.records import Answer, Question, Status
from markscheme.evaluators.checks import Checks

SCHEMA = '{"type": "object", "required": ["age"], "properties": {"age": {"type": "integer"}}}'


def graded(kind, value, text):
    question = Question(text="", metadata={"Wanted": value})
    return Checks([{"kind": kind, "column": "wanted"}]).evaluate(question, Answer(text=text))


@pytest.mark.parametrize(
    ("kind", "value", "text", "score"),
    [
        ("contains", "New  York", "It is new\nyork.", 1),
        ("contains", ["red", "blue"], "Red only.", 0),
        ("contains", 0, "There are 0.", 1),
        ("contains", "a.c", "abc", 0),
        ("matches", r"^\d{4}$", "1066", 1),
        ("matches", r"^\d{4}$", "In 1066", 0),
        ("json", SCHEMA, '```json\n{"age": 3}\n```', 1),
        ("json", {"type": "array"}, "[1]", 1),
        ("json", SCHEMA, '{"age": "3"}', 0),
        ("json", SCHEMA, 'Here: {"age": 3}', 0),
        ("json", "{}", "NaN", 0),
        ("json", "{}", "[" * 100_000, 0),
        ("json", "{}", "", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_check_gives_its_score(kind, value, text, score):
    grade = graded(kind, value, text)
    assert (grade.scores, bool(grade.feedback)) == ({"correct": score, kind: score}, not score)


def test_a_question_with_no_check_gets_no_score():
    assert graded("contains", None, "Anything").status is Status.ABSTAINED


def test_a_schema_never_fetches_an_address(workspace):
    asked = []
    workspace.provider.script = asked.append
    workspace.write("a.json", [{"question": "Who?", "response": "{}"}])
    check = 'json:{"$ref": "%s/schema"}' % workspace.provider.url  # noqa: UP031
    assert "refers to" in workspace.run("run", "--answers", "a.json", "--check", check, status=2)
    assert not asked


def test_checks_fill_accuracy_where_there_is_no_reference(workspace):
    workspace.write("a.csv", "question,must contain,response\nA?,yes,Yes it is\nB?,yes,No\nC?,,Perhaps\n")
    workspace.run("run", "--answers", "a.csv", "--fail-under", "60%", status=3)
    assert workspace.summary()["accuracy"] == 0.5
    workspace.run("run", "--resume", "--check", "matches:^[A-Z][a-z]+$")
    row = workspace.summary()
    assert (row["accuracy"], row["checks.matches"]) == pytest.approx((1 / 3, 2 / 3))


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ("equals:4", "Give contains:TEXT"),
        ("matches:(", "is not a regular expression"),
        ("matches:{{ pattern }}", "a.json, 'pattern' of 'Who?'"),
        ("contains:{{ absent }}", "no question has such a column"),
        ('json:{"type": 5}', "is not a JSON Schema"),
        ("json:absent.json", "absent.json"),
    ],
)
def test_an_unusable_check_is_refused(workspace, check, fault):
    workspace.write("a.json", [{"question": "Who?", "response": "Ida", "pattern": "[a"}])
    assert fault in workspace.run("run", "--answers", "a.json", "--check", check, status=2)
