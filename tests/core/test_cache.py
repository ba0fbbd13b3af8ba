"""`cache=`."""

import asyncio
import json
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._store import replies
from eitherway._store.live import reply_cache
from tests.support.decisions import deciding, on_store, records, router, summaries
from tests.support.processes import eitherway, eventually
from tests.support.server import Hangs, Held, Says, answer, error


@pytest.fixture(autouse=True)
def _patient_with_a_busy_machine(monkeypatch):
    monkeypatch.setattr(reply_cache, "_TIMEOUT_SECONDS", 2.0)


def restart():
    runtime.replace().close()


def stored():
    assert ew.flush()
    return on_store(lambda sql: sql.read("SELECT count(*) FROM eitherway_replies")[0][0])


async def until(condition):
    await asyncio.to_thread(eventually, condition)


def test_a_reply_is_reused_in_memory_and_after_a_restart(store, server):
    route = router(cache=60)
    fresh, hit = route("help"), route("help")
    restart()
    later = asyncio.run(route.acall("help"))
    assert [outcome.reason for outcome in (fresh, hit, later)] == ["unsure", "cached", "cached"]
    assert (later.value, later.source, later.model) == ("billing", "llm", "openai:test")
    assert (later.usage.calls, later.cost, len(server.requests)) == (0, 0, 1)
    assert pickle.loads(pickle.dumps(fresh)) == fresh


def test_any_change_to_the_request_or_its_models_is_a_miss(server, monkeypatch):
    router(cache=60)("help")
    others = [
        {"prompt": "Route it differently."},
        {"thinking": 0},
        {"version": 2},
        {"model": "openai:other"},
        {"model": ["openai:test", "openai:other"]},
        {"model": ew.Model("openai:test", api_key="another-tenant")},
        {"model": ew.Model("openai:test", extra_body={"seed": 1})},
    ]
    assert {router(cache=60, **options)("help").reason for options in others} == {"unsure"}
    assert router(cache=60)("help!").reason == "unsure"
    assert router(cache=60, model="openai:test")("help").reason == "cached"
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/another/v1")
    assert router(cache=60)("help").reason == "unsure"


def test_files_that_a_prompt_does_not_mention_are_in_the_key(server):
    @ew.decision(prompt=lambda call: "What is it?", cache=60)
    def kind(scan: ew.File) -> str:
        return "unknown"

    reasons = [kind(ew.File(data, "image/png")).reason for data in (b"one", b"two", b"one")]
    assert reasons == ["unsure", "unsure", "cached"]


def test_a_reply_expires(store, server):
    router(cache=60)("help")
    time.sleep(0.1)
    assert router(cache=0.05)("help").reason == "unsure"
    assert stored() == 1
    time.sleep(0.1)
    on_store(lambda sql: replies.trim(sql, time.time()))
    assert stored() == 0


def test_only_the_accepted_reply_is_kept(server):
    server.replies(error(401), Says("No idea."), answer("technical"))
    route = router(cache=60)
    assert [route("help").reason for _ in range(3)] == ["misconfigured", "unsure", "cached"]
    assert route("help").value == "technical"


@pytest.mark.parametrize("hook", [False, True], ids=["prompt", "llm"])
def test_accept_runs_again_and_a_hit_that_it_refuses_is_a_miss(store, server, hook):
    banned = set()

    def accept(queue, call):
        if queue in banned:
            raise ew.Reject("Not that one.")
        return queue

    asking = {"llm": lambda call: call.ask("Route it.", str)} if hook else {}
    server.replies(answer("billing"), answer("technical"))
    route = router(cache=60, accept=accept, **asking)
    route("help")
    banned.add("billing")
    assert (route("help").value, route("help").reason) == ("technical", "cached")
    restart()
    assert (route("help").value, len(server.requests)) == ("technical", 2)


def test_replies_that_led_a_hook_to_a_refused_answer_are_not_kept(server):
    server.replies(answer("no such queue"), answer("billing"))
    route = router(cache=60, llm=lambda call: call.ask("Route it.", str))
    assert (route("help").reason, stored()) == ("invalid", 0)
    assert route("help").reason == "unsure"


def test_each_of_a_hook_s_questions_is_cached_and_a_part_reused_is_no_evidence(server):
    async def hook(call):
        await call.ask("The same every time.", str)
        return await call.ask(call.args["text"], str)

    route = router(cache=60, llm=hook)
    outcomes = [route(text) for text in ("one", "two", "two")]
    assert [(o.reason, o.usage.calls) for o in outcomes] == [
        ("unsure", 2),
        ("unsure", 1),
        ("cached", 0),
    ]
    assert summaries()[0].compared == 1


def test_hits_cannot_promote_a_rule_and_are_no_evidence(server):
    server.replies(answer("other"))
    route = router(cache=60, max_disagreement=0.3)
    outcomes = [route("help") for _ in range(100)]
    assert {outcome.reason for outcome in outcomes[1:]} == {"cached"}
    assert outcomes[-1].divergence.agrees
    [summary] = summaries()
    assert (summary.compared, summary.spent("consulted")) == (1, 1)
    assert (records()[-1]["llm_result"], records()[-1]["value"]) == ("cached", "other")


@pytest.mark.parametrize("mode", ["auto", "shadow"])
def test_audits_and_shadow_calls_bypass_it(server, mode):
    route = router(cache=60, audit=1)
    route.using(mode="llm")("refund")
    for _ in range(3):
        route.using(mode=mode)("refund")
    assert (summaries()[0].compared, len(server.requests)) == (4, 4)


def test_identical_calls_in_flight_share_each_request(server):
    held = Held(Says("No idea."))
    server.replies(held, answer("billing"))
    route = router(cache=60, model=["openai:small", "openai:large"], repairs=0, deadline=60)
    with ThreadPoolExecutor(20) as pool:
        calls = [pool.submit(route, "help") for _ in range(20)]
        eventually(lambda: server.requests)
        held.gate.set()
    outcomes = [call.result() for call in calls]
    assert sorted(outcome.reason for outcome in outcomes) == ["cached"] * 19 + ["unsure"]
    assert (len(server.requests), sum(outcome.usage.calls for outcome in outcomes)) == (2, 2)
    assert summaries()[0].compared == 1


@pytest.mark.parametrize("first_ends", ["cancelled", "timeout"])
def test_the_request_outlives_the_call_that_started_it(server, first_ends):
    router()("loads the client")
    server.replies(held := Held(answer("technical")))
    route = router(cache=60, deadline=60)

    async def main():
        hasty = route.using(deadline=2 if first_ends == "timeout" else 60)
        first = asyncio.create_task(hasty.acall("help"))
        await until(lambda: len(server.requests) == 2)
        second = asyncio.create_task(route.acall("help"))
        [flight] = runtime.active.flights._open.values()
        await until(lambda: any(len(r.callers) == 2 for r in flight.requests.values()))
        if first_ends == "timeout":
            assert (await first).reason == "timeout"
        first.cancel()
        await asyncio.wait([first])
        held.gate.set()
        return await second

    outcome = asyncio.run(main())
    assert (outcome.value, outcome.reason, outcome.usage.tokens) == ("technical", "unsure", 18)
    assert len(server.requests) == 2


def test_a_call_that_joins_keeps_its_own_deadline(server):
    server.replies(held := Held(answer("technical")))
    route = router(cache=60, deadline=60)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(route, "help")
        eventually(lambda: server.requests)
        assert route.using(deadline=0.2)("help").reason == "timeout"
        held.gate.set()
    assert (first.result().value, len(server.requests)) == ("technical", 1)


def test_a_request_that_all_have_left_is_cancelled(server):
    router()("loads the client")
    server.replies(Hangs(), answer("billing"))
    route = router(cache=60)
    assert route.using(deadline=1)("help").reason == "timeout"
    eventually(lambda: server.connections == 0)
    assert (route("help").reason, runtime.active.flights._open) == ("unsure", {})


@pytest.mark.parametrize("why", ["redact", "store off"])
def test_it_stays_in_memory(server, monkeypatch, home, why):
    if why == "store off":
        monkeypatch.setenv("EITHERWAY_STORE", "off")
    route = router(cache=60, redact=(lambda record: record) if why == "redact" else None)
    assert [route("help").reason for _ in range(2)] == ["unsure", "cached"]
    assert stored() == 0 if why == "redact" else not home.exists()


@pytest.mark.parametrize(
    "command",
    [("forget", "--tag", "user_id=42"), ("prune", "--days", "0")],
    ids=["forget", "prune"],
)
def test_removing_a_record_removes_its_reply_from_the_store_and_from_memory(store, server, command):
    route = router(cache=60).using(tags={"user_id": 42})
    route("help")
    assert stored() == 1
    assert json.loads(eitherway(*command, "--json").stdout)["removed"] == 1
    assert stored() == 0
    eventually(lambda: route("help").reason == "unsure")


def test_a_store_that_hangs_is_a_miss(postgres, server, monkeypatch):
    monkeypatch.setattr(reply_cache, "_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setenv("EITHERWAY_STORE", postgres.new_database())
    route = router(cache=60, deadline=4)
    route("help")
    restart()

    def while_locked(sql):
        with sql.transaction():
            sql.run("LOCK TABLE eitherway_replies")
            return route("help")

    assert on_store(while_locked).reason == "unsure"


def test_memory_and_the_store_are_bounded(store, server, monkeypatch):
    monkeypatch.setattr(reply_cache, "MAX_MEMORY_BYTES", 2000)
    monkeypatch.setattr(replies, "MAX_STORED", 3)
    route = router(cache=60)
    for number in range(8):
        route(f"help {number}")
    ew.flush()
    on_store(lambda sql: replies.trim(sql, time.time()))
    assert stored() == 3
    assert (route("help 7").reason, route("help 0").reason) == ("cached", "unsure")


def test_awkward_text_survives_the_store(store, server):
    server.replies(Says("a\0b \ud800 é"))
    summarise = deciding(str, "", compare=None, cache=60)
    first = summarise()
    restart()
    assert (summarise().value, len(server.requests)) == (first.value, 1)


def for_tenant(accept):
    @ew.decision(prompt="Route it.", cache=60, exclude=["tenant"], accept=accept)
    def route(text: str, tenant: str) -> str:
        return "other"

    return route


def test_a_repaired_reply_is_reused_only_after_the_same_complaint(store, server):
    def accept(queue, call):
        if queue == "billing":
            raise ew.Reject(f"Say {call.args['tenant']}")
        return queue

    def obeys(request):
        last = request.body["messages"][-1]["content"]
        return answer(next((name for name in ("acme", "zeta") if name in last), "billing"))

    server.replies(obeys)
    route = for_tenant(accept)
    assert [route("help", tenant).value for tenant in ("acme", "zeta")] == ["acme", "zeta"]
    restart()
    again = [route("help", tenant) for tenant in ("acme", "zeta")]
    assert [(one.value, one.reason) for one in again] == [("acme", "cached"), ("zeta", "cached")]


def test_a_caller_that_makes_no_complaint_gets_the_first_reply(server):
    def accept(queue, call):
        if queue == "billing" and call.args["tenant"] == "acme":
            raise ew.Reject("Acme is bankrupt.")
        return queue

    server.replies(answer("billing"), answer("bankrupt"))
    route = for_tenant(accept)
    assert [route("help", tenant).value for tenant in ("acme", "zeta")] == ["bankrupt", "billing"]


@pytest.mark.parametrize(
    "variable", ["OPENAI_API_KEY", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN", "OLLAMA_API_KEY"]
)
def test_another_account_in_the_environment_is_a_miss(server, monkeypatch, variable):
    route = router(cache=60)
    for account in ("first-account", "second-account"):
        monkeypatch.setenv(variable, account)
        assert route("help").reason == "unsure"
