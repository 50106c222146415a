import contextlib
import dataclasses
import time

import pytest

from markscheme.core.experiment import Experiment
from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import NANO
from markscheme.core.settings import Settings
from markscheme.llm.directory import Directory
from markscheme.llm.failures import CallFailure, Cause
from markscheme.llm.prices import Price, Tier, listed_price, read_usage
from markscheme.llm.retry import with_retries
from tests.support.books import assert_true_books
from tests.support.cluster import Cluster
from tests.support.provider import JUDGES, NO_CAPACITY, STUDENT, Says, error
from tests.support.schemes import examiner
from tests.support.workspace import assert_true_figures, job

FLEX = ("--service-tier", "flex")
SHORT = ("--max-tokens", 200, "--evaluator-max-tokens", 200)


def tiers(requests):
    return {seen.body.get("service_tier") for seen in requests}


@pytest.mark.parametrize(("reports_cost", "more"), [(True, ()), (False, ("--stream",))])
def test_the_tier_that_was_served_is_booked(workspace, provider, reports_cost, more):
    provider.script = lambda seen: Says(provider.usual(seen), reports_cost=reports_cost)
    provider.without_flex = {JUDGES[1]}
    workspace.questions(4)
    said = workspace.run(*job(*FLEX, *more))
    assert tiers(provider.requests) == {"flex"}
    assert 0 < assert_true_books(workspace).flex_usd < provider.spent
    assert f"{JUDGES[1]} was asked for flex, and answered at the standard price" in said
    assert f"{JUDGES[0]} was asked for flex" not in said
    assert "its times are not its usual speed" in said


def test_a_resume_switches_it_and_reuse_ignores_it_but_for_the_times(workspace, provider):
    workspace.questions(6)
    assert "usual speed" not in workspace.run(*job("--pilot", 2, judges=()))
    for more, tier in [
        ((*FLEX, "--pilot", 3), "flex"),
        (("--pilot", 4), "flex"),
        (("--service-tier", "standard"), None),
    ]:
        provider.requests.clear()
        workspace.run("run", "--resume", *more)
        assert tiers(provider.requests) == {tier}
    assert "usual speed" in workspace.run(*job("--reuse", judges=()))
    assert provider.sold == 6
    assert_true_books(workspace)


def test_it_goes_only_to_providers_that_offer_it(workspace, provider):
    declared = f'base_url = "{provider.url}"\n'
    workspace.write(
        "markscheme.toml", f"[providers.plain]\n{declared}[providers.lab]\n{declared}flex_share = 0.5"
    )
    workspace.questions(1)
    said = workspace.run(*job(*FLEX, student=f"plain:{STUDENT}", judges=[f"lab:{JUDGES[0]}"]))
    assert [seen.body.get("service_tier") for seen in provider.requests] == [None, "flex"]
    assert f"no effect on plain:{STUDENT}" in said
    assert "no effect on lab" not in said


@pytest.mark.parametrize(
    "refusal", [NO_CAPACITY, error(429, "Try again later"), error(503, "No capacity for this model")]
)
def test_waiting_for_capacity_costs_no_retry_and_no_money(workspace, provider, refusal):
    refusal = dataclasses.replace(refusal, headers={"Retry-After": "0.01"})
    provider.script = lambda seen: refusal if len(provider.requests) < 12 else None
    workspace.questions(3)
    said = workspace.run(*job(*FLEX, *SHORT, "--retries", 0, "--max-cost", 0.01, judges=()))
    assert "has no flex capacity just now" in said
    assert_true_figures(workspace.summary(), 3, judges=())
    assert_true_books(workspace)


def test_by_default_no_wait_is_too_long_and_each_attempt_has_an_hour(workspace):
    model, waits, allowed = Directory(Settings.load(), service_tier="flex").model(STUDENT), [], []

    def attempt(deadline, _wait):
        allowed.append(deadline() - time.monotonic())
        if len(waits) < 3:
            raise CallFailure(Cause.NO_CAPACITY, "Full", retry_after=10_000)
        return "The reply"

    policy = RetryPolicy.of(Experiment(service_tier="flex", retries=0))
    assert with_retries(model, attempt, policy, waits.append) == "The reply"
    assert min(allowed) > 3_000


def test_one_models_wait_does_not_hold_up_another(workspace, provider):
    other, waiting = "test/student-90", dataclasses.replace(NO_CAPACITY, headers={"Retry-After": "0.1"})
    provider.script = lambda seen: (
        waiting if seen.model == STUDENT and len(provider.asked(other)) < 15 else None
    )
    workspace.questions(15)
    workspace.run(*job(*FLEX, "--timeout", 10, student=f"{STUDENT},{other}", judges=()))
    assert provider.sold == 30


def test_an_explicit_timeout_ends_the_wait_and_the_model_stays_in_the_run(workspace, provider):
    never = dataclasses.replace(NO_CAPACITY, headers={"Retry-After": "60"})
    provider.script = lambda seen: never if seen.number < 6 else None
    workspace.questions(12)
    said = workspace.run(*job(*FLEX, "--timeout", 30, judges=()), status=1)
    assert "set aside" not in said
    assert "--service-tier standard" in said
    assert provider.sold == 6
    provider.script = lambda seen: None
    workspace.run("run", "--resume")
    assert_true_figures(workspace.summary(), 12, judges=())


@pytest.mark.parametrize(
    "refusal", [error(400, "Flex is not available"), error(403, "service_tier not allowed"), error(422, "No")]
)
def test_a_model_that_refuses_it_is_asked_without_and_keeps_its_schema(workspace, provider, refusal):
    provider.script = lambda seen: (
        refusal if seen.model == JUDGES[0] and "service_tier" in seen.body else None
    )
    workspace.questions(4)
    said = workspace.run(*job(*FLEX, "--parallel-evaluations", 1, judges=JUDGES[:1]))
    assert f"{JUDGES[0]} refused --service-tier flex" in said
    assert [seen.body["response_format"]["type"] for seen in provider.asked(JUDGES[0])] == ["json_schema"] * 5
    assert_true_books(workspace)


def test_a_question_that_is_refused_either_way_does_not_switch_it_off(workspace, provider):
    provider.script = lambda seen: error(400, "No") if seen.number == provider.requests[0].number else None
    workspace.questions(3)
    workspace.run(*job(*FLEX, "--parallel-answers", 1, judges=()), status=1)
    assert [seen.body.get("service_tier") for seen in provider.requests] == ["flex", None, "flex", "flex"]


def test_the_cap_holds_when_every_call_falls_back_to_the_full_price(workspace, provider):
    provider.without_flex, provider.script = {STUDENT}, lambda seen: "x" * 10**5
    workspace.questions(20)
    workspace.run(*job(*FLEX, "--max-cost", 0.011, "--max-tokens", 1000, judges=()), status=1)
    assert 0.008 < provider.spent <= 0.011


def test_an_audit_and_a_draft_ask_for_it(workspace, provider):
    workspace.questions(10)
    provider.script = examiner
    workspace.run("audit", "--data-dir", "data", "--evaluator-models", JUDGES[0], *FLEX)
    workspace.run("schemes", "draft", "--data-dir", "data", "--model", JUDGES[1], *FLEX)
    assert [tiers(provider.asked(judge)) for judge in JUDGES] == [{"flex"}, {"flex"}]


@pytest.mark.on_postgres
def test_it_travels_to_a_clusters_workers(workspace, provider):
    workspace.questions(2)
    with contextlib.closing(Cluster(workspace.folder, workspace.db, provider.url)) as cluster:
        cluster.start(1)
        said = workspace.run(*job(*FLEX, "--engine", "cluster", "--max-cost", 1))
    assert assert_true_books(workspace).flex_usd == pytest.approx(provider.spent)
    assert "usual speed" in said


@pytest.mark.parametrize(
    ("price", "served", "more", "dollars"),
    [
        (listed_price("openai", "o3"), "flex", {}, (0.01, 0.01, 0)),
        (Price(input=2, output=8), None, {}, (0.02, None, 0)),
        (None, "flex", {"cost": 0.01}, (0.01, None, 0)),
        (Price(input=2, output=8), "default", {"prompt_cache_hit_tokens": 5000}, (0.02, 0, None)),
    ],
)
def test_a_saving_that_cannot_be_worked_out_is_unknown(price, served, more, dollars):
    counts = {"prompt_tokens": 10_000, "completion_tokens": 0}
    usage = read_usage(counts | more, price, Tier(served=served, flex_share=0.5))
    booked = (usage.cost_nano, usage.flex_saved_nano, usage.cache_saved_nano)
    assert tuple(nano and nano / NANO for nano in booked) == dollars
