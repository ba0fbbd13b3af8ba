"""One decision, called in every way that Python can."""

import asyncio
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import eitherway as ew
from tests.support.decisions import records, router
from tests.support.processes import eventually, interrupted, run_quietly, script_command
from tests.support.server import Hangs, Says, answer

forks = pytest.mark.skipif(sys.platform != "linux", reason="it needs a safe fork")


def echo(request):
    return Says(request.body["messages"][-1]["content"].replace('"text"', '"value"'))


def test_many_threads_and_tasks_each_get_their_own_answer(server):
    server.replies(echo)

    @ew.decision(prompt="Echo.", deadline=30)
    def repeat(text: str) -> str:
        return ""

    async def many(texts):
        return [o.value for o in await asyncio.gather(*map(repeat.acall, texts))]

    texts = [str(number) for number in range(300)]
    with ThreadPoolExecutor(32) as pool:
        on_loops = [pool.submit(asyncio.run, many(texts)) for _ in range(2)]
        assert [outcome.value for outcome in pool.map(repeat, texts)] == texts
        assert [future.result() for future in on_loops] == [texts, texts]
    assert len(records()) == 900


def test_successive_loops_share_one_connection(server):
    route = router()
    assert [asyncio.run(route.acall("help")).source for _ in range(5)] == ["llm"] * 5
    assert server.connections == 1


def test_a_blocking_call_inside_a_running_loop(server):
    async def notebook():
        return router()("help"), router(llm=lambda call: call.ask("Route it.", str))("help")

    assert [outcome.source for outcome in asyncio.run(notebook())] == ["llm", "llm"]


def test_methods_and_async_rules(server):
    class Desk:
        fallback = "other"

        @ew.decision(prompt="Route it.")
        async def route(self, text: str) -> str:
            await asyncio.sleep(0)
            return self.fallback

        @ew.decision(prompt="Route it.")
        @classmethod
        def default(cls) -> str:
            return cls.fallback

        @ew.decision(prompt="Route it.", mode="rule")
        @staticmethod
        def echo(text: str) -> str:
            return text

    async def main():
        desk = Desk()
        ruled = await desk.route.using(mode="rule")("a")
        return ruled, await desk.route.acall("a"), await Desk.route(desk, "a")

    assert [outcome.value for outcome in asyncio.run(main())] == ["other", "billing", "billing"]
    assert Desk().echo("a").value == "a"
    assert Desk.default.using(mode="rule")().value == "other"
    assert [record["input"] for record in records()] == [{"text": "a"}] * 4 + [{}]


def test_cancellation_reaches_the_caller_and_the_server(server):
    server.replies(Hangs())

    async def main():
        task = asyncio.create_task(router(deadline=60).acall("help"))
        await asyncio.to_thread(eventually, lambda: server.requests)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    eventually(lambda: server.connections == 0)


def test_seeding_random_repeats_no_id_and_is_not_disturbed():
    route, ids, draws = router(), set(), set()
    for calls in (0, 1, 2):
        random.seed(1)
        ids.update(route("refund").id for _ in range(calls))
        draws.add(random.random())
    assert (len(ids), len(draws)) == (3, 1)


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("route('refund')", 1),
        ("route('help')", 1),
        ("for _ in range(2): asyncio.run(route.acall('help'))", 2),
        ("asyncio.run(many())", 30),
        ("loop = asyncio.new_event_loop(); loop.run_until_complete(many()); loop.close()", 30),
        ("import atexit; atexit.register(route, 'refund')", 1),
        pytest.param(
            "import threading; threading.Timer(0.2, route, ['help']).start()",
            1,
            marks=pytest.mark.skipif(
                sys.version_info[:2] == (3, 12),
                reason="3.12 may start no thread once main has ended",
            ),
        ),
    ],
)
def test_a_script_exits_with_its_log_written_and_no_warnings(server, tmp_path, code, calls):
    many = "async def many():\n    for _ in range(30): await route.acall('help')\n"
    run_quietly(tmp_path, many + code)
    assert [record["reason"] in ("sure", "unsure") for record in records()] == [True] * calls


@pytest.mark.parametrize(
    ("reply", "logged"),
    [
        pytest.param(answer("it", delay=0.1), "answered", marks=pytest.mark.alone),
        (Hangs(), "cancelled"),
    ],
)
def test_exit_waits_a_little_for_a_shadow_call(server, tmp_path, monkeypatch, reply, logged):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("127.0.0.1", "localhost"))
    server.replies(reply)
    run_quietly(tmp_path, "route.using(mode='shadow', deadline=600)('help')")
    assert records()[-1]["llm_result"] == logged


def test_ctrl_c_interrupts_a_blocking_call(server, tmp_path):
    server.replies(Hangs())
    command = script_command(tmp_path, "route.using(deadline=600)('help')")
    assert interrupted(command, lambda: server.requests).endswith("KeyboardInterrupt\n")


@forks
def test_parent_and_children_go_on_after_fork(store, server, tmp_path):
    run_quietly(
        tmp_path,
        """
        import threading
        def busy():
            for _ in range(200): route("busy")
        thread = threading.Thread(target=busy)
        thread.start()
        for _ in range(5):
            route("parent")
            if os.fork() == 0:
                route("child")
                route.using(mode="shadow")("child")
                sys.exit()
            assert os.wait()[1] == 0
        thread.join()
        """,
    )
    logged = records()
    assert len(logged) == 215
    assert {(record["llm_value"], record["usage"]["calls"]) for record in logged} == {
        ("billing", 1)
    }


@forks
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_process_pool_started_from_a_busy_loop(server, tmp_path, method):
    run_quietly(
        tmp_path,
        f"""
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        async def main():
            for _ in range(25): await route.acall("before")
            with ProcessPoolExecutor(2, get_context("{method}")) as pool:
                outcomes = list(pool.map(route.using(tags={{"in": "pool"}}), "abcd"))
            assert {{outcome.value for outcome in outcomes}} == {{"billing"}}
            assert (await route.acall("after")).usage.calls == 1

        if __name__ == "__main__":
            asyncio.run(main(), debug=False)
        """,
    )
    assert [bool(record["tags"]) for record in records()] == [False] * 25 + [True] * 4 + [False]
