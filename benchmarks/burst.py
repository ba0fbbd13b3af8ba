"""Many calls at once, in a new process that has yet to import aiohttp or make its store."""

import asyncio
import sys
import tempfile
from typing import Literal

import eitherway as ew

CALLS = 500


@ew.decision(prompt="Route this support ticket.", deadline=1.0)
def route(text: str) -> Literal["billing", "technical", "other"]:
    return "other"


async def bursts() -> None:
    for name in ("Burst, a process's first calls", "Burst, the next", "Burst, the third"):
        outcomes = await asyncio.gather(*(route.acall("My screen is blank") for _ in range(CALLS)))
        print(
            f"{name:<32}{sum(outcome.fell_back for outcome in outcomes)} of {CALLS} fell back; "
            f"the slowest took {max(outcome.elapsed for outcome in outcomes):.2f} s of 1"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        ew.configure(home=home, model=ew.Model("openai:bench", base_url=sys.argv[1]))
        asyncio.run(bursts())
        assert ew.flush()
