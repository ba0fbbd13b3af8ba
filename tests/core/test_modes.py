"""Who answers, in each mode and for each ruling."""

import dataclasses
import threading

import pytest

import eitherway as ew
from eitherway._core.runtime import background
from tests.support.decisions import deciding, records, router, store_mode
from tests.support.processes import eventually, run_quietly
from tests.support.server import Held, answer, error

FINAL, SURE, UNSURE = "legal", "refund", "help"


@pytest.mark.parametrize(
    ("mode", "text", "source", "reason", "asked", "without_a_model"),
    [
        *((mode, FINAL, "rule", "final", 0, "final") for mode in ("auto", "rule", "llm")),
        *((mode, FINAL, "rule", "final", 0, "final") for mode in ("hybrid", "shadow")),
        ("auto", SURE, "rule", "sure", 0, "sure"),
        ("auto", UNSURE, "llm", "unsure", 1, "no_model"),
        *(("rule", text, "rule", "mode", 0, "mode") for text in (SURE, UNSURE)),
        *(("llm", text, "llm", "mode", 1, "no_model") for text in (SURE, UNSURE)),
        *(("hybrid", text, "llm", "mode", 1, "no_model") for text in (SURE, UNSURE)),
        *(("shadow", text, "rule", "mode", 1, "mode") for text in (SURE, UNSURE)),
    ],
)
def test_the_table(server, monkeypatch, mode, text, source, reason, asked, without_a_model):
    server.replies(answer("technical"))
    route = router(mode=mode)
    outcome = route(text)
    assert (outcome.source, outcome.reason, outcome.fell_back) == (source, reason, False)
    assert outcome.value == ("technical" if source == "llm" else outcome.rule_value)
    (record,) = records()
    assert len(server.requests) == record["compare_chance"] == asked
    assert (record["divergence"] is not None) == asked

    monkeypatch.delenv("EITHERWAY_MODEL")
    alone = route(text)
    assert (alone.source, alone.reason, alone.fell_back) == ("rule", without_a_model, False)


def test_the_outcome_is_whole_and_frozen():
    outcome = router()(SURE)
    assert dataclasses.asdict(outcome) == {
        "id": outcome.id,
        "value": "billing",
        "source": "rule",
        "reason": "sure",
        "detail": None,
        "model": None,
        "fell_back": False,
        "rule": "refund",
        "score": 0.9,
        "rule_value": "billing",
        "llm_value": None,
        "divergence": None,
        "confidence": None,
        "cost": 0.0,
        "usage": {"calls": 0, "input_tokens": 0, "output_tokens": 0, "replies": 0},
        "elapsed": outcome.elapsed,
    }
    with pytest.raises(dataclasses.FrozenInstanceError):
        outcome.value = "other"


def test_a_plain_value_is_unsure_under_the_function_s_name(server):
    outcome = deciding(str, "plain", name="another")()
    assert (outcome.rule, outcome.rule_value, outcome.reason) == ("rule", "plain", "unsure")


def test_none_is_only_the_rule_s_answer(server):
    decide = deciding(int | None)
    server.replies(answer(None))
    assert (decide().value, decide().reason) == (None, "invalid")
    server.replies(answer(3))
    assert (decide().value, decide().divergence) == (3, None)


def test_only_hybrid_surfaces_a_divergence(server):
    differs = ew.Divergence(agrees=False, surface=True, details={"by": 2})
    for route in (router(), router(compare=lambda rule_value, llm_value: differs)):
        surfaced = {m: route.using(mode=m)(UNSURE).divergence.surface for m in ("auto", "llm")}
        assert surfaced == {"auto": False, "llm": False}
        assert route.using(mode="hybrid")(UNSURE).divergence.surface
    assert records()[-1]["divergence"] == {"agrees": False, "surface": True, "details": {"by": 2}}
    assert router(mode="hybrid")(SURE).divergence == ew.Divergence(agrees=True)
    assert router(mode="hybrid", compare=None)(UNSURE).divergence is None


def test_precedence(store, server, monkeypatch):
    route = router(mode="shadow")

    def mode_of(decision):
        decision(FINAL)
        return records()[-1]["mode"]

    assert mode_of(route) == "shadow"
    store_mode("route", "llm")
    eventually(lambda: mode_of(route) == "llm")
    assert mode_of(route.using(mode="hybrid")) == "hybrid"
    ew.configure(mode="auto")
    assert mode_of(route.using(mode="hybrid")) == "auto"
    monkeypatch.setenv("EITHERWAY_MODE", "rule")
    assert mode_of(route.using(mode="hybrid")) == "rule"


def test_a_process_s_first_call_knows_the_stored_mode(store, server, tmp_path):
    store_mode("route", "llm")
    assert run_quietly(tmp_path, "print(route('refund').source)") == "llm\n"
    assert run_quietly(tmp_path, "print(asyncio.run(route.acall('refund')).source)") == "llm\n"


def test_a_misspelt_kill_switch_still_kills(server, monkeypatch, caplog):
    monkeypatch.setenv("EITHERWAY_MODE", "rules")
    assert router()(UNSURE).reason == "mode"
    assert "Did you mean 'rule'?" in caplog.text


def test_shadow_answers_and_is_logged_before_the_model_has(store, server):
    held = Held(answer("technical"))
    server.replies(held)
    outcome = router(mode="shadow")(UNSURE)
    assert (outcome.value, outcome.llm_value) == ("other", None)
    assert not ew.flush(timeout=0.05)
    held.gate.set()
    (record,) = records()
    assert (record["id"], record["value"], record["llm_value"]) == (
        outcome.id,
        "other",
        "technical",
    )


def test_a_failure_in_shadow_changes_only_the_record(server):
    server.replies(error(401))
    assert router(mode="shadow")(UNSURE).reason == "mode"
    (record,) = records()
    assert (record["reason"], record["llm_result"]) == ("mode", "misconfigured")


def test_shadow_hooks_see_copies_on_another_thread():
    gate, seen = threading.Event(), []

    async def llm(call):
        gate.wait()
        seen.append((call.args["items"], call.ruling.value, threading.current_thread()))
        return [0]

    @ew.decision(llm=llm, mode="shadow")
    def evens(items: list[int]) -> list[int]:
        return [item for item in items if item % 2 == 0]

    items = [1, 2]
    evens(items).value.clear()
    items.clear()
    gate.set()
    assert ew.flush()
    assert seen[0][:2] == ([1, 2], [2])
    assert seen[0][2] is not threading.current_thread()


def test_background_work_is_bounded(server, monkeypatch, caplog):
    monkeypatch.setattr(background, "MAX_PENDING", background.MAX_RUNNING + 10)
    held = Held(answer("billing"))
    server.replies(held)
    route = router(mode="shadow")
    for _ in range(background.MAX_PENDING + 5):
        route(UNSURE)
    eventually(lambda: len(server.requests) >= background.MAX_RUNNING)
    assert not ew.flush(timeout=0.1)
    assert len(server.requests) == background.MAX_RUNNING
    held.gate.set()
    chances = [(record["compare_chance"], record["llm_value"]) for record in records()]
    assert chances == [(1, "billing")] * background.MAX_PENDING + [(0, None)] * 5
    assert "skipped" in caplog.text


@pytest.mark.parametrize("mode", ["llm", "hybrid"])
def test_parallel_asks_while_the_rule_runs(server, mode):
    @ew.decision(prompt="Route it.", mode=mode, parallel=True)
    def route(text: str) -> str:
        eventually(lambda: server.requests)
        return "other"

    assert route(UNSURE).value == "billing"
    assert len(server.requests) == 1


@pytest.mark.parametrize("raises", [False, True])
def test_a_final_ruling_or_an_exception_cancels_a_parallel_request(server, raises):
    server.replies(Held(answer("billing")))

    @ew.decision(prompt="Route it.", mode="hybrid", parallel=True, deadline=60)
    def route(text: str) -> ew.Ruling[str]:
        eventually(lambda: server.requests)
        return ew.final({False: "other"}[raises])

    if raises:
        with pytest.raises(KeyError):
            route(UNSURE)
    else:
        assert route(UNSURE).reason == "final"
    eventually(lambda: server.connections == 0)


def test_parallel_does_not_ask_early_in_auto(server):
    assert router(parallel=True)(SURE).usage.calls == 0


def test_an_outcome_that_is_tested_or_compared_acts_as_its_value():
    assert not deciding(bool, False)()
    assert deciding(bool, True)()
    assert not deciding(str | None, None)()
    routed, score = router()(SURE), deciding(float, 0.7)()
    assert (routed == "billing", routed != "billing", routed == "other") == (True, False, False)
    assert routed in {"billing"}
    assert {"billing": "desk 4"}[routed] == "desk 4"
    assert (score > 0.5, score <= 0.5, 0.6 < score < 0.8, score >= 0.7) == (True, False, True, True)


def test_two_outcomes_are_equal_only_if_they_are_of_one_call():
    listing = deciding(list[int], [1])
    one, other = listing(), listing()
    assert (one == other, one == dataclasses.replace(one), len({one, other})) == (False, True, 2)


@pytest.mark.parametrize(("model", "is_known"), [("test", False), ("gpt-4o", True)])
def test_a_copy_of_an_outcome_has_its_cost(server, model, is_known):
    outcome = router(model=f"openai:{model}")(UNSURE)
    costs = dataclasses.replace(outcome, value="other").cost, dataclasses.asdict(outcome)["cost"]
    assert costs == (outcome.cost, outcome.cost)
    assert outcome.cost > 0 if is_known else outcome.cost is None
