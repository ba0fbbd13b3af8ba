import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

import eitherway as ew
from tests.support.decisions import deciding, records, router
from tests.support.server import Hangs, answer, error


class Change(BaseModel):
    by: int


def boom(*_):
    raise ZeroDivisionError("boom")


async def async_boom(call):
    boom()


def test_a_string_prompt_is_sent_with_the_visible_arguments(server):
    class Desk:
        @ew.decision(prompt="Route it.", exclude=["db", "token"])
        def route(self, text: str, /, db=None, *more: int, urgent=False, **extra) -> str:
            return "other"

    Desk().route("help", object(), 1, 2, token="hidden", lang="de")
    system, user = server.requests[0].body["messages"]
    assert system["content"].startswith("Route it.")
    given = {"text": "help", "more": [1, 2], "urgent": False, "lang": "de"}
    assert json.loads(user["content"]) == records()[0]["input"] == given


def test_a_prompt_hook_writes_the_whole_prompt(server):
    route = router(prompt=lambda call: f"{call.args['text']} {call.ruling.context['hits']}")
    route("help")
    assert server.requests[0].body["messages"][-1]["content"] == "help 0"
    assert "hits" not in str(records())


def test_accept_converts_and_a_rejection_is_repaired(server):
    def accept(change, call):
        if change.by > 5:
            raise ew.Reject("At most 5.")
        return call.ruling.value + change.by

    decide = deciding(int, 100, answer=Change, accept=accept)
    server.replies(answer({"by": 50}), answer({"by": 5}))
    assert decide().llm_value == 105
    assert "At most 5." in server.requests[1].body["messages"][-1]["content"]
    refused, taken = records()[0]["attempts"]
    assert (refused["result"], refused["reply"]) == ("rejected", '{"by": 50}')
    assert taken["result"] == "answered"


@pytest.mark.parametrize("repairs", [0, 1, 3])
def test_repairs_run_out(server, repairs):
    def accept(answer, call):
        raise ew.Reject("Never.")

    outcome = router(accept=accept, repairs=repairs)("help")
    assert (outcome.reason, outcome.detail) == ("rejected", "Never.")
    assert outcome.usage.calls == repairs + 1


@pytest.mark.parametrize(
    "hook",
    [
        {"prompt": boom},
        {"accept": boom},
        {"llm": async_boom},
        {"prompt": lambda call: None},
        {"accept": lambda answer, call: None},
        {"llm": lambda call: "not awaitable"},
    ],
)
def test_a_hook_s_mistake_falls_back_and_is_logged(server, caplog, hook):
    outcome = router(**hook)("help")
    assert (outcome.value, outcome.reason, outcome.fell_back) == ("other", "error", True)
    assert "Traceback" in records()[0]["traceback"]
    assert outcome.detail in caplog.text


@pytest.mark.parametrize("raised", [TimeoutError, asyncio.CancelledError])
def test_a_hook_s_own_timeout_or_cancellation_is_its_error(raised):
    async def llm(call):
        raise raised

    assert router(llm=llm)("help").reason == "error"


@pytest.mark.parametrize("compare", [boom, lambda rule_value, llm_value: None])
def test_a_mistake_in_compare_changes_no_answer(server, compare):
    outcome = router(compare=compare)("help")
    assert (outcome.value, outcome.reason, outcome.divergence) == ("billing", "unsure", None)
    assert "Traceback" in records()[0]["traceback"]


@pytest.mark.parametrize(
    "error", [KeyError("x"), StopIteration(), ew.Reject(), KeyboardInterrupt()]
)
def test_the_rule_s_exception_reaches_the_caller_unchanged(error):
    @ew.decision(prompt="Decide.")
    def decide() -> int:
        raise error

    with pytest.raises(type(error)) as raised:
        decide()
    assert raised.value is error


def test_an_interrupt_in_a_hook_reaches_the_caller(server):
    def interrupt(*_):
        raise KeyboardInterrupt

    async def llm(call):
        interrupt()

    for route in (router(accept=interrupt), router(compare=interrupt), router(llm=llm)):
        with pytest.raises(KeyboardInterrupt):
            route("help")
    assert router(llm=lambda call: call.ask("Route it.", str))("help").source == "llm"


def test_llm_needs_no_model_until_it_asks():
    async def own_client(call):
        return "technical"

    assert router(llm=own_client)("help").value == "technical"
    outcome = router(llm=lambda call: call.ask("Route it.", str))("help")
    assert (outcome.reason, outcome.fell_back) == ("no_model", False)


def test_llm_s_answer_is_validated_and_judged_once():
    calls = []

    async def llm(call):
        calls.append(call)
        return call.args["text"]

    def accept(answer, call):
        raise ew.Reject("No.")

    route = router(llm=llm, accept=accept)
    assert [route("nonsense").reason, route("billing").reason] == ["invalid", "rejected"]
    assert len(calls) == 2


def test_each_ask_has_its_own_repairs_and_all_add_up(server):
    async def llm(call):
        change = await call.ask("First.", Change, accept=lambda change, call: change.by * 2)
        return change + await call.ask("Second.", int)

    server.replies(answer({"by": "x"}), answer({"by": 2}), answer("x"), answer(1))
    outcome = deciding(int, 0, prompt=None, llm=llm)()
    assert (outcome.value, outcome.usage.calls, outcome.usage.tokens) == (5, 4, 72)


@pytest.mark.parametrize(("reply", "reason"), [(error(404), "misconfigured"), (Hangs(), "timeout")])
def test_a_failed_ask_gives_its_reason_even_from_a_task_group(server, reply, reason):
    async def llm(call):
        async with asyncio.TaskGroup() as group:
            group.create_task(call.ask("One.", int))
            group.create_task(call.ask("Two.", int))

    router()("loads the client")
    server.replies(reply)
    assert router(llm=llm, deadline=0.5)("help").reason == reason


def test_the_deadline_holds_against_an_llm_that_ignores_it():
    released = threading.Event()

    async def blocks(call):
        released.wait(20)

    async def shrugs(call):
        try:
            await asyncio.sleep(20)
        except asyncio.CancelledError:
            return "billing"

    assert router(llm=blocks, deadline=0.1)("help").reason == "timeout"
    released.set()
    assert asyncio.run(router(llm=shrugs, deadline=0.1).acall("help")).reason == "timeout"


def test_a_rule_that_uses_up_the_deadline_is_served_with_no_request(server):
    @ew.decision(prompt="Decide.", deadline=0.05)
    def slow() -> str:
        time.sleep(0.06)
        return "late"

    assert (slow().value, slow().reason, server.requests) == ("late", "timeout", [])


def test_hooks_run_where_the_caller_does(server):
    threads, loops = set(), []

    def note(result):
        threads.add(threading.current_thread())
        return result

    async def llm(call):
        loops.append(asyncio.get_running_loop())
        return "billing"

    async def main():
        await router(llm=llm).acall("help")
        assert loops == [asyncio.get_running_loop()]

    router(prompt=lambda c: note("Hi"), accept=lambda a, c: note(a), compare=lambda a, b: note(1))(
        ""
    )
    assert threads == {threading.current_thread()}
    asyncio.run(main())


@pytest.mark.parametrize("kind", ["accept", "llm", "shadow accept", "shadow llm"])
def test_one_stuck_hook_delays_nobody_else(server, kind):
    entered, released = threading.Event(), threading.Event()

    def stick(*_):
        entered.set()
        released.wait(20)
        return "billing"

    async def llm(call):
        return stick()

    hook = {"llm": llm} if "llm" in kind else {"accept": stick}
    stuck = router(**hook, mode="shadow" if "shadow" in kind else "auto")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(stuck, "help")
        assert entered.wait(10)
        assert router(deadline=5)("help").source == "llm"
        if kind != "llm":  # Blocking callers' coroutines share a loop.
            assert router(llm=lambda call: call.ask("Route it.", str))("help").source == "llm"
        released.set()


def test_an_argument_that_says_nothing_is_warned_of(server, caplog):
    assert router(name="opaque").using(mode="llm")([object()]).source == "llm"
    assert "exclude=" in caplog.text


def test_a_hook_may_block_on_another_decision():
    async def inner(call):
        return "technical"

    nested = router(llm=inner, name="nested")

    async def outer(call):
        return nested("help").value

    assert router(llm=outer)("help").value == "technical"


def test_a_plain_function_as_the_llm_hook_is_told_the_fix():
    @ew.decision(llm=lambda call: "billing")
    def route(text: str) -> str:
        return "other"

    outcome = route("hello")
    assert (outcome.reason, "`async def`" in outcome.detail) == ("error", True)
