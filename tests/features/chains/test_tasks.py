import json
import re
import threading

import pytest

from markscheme.analysis.tables import Analysis
from markscheme.database.batches import list_runs
from markscheme.features.chains.charts import charts
from markscheme.features.chains.generator import generate_suite
from markscheme.reports.task_reports import task_charts
from tests.support.chains import calling, results_in, technique, worker
from tests.support.needs import ROOT
from tests.support.provider import STUDENT, error
from tests.support.workspace import job

TECHNIQUES = ("native", "json", "loop")


def chains(workspace, lengths=(20,), cases=1):
    workspace.write("chains.json", generate_suite(lengths, cases))
    return ("run", "--data-dir", "chains.json", "--student-model", STUDENT)


def summaries(workspace):
    rows = json.loads(workspace.run("analyze", "--json").out)["summary"]
    return {row["label"].split()[-1]: row for row in rows}


def marked(workspace):
    """Each technique's first chain, from the runs' folders."""
    files = workspace.folder.glob("benchmarking/*/chains.jsonl")
    records = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()[:1]]
    return {record["technique"]: record for record in records}


@pytest.mark.parametrize("flags", [(), ("--stream",)])
def test_all_three_techniques_get_through_a_twenty_call_chain(workspace, provider, flags):
    provider.script = worker
    workspace.run(*chains(workspace), *flags)
    rows = summaries(workspace)
    assert {name: row["accuracy"] for name, row in rows.items()} == dict.fromkeys(TECHNIQUES, 1)
    assert [sum(technique(seen) == name for seen in provider.requests) for name in TECHNIQUES] == [1, 1, 21]
    assert sum(row["cost_usd"] for row in rows.values()) == pytest.approx(provider.spent)
    last = max(provider.requests, key=lambda seen: len(results_in(seen)))
    assert [result["tool_call_id"] for result in results_in(last)] == [f"id-{n}" for n in range(20)]


def test_a_kill_in_the_middle_of_a_chain_buys_no_stored_turn_again(workspace, provider):
    halfway, killed = threading.Event(), threading.Event()

    def script(seen):
        if len(results_in(seen)) == 11 and not killed.is_set():
            halfway.set()
            killed.wait(120)
            return error(500)
        return worker(seen)

    def others_are_stored():
        with workspace.database() as db:
            return sum(summary.answered for summary in Analysis.of(db, list_runs(db)).summaries) == 2

    provider.script = script
    process = workspace.start(*chains(workspace))
    workspace.wait_until(lambda: halfway.is_set() and others_are_stored(), process)
    process.kill()
    process.wait()
    killed.set()
    before = len(provider.requests)
    (workspace.folder / "chains.json").unlink()
    workspace.run("run", "--resume")
    assert [len(results_in(seen)) for seen in provider.requests[before:]] == list(range(11, 21))
    assert (provider.sold, provider.sold_again) == (23, 0)
    assert [row["accuracy"] for row in summaries(workspace).values()] == [1, 1, 1]


@pytest.mark.parametrize(
    ("spoil", "call", "fault"),
    [
        (lambda jobs: [*jobs[:3], ("drop_crate", {}), *jobs[4:]], 4, "unknown tool"),
        (
            lambda jobs: [*jobs[:3], (jobs[3][0], '{"crate": '), *jobs[4:]],
            4,
            "arguments are not a JSON object",
        ),
        (lambda jobs: [*jobs[:3], (jobs[3][0], jobs[3][1] | {"crate": "X"}), *jobs[4:]], 4, "wrong crate"),
        (lambda jobs: jobs[:4], 5, "missing"),
        (lambda jobs: [*jobs, jobs[0]], 6, "one call too many"),
    ],
)
def test_a_models_mistake_is_a_score_by_every_technique(workspace, provider, spoil, call, fault):
    provider.script = lambda seen: worker(seen, spoil)
    assert (f"{call} of 5" if call <= 5 else "6, after the 5 expected") in workspace.run(
        *chains(workspace, [5])
    )
    assert marked(workspace).keys() == set(TECHNIQUES)
    for record in marked(workspace).values():
        assert (record["correct"], record["prefix"]) == (0, (call - 1) / 5)
        assert (record["first_wrong"]["call"], record["first_wrong"]["fault"]) == (call, fault)
    wrong = record["first_wrong"]
    read = workspace.run("runs", "answer", record["run"], record["question_id"])
    assert f"Expected: {wrong['expected']} Got: {wrong['got']}" in read


def test_only_the_loop_must_use_earlier_results(workspace, provider):
    def guess(jobs):
        return [(tool, arguments | {"after": "r000000"}) for tool, arguments in jobs]

    provider.script = lambda seen: worker(seen, guess)
    workspace.run(*chains(workspace, [3]))
    records = marked(workspace)
    assert [records[name]["correct"] for name in TECHNIQUES] == [1, 1, 0]
    assert (records["loop"]["tool_order"], records["loop"]["first_wrong"]["fault"]) == (1, "wrong after")


@pytest.mark.parametrize(("flags", "turns"), [((), 6), (("--max-turns", 9), 9)])
def test_a_loop_that_never_ends_is_stopped_and_wrong(workspace, provider, flags, turns):
    provider.script = lambda seen: worker(seen, lambda jobs: jobs * 100)
    workspace.run(*chains(workspace, [3]), "--technique", "loop", *flags)
    record = marked(workspace)["loop"]
    assert (len(provider.requests), record["ended"], record["correct"]) == (turns, "the turn limit", 0)


@pytest.mark.parametrize(
    "refusal",
    [error(404, "No endpoints found that support tool use."), error(400, "tiny does not support tools")],
)
def test_a_refusal_of_tools_is_a_failure_and_leaves_the_json_run_going(workspace, provider, refusal):
    provider.script = lambda seen: refusal if "tools" in seen.body else worker(seen)
    assert "the provider refuses it" in workspace.run(*chains(workspace, [2], 12), status=1)
    rows = summaries(workspace)
    assert [(rows[name]["accuracy"], rows[name]["answered"]) for name in TECHNIQUES] == [
        (None, 0),
        (1, 12),
        (None, 0),
    ]


@pytest.mark.parametrize("flags", [(), ("--stream",)])
def test_reasoning_and_signatures_go_back_with_each_call(workspace, provider, flags):
    details = [{"type": "reasoning.encrypted", "data": "sealed"}]
    signature = {"google": {"thought_signature": "signed"}}

    def script(seen):
        says = worker(seen)
        if says.message:
            says.message |= {"reasoning_content": "Next job.", "reasoning_details": details}
            says.message["tool_calls"][0]["extra_content"] = signature
        return says

    provider.script = script
    workspace.run(*chains(workspace, [3]), "--technique", "loop", *flags)
    said = [message for message in provider.requests[-1].body["messages"] if message["role"] == "assistant"]
    carried = [
        (m["reasoning_content"], m["reasoning_details"], m["tool_calls"][0]["extra_content"]) for m in said
    ]
    assert carried == [("Next job.", details, signature)] * 3


def test_a_loop_may_make_several_calls_in_a_turn_with_no_arguments(workspace, provider):
    tools = [{"name": "tick", "result": "tock"}]
    calls = [{"tool": "tick", "result": {"n": 1}}, "tick"]
    workspace.write("t.json", {"tools": tools, "cases": [{"request": "Tick twice.", "calls": calls}]})
    provider.script = lambda seen: "Done." if results_in(seen) else calling([("tick", "")] * 2)
    workspace.run(*job("--technique", "loop", judges=(), data="t.json"))
    last = provider.requests[-1]
    assert [result["content"] for result in results_in(last)] == ['{"n": 1}', "tock"]
    assert last.body["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert workspace.summary()["accuracy"] == 1


def test_the_dry_runs_ceiling_follows_each_chains_own_length_and_holds(workspace, provider):
    provider.script = lambda seen: worker(seen, lambda jobs: jobs * 100)
    command = (*chains(workspace, [1, 10]), "--technique", "loop", "--max-tokens", 50)
    said = workspace.run(*command, "--dry-run")
    assert "up to 13 turns each" in said and "student 17 $" in said and not provider.requests
    workspace.run(*command)
    assert len(provider.requests) == 17
    assert provider.spent < float(re.search(r"Cost ceiling: \$([\d.]+)", said.out)[1])


def test_a_cap_stops_chains_and_a_resume_finishes_them(workspace, provider):
    provider.script = worker
    workspace.run(
        *chains(workspace, [6], 20), "--technique", "loop", "--max-tokens", 50, "--max-cost", 0.02, status=1
    )
    assert 0 < provider.spent <= 0.02
    workspace.run("run", "--resume", "--max-cost", 1)
    assert (workspace.summary()["accuracy"], provider.sold, provider.sold_again) == (1, 20 * 7, 0)


@pytest.mark.both_databases
def test_tables_and_charts_give_accuracy_time_and_cost_by_length(workspace, provider):
    provider.script = lambda seen: worker(seen, lambda jobs: jobs[: 3 if technique(seen) == "json" else None])
    said = workspace.run(*chains(workspace, [2, 4], 2))
    assert f"{STUDENT} json 100% 0%" in said and f"{STUDENT} loop 100% 100%" in said
    with workspace.database() as db:
        accuracy, _, cost = (chart.to_dict() for chart in charts(Analysis.of(db, list_runs(db))))
    (points,) = accuracy["datasets"].values()
    assert [(p["technique"], p["length"]) for p in points if p["accuracy"] < 1] == [("json", 4)]
    assert sum(p["cost_usd"] * p["chains"] for p in points) == pytest.approx(provider.spent)
    assert cost["encoding"]["y"]["field"] == "cost_usd"


def test_other_runs_have_no_chain_charts(workspace):
    workspace.questions(1)
    workspace.run(*job(judges=()))
    with workspace.database() as db:
        assert task_charts(Analysis.of(db, list_runs(db))) == []


def test_a_larger_suite_with_the_same_seed_buys_only_its_new_cases(workspace, provider):
    provider.script = worker
    workspace.run(*chains(workspace, [2]))
    chains(workspace, [2, 4])
    workspace.run("run", "--resume", "--data-dir", "chains.json")
    assert (provider.sold, provider.sold_again) == ((2 + 3) + (2 + 5), 0)
    assert [(row["answered"], row["accuracy"]) for row in summaries(workspace).values()] == [(2, 1)] * 3


def test_the_manuals_suite_is_valid(workspace):
    manual = (ROOT / "docs" / "tool-calls.md").read_text(encoding="utf-8")
    workspace.write("manual.yaml", re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    assert "correct: 1 of 1" in workspace.run("validate", "manual.yaml")
