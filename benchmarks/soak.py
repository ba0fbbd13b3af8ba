"""Mixed calls from threads and asyncio, while a tenth of the model's replies are faulty.

    python -m benchmarks.soak [CALLS]

It exits with 1 on an exception, a late answer, growing memory or a record that is not in the log.
"""

import asyncio
import itertools
import os
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import eitherway as ew
from benchmarks import server

CALLS, THREADS, TASKS = 200_000, 8, 32
DEADLINE, MOST_LATE, MOST_GROWTH = 0.5, 0.1, 1.1
MIX = [
    *[("auto", "a refund")] * 8,
    *[("auto", "my screen")] * 7,
    *[("auto", "legal")] * 2,
    *((mode, "my screen") for mode in ("shadow", "hybrid", "rule")),
]


@ew.decision(prompt="Route this support ticket.", deadline=DEADLINE, max_disagreement=0.05)
def route(text: str) -> ew.Ruling[Literal["billing", "technical", "other"]]:
    if "legal" in text:
        return ew.final("other", rule="legal")
    return ew.sure("billing", rule="refund") if "refund" in text else ew.unsure("other")


@dataclass
class Worker:
    """What one thread or task saw. It keeps nothing for each call, or memory would grow."""

    reasons: Counter[str] = field(default_factory=Counter)
    slowest: float = 0.0
    ids: int = 0
    """The sum of the outcomes' ids."""

    def saw(self, outcome: ew.Outcome[Any], started: float) -> None:
        self.slowest = max(self.slowest, time.monotonic() - started)
        self.reasons[outcome.reason] += 1
        self.ids += int(outcome.id, 16)


def megabytes_in_use() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def make_calls(calls: int) -> tuple[list[Worker], list[float]]:
    """Half from the threads and half from the tasks. Gives the memory in use at each tenth too."""
    memory, made = [], itertools.count(1)

    def turns(count: int) -> Iterator[tuple[Any, str]]:
        for _ in range(count):
            if (number := next(made)) % (calls // 10) == 0:
                memory.append(megabytes_in_use())
            mode, text = MIX[number * 7 % len(MIX)]
            yield route.using(mode=mode, tags={"call": number}), f"{text} {number}"

    def blocking(count: int) -> Worker:
        worker = Worker()
        for decision, text in turns(count):
            started = time.monotonic()
            worker.saw(decision(text), started)
        return worker

    async def awaiting(count: int) -> Worker:
        worker = Worker()
        for decision, text in turns(count):
            started = time.monotonic()
            worker.saw(await decision.acall(text), started)
        return worker

    async def all_tasks() -> list[Worker]:
        return await asyncio.gather(*(awaiting(calls // 2 // TASKS) for _ in range(TASKS)))

    with ThreadPoolExecutor(THREADS) as pool:
        from_threads = pool.map(blocking, [calls // 2 // THREADS] * THREADS)
        return [*asyncio.run(all_tasks()), *from_threads], memory


def soak(calls: int, folder: Path) -> dict[str, Any]:
    with server.running("--faults", "0.1") as url:
        model = ew.Model("openai:bench", base_url=url, api_key="none")
        ew.configure(store=f"sqlite:///{folder}/log.db", model=model)
        workers, memory = make_calls(calls)
        ew.flush()
    with closing(sqlite3.connect(folder / "log.db")) as log:
        logged = [int(row[0], 16) for row in log.execute("SELECT id FROM eitherway_log")]
    return {
        "reasons": dict(sum((worker.reasons for worker in workers), Counter())),
        "latest": max(worker.slowest for worker in workers) - DEADLINE,
        "memory": [round(megabytes) for megabytes in memory],
        "logged": len(logged),
        "all_logged": sum(logged) == sum(worker.ids for worker in workers),
    }


def main() -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        found = soak(int(sys.argv[1]) if sys.argv[1:] else CALLS, Path(folder))
    print(f"In {time.monotonic() - started:.0f} s: {found}")
    is_flat = max(found["memory"]) <= found["memory"][1] * MOST_GROWTH
    sys.exit(0 if found["all_logged"] and found["latest"] <= MOST_LATE and is_flat else 1)


if __name__ == "__main__":
    main()
