"""Mixed calls from threads and asyncio, while a tenth of the model's replies are faulty.

    python -m benchmarks.soak [CALLS]

Beside that, one model always says 429, one hangs under shadow calls, and one is slow to disagree
with a bad rule. An `llm=` hook is bound to its caller's loop and audited, a few arguments are a
megabyte long, and the store is locked for two seconds in every ten.

It exits with 1 on an exception, a late answer, growing memory, a record that is not in the log, a
retry storm, a bad rule that earned, or an audit on the wrong loop.
"""

import asyncio
import itertools
import os
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import eitherway as ew
from benchmarks import server

CALLS, THREADS, TASKS = 200_000, 8, 32
DEADLINE, MAX_LATE, MAX_GROWTH = 0.5, 0.1, 1.1
MIX = [
    *[("auto", "a refund")] * 8,
    *[("auto", "my screen")] * 7,
    *[("auto", "legal")] * 2,
    *((mode, "my screen") for mode in ("shadow", "hybrid", "rule")),
]
# By the last two digits of a call's number: a model of `server.TROUBLES`, and a mode.
TROUBLES = {
    1: ("rate_limited", "llm"),
    2: ("hanging", "shadow"),
    **dict.fromkeys([3, 4, 5], ("slow_to_disagree", "auto")),
}


@ew.decision(prompt="Route this support ticket.", deadline=DEADLINE, max_disagreement=0.05)
def route(text: str) -> ew.Ruling[Literal["billing", "technical", "other"]]:
    if "legal" in text:
        return ew.final("other", rule="legal")
    return ew.sure("billing", rule="refund") if "refund" in text else ew.unsure("other")


async def on_the_caller_s_loop(call: ew.Call) -> str:
    if call.args["loop"] not in (None, asyncio.get_running_loop()):
        raise RuntimeError("bound to a different event loop")
    return "other"


@ew.decision(llm=on_the_caller_s_loop, deadline=DEADLINE, audit=1, exclude="loop")
def hooked(text: str, loop: asyncio.AbstractEventLoop | None = None) -> ew.Ruling[str]:
    return ew.sure("other")


def choose_call(number: int, url: str, loop: object) -> tuple[Any, tuple[object, ...]]:
    mode, text = MIX[number * 7 % len(MIX)]
    decision, text = route.using(mode=mode, tags={"call": number}), f"{text} {number}"
    if number % 100 == 0:
        return hooked, (text, loop)
    if trouble := TROUBLES.get(number % 100):
        model = ew.Model(f"openai:{trouble[0]}", base_url=url, api_key="none")
        return decision.using(model=model, mode=trouble[1]), ("my screen",)
    return decision, (text + "." * 2**20 if number % 2000 == 50 else text,)


@contextmanager
def locked_now_and_then(file: Path) -> Iterator[None]:
    def lock() -> None:
        while not ended.wait(8):
            with closing(sqlite3.connect(file, timeout=60)) as connection:
                connection.execute("BEGIN EXCLUSIVE")
                ended.wait(2)

    ended, thread = threading.Event(), threading.Thread(target=lock)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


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


def make_calls(calls: int, url: str) -> tuple[list[Worker], list[float]]:
    """Half from the threads and half from the tasks. Gives the memory in use at each tenth too."""
    memory, made = [], itertools.count(1)

    def turns(count: int, loop: object = None) -> Iterator[tuple[Any, tuple[object, ...]]]:
        for _ in range(count):
            if (number := next(made)) % (calls // 10) == 0:
                memory.append(megabytes_in_use())
            yield choose_call(number, url, loop)

    def blocking(count: int) -> Worker:
        worker = Worker()
        for decision, args in turns(count):
            started = time.monotonic()
            worker.saw(decision(*args), started)
        return worker

    async def awaiting(count: int) -> Worker:
        worker = Worker()
        for decision, args in turns(count, asyncio.get_running_loop()):
            started = time.monotonic()
            worker.saw(await decision.acall(*args), started)
        return worker

    async def all_tasks() -> list[Worker]:
        workers = await asyncio.gather(*(awaiting(calls // 2 // TASKS) for _ in range(TASKS)))
        await asyncio.to_thread(ew.flush)
        return workers

    with ThreadPoolExecutor(THREADS) as pool:
        from_threads = pool.map(blocking, [calls // 2 // THREADS] * THREADS)
        return [*asyncio.run(all_tasks()), *from_threads], memory


def soak(calls: int, folder: Path) -> dict[str, Any]:
    with server.running("--faults", "0.1") as url:
        model = ew.Model("openai:bench", base_url=url, api_key="none")
        ew.configure(store=f"sqlite:///{folder}/log.db", model=model)
        with locked_now_and_then(folder / "log.db"):
            workers, memory = make_calls(calls, url)
        ew.flush()
    with closing(sqlite3.connect(folder / "log.db")) as log:
        logged = [int(row[0], 16) for row in log.execute("SELECT id FROM eitherway_log")]
        requests, promotions, wrong_loop = (
            log.execute(query).fetchone()[0]
            for query in (
                "SELECT avg(calls) FROM eitherway_records WHERE model = 'openai:rate_limited'",
                "SELECT count(*) FROM eitherway_standing_changes c JOIN eitherway_standings s "
                "ON s.id = standing_id WHERE model = 'openai:slow_to_disagree'",
                "SELECT count(*) FROM eitherway_records WHERE llm_result = 'error'",
            )
        )
    return {
        "reasons": dict(sum((worker.reasons for worker in workers), Counter())),
        "latest": max(worker.slowest for worker in workers) - DEADLINE,
        "memory": [round(megabytes) for megabytes in memory],
        "requests_a_limited_call": requests,
        "bad_promotions": promotions,
        "audits_on_the_wrong_loop": wrong_loop,
        "logged": len(logged),
        "all_logged": sum(logged) == sum(worker.ids for worker in workers),
    }


def main() -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        found = soak(int(sys.argv[1]) if sys.argv[1:] else CALLS, Path(folder))
    print(f"In {time.monotonic() - started:.0f} s: {found}")
    is_flat = max(found["memory"]) <= found["memory"][1] * MAX_GROWTH
    is_sound = found["all_logged"] and found["requests_a_limited_call"] < 1.5
    is_sound &= not (found["bad_promotions"] or found["audits_on_the_wrong_loop"])
    sys.exit(0 if is_sound and found["latest"] <= MAX_LATE and is_flat else 1)


if __name__ == "__main__":
    main()
