import runpy
from pathlib import Path

import pytest

import markscheme
from tests.support.needs import ROOT
from tests.support.provider import JUDGES, STUDENT, error
from tests.support.workspace import assert_true_figures


def test_the_root_modules_export_the_packages_own_classes():
    assert runpy.run_path(ROOT / "llm.py")["LLM"] is markscheme.LLM
    assert runpy.run_path(ROOT / "database.py")["Database"] is markscheme.Database


def test_generate_response_retries_and_returns_text_and_usage(workspace, provider):
    provider.script = lambda seen: error(500) if len(provider.requests) == 1 else "abcdefgh"
    text, usage = markscheme.LLM(STUDENT).generate_response([{"role": "user", "content": "x" * 40}])
    assert text == "abcdefgh"
    assert usage == {
        "prompt_tokens": 10,
        "completion_tokens": 2,
        "total_tokens": 12,
        "cost": pytest.approx(14e-6),
    }


def test_a_failed_call_raises_and_is_never_returned_as_text(workspace, provider):
    provider.script = lambda seen: error(401, "Who are you?")
    with pytest.raises(markscheme.MarkschemeError, match="Who are you"):
        markscheme.LLM(STUDENT).generate_response([{"role": "user", "content": "x"}])


@pytest.mark.both_databases
def test_a_benchmark_runs_from_python_and_comes_back_as_data_frames(workspace, provider, capsys):
    workspace.questions(12)
    options = {
        "student_model": STUDENT,
        "evaluator_models": list(JUDGES),
        "data_dir": Path("data"),
        "limit": 10,
    }
    provider.script = lambda seen: error(402) if provider.sold > 5 else None
    stopped = markscheme.run_benchmark(**options, db=workspace.db, quiet=True)
    assert (stopped.complete, "no credit" in stopped.stop_reasons[0]) == (False, True)
    provider.script = lambda seen: None
    result = markscheme.run_benchmark(resume=True, db=workspace.db, quiet=True)
    frames = markscheme.load_results(workspace.db, result.run_ids)
    assert result.complete
    assert_true_figures(frames["summary"].iloc[0], 10)
    assert (len(frames["answers"]), len(frames["evaluations"])) == (10, 20)
    assert tuple(capsys.readouterr()) == ("", "")


@pytest.mark.parametrize("option", [{"max_cots": 1}, {"repeats": 1.5}, {"limit": "two"}, {"timeout": [2]}])
def test_a_wrong_option_is_named(workspace, option):
    with pytest.raises(markscheme.MarkschemeError, match=next(iter(option))):
        markscheme.run_benchmark(**option)
