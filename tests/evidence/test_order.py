"""A model that takes longer to disagree must not promote a bad rule."""

import asyncio
import subprocess

import eitherway as ew
from eitherway._reports import standings
from tests.support.decisions import on_store, router
from tests.support.processes import eventually, script_command


def test_comparisons_count_in_the_order_that_they_started():
    async def main():
        slow = asyncio.Event()

        async def llm(call):
            if int(call.args["text"]) % 10:
                return "other"
            await slow.wait()
            return "billing"

        route = router(llm=llm, max_disagreement=0.05, deadline=60)
        calls = [asyncio.create_task(route.acall(str(number))) for number in range(1, 301)]
        while sum(call.done() for call in calls) < 270:  # Every agreement, and nothing else.
            await asyncio.sleep(0.01)
        meanwhile = await route.acall("1")
        slow.set()
        await asyncio.gather(*calls)
        return meanwhile.reason

    assert asyncio.run(main()) == "unsure"
    assert ew.flush()
    (standing,), history = on_store(lambda sql: standings.report(sql, "route"))
    assert (standing.compared, standing.differed, history) == (301, 30, [])


def test_a_cancelled_call_holds_back_no_evidence():
    async def llm(call):
        await asyncio.sleep(600 if call.args["text"] == "hang" else 0)
        return "other"

    async def main():
        route = router(llm=llm, max_disagreement=0.05, deadline=600)
        hanging = asyncio.create_task(route.acall("hang"))
        assert {(await route.acall("help")).reason for _ in range(100)} == {"unsure"}
        hanging.cancel()
        await asyncio.wait([hanging])
        return (await route.acall("help")).reason

    assert asyncio.run(main()) == "earned"


def test_the_store_gets_comparisons_only_at_their_deadline(tmp_path):
    """Or quick agreements from many processes would get in ahead of their slow disagreements."""
    code = """
    @ew.decision(prompt="Route it.", max_disagreement=0.05, deadline=3)
    def pooled(text: str) -> str:
        return "other"

    print(time.time(), flush=True)
    with ew.testing.force_answer("other"):
        for _ in range(90): pooled("help")
    input()
    """
    command = script_command(tmp_path, code)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        started = float(process.stdout.readline())
        read = "SELECT created_at FROM eitherway_standing_changes"
        ((promoted_at,),) = eventually(lambda: on_store(lambda sql: sql.read(read)))
        process.communicate(b"\n")
    assert promoted_at >= started + 3
