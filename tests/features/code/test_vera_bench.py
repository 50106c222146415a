import hashlib
import json
import re

import pytest

from markscheme.core.errors import InputError, SetupError
from markscheme.core.experiment import QuestionOptions
from markscheme.questions.loading import load_suite
from markscheme.sandbox import choice
from markscheme.sandbox.language import Language
from markscheme.tasks import build_task
from tests.support.code import GAP, grade, load, need_program, vera_gap
from tests.support.needs import public_data


def first_request(suite):
    (spec,) = suite.tasks.values()
    return [message["content"] for message in build_task(spec).next_step(suite.questions[0], []).messages]


def test_the_mode_decides_whether_the_contracts_are_given(tmp_path):
    _, full = first_request(load(tmp_path, GAP))
    _, bare = first_request(load(tmp_path, GAP, mode="spec-from-nl"))
    assert "requires(true)\nensures(@Int.result == @Int.1 - @Int.0)\neffects(pure)" in full
    assert "@Int.result" not in bare
    assert all(GAP[key] in prompt for key in ("description", "signature") for prompt in (full, bare))


def test_skill_md_replaces_the_primer_and_its_hash_is_kept(tmp_path):
    content = "\ufeff# Skill\r\nSlots {{ x }}.".encode()
    (tmp_path / "SKILL.md").write_bytes(content)
    with_primer, with_skill = load(tmp_path, GAP), load(tmp_path, GAP, skill_md=str(tmp_path / "SKILL.md"))
    assert "Vera in brief" in first_request(with_primer)[0]
    assert "--skill-md" in with_primer.notices[0]
    assert first_request(with_skill)[0].endswith("language.\n\n# Skill\nSlots {{ x }}.")
    assert with_skill.tasks["full-spec"]["guide"]["sha256"] == hashlib.sha256(content).hexdigest()
    assert not with_skill.notices


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_skill_md_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "SKILL.md").write_bytes("A café’s slots.".encode(encoding))
    suite = load(tmp_path, GAP, skill_md=str(tmp_path / "SKILL.md"))
    assert first_request(suite)[0].endswith("A café’s slots.")


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({}, "123"),
        ({"tier": [2]}, "23"),
        ({"problem": ["vb_t2_3", "VB-T1-1"]}, "13"),
        ({"tier": [2], "limit": 1}, "2"),
    ],
)
def test_tier_and_problem_choose_from_a_folder(tmp_path, options, numbers):
    for number, tier in enumerate([1, 2, 2], 1):
        problem = GAP | {"id": f"VB-T{tier}-{number}", "tier": tier, "description": f"Problem {number}"}
        (tmp_path / f"{number}.json").write_text(json.dumps(problem))
    suite = load_suite(tmp_path, QuestionOptions(**options))
    assert "".join(question.metadata["id"][-1] for question in suite.questions) == numbers


@pytest.mark.parametrize(
    "changes",
    [
        {"test_cases": [{"args": [7, 2], "expected": 5}, {"args": [[1], 2], "expected": 5}]},
        {"test_cases": [{"args": [7, 2], "expected_stdout": "5"}]},
        {
            "signature": "public fn gap(@Colour -> @Int)",
            "test_cases": [{"args": ["Red"], "expected": 5}],
            "adt": {},
        },
    ],
)
def test_tests_that_cannot_be_called_leave_a_problem_ungraded_and_say_so(tmp_path, changes):
    suite = load(tmp_path, GAP | changes)
    assert "tests" not in suite.questions[0].expected
    assert any("cannot call" in notice for notice in suite.notices)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"tier": "one"}, {}, "suite.json.*tier must be a whole number"),
        ({"description": ""}, {}, "give it 'description'"),
        ({"contracts": []}, {}, "contracts must be a mapping"),
        ({"test_cases": [3]}, {}, "test_cases must be a list"),
        ({"entry_point": "--help"}, {}, "name of a function"),
        ({}, {"technique": ["loop"]}, "--technique is for tool-call suites"),
        ({}, {"max_turns": 5}, "--max-turns is for tool-call suites"),
        ({}, {"skill_md": "no-such-file.md"}, "--skill-md no-such-file.md cannot be read"),
        ({}, {"fix_attempts": -1}, "--fix-attempts is -1. Give a whole number of at least 0"),
    ],
)
def test_bad_input_is_refused(tmp_path, changes, options, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, GAP | changes, **options)


def test_a_missing_compiler_is_found_before_any_request(tmp_path, monkeypatch):
    monkeypatch.setenv("VERA_PATH", str(tmp_path / "vera"))
    monkeypatch.setattr(choice, "_CHOSEN", {})
    with pytest.raises(SetupError, match=r"markscheme\[vera\]"):
        build_task(load(tmp_path, GAP, unsafe_no_sandbox=True).tasks["full-spec"]).prepare()


def test_the_compilers_diagnostics_are_read(tmp_path):
    need_program("vera")
    marked = grade(load(tmp_path, GAP), vera_gap("@Bool.0"))
    assert marked.scores == {"check": 0, "correct": 0}
    assert re.search(r"Line 6: .*@Bool\.0", marked.feedback)


def test_tests_run_even_if_verification_fails_and_a_changed_contract_is_noticed(tmp_path):
    need_program("vera")
    marked = grade(load(tmp_path, GAP), vera_gap(ensures="@Int.result < 0"))
    assert marked.scores == {"check": 1, "verify": 0, "contracts_kept": 0, "correct": 1, "run_correct": 1}
    assert marked.detail["version"].startswith("vera ")


def test_empty_strings_and_booleans_reach_the_compiler(tmp_path):
    need_program("vera")
    signature = "public fn gap(@String, @Bool -> @Bool)"
    cases = [{"args": ["", True], "expected": "true"}]
    suite = load(tmp_path, GAP | {"signature": signature, "contracts": {}, "test_cases": cases})
    # The primer's own examples ride along, so that it teaches nothing that the compiler refuses.
    primer = re.findall(r"```vera\n(.*?)```", Language.declared("vera").guide, re.DOTALL)
    body = "requires(true) ensures(true) effects(pure) { @Bool.0 && string_length(@String.0) == 0 }"
    marked = grade(suite, "\n".join([*primer, f"{signature} {body}"]))
    assert marked.scores == {"check": 1, "verify": 1, "contracts_kept": 1, "correct": 1, "run_correct": 1}
    assert marked.detail["verify_tier1"] > 0


def test_vera_benchs_own_problems_load():
    questions = load_suite(public_data("vera-bench/problems"), QuestionOptions()).questions
    tests = [len(question.expected.get("tests", ())) for question in questions]
    assert (len(questions), sum(map(bool, tests)), sum(tests)) == (60, 36, 155)
