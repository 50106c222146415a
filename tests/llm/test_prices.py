from datetime import UTC, datetime

import genai_prices
import pytest

from markscheme.llm.prices import listed_price
from tests.support.provider import STUDENT, Raw, Says, error
from tests.support.workspace import job

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
WRITING = USAGE | {"prompt_tokens_details": {"cached_tokens": 200, "cache_write_tokens": 800}}


def listed_cost(maker, model, at=None, tier=None, **tokens):
    usage, context = genai_prices.Usage(**tokens), {"service_tier": tier} if tier else None
    cost = genai_prices.calc_price(
        usage, model, provider_id=maker, genai_request_timestamp=at, price_context=context
    )
    return float(cost.total_price)


@pytest.mark.parametrize(
    ("maker", "model"),
    [("deepseek", "deepseek-flash"), ("openai", "gpt-4o"), ("anthropic", "claude-sonnet-4-5")],
)
def test_no_hour_tier_or_cache_write_costs_more_than_is_reserved(maker, model):
    tokens = {"input_tokens": 9000, "cache_write_tokens": 9000, "output_tokens": 500}
    costs = [
        listed_cost(maker, model, datetime.now(UTC).replace(hour=hour), tier, **tokens)
        for hour in range(24)
        for tier in (None, "priority")
    ]
    assert max(costs) <= listed_price(maker, model).worst_nano(9000, 500) / 1e9


def test_cache_writes_are_booked_at_the_catalogues_rate(provider, attempt):
    rates = {"prompt": 4e-6, "completion": 1e-5, "input_cache_read": 1e-6, "input_cache_write": 5e-6}
    provider.offer(STUDENT, pricing=rates)
    assert attempt(Says("x", usage=WRITING, reports_cost=False)).usage.cost_nano == 5_200_000


@pytest.mark.parametrize(("model", "tier"), [("gpt-4o", "priority"), ("gpt-5.6-cyber", None)])
def test_the_tier_and_cache_writes_are_booked_at_the_lists_rate(
    workspace, provider, monkeypatch, model, tier
):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    workspace.write("markscheme.toml", f'[providers.openai]\nbase_url = "{provider.url}"')
    provider.catalogue = None
    choice = {"message": {"content": "7"}, "finish_reason": "stop"}
    provider.script = lambda seen: Raw({"choices": [choice], "usage": WRITING, "service_tier": tier})
    workspace.questions(1)
    workspace.run(*job(student=model, judges=()))
    tokens = {"input_tokens": 1000, "output_tokens": 100, "cache_read_tokens": 200}
    billed = listed_cost("openai", model, tier=tier, cache_write_tokens=800, **tokens)
    assert workspace.summary()["cost_usd"] == pytest.approx(billed)
    assert billed > listed_cost("openai", model, **tokens)


def test_a_price_listed_by_the_million_is_not_believed(workspace, provider):
    provider.offer(STUDENT, pricing={"prompt": "0.15", "completion": "0.6"})
    provider.script = lambda seen: Says("x", reports_cost=False)
    workspace.questions(1)
    assert "Give its input_price" in workspace.run(*job("--max-cost", 1, judges=()), status=2)
    assert "too high to be true" in workspace.run(*job(judges=()))
    assert workspace.summary()["cost_usd"] is None


def test_a_cap_uses_the_price_of_the_hosts_named(workspace, provider):
    provider.hosts = [
        {"tag": tag, "pricing": {"prompt": rate / 1e6, "completion": 2 * rate / 1e6}}
        for tag, rate in (("cheap", 1), ("dear/fp8", 5), ("dear/bf16", 7), ("dearest", 90))
    ]
    provider.script = lambda seen: error(404) if seen.body["provider"]["max_price"]["prompt"] < 5 else None
    workspace.questions(1)
    workspace.run(*job("--hosts", "dear", "--max-cost", 1, judges=()))
    assert provider.requests[0].body["provider"]["max_price"] == {"prompt": 7, "completion": 14}
    assert "Cost ceiling: $0.23" in workspace.run(*job("--hosts", "dear", "--dry-run", judges=()))
