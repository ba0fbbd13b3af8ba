"""Evidence follows the model that a hook with its own client reports."""

import json
from random import Random
from typing import Literal

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._store.hook_models import HookModels
from eitherway._store.live.state import StoredState
from tests.support.processes import eitherway

USED = {}


async def own_client(call):
    text = call.args["text"]
    call.report(model=USED.get(text, USED[None]), input_tokens=1, output_tokens=1)
    return "billing" if "invoice" in text else "other"


@pytest.fixture(autouse=True)
def first_model():
    USED.clear()
    USED[None] = "acme:small"


def earning(answer="other"):
    @ew.decision(llm=own_client, max_disagreement=0.2, audit=1, name="route")
    def route(text: str) -> ew.Ruling[str]:
        return ew.unsure(answer)

    return route


def reason_after(route, calls):
    for number in range(calls):
        route(f"help {number}")
    assert ew.flush()
    reason = route("help").reason
    assert ew.flush()
    return reason


def test_another_model_starts_afresh_in_every_process_and_the_first_keeps_its_standing(store):
    route = earning()
    assert reason_after(route, 40) == "earned"
    USED[None] = "acme:large"
    assert reason_after(route, 1) == "unsure"
    runtime.replace().close()
    assert reason_after(route, 0) == "unsure"
    stats = json.loads(eitherway("stats", "--json").stdout)["decisions"][0]
    assert "acme:large" in str(stats["standings"])
    assert reason_after(route, 40) == "earned"
    USED[None] = "acme:small"
    assert reason_after(route, 1) == "earned"


def test_a_hook_that_picks_its_model_by_the_input_cannot_hide_the_hard_calls():
    route, chance = earning(), Random(0)
    USED["an invoice"] = "acme:large"
    texts = (chance.choice(["help", "an invoice"]) for _ in range(300))
    assert {route(text).reason for text in texts} == {"unsure"}


def test_a_learner_starts_afresh_too(monkeypatch):
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")

    @ew.decision(llm=own_client, learn="model", audit=1)
    def route(text: str) -> Literal["billing", "other"] | None:
        return None

    def reason_after(calls):
        chance = Random(calls)
        for _ in range(calls):
            route(
                f"{chance.choice(['My invoice is wrong', 'It crashes'])}, case {chance.random():.4}"
            )
        assert ew.flush()
        return route("My invoice is wrong, case 0.1234").reason

    assert reason_after(200) == "learned"
    USED[None] = "acme:large"
    assert reason_after(2) == "unsure"
    assert reason_after(201) == "learned"


def test_a_late_reading_of_the_store_does_not_undo_a_newer_report():
    state = StoredState(lambda: None)
    for model in ("acme:small", "acme:large"):
        state.report("route", model)
    state.adopt("route", HookModels("acme:small", "acme:small"))
    assert state.hook_models["route"].latest == "acme:large"
