"""Hooks run where their caller's would, in the background too."""

import asyncio

import pytest
import trio

import eitherway as ew
from tests.support.decisions import records, router
from tests.support.processes import run_quietly
from tests.support.server import Hangs, answer


def results():
    return [record["llm_result"] for record in records()]


def test_a_module_level_agent_serves_calls_and_audits(server, tmp_path):
    server.replies(lambda request: answer("billing"))
    code = f"""
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(base_url="{server.url}/v1", api_key="none")
    agent = Agent(OpenAIChatModel("test", provider=provider))

    async def ask(call):
        return (await agent.run("Route it.")).output

    @ew.decision(llm=ask, audit=1, deadline=60)
    def audited(text: str) -> ew.Ruling[str]:
        return ew.sure("a") if text == "sure" else ew.unsure("a")

    async def main():
        for text in ["unsure", "sure"] * 5:
            await audited.acall(text)
            await asyncio.to_thread(ew.flush)
        await provider.client.close()

    asyncio.run(main(), debug=False)
    """
    run_quietly(tmp_path, code, PYDANTIC_AI_NO_BANNER=1)
    assert results() == ["answered"] * 10


def test_a_blocking_caller_s_hooks_share_one_loop_with_its_audits():
    loops = set()

    async def llm(call):
        loops.add(asyncio.get_running_loop())
        return "billing"

    route = router(llm=llm, audit=1)
    route("help"), route("refund")
    assert (results(), len(loops)) == (["answered"] * 2, 1)


@pytest.mark.parametrize("ending", ["at once", "mid-hook", "flush", "stopped"])
def test_background_work_outlives_its_caller_s_loop(ending):
    started = []

    async def llm(call):
        started.append(asyncio.get_running_loop())
        await asyncio.sleep(0.3)
        return "billing"

    async def main():
        await router(llm=llm, mode="shadow").acall("help")
        while ending != "at once" and not started:
            await asyncio.sleep(0.01)
        if ending == "flush":
            assert ew.flush()  # This blocks the loop that the hook is on.

    if ending == "stopped":
        (loop := asyncio.new_event_loop()).run_until_complete(main())
        loop.close()
    else:
        asyncio.run(main())
    assert results() == ["answered"]


def test_trio(server):
    async def llm(call):
        await trio.sleep(0)
        return await call.ask("Route it.", str)

    async def hangs(call):
        await trio.sleep_forever()

    async def main():
        outcomes = [await route.acall("help") for route in (router(), router(llm=llm))]
        await router(llm=llm, mode="shadow").acall("help")
        await trio.to_thread.run_sync(ew.flush)
        server.replies(Hangs())
        for route in (router(deadline=0.2), router(llm=hangs, deadline=0.2)):
            outcomes.append(await route.acall("help"))
        with trio.move_on_after(0.1) as scope:
            await router(deadline=60).acall("help")
        return [outcome.reason for outcome in outcomes], scope.cancelled_caught

    assert trio.run(main) == (["unsure", "unsure", "timeout", "timeout"], True)
    assert results()[:3] == ["answered"] * 3
