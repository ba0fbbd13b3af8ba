"""Costs and budgets that agree with the vendor's bill."""

import json

import pytest

import eitherway as ew
from eitherway._core import runtime
from tests.core.test_budget import cost_a_dollar, reasons, spent
from tests.support.decisions import records, router
from tests.support.processes import eitherway, eventually
from tests.support.server import Hangs, Raw, answer

LISTED = "gpt-6-luna"


def replying(model="test", **usage):
    usage = {"prompt_tokens": 2000, "completion_tokens": 10} | usage
    return lambda r: Raw(200, answer("billing").body(r) | {"model": model, "usage": usage})


def costs(outcome):
    """As the outcome, `export` and `stats` have it, after one call."""
    assert ew.flush()
    (exported,) = map(json.loads, eitherway("export").stdout.splitlines())
    stats = json.loads(eitherway("stats", "--json").stdout)["decisions"][0]
    return [outcome.cost, exported["attempts"][0]["cost"], stats["cost"]["known"]]


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ({"cost": 0.25}, 0.25),
        ({"cost": 0}, 0),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 0.21),
    ],
)
@pytest.mark.parametrize("name", ["test", LISTED])
def test_the_server_s_own_cost_counts(server, name, usage, dollars):
    server.replies(replying(name, **usage))
    assert costs(router(model=f"openai:{name}")("help")) == pytest.approx([dollars] * 3)


def test_a_budget_is_charged_the_server_s_cost_and_removal_undoes_its_counts(store, server):
    server.replies(replying(LISTED, cost=6))
    route = router(model=f"openai:{LISTED}", budget=ew.Budget(usd=10)).using(tags={"user": 1})
    assert reasons(route, 3) == ["unsure", "unsure", "over_budget"]
    assert spent().usd == pytest.approx(12)
    eitherway("forget", "--tag", "user=1")
    server.replies(replying(LISTED, cost=1))
    assert costs(router(model=f"openai:{LISTED}")("help")) == [1, 1, 1]


@pytest.mark.parametrize("deployment", ["prod-eu", "gpt-4o"])
def test_a_deployment_has_the_price_of_the_model_behind_it(server, deployment):
    server.replies(replying(LISTED))
    found = costs(router(model=f"openai:{deployment}")("help"))
    assert records()[0]["model"] == f"openai:{deployment}"
    assert found == pytest.approx([router(model=f"openai:{LISTED}")("help").cost] * 3)
    assert found[0] > 0


def test_a_model_that_is_free_elsewhere_has_no_price_here(server):
    server.replies(replying("gemma-3-27b-it"))
    assert costs(router(model="openai:gemma-3-27b-it")("help")) == [None] * 3


def test_cached_tokens_have_their_own_rate_or_else_the_listed_discount(store, server):
    server.replies(replying(LISTED, prompt_tokens_details={"cached_tokens": 2000}))
    model = f"openai:{LISTED}"
    eitherway("price", model, "--input", 1000, "--output", 0)
    assert costs(router(model=model)("help")) == pytest.approx([0.2] * 3)
    said = eitherway("price", model, "--input", 1000, "--output", 0, "--cache-read", 500).stdout
    assert "$500 read from a cache" in said
    assert json.loads(eitherway("export").stdout)["attempts"][0]["cost"] == pytest.approx(1)


def test_a_budget_follows_a_corrected_price_in_a_running_process(store, server):
    budget = ew.Budget(usd=10, per="month", name="shared")
    eitherway("price", "openai:test", "--input", 0, "--output", 1e6)
    route, other = router(budget=budget), router(budget=budget, name="other")
    assert reasons(route, 1) + reasons(other, 2) == ["unsure", "unsure", "over_budget"]
    assert spent().usd == 14
    eitherway("price", "openai:test", "--input", 0, "--output", 1000)
    assert "$9.99 of $10.00 left" in eitherway("stats").stdout
    eventually(lambda: route("help").source == "llm")
    assert spent().usd == pytest.approx(0.021)


def test_a_budget_follows_a_price_up_from_nothing(server):
    eitherway("price", "openai:test", "--input", 0, "--output", 0)
    reasons(router(budget=ew.Budget(usd=10)), 3)
    assert spent().usd == 0
    cost_a_dollar()
    assert spent().usd == pytest.approx(3)


def test_a_corrected_price_reaches_the_requests_that_timed_out(server):
    server.replies(Hangs())
    eitherway("price", "openai:test", "--input", 1e6, "--output", 1e6)
    route = router(budget=ew.Budget(usd=10), deadline=0.5)
    eventually(lambda: route("help") and server.requests)
    before = spent().usd
    eitherway("price", "openai:test", "--input", 1, "--output", 1)
    assert (before > 10, spent().usd) == (True, pytest.approx(before / 1e6))


async def asking(call):
    return await call.ask("Route it.", str)


@pytest.mark.parametrize("options", [{}, {"llm": asking}])
def test_spent_dollars_do_not_stop_a_free_model_but_spent_calls_do(store, server, options):
    cost_a_dollar()
    eitherway("price", "ollama:test", "--input", 0, "--output", 0)
    budget = ew.Budget(usd=1, calls=3)
    route = router(model=["openai:test", "ollama:test"], budget=budget, **options)
    assert [route("help").model for _ in range(2)] == ["openai:test", "ollama:test"]
    assert ew.flush()
    runtime.replace().close()
    assert [route("help").model for _ in range(2)] == ["ollama:test", None]
