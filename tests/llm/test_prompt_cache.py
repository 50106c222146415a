import json

import pytest

from markscheme.core.prefixes import constant_start, shared_length
from markscheme.core.templates import Prompt
from tests.support.books import assert_true_books
from tests.support.provider import JUDGES, STUDENT, Says, error
from tests.support.schemes import examiner
from tests.support.workspace import assert_true_figures, job

JUDGE, LONG = JUDGES[0], "Read it with care. " * 300
IN_TURN = ("--parallel-answers", 1, "--parallel-evaluations", 1)
EXAMPLES = f"---\nexamples:\n  - question: {LONG}\n    answer: Done.\n---\n{{{{ question }}}}"
INLINE = f"{LONG}\n\nNow: {{{{ question }}}}"


def held(workspace, pupils, questions=2, words=LONG):
    rows = [
        {
            "pupil": f"P{pupil}",
            "question": f"Item {n}: {words}",
            "mark scheme": "[1] alpha",
            "response": f"alpha {pupil}",
        }
        for pupil in range(pupils)
        for n in range(questions)
    ]
    return "run", "--answers", workspace.write("class.json", rows)


def mark(workspace, *more, judge=JUDGE, **size):
    workspace.run(*held(workspace, **size), "--marking", "scheme", "--evaluator-models", judge, *more)


def few_shot(workspace, *more, prompt=EXAMPLES, count=4, status=0):
    workspace.questions(count)
    return workspace.run(
        *job("--student-prompt", workspace.write("p.md", prompt), *more, judges=()), status=status
    )


@pytest.mark.parametrize(("reports_cost", "more"), [(True, ()), (False, ("--service-tier", "flex"))])
def test_a_class_shares_each_questions_scheme(workspace, provider, reports_cost, more):
    provider.offer_cache(JUDGE)
    provider.script = lambda seen: Says(examiner(seen).text, reports_cost=reports_cost)
    mark(workspace, *IN_TURN, *more, pupils=4)
    [first, second] = {start for seen in provider.requests for start in seen.marked}
    assert first.split()[-6:] == ["alpha", "##", "The", "answer", "to", "mark"]
    assert len(first) == len(second)
    assert assert_true_books(workspace).cache_usd > provider.spent / 2


@pytest.mark.parametrize(
    ("size", "needs_markers"),
    [({"pupils": 1}, True), ({"pupils": 3, "words": "Why?"}, True), ({"pupils": 3}, False)],
)
def test_nothing_is_marked_for_one_pupil_a_short_scheme_or_a_free_cache(
    workspace, provider, size, needs_markers
):
    provider.offer_cache(JUDGE, needs_markers=needs_markers)
    provider.script = examiner
    mark(workspace, *IN_TURN, **size)
    assert {type(seen.body["messages"][0]["content"]) for seen in provider.requests} == {str}
    assert (assert_true_books(workspace).cache_usd > 0) is not needs_markers


def test_openai_is_told_to_write_only_what_is_marked(workspace, provider):
    provider.offer_cache("openai/judge")
    provider.script = examiner
    mark(workspace, *IN_TURN, judge="openai/judge", pupils=2, questions=1)
    body = provider.requests[0].body
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert [part.get("prompt_cache_breakpoint") for part in body["messages"][0]["content"]] == [
        {"mode": "explicit"},
        None,
    ]


def test_a_swapped_comparison_reads_the_question_that_the_first_wrote(workspace, provider):
    provider.offer_cache(JUDGE)
    provider.script = lambda seen: json.dumps({"feedback": "Alike.", "verdict": "tie"})
    workspace.run(*held(workspace, pupils=2), "--evaluator-models", "none")
    workspace.run("pairwise", "1", "2", "--evaluator-models", JUDGE, "--service-tier", "flex")
    assert min(assert_true_books(workspace, "pairwise")) > 0


@pytest.mark.parametrize("prompt", [EXAMPLES, INLINE], ids=["examples", "inline"])
def test_a_long_student_prompt_is_cached_and_its_words_and_key_for_reuse_stay(workspace, provider, prompt):
    few_shot(workspace, prompt=prompt)
    plain = {seen.prompt for seen in provider.requests}
    provider.offer_cache(STUDENT)
    few_shot(workspace, "--reuse", *IN_TURN, prompt=prompt, count=7)
    assert provider.sold == 7
    provider.requests.clear()
    few_shot(workspace, *IN_TURN, prompt=prompt)
    assert all(seen.marked for seen in provider.requests)
    assert {seen.prompt for seen in provider.requests} == plain
    assert assert_true_books(workspace).cache_usd > 0


def test_the_default_prompts_are_never_marked(workspace, provider):
    provider.offer_cache(STUDENT, *JUDGES)
    workspace.questions([{"question": f"Item 1: {LONG}", "solution": "1007"}])
    workspace.run(*job("--repeats", 2))
    assert {type(message["content"]) for seen in provider.requests for message in seen.body["messages"]} == {
        str
    }


def test_calls_in_flight_together_pay_for_one_write(workspace, provider):
    provider.offer_cache(STUDENT)
    provider.script = lambda seen: workspace.wait_until(lambda: len(provider.requests) == 4)
    few_shot(workspace)
    assert sum(bool(seen.marked) for seen in provider.requests) == 1
    assert assert_true_books(workspace).cache_usd < 0


def test_writes_that_are_never_read_come_to_an_end(workspace, provider):
    provider.offer_cache(STUDENT)
    provider.script = lambda seen: provider.cache.clear()
    few_shot(workspace, *IN_TURN, count=14)
    assert [bool(seen.marked) for seen in provider.requests] == [True] * 8 + [False] * 6


def test_a_model_that_refuses_markers_goes_without(workspace, provider):
    provider.offer_cache(STUDENT)
    provider.script = lambda seen: error(400, "Unknown field cache_control") if seen.marked else None
    assert "refused cache markers" in few_shot(workspace, *IN_TURN)
    assert len(provider.requests) == 5
    assert_true_figures(workspace.summary(), 4, judges=())


def test_a_declared_price_of_a_write_is_reserved(workspace, provider):
    prices = "input_price = 1\noutput_price = 2\n"
    cap = ("--max-cost", 0.01, "--max-tokens", 100)
    workspace.write("markscheme.toml", f'[models."{STUDENT}"]\n{prices}cache_write_price = 2')
    assert "can buy nothing" in few_shot(workspace, *cap, count=1, status=2)
    workspace.write("markscheme.toml", f'[models."{STUDENT}"]\n{prices}')
    few_shot(workspace, *cap, count=1)
    assert not provider.requests[0].marked


@pytest.mark.parametrize(
    ("template", "answer", "shared"),
    [
        ("Mark.\nThis: {{ answer }}\nNow.", "Mark", "Mark.\n"),
        ("Mark.\nThis:\n{{ answer }}", " ", "Mark.\n"),
        ("Mark.\n{% if answer %}\nThis:\n{% else %}\nIt is blank.\n{% endif %}\n{{ answer }}", "", "Mark.\n"),
        ("Mark.\n{{ answer.split(':')[1] }}", "a:b", ""),
    ],
)
def test_the_constant_start_of_any_template_is_whole_lines_with_words_after(template, answer, shared):
    prompt = Prompt(template, "p.md", settings=[], required=["answer"], optional=[])
    text = prompt.render(answer=answer)
    assert text[: shared_length(text, constant_start(prompt, {}, ["answer"]))] == shared
