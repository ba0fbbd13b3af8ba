"""Against a real model server on loopback. See `docs/development/contributing.md`."""

import asyncio
import os
from dataclasses import replace
from typing import Annotated, Literal
from urllib.parse import urlsplit

import pytest
from pydantic import BaseModel, Field

import eitherway as ew
from tests.support.decisions import deciding, records, router

pytestmark = pytest.mark.live


class Ticket(BaseModel):
    queue: Literal["billing", "technical"]
    urgent: bool = False
    priority: Annotated[int, Field(ge=1, le=3)]


class Awkward(BaseModel):
    """llama.cpp answers 500 to each of these limits, if it is sent them."""

    digit: Annotated[Literal["1", "2"], Field(json_schema_extra={"pattern": r"^\d$"})]
    code: Annotated[str, Field(max_length=5000, pattern=r"^(\d|\D)*$")]


@pytest.fixture(autouse=True)
def model():
    url = os.environ.get("LIVE_URL")
    if not url:
        pytest.fail("Set LIVE_URL to the server's base URL, and LIVE_MODEL unless it is openai:.")
    assert urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    chosen = ew.Model(os.environ.get("LIVE_MODEL", "openai:live"), base_url=url, max_tokens=300)
    ew.configure(model=chosen)
    return chosen


def test_a_choice_with_its_tokens():
    outcome = router(deadline=60)("My screen is blank")
    assert (outcome.source, outcome.usage.calls) == ("llm", 1)
    assert outcome.usage.input_tokens > outcome.usage.output_tokens > 0


@pytest.mark.parametrize(
    "kind", [bool, Ticket, tuple[bool, bool], dict[Literal["a"], bool], Awkward]
)
def test_the_server_takes_each_kind_of_schema(kind):
    outcome = deciding(kind, deadline=90)()
    # So weak a model may ramble where a schema lets it, but the server must take the request.
    assert outcome.reason in (("unsure",) if kind in (bool, Ticket) else ("unsure", "invalid"))
    assert outcome.usage.output_tokens > 0


def test_a_rejection_goes_back_to_the_model():
    seen = []

    def accept(answer, call):
        seen.append(answer)
        if len(seen) == 1:
            raise ew.Reject("Think again.")
        return answer

    assert router(accept=accept, deadline=60)("help").usage.calls == len(seen) == 2


def test_a_missed_deadline_leaves_the_server_free():
    assert deciding(Annotated[list[int], Field(min_length=200)], deadline=0.3)().reason == "timeout"
    assert router(deadline=60)("help").source == "llm"


def test_the_token_limit_is_invalid(model):
    short = ew.Model(model.name, base_url=model.base_url, max_tokens=2)
    assert "cut off" in router(model=short, deadline=60)("help").detail


def test_too_long_a_prompt_falls_back_and_blames_no_model(caplog):
    outcome = router(deadline=120)("word " * 20_000)
    assert (outcome.reason, outcome.usage.calls) == ("misconfigured", 1)
    assert "context" in outcome.detail
    assert "cannot be used" not in caplog.text


def test_confidence_comes_from_logprobs_and_low_confidence_is_rejected(model):
    def ask(minimum):
        return router(model=replace(model, min_confidence=minimum), deadline=60)(
            "My screen is blank"
        )

    assert 0 < ask(0).confidence < 1
    assert (ask(1).reason, ask(1).usage.calls) == ("rejected", 1)


def test_thinking_can_be_turned_off():
    assert router(thinking=0, deadline=60)("help").source == "llm"


def test_calls_at_once_and_in_shadow():
    route = router(deadline=120)

    async def main():
        return await asyncio.gather(*(route.acall(f"Ticket {n}") for n in range(4)))

    assert {outcome.source for outcome in asyncio.run(main())} == {"llm"}
    route.using(mode="shadow")("a refund")
    assert records()[-1]["llm_result"] == "answered"
