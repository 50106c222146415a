from markscheme.analysis.results import load_results
from markscheme.analysis.suspects import disputed_answers, suspect_references
from markscheme.database.batches import list_runs
from markscheme.database.transcripts import position_of
from tests.support.provider import STUDENT, grade, is_right, sums, total
from tests.support.workspace import job


def found(workspace, finder):
    with workspace.database() as db:
        runs = list_runs(db)
        entries = finder(db, [load_results(db, run) for run in runs])
        places = [[(run.id, position_of(db, run, entry.question.name)) for run in runs] for entry in entries]
    return entries, places


def test_a_wrong_reference_is_listed_with_what_the_students_said_in_any_form(workspace, provider):
    said = {
        (1, "test/student-100"): "1/2",
        (1, "test/student-90"): "0.5",
        (2, "test/student-100"): "5",
        (2, "test/student-90"): "6",
    }
    provider.script = lambda seen: (result := said.get((seen.number, seen.model))) and f"\\boxed{{{result}}}"
    questions = sums(5)
    questions[0]["solution"] = "So $\\boxed{999}$."
    workspace.questions(questions)
    workspace.run(*job(student="test/student-100,test/student-90", judges=[]))
    workspace.run(*job("--seed", 3, student="test/student-80", judges=[]))
    suspects, places = found(workspace, suspect_references)
    assert [(s.reference, s.rival_share, s.reference_share) for s in suspects] == [
        ("999", 1, 0),
        (str(total(1)), 2 / 3, 1 / 3),
    ]
    assert [list(suspect.places) for suspect in suspects] == places
    assert "999 (0%) 1000 (100%)" in workspace.run("analyze", "--by", "suspects")
    assert workspace.export()["suspects"][0]["rival"] == "1000"


def test_one_wrong_answer_makes_no_suspect_and_weak_students_bring_a_warning(workspace):
    workspace.questions(4)
    workspace.run(*job(student="test/student-0", judges=[]))
    assert "None found" in workspace.run("analyze", "--by", "suspects")
    workspace.run(*job(student="test/student-10", judges=[]))
    assert "get most questions wrong" in workspace.run("analyze", "--by", "suspects")


def test_disputes_are_the_opposite_verdicts_with_the_widest_first(workspace, provider):
    right = [number for number in range(10) if is_right(STUDENT, number)]
    wrong = next(number for number in range(10) if number not in right)
    scores = {right[0]: 4, right[1]: 7, wrong: 10}

    def script(seen):
        if seen.model != STUDENT and seen.number in (*scores, right[2]):
            return grade(scores[seen.number], 5, 5) if seen.number in scores else "No grade."
        return None

    provider.script = script
    workspace.questions(10)
    workspace.run(*job(), status=1)
    disputes, places = found(workspace, disputed_answers)
    assert [(d.question.text.split(":")[0], d.is_right, d.judged) for d in disputes] == [
        (f"Item {wrong}", False, 10),
        (f"Item {right[0]}", True, 4),
    ]
    assert [[dispute.place] for dispute in disputes] == places
