"""Code suites from the command line to the reports, against the stand-in provider."""

import json
import threading

import pytest

from markscheme.sandbox import choice
from tests.support.code import GAP, need_program, vera_gap
from tests.support.provider import STUDENT, Says, error
from tests.support.workspace import job

RIGHT, WRONG, BROKEN = "def f(n): return 2 * n", "def f(n): return n", "def f(n) oops"


def write_suite(workspace, tiers, untested=()):
    test = {"args": [4], "expected": 8}
    cases = [
        {
            "id": f"p{n}",
            "tier": tier,
            "vars": {"n": n},
            "entry_point": "f",
            "tests": [test] * (n not in untested),
        }
        for n, tier in enumerate(tiers)
    ]
    suite = {"prompt": "Item {{n}}: write f.", "evaluators": ["program_tests"], "cases": cases}
    return workspace.write("suite.json", suite)


def code_job(data, *more):
    return ("run", "--model", STUDENT, "--data-dir", data, *more)


def turn_of(seen):
    return sum(message["role"] == "assistant" for message in seen.body["messages"])


def result_file(workspace, name):
    (path,) = workspace.folder.glob(f"benchmarking/*/{name}")
    return path.read_text(encoding="utf-8")


def attempts(workspace):
    return [json.loads(line) for line in result_file(workspace, "attempts.jsonl").splitlines()]


def test_the_rates_tiers_problems_and_attempts_are_reported(workspace, provider):
    replies = [[RIGHT], [WRONG], [BROKEN, RIGHT], [BROKEN, BROKEN], [RIGHT], [error(500)]]
    provider.script = lambda seen: replies[seen.number][turn_of(seen)]
    suite = write_suite(workspace, [1, 1, 2, 2, 2, 2], untested=[4])
    said = workspace.run(*code_job(suite, "--retries", 0), status=1)
    assert "solved check_rate fix_rate run_correct_rate" in said
    assert f"1 {STUDENT} 50% 60% 50% 67%" in said
    assert {seen.model for seen in provider.requests} == {STUDENT}
    summary = workspace.summary()
    assert (summary["accuracy"], summary["program_tests.check"]) == (0.5, pytest.approx(0.6))
    page = result_file(workspace, "summary.md")
    for row in (
        "| 50% of 4 | 60% of 5 | 50% of 2 | 67% of 3 |",
        "| 1 | 50% of 2 | 100% of 2 | – | 50% of 2 |",
        "| 2 | 50% of 2 | 33% of 3 | 50% of 2 | 100% of 1 |",
        "| p1 | PASS | – | – | FAIL | 0/1 |",
        "| p2 | FAIL | PASS | – | PASS | 1/1 |",
        "| p5 | – | – | – | – | request failed |",
    ):
        assert row in page
    lines = attempts(workspace)
    assert [(a["problem_id"], a["attempt"], a.get("check_pass"), a.get("run_correct")) for a in lines] == [
        ("p0", 1, True, True),
        ("p1", 1, True, False),
        ("p2", 1, False, None),
        ("p2", 2, True, True),
        ("p3", 1, False, None),
        ("p3", 2, False, None),
        ("p4", 1, True, None),
        ("p5", 1, None, None),
    ]
    assert "SyntaxError" in lines[2]["error_message"]
    assert lines[3]["input_tokens"] > lines[2]["input_tokens"]


def test_a_run_killed_between_an_attempt_and_its_fix_buys_neither_twice(workspace, provider):
    asked_for_a_fix, killed = threading.Event(), threading.Event()

    def script(seen):
        if turn_of(seen) and not killed.is_set():
            asked_for_a_fix.set()
            killed.wait(120)
            return error(500)
        return RIGHT if turn_of(seen) else BROKEN

    provider.script = script
    process = workspace.start(*code_job(write_suite(workspace, [1])))
    workspace.wait_until(asked_for_a_fix.is_set, process)
    process.kill()
    process.wait()
    killed.set()
    (workspace.folder / "suite.json").unlink()
    workspace.run("run", "--resume")
    assert (provider.sold, provider.sold_again) == (2, 0)
    assert [line["check_pass"] for line in attempts(workspace)] == [False, True]
    assert workspace.summary()["accuracy"] == 1


def test_a_sandbox_that_breaks_blames_no_model_and_wastes_no_reply(workspace, provider, monkeypatch):
    need_program("sh")
    compiler = workspace.folder / "tools/bin/checker"
    compiler.parent.mkdir(parents=True)
    compiler.write_text('#!/bin/sh\nexec sh "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(compiler.parent), prepend=":")
    monkeypatch.setattr(choice, "_CHOSEN", {})
    language = {"name": "shell", "file": "a.sh", "needs": ["checker"], "run": ["checker", "{file}"]}
    language["check"] = {"command": ["checker", "-n", "{file}"]}
    cases = [{"tests": [{"output": "7"}]}]
    suite = {"prompt": "Print 7.", "language": language, "evaluators": ["program_tests"], "cases": cases}
    provider.script = lambda seen: compiler.rename(compiler.with_name("moved")) and "echo 7"
    assert "has gone" in workspace.run(*code_job(workspace.write("suite.json", suite)), status=1)
    assert workspace.summary()["accuracy"] is None
    compiler.with_name("moved").rename(compiler)
    workspace.run("run", "--resume")
    assert (provider.sold, workspace.summary()["accuracy"]) == (1, 1)


def test_each_vera_bench_option_reaches_its_request_or_stage(workspace, provider):
    need_program("vera")
    for number, tier in enumerate([1, 1, 2, 1]):
        problem = GAP | {"id": f"VB-{number}", "tier": tier, "description": f"Item {number}: subtract."}
        workspace.write(f"problems/tier{tier}/{number}.json", problem)
    provider.script = lambda seen: f"```vera\n{vera_gap()}```" if seen.number == 0 else ""
    choosing = ("--tier", 1, "--problem", "VB-0,VB-1,VB-2", "--mode", "spec-from-nl", "--max-tokens", 777)
    asking = (
        "--skill-md",
        workspace.write("SKILL.md", "All about slots."),
        "--fix-attempts",
        2,
        "--keep-temps",
    )
    workspace.run(*code_job("problems", *choosing, *asking))
    assert sorted(seen.number for seen in provider.requests) == [0, 1, 1, 1]
    for seen in provider.requests:
        system, problem = (message["content"] for message in seen.body["messages"][:2])
        assert (seen.body["max_tokens"], system.endswith("All about slots.")) == (777, True)
        assert "@Int.result" not in problem
    kept = {
        path.parent.name.partition("-")[0] for path in workspace.folder.glob("markscheme-temps/*/*/*.vera")
    }
    assert kept == {"check", "verify", "call"}
    line = attempts(workspace)[0]
    fields = (
        "problem_id model language attempt check_pass verify_pass run_correct tests_total tests_passed mode"
    )
    assert [line[name] for name in fields.split()] == [
        "VB-0",
        STUDENT,
        "vera",
        1,
        True,
        True,
        True,
        1,
        1,
        "spec-from-nl",
    ]
    others = "verify_tier1 verify_tier3 input_tokens output_tokens wall_time_s timestamp vera_version"
    assert line.keys() >= {*others.split(), "bench_version"}


def test_a_missing_compiler_costs_nothing(workspace, provider, monkeypatch):
    monkeypatch.setenv("VERA_PATH", "nowhere/vera")
    monkeypatch.setattr(choice, "_CHOSEN", {})
    assert "Vera" in workspace.run(*code_job(workspace.write("gap.json", GAP)), status=2)
    assert not provider.requests


@pytest.mark.parametrize(
    ("flags", "sandbox", "caveat"),
    [((), "monty", "programs ran in Monty"), (("--unsafe-no-sandbox",), "none", "ran without a sandbox")],
)
def test_the_sandbox_that_ran_is_stored_and_reported(
    workspace, provider, monkeypatch, flags, sandbox, caveat
):
    monkeypatch.setenv("PATH", str(workspace.folder))
    monkeypatch.setattr(choice, "_CHOSEN", {})
    provider.script = lambda seen: RIGHT
    assert caveat in workspace.run(*code_job(write_suite(workspace, [1]), *flags))
    assert [(line["sandbox"], line["run_correct"]) for line in attempts(workspace)] == [(sandbox, True)]


def test_code_in_the_reasoning_is_never_run(workspace, provider):
    thought = f"```python\n{RIGHT}  # The longest block.\n```"
    provider.script = lambda seen: [
        f"<think>{thought}</think>```python\n{WRONG}\n```",
        Says(WRONG, {"reasoning": thought}),
    ][seen.number]
    workspace.run(*code_job(write_suite(workspace, [1, 1])))
    assert [line["code"] for line in attempts(workspace)] == [WRONG, WRONG]


def test_humaneval_has_pass_at_k_under_repeats(workspace, provider):
    row = {
        "prompt": 'def f(n):\n    """Double."""\n',
        "entry_point": "f",
        "test": "def check(f): assert f(4) == 8",
    }
    replies = [WRONG, RIGHT, WRONG, BROKEN]
    provider.script = lambda seen: replies.pop()
    workspace.run(*code_job(workspace.write("set.jsonl", json.dumps(row)), "--repeats", 4))
    summary = workspace.summary()
    assert (summary["accuracy"], summary["pass_at_k"], provider.sold) == (0.25, 1, 4)


def test_corrected_tests_mark_the_stored_code_again_for_nothing(workspace, provider):
    provider.script = lambda seen: WRONG
    workspace.run(*code_job(write_suite(workspace, [1])))
    suite = workspace.folder / "suite.json"
    suite.write_text(suite.read_text().replace('"expected": 8', '"expected": 4'))
    workspace.run("run", "--resume", "--data-dir", "suite.json")
    assert (provider.sold, [line["run_correct"] for line in attempts(workspace)]) == (1, [True])


def test_a_benchy_files_models_run_side_by_side_unless_one_is_named(workspace, provider):
    for name in ("tiny:1b", "big:9b"):
        provider.offer(name)
    provider.script = lambda seen: "print(6 * 7)" if seen.model == "big:9b" else "print(41)"
    benchy = """
        benchmark_name: Doubling
        base_prompt: "Print twice {{start-value}}."
        evaluator: execute_python_code_with_num_output
        models: ["tiny:1b", "ollama~big:9b"]
        prompts: [{dynamic_variables: {start-value: 21}, expectation: "42"}]
    """
    said = workspace.run("run", "--data-dir", workspace.write("doubling.yaml", benchy))
    for words in (
        "Right Tokens/s Mean duration Total duration Spent",
        "ollama:tiny:1b 0/1",
        "ollama:big:9b 1/1",
    ):
        assert words in said
    assert [seen.body["messages"] for seen in provider.requests] == [
        [{"role": "user", "content": "Print twice 21."}]
    ] * 2
    workspace.run(*code_job("doubling.yaml"))
    assert [seen.model for seen in provider.requests[2:]] == [STUDENT]


def test_a_suite_files_rubric_is_graded_by_the_judge_it_names(workspace, provider):
    provider.script = lambda seen: "No" if seen.model == STUDENT else '{"feedback": "Terse.", "tact": 2}'
    rubric = {"kind": "rubric", "judges": ["test/kind"], "scale": [1, 5], "criteria": {"tact": "It is kind."}}
    suite = {"prompt": "Decline.", "evaluators": [rubric, "exact_text"], "cases": [{"expected": "No"}]}
    workspace.run(*code_job(workspace.write("suite.json", suite)))
    summary = workspace.summary()
    assert (summary["tact"], summary["accuracy"]) == (2, 1)
    workspace.run(*job(judges=(), data="suite.json"))
    assert len(provider.asked("test/kind")) == 1


def test_a_mistyped_problem_among_good_ones_is_refused(workspace, provider):
    said = workspace.run(*code_job(write_suite(workspace, [1, 1]), "--problem", "p0,p7"), status=2)
    assert ("--problem p7 matches none" in said, provider.requests) == (True, [])


def test_a_resume_may_change_where_programs_run_and_like_never_inherits_unsafe(workspace, provider):
    provider.script = lambda seen: RIGHT
    workspace.run(*code_job(write_suite(workspace, [1, 1])))
    workspace.run("run", "--resume", "--keep-temps", "--unsafe-no-sandbox")
    assert (provider.sold, workspace.summary()["accuracy"]) == (2, 1)
    assert list((workspace.folder / "markscheme-temps").iterdir())
    assert "add --unsafe-no-sandbox" in workspace.run("run", "--like", 1, status=2)
