"""Measures one contender, inside its environment, and prints JSON.

python -m benchmarks.peers.measure CONTENDER MEASURE URL...
"""

import asyncio
import contextlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable

from benchmarks.peers import contenders
from benchmarks.peers.contenders import Ask

TEXT = "My screen is blank"
ROUNDS, CALLS, AT_ONCE = 11, 200, 10
FAULT_DEADLINE, SLACK, GIVE_UP = 2.0, 0.1, 5.0

Make = Callable[[str, float], Ask]


async def cpu(make: Make, url: str) -> object:
    """The whole process's, in turns with a bare POST, so that a noisy machine slows both alike."""

    async def each(ask: Ask) -> float:
        async def worker() -> None:
            for _ in range(CALLS // AT_ONCE):
                await ask(TEXT)

        started = time.process_time()
        await asyncio.gather(*(worker() for _ in range(AT_ONCE)))
        await asyncio.sleep(0.25)  # Work that a library leaves for later, such as a log, counts.
        return (time.process_time() - started) / CALLS

    ask, bare = make(url, 30), contenders.bare(url, 30)
    pairs = [(await each(ask), await each(bare)) for _ in range(ROUNDS + 1)][1:]
    return {
        "seconds": statistics.median(ours for ours, _ in pairs),
        "ratio": statistics.median(ours / theirs for ours, theirs in pairs),
    }


async def burst(make: Make, url: str) -> object:
    """For calls made at one moment, the seconds to the last answer. No timeout cuts it short."""
    ask, seconds = make(url, 300), {}
    await ask(TEXT)
    for calls in (500, 2000):
        started = time.monotonic()
        await asyncio.gather(*(ask(TEXT) for _ in range(calls)))
        seconds[calls] = round(time.monotonic() - started, 1)
    return seconds


async def faults(make: Make, sound_url: str, *urls: str) -> object:
    """For each server: `billing` or another answer, `none`, or `late`."""

    async def result(url: str) -> str:
        ask, started, found = make(url, FAULT_DEADLINE), time.monotonic(), "none"
        with contextlib.suppress(Exception):
            async with asyncio.timeout(GIVE_UP):
                found = (await ask(TEXT)).queue
        return "late" if time.monotonic() - started > FAULT_DEADLINE + SLACK else found

    await make(sound_url, 30)(TEXT)
    return [await result(url) for url in urls]


async def start(make: Make, url: str) -> object:
    """With pydantic and asyncio loaded: its imports and set-up, and then its first answer too."""
    started = time.perf_counter()
    ask = make(url, 30)
    ready = time.perf_counter()
    await ask(TEXT)
    return {"import": ready - started, "first_answer": time.perf_counter() - started}


async def main(contender: str, measure: str, *urls: str) -> None:
    measures = {one.__name__: one for one in (cpu, burst, faults, start)}
    found = await measures[measure](getattr(contenders, contender), *urls)
    print(json.dumps(found), flush=True)
    os._exit(0)  # The clients that are still open would each print_error.


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
