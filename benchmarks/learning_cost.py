"""What `learn=` costs: its CPU beside 0.2.0's, its latency under load, and a fit at its limit.

    python -m benchmarks.learning_cost banking77_deepseek.csv [cpu] [load] [size]

The log is filled first. A new process then turns learning on, so its first fit encodes every text.
`cpu` needs the project's git history.
"""

import asyncio
import csv
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import median, quantiles
from typing import Any

from benchmarks import server
from benchmarks.history import source_at

VERSION_0_2_0 = "911ca21"
PROMPT = "Name the intent of this message to a bank's support team."
LATER, TAUGHT = 1000, 4000
RATES, LOAD_SECONDS = (200, 1000), 8

Message = dict[str, str]


def decision(store: str, **options: Any) -> Any:
    """It imports here, so that a process can first choose the version."""
    import eitherway as ew
    from examples.triage import Intent

    def intent(text: str) -> Intent | None:
        return None

    ew.configure(store=store)
    return ew.decision(prompt=PROMPT, **options)(intent)


def answer(decide: Any, messages: Iterable[Message]) -> list[float]:
    """Return the CPU seconds of each learned call, with those of its guess's thread."""
    import eitherway as ew

    spent = []
    for message in messages:
        with ew.testing.force_answer(message["llm"]):
            started = time.process_time()
            if decide(message["text"]).reason == "learned":
                spent.append(time.process_time() - started)
    return spent


def fill(store: str, messages: Sequence[Message], times: int = 1) -> None:
    import eitherway as ew

    for turn in range(times):  # The number makes each turn's texts new ones.
        answer(
            decision(store), (m | {"text": m["text"] + f" ({turn})" * bool(turn)} for m in messages)
        )
        ew.flush()


def learn(store: str, later: Sequence[Message]) -> tuple[float, float, float]:
    import eitherway as ew

    answer(decide := decision(store, learn="model", audit=0), later[:1])
    started = time.perf_counter()
    ew.flush()
    first, spent = time.perf_counter() - started, answer(decide, later)
    return first, median(spent), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_a_new_process(work: Callable[..., Any], *arguments: Any, source: str = "") -> Any:
    with ProcessPoolExecutor(1, get_context("spawn"), prefer, (source,)) as pool:
        return pool.submit(work, *arguments).result()


def prefer(source: str) -> None:
    sys.path.insert(0, source)


def cpu(messages: Sequence[Message], folder: str) -> None:
    spent = []
    for name, source in (("old", str(source_at(VERSION_0_2_0, Path(folder)))), ("new", "")):
        store = f"sqlite:///{folder}/{name}.db"
        in_a_new_process(fill, store, messages[LATER : LATER + TAUGHT], source=source)
        spent.append(in_a_new_process(learn, store, messages[:LATER], source=source)[1])
    old, new = spent
    print(f"A learned call: {new * 1000:.1f} ms, {new / old:.2f} of 0.2.0's {old * 1000:.1f} ms")


def size(messages: Sequence[Message], folder: str) -> None:
    for times in (1, 10):
        in_a_new_process(fill, store := f"sqlite:///{folder}/{times}.db", messages[LATER:], times)
        first, _, megabytes = in_a_new_process(learn, store, messages[:LATER])
        print(f"{times * len(messages[LATER:]):,} answers: {first:.0f} s, {megabytes:.0f} MB")


def offer(store: str, url: str, messages: Sequence[Message], learns: bool) -> list[tuple]:
    """Calls come at a fixed rate, and each is timed from when it was due."""
    import eitherway as ew

    model = ew.Model("openai:bench", base_url=url, api_key="none")
    decide = decision(store, model=model, learn="model" if learns else None)

    async def at(rate: int, some: Sequence[Message]) -> tuple[float, float]:
        async def one(message: Message, due: float) -> tuple[float, bool]:
            outcome = await decide.acall(message["text"])
            return time.perf_counter() - due, outcome.reason == "learned"

        start, calls = time.perf_counter(), []
        for number, message in enumerate(some):
            await asyncio.sleep(max(0, (due := start + number / rate) - time.perf_counter()))
            calls.append(asyncio.ensure_future(one(message, due)))
        seconds, learned = zip(*await asyncio.gather(*calls), strict=True)
        return quantiles(seconds, n=20)[-1], sum(learned) / len(learned)

    asyncio.run(at(300, messages[:TAUGHT]))
    found = []
    for rate in RATES:
        ew.flush()
        later = messages[TAUGHT:][:: 1 if rate == RATES[0] else -1]
        found.append(asyncio.run(at(rate, later[: rate * LOAD_SECONDS])))
    return found


def load(messages: Sequence[Message], folder: str) -> None:
    with (replies := Path(folder, "replies.csv")).open("w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(messages[0]))
        writer.writeheader()
        writer.writerows(message | {"latency_ms": "100"} for message in messages)
    with server.running("--replay", str(replies)) as url:
        plain, learning = (
            in_a_new_process(offer, f"sqlite:///{folder}/{learns}.db", url, messages, learns)
            for learns in (False, True)
        )
    for rate, (without, _), (slowest, learned) in zip(RATES, plain, learning, strict=True):
        print(
            f"{rate:,} calls a second: {slowest * 1000:.0f} ms at the 95th percentile, "
            f"{slowest / without:.2f} of {without * 1000:.0f} ms without; {learned:.0%} learned"
        )


def main() -> None:
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        messages = [message for message in csv.DictReader(file) if message["llm"]]
    Random(0).shuffle(messages)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for part in (cpu, load, size):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                part(messages, folder)


if __name__ == "__main__":
    main()
