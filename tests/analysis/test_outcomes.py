import pytest

from markscheme.analysis.outcomes import distinctions, find_questions, outcomes, positions_of
from markscheme.analysis.tables import Analysis
from markscheme.database.batches import list_runs
from markscheme.database.questions import question_at
from tests.support.provider import STUDENT, error, grade, sums
from tests.support.workspace import job


def by_number(db, results):
    marks = outcomes(results)[:, 0]
    texts = [question_at(db, results.run, position).text for position in range(len(marks))]
    return "".join(mark for _, mark in sorted(zip(texts, marks, strict=True)))


def test_judges_decide_only_where_the_checker_cannot_and_a_failure_is_never_wrong(workspace):
    unreferenced = [{"question": each["question"]} for each in sums(3, start=2)]
    workspace.questions([*sums(2), *unreferenced, *sums(1, start=5)])

    def script(seen):
        if seen.model == "test/student-100":
            return error(500) if seen.number == 1 else None
        return error(500) if seen.number == 4 else grade(*[10 * (seen.number == 2)] * 3)

    workspace.provider.script = script
    workspace.run(
        *job(
            "--retries", "0", "--missing-solutions", "judge", student="test/student-100", judges=["test/kind"]
        ),
        status=1,
    )
    with workspace.database() as db:
        assert by_number(db, Analysis.of(db, list_runs(db)).results[0]) == "rfrwur"


@pytest.mark.both_databases
def test_a_search_takes_its_words_literally_across_runs_in_different_orders(workspace):
    questions = sums(8)
    questions[5]["question"] += " Give 100% of the_working."
    workspace.questions(questions)
    workspace.run(*job(judges=()))
    workspace.run(*job("--seed", "1", judges=()))
    with workspace.database() as db:
        results = Analysis.of(db, list_runs(db)).results
        for words, count in {"": 8, "%": 1, "E_W": 1, "e_t": 0, "parts OF care": 8, "\x00'": 0}.items():
            assert find_questions(db, results, "All", words).size == count, words
        found = find_questions(db, results, "All", "%")
        texts = {question_at(db, each.run, positions_of(each, found)[0]).text for each in results}
    assert texts == {questions[5]["question"]}


def test_a_tie_earns_no_distinction(workspace):
    workspace.questions(10)
    workspace.run(*job(student=f"test/student-100,{STUDENT},{STUDENT}@low", judges=()))
    with workspace.database() as db:
        earned = distinctions(Analysis.of(db, list_runs(db)).summaries)
    assert {"Perfect", "Most accurate"} <= {*earned[1]}
    assert not {"Perfect", "Least accurate", "Cheapest"} & {*earned[2], *earned[3]}
