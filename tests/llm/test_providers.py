import json

import pytest

from markscheme.core.settings import Settings
from markscheme.features.chains.generator import generate_suite
from markscheme.llm.directory import Directory
from tests.support.provider import JUDGES, KEY, STUDENT, Provider, Says, error, grade
from tests.support.workspace import assert_true_figures, job


def settings_file(workspace):
    return json.loads(next(workspace.folder.rglob("settings.json")).read_text(encoding="utf-8"))


def report(workspace):
    workspace.run("report")
    return next(workspace.folder.rglob("*.html")).read_text(encoding="utf-8")


@pytest.fixture
def other():
    """A second provider, with no catalogue."""
    stand_in = Provider()
    stand_in.catalogue = None
    stand_in.script = lambda seen: Says(grade(5, 5, 5), reports_cost=False)
    yield stand_in
    stand_in.close()


@pytest.mark.parametrize(
    ("name", "maker", "model"),
    [
        ("deepseek/deepseek-v3", "openrouter", "deepseek/deepseek-chat"),
        ("deepseek/deepseek-r1:free", "openrouter", "deepseek/deepseek-r1:free"),
        ("openai/gpt-4o", "openrouter", "openai/gpt-4o"),
        ("ollama:llama3.2:1b", "ollama", "llama3.2:1b"),
        ("openai:ft:gpt-4o:acme::X1", "openai", "ft:gpt-4o:acme::X1"),
        ("claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("gpt-4o", "openai", "gpt-4o"),
        ("o3-mini", "openai", "o3-mini"),
    ],
)
def test_a_name_selects_its_provider(name, maker, model):
    provider, model_id = Directory(Settings()).locate(name)
    assert (provider.name, model_id) == (maker, model)


@pytest.mark.parametrize(
    ("name", "model", "limit_field", "json_mode"),
    [
        ("openai", "gpt-4o", "max_completion_tokens", "json_schema"),
        ("anthropic", "claude-sonnet-4-5", "max_tokens", "json_schema"),
        ("gemini", "gemini-2.5-flash", "max_tokens", "json_schema"),
        ("deepseek", "deepseek-chat", "max_tokens", "json_object"),
        ("fireworks", "accounts/fireworks/models/gpt-oss-120b", "max_tokens", "json_schema"),
    ],
)
def test_each_provider_gets_its_own_key_and_dialect_and_a_listed_price(
    workspace, provider, other, monkeypatch, name, model, limit_field, json_mode
):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "the-other-key")
    workspace.write("markscheme.toml", f'[providers.{name}]\nbase_url = "{other.url}"')
    workspace.questions(1)
    workspace.run(*job("--hosts", "acme", "--reasoning-effort", "high", judges=[f"{name}:{model}@low"]))
    (seen,), (students,) = other.requests, provider.requests
    assert seen.body.keys() == {"model", "messages", limit_field, "response_format", "reasoning_effort"}
    assert (seen.model, seen.body["reasoning_effort"], seen.body["response_format"]["type"]) == (
        model,
        "low",
        json_mode,
    )
    assert "minimum" not in json.dumps(seen.body["response_format"])
    assert {s.headers["authorization"] for s in (seen, *other.catalogue_requests)} == {"Bearer the-other-key"}
    assert ("anthropic-version" in other.catalogue_requests[0].headers) == (name == "anthropic")
    ignored = {f"{name}:{model}@low": ["reasoning_effort"]} if name == "anthropic" else None
    assert settings_file(workspace).get("ignored") == ignored
    assert students.headers["authorization"] == f"Bearer {KEY}"
    assert students.body["provider"] == {"only": ["acme"], "allow_fallbacks": False}
    assert students.body["reasoning"] == {"effort": "high"}
    assert float(workspace.export()["costs"][1]["cost_usd"]) > 0


def test_no_openai_variable_reaches_another_provider(workspace, provider, other, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "LEAK")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer LEAK\nX-Secret: LEAK")
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    workspace.questions(1)
    workspace.run(*job(judges=[f"ollama:{JUDGES[0]}"]))
    assert "LEAK" not in repr([*provider.requests, *provider.catalogue_requests])
    assert KEY not in repr(provider.asked(JUDGES[0]))
    assert "OPENAI_BASE_URL is set" in workspace.run(*job(student="gpt-4o"), status=2)
    assert other.requests == other.catalogue_requests == []


def test_a_declared_server_works_with_its_own_key_prices_and_limits(workspace, other):
    other.script, other.latency = lambda seen: Says("x", reports_cost=False), 0.02
    workspace.write(".env", "LAB_KEY=lab-secret")
    workspace.write(
        "markscheme.toml",
        f"""
        [providers.lab]
        base_url = "{other.url}"
        key_variable = "LAB_KEY"
        max_parallel = 2
        input_price = 1
        output_price = 2
        [models."lab:student"]
        max_output_tokens = 700
        reasoning_effort = "low"
        """,
    )
    workspace.questions(10)
    workspace.run(*job("--max-tokens", 5000, student="lab:student", judges=()))
    sent = {
        (s.headers["authorization"], s.body["max_tokens"], s.body["reasoning_effort"]) for s in other.requests
    }
    assert sent == {("Bearer lab-secret", 700, "low")}
    assert other.peak["student"] <= 2
    assert workspace.summary()["cost_usd"] == pytest.approx(other.spent)


def test_ollama_gets_one_request_at_a_time_over_all_its_models(workspace, provider):
    provider.latency = 0.02
    workspace.questions(4)
    workspace.run(*job(student=f"ollama:{STUDENT},ollama:test/student-90", judges=()))
    assert provider.peak == {"student": 1}


def test_structured_output_falls_back_where_it_is_refused(workspace, provider):
    provider.script = lambda seen: (
        error(400, "response_format is unavailable") if "response_format" in seen.body else None
    )
    workspace.questions(5)
    workspace.run(*job("--parallel-evaluations", 1, judges=JUDGES[:1]))
    modes = [seen.body.get("response_format", {}).get("type") for seen in provider.asked(JUDGES[0])]
    assert modes == ["json_schema", "json_object", *[None] * 5]
    assert_true_figures(workspace.summary(), 5, judges=JUDGES[:1])
    assert settings_file(workspace)["json_modes"] == {JUDGES[0]: "none"}
    assert f"{JUDGES[0]} took no schema" in workspace.run("analyze")
    assert f"{JUDGES[0]} took no schema" in report(workspace)


@pytest.mark.parametrize(
    ("said", "most"),
    [
        ("max_tokens: 16384 > 4096, which is the most for owl-20240307", 4096),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("maxOutputTokens must be from 1 (inclusive) to 8193 (exclusive)", 8192),
        ("`inputs` tokens + `max_new_tokens` must be <= 8000. Given: 1500 `inputs` tokens", 6000),
        ("The maximum context length is 4000 tokens: 16 in the messages, 16384 in the completion", 3000),
    ],
)
def test_a_token_limit_is_lowered_to_what_a_refusal_allows(workspace, provider, said, most):
    provider.script = lambda seen: error(400, said) if seen.body["max_tokens"] > most else None
    workspace.questions(8)
    assert f"now gets {most}" in workspace.run(*job(judges=()))
    assert (provider.sold, provider.requests[-1].body["max_tokens"]) == (8, most)


def test_models_lists_names_and_prices(workspace, provider):
    provider.offer("test/router", pricing={"prompt": "-1", "completion": "-1"})
    assert "test/kind 1.000 2.000 200,000" in workspace.run("models", "KIND")
    assert "test/router unknown unknown" in workspace.run("models", "openrouter:router")
    assert "nothing-like" in workspace.run("models", "nothing-like", status=1)


@pytest.mark.parametrize("name", ["@preset/mine", f"{STUDENT}@preset/mine"])
def test_a_preset_is_sent_as_named(workspace, provider, name):
    workspace.questions(1)
    provider.script = lambda seen: "7"
    workspace.run(*job(student=name, judges=()))
    assert [seen.model for seen in provider.requests] == [name]


def test_tools_that_would_be_dropped_are_never_sent(workspace, provider):
    provider.offer(STUDENT, supported_parameters=["max_tokens"])
    chains = workspace.write("chains.json", generate_suite((3,), 2))
    said = workspace.run(*job("--technique", "native", judges=(), data=chains), status=1)
    assert "would never see the tools" in said
    assert provider.requests == []


def test_settings_with_no_effect_are_named_before_spending_and_in_every_report(workspace, provider):
    provider.offer(STUDENT, supported_parameters=["max_tokens", "temperature"])
    workspace.questions(2)
    both = job("--temperature", 0, student=f"{STUDENT}@low,{STUDENT}@high", judges=())
    words = f"{STUDENT} ignores the setting of reasoning effort."
    assert words in workspace.run(*both, "--dry-run")
    workspace.run(*both)
    assert settings_file(workspace)["ignored"] == {"student": ["reasoning_effort"]}
    assert words in workspace.run("analyze")
    assert words in workspace.run("compare", 1, 2)
    assert words in report(workspace)


def test_a_pinned_host_can_ignore_what_others_take(workspace, provider):
    provider.offer(STUDENT, supported_parameters=["max_tokens", "temperature"])
    provider.hosts = [{"tag": "plain", "supported_parameters": ["max_tokens"]}]
    workspace.questions(1)
    dry = job("--temperature", 0, "--dry-run", judges=())
    assert "ignores" not in workspace.run(*dry)
    assert "ignores the setting of temperature" in workspace.run(*dry, "--hosts", "plain")
