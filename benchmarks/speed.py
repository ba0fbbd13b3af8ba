"""The cost of a call, beside a peer in the same run, with the log on. `make bench` runs it."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable

import aiohttp

import eitherway as ew
from benchmarks import server
from benchmarks.peer_calls import PROMPT, Queue, bare_post, experiment, keyword

# Many short rounds, taken in turns, so that a noisy machine slows both sides alike.
ROUNDS = 41
RULE_CALLS = 10_000
MODEL_CALLS = 500


@ew.decision(prompt=PROMPT)
def route(text: str) -> ew.Ruling[Queue]:
    if "refund" in text.lower():
        return ew.sure("billing", rule="refund")
    return ew.unsure("other", rule="no-keyword")


@ew.decision(prompt=PROMPT, cache=3600)
def cached_route(text: str) -> Queue:
    return keyword(text)


def report(name: str, target: float, pairs: list[tuple[float, float]]) -> None:
    ours, theirs = (statistics.median(side) * 1e6 for side in zip(*pairs, strict=True))
    low, middle, high = statistics.quantiles((a / b for a, b in pairs), n=4)
    print(
        f"{name:<32}{ours:>7.1f} µs against {theirs:>6.1f} µs   "
        f"ratio {middle:.2f} (quartiles {low:.2f} to {high:.2f})   target {target}"
    )


def rule_path() -> None:
    """The caller's CPU, against one `laboratory` experiment that publishes nothing."""

    def cpu_per_call(call: Callable[[str], object]) -> float:
        started = time.thread_time()
        for _ in range(RULE_CALLS):
            call("I want a refund")
        spent = time.thread_time() - started
        assert ew.flush()
        return spent / RULE_CALLS

    pairs = [(cpu_per_call(route), cpu_per_call(experiment)) for _ in range(ROUNDS)]
    report("Rule path", 0.75, pairs)


async def model_path(url: str) -> None:
    """The whole process's CPU, against a bare aiohttp POST with pydantic validation."""
    model = ew.Model("openai:bench", base_url=url)
    decide, decide_cached = route.using(model=model), cached_route.using(model=model)
    await decide_cached.acall("My screen is blank")

    async def ours() -> None:
        assert (await decide.acall("My screen is blank")).source == "llm"

    async def ours_blocking() -> None:
        assert decide("My screen is blank").source == "llm"

    async def hit() -> None:
        assert (await decide_cached.acall("My screen is blank")).reason == "cached"

    def bare() -> Awaitable[None]:
        return bare_post(session, url)

    async def cpu_per_call(call: Callable[[], Awaitable[None]], at_once: int) -> float:
        async def worker() -> None:
            for _ in range(MODEL_CALLS // at_once):
                await call()

        started = time.process_time()
        await asyncio.gather(*(worker() for _ in range(at_once)))
        assert ew.flush()
        return (time.process_time() - started) / MODEL_CALLS

    async with aiohttp.ClientSession() as session:
        for name, call, at_once, target in (
            ("Model path, one at a time", ours, 1, 1.5),
            ("Model path, blocking", ours_blocking, 1, 1.5),
            ("Model path, 50 at a time", ours, 50, 1.5),
            ("Cache hit in memory", hit, 1, 0.2),
        ):
            pairs = [
                (await cpu_per_call(call, at_once), await cpu_per_call(bare, at_once))
                for _ in range(ROUNDS + 1)
            ]
            report(name, target, pairs[1:])  # The first round opens the connections.


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        ew.configure(home=home)
        rule_path()
        with server.running() as url:
            asyncio.run(model_path(url))
    with server.running("--delay", "0.1") as url:
        for burst in [("500", "1"), ("2000", "1"), ("2000", "2")] * 3:
            subprocess.run([sys.executable, "-m", "benchmarks.burst", url, *burst], check=True)


if __name__ == "__main__":
    main()
