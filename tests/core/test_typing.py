import sys

from tests.support.processes import ROOT, run

SAMPLE = """
# mypy: disable-error-code="empty-body"
from typing import Literal, assert_type

import eitherway as ew

Queue = Literal["billing", "other"]

@ew.decision(prompt="a")
def ruled(text: str, *, urgent: bool = False) -> ew.Ruling[Queue]:
    return ew.sure("billing") if urgent else ew.unsure("other")

@ew.decision(prompt="a")
def plain(text: str) -> int | None: ...

@ew.decision(prompt="a")
async def awaited(text: str) -> ew.Ruling[Queue]: ...

@ew.decision(prompt="a")
async def awaited_plain(text: str) -> int: ...

class Desk:
    @ew.decision(prompt="a")
    def method(self, text: str) -> ew.Ruling[Queue]: ...

    @ew.decision(prompt="a")
    async def async_method(self, text: str) -> ew.Ruling[Queue]: ...

def spell(number: int, call: ew.Call) -> str: ...

async def main(call: ew.Call) -> None:
    assert_type(ruled("a", urgent=True), ew.Outcome[Queue])
    assert_type(ruled("a").value, Queue)
    assert_type(ruled.using(mode="llm")("a"), ew.Outcome[Queue])
    assert_type(await ruled.acall(text="a"), ew.Outcome[Queue])
    assert_type(plain("a"), ew.Outcome[int | None])
    assert_type(await awaited("a"), ew.Outcome[Queue])
    assert_type(await awaited.using(deadline=1).acall("a"), ew.Outcome[Queue])
    assert_type(await awaited_plain("a"), ew.Outcome[int])
    assert_type(Desk().method("a"), ew.Outcome[Queue])
    assert_type(Desk.method(Desk(), "a"), ew.Outcome[Queue])
    assert_type(await Desk().method.using(mode="llm").acall(text="a"), ew.Outcome[Queue])
    assert_type(await Desk().async_method("a"), ew.Outcome[Queue])
    assert_type(await call.ask("a", int), int)
    assert_type(await call.ask("a", int, accept=spell), str)
    await call.ask("a", Queue)
    with ew.testing.force_answer("billing", ruled), ew.testing.capture(Desk().method):
        pass

    # Strict mode reports an ignore that is not needed, so each of these must be an error.
    ruled(1)  # type: ignore[arg-type]
    Desk().method()  # type: ignore[call-arg]
    await awaited(txt="a")  # type: ignore[call-arg]
    ruled.using(mode="lm")  # type: ignore[arg-type]
    ruled.override("id", "nonsense")  # type: ignore[arg-type]
    ruled("a").reason == "timed_out"  # type: ignore[comparison-overlap]
    ew.decision(promt="a")  # type: ignore[call-arg]
"""


def test_type_checkers_see_the_parameters_and_the_outcome(tmp_path):
    sample = tmp_path / "sample.py"
    sample.write_text(SAMPLE)
    # With the same options as `make lint`, the two share mypy's cache.
    command = [sys.executable, "-m", "mypy", "--strict", sample]
    done = run(command, cwd=ROOT, timeout=300)
    assert done.returncode == 0, done.stdout
