"""Prompts that nearly fill a context, or overflow it."""

import pytest

from tests.support.provider import JUDGES, STUDENT, Says, error, sums
from tests.support.workspace import assert_true_figures, job

REFUSALS = [
    (400, "maximum context length is 8000 tokens. However, you requested {total} tokens "
     "({prompt} in the messages, {limit} in the completion)."),
    (400, "'max_tokens' is too large: {limit}. This model's maximum context length is 8000 tokens "
     "and your request has {prompt} input tokens"),
    (400, "maximum context length is 8000 tokens. However, you requested {limit} output tokens "
     "and your prompt contains at least {least} input tokens"),
    (400, "input length and `max_tokens` exceed context limit: {prompt} + {limit} > 8000"),
    (413, "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested {total}"),
]  # fmt: skip


def padded(*tokens):
    return [row | {"question": row["question"] + " pad" * n} for row, n in zip(sums(9), tokens, strict=False)]


def within_8000(status, words, otherwise=lambda seen: None):
    def script(seen):
        prompt, limit = len(seen.prompt) // 4, seen.body["max_tokens"]
        said = words.format(prompt=prompt, limit=limit, total=prompt + limit, least=8001 - limit)
        return error(status, said) if prompt + limit > 8000 else otherwise(seen)

    return script


@pytest.mark.parametrize("refusal", REFUSALS)
def test_the_limit_is_fitted_to_what_each_prompt_leaves(workspace, provider, refusal):
    provider.script = within_8000(*refusal)
    workspace.questions(padded(5000, 0, 9000))
    workspace.run(*job(judges=JUDGES[:1]), status=None)
    assert_true_figures(workspace.summary(), 2, judges=JUDGES[:1])
    last_limits = {seen.number: seen.body["max_tokens"] for seen in provider.asked(STUDENT)}
    assert 2000 < last_limits[0] < 3000 < 5000 < last_limits[1]
    assert {seen.body["response_format"]["type"] for seen in provider.asked(JUDGES[0])} == {"json_schema"}


def test_an_answer_that_filled_the_room_is_not_bought_again(workspace, provider):
    provider.script = within_8000(*REFUSALS[0], lambda seen: "word" * 4000)
    workspace.questions(padded(5000))
    workspace.run(*job("--max-tokens", 4000, judges=()))
    workspace.run("run", "--resume", "--run", 1, "--max-tokens", 5000)
    assert (provider.sold, workspace.summary()["cut_off"]) == (1, 1)


@pytest.mark.parametrize("kept", [4096, 2050])
def test_a_prompt_that_ollama_cut_is_never_graded(workspace, provider, kept):
    def script(seen):
        # The first question happens to be as long as a cut one.
        tokens = seen.prompt.count(" pad") + seen.prompt.count(" two") + 2
        read = tokens if tokens <= 4096 else kept
        return Says(provider.usual(seen), usage={"prompt_tokens": read, "total_tokens": read + 9})

    provider.script = script
    workspace.questions(padded(2048, 10, 4200))
    workspace.run(*job(student=f"ollama:{STUDENT}", judges=()), status=None)
    assert_true_figures(workspace.summary(), 2, judges=())
    assert "OLLAMA_CONTEXT_LENGTH" in workspace.run("runs", "failures", 1)
