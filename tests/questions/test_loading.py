import subprocess
import sys

import pytest

from tests.support.needs import public_data
from tests.support.question_files import programming_problem, record


def test_a_folder_is_read_recursively_in_natural_order(folder):
    names = ["Class 9/a.json", "Class 10/part 2.json", "class 10b.json", "Class 10/part 11.json"]
    for name in names:
        folder.write(name, [record(name)])
    assert [q.source_file for q in folder.load().questions] == [names[0], names[1], names[3], names[2]]
    assert folder.load(names[0]).questions[0].source_file == "a.json"


def test_clutter_and_our_own_outputs_are_skipped_silently_and_other_files_by_name(folder):
    folder.write("q.json", [record()])
    run = [
        "benchmarking/m_20260102_030405/" + name for name in ("settings.json", "answers.jsonl", "summary.md")
    ]
    for name in [".q.json", ".git/x.json", "~$q.xlsx", "q.json~", "benchmarking.db", "markscheme.toml", *run]:
        folder.write(name, "not questions")
    folder.write("reports/answers.csv", "\ufeffrun,student_model,question,solution\n1,m,Old?,1\n")
    folder.write("notes.txt", "hello")
    folder.write("package.json", {"name": "tool"})
    (folder.path / "loop").symlink_to(folder.path)
    suite = folder.load()
    assert len(suite.questions) == 1
    assert suite.notices == ["Skipped 2 files with no questions: notes.txt, package.json."]


def test_all_problems_come_at_once_in_a_listing_of_bounded_length(folder):
    folder.write("a.json", [record(f"Q{n}?", "") for n in range(1000)] + [record("")])
    for n in range(30):
        folder.write(f"b{n}.json", "[\x1b")
    message = folder.refusal()
    assert "has 32 problems" in message
    assert "item 5 and 995 more: has no solution" in message
    assert "item 1001: has no question" in message
    assert "b0.json, line 1" in message
    assert len(message.splitlines()) == 22


@pytest.mark.parametrize(
    ("name", "said"), [("absent", "does not exist"), ("a.docx", ".csv"), ("", "no questions")]
)
def test_a_path_without_questions_is_refused(folder, name, said):
    folder.write("a.docx", "x")
    assert said in folder.refusal(name)


def test_a_duplicate_is_asked_once_and_reported(folder):
    folder.write("a.json", [record(answer="81", solution="Nine nines."), record("B?", "")])
    folder.write("b.csv", "question,solution\nWhat is 9 × 9?,81\nB?,2\n")
    assert folder.pairs(missing_solutions="judge") == [("What is 9 × 9?", "Nine nines."), ("B?", "2")]
    assert "b.csv, row 2 (as a.json, item 1)" in folder.notices(missing_solutions="judge")


def test_one_question_with_two_different_solutions_is_refused(folder):
    assert "item 2: asks the same as item 1" in folder.refusal("q.json", [record(), record(solution="18")])


def test_spellings_of_one_topic_are_counted_together(folder):
    topics = ["sums", "Sums", "Sums", "Sums.", "Sets"]
    suite = folder.load("q.json", [record(f"Q{n}", topic=topic) for n, topic in enumerate(topics)])
    assert [q.metadata["topic"] for q in suite.questions] == ["Sums"] * 4 + ["Sets"]
    assert "The topic 'sums' is counted as 'Sums'." in suite.notices


@pytest.fixture
def thirty(folder):
    rows = [record(f"Q{n}", topic=("Sums", "Sets", "Logic")[n % 3], level=n % 2) for n in range(30)]
    folder.write("early/a.json", rows[:6])
    folder.write("late.json", rows[6:])
    return lambda **options: [int(text[1:]) for text, _ in folder.pairs(**options)]


def test_where_and_limit_take_questions_in_the_order_of_the_files(thirty):
    assert thirty(limit=3) == [0, 1, 2]
    assert thirty(where=["Topic=sums"], limit=3) == [0, 3, 6]
    assert thirty(where=["topic=Sums", "topic=Sets", "difficulty=1"], limit=3) == [1, 3, 7]
    assert thirty(where=["source_file=early", "topic!=Sums"]) == [1, 2, 4, 5]


def test_a_sample_follows_its_seed_and_a_larger_one_contains_it(thirty):
    sample = thirty(sample=5)
    assert len(sample) == 5
    assert sample == thirty(sample=5) != thirty(sample=5, seed=1)
    assert set(sample) < set(thirty(sample=12))
    assert thirty(sample=99) == list(range(30))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"where": ["topic"]}, "KEY=VALUE"),
        ({"where": ["tpoic=Sums"]}, "Choose from: difficulty, level, source_file, topic"),
        ({"where": ["topic=Snus"]}, "one of: Logic, Sets, Sums"),
        ({"limit": 0}, "at least 1"),
        ({"tier": [1]}, "--tier is for code suites"),
        ({"fix_attempts": 0}, "--fix-attempts is for code suites"),
        ({"max_turns": 3}, "--max-turns is for tool-call suites"),
    ],
)
def test_a_choice_that_cannot_apply_is_refused(folder, thirty, options, said):
    assert said in folder.refusal(**options)


def test_files_of_one_other_kind_merge_but_cannot_mix_with_plain_questions(folder):
    folder.write("a.jsonl", programming_problem("first"))
    folder.write("b.json", [programming_problem("second")])
    suite = folder.load()
    assert (suite.kind, len(suite.questions)) == ("HumanEval", 2)
    folder.write("c.json", [record()])
    assert "HumanEval (a.jsonl, b.json), questions (c.json). Give --data-dir" in folder.refusal()


def test_plain_json_loads_no_heavy_library(folder):
    file = folder.write("q.json", [record(metadata={"topic": "Sums"})])
    script = (
        "import sys, pathlib; from markscheme.questions.loading import load_suite, QuestionOptions;"
        "load_suite(pathlib.Path(sys.argv[1]), QuestionOptions()); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True, check=True)
    assert {"yaml", "pandas", "pyarrow", "openpyxl", "jinja2"}.isdisjoint(loaded.stdout.split())


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("gsm8k_test.jsonl", 1319),
        ("math500_test.jsonl", 500),
        ("aime24_test.jsonl", 30),
        ("aqua_test.json", 254),
        ("mgsm_bn.tsv", 250),
        ("mgsm_de.tsv", 250),
        ("mgsm_ja.tsv", 250),
    ],
)
def test_public_sets_load_whole_and_unrepaired(folder, name, count):
    suite = folder.load(public_data(f"questions/{name}"))
    assert len(suite.questions) == count
    assert all("has no header" in notice for notice in suite.notices)
