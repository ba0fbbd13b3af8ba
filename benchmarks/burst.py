"""Many calls at once, in a new process that has yet to import aiohttp or make its store."""

import asyncio
import sys
import tempfile
from typing import Literal

import eitherway as ew


@ew.decision(prompt="Route this support ticket.")
def route(text: str) -> Literal["billing", "technical", "other"]:
    return "other"


async def bursts(calls: int, deadline: float) -> None:
    decide, shown = route.using(deadline=deadline), []
    for _ in range(3):
        outcomes = await asyncio.gather(*(decide.acall("My screen is blank") for _ in range(calls)))
        fell_back = sum(outcome.fell_back for outcome in outcomes)
        shown.append(f"{fell_back} ({max(outcome.elapsed for outcome in outcomes):.2f} s)")
    print(
        f"{calls:,} at once in {deadline:g} s, fallbacks (slowest) of 3 bursts: {', '.join(shown)}"
    )


if __name__ == "__main__":
    url, calls, deadline = sys.argv[1:]
    with tempfile.TemporaryDirectory() as home:
        ew.configure(home=home, model=ew.Model("openai:bench", base_url=url))
        asyncio.run(bursts(int(calls), float(deadline)))
        assert ew.flush()
