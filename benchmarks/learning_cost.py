"""The time and memory that `learn=` takes, on a stream and on one ten times as long.

    python -m benchmarks.learning_cost banking77_deepseek.csv

The log is filled first. A new process then turns learning on, so its first fit encodes every text.
"""

import csv
import resource
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import median

import eitherway as ew
from benchmarks.learning import PROMPT, Message, shuffled, topics
from examples.triage import Intent

LATER = 1500


def intent(text: str) -> Intent | None:
    return None


def answer(decision: ew.Decision, messages: Iterable[Message]) -> list[ew.Outcome]:
    outcomes = []
    for message in messages:
        with ew.testing.force_answer(message["llm"]):
            outcomes.append(decision(message["text"]))
    return outcomes


def learn(store: str, later: Sequence[Message]) -> str:
    ew.configure(store=store)
    decision = ew.decision(prompt=PROMPT, learn="model")(intent)
    answer(decision, later[:1])
    started = time.perf_counter()
    ew.flush()
    first = time.perf_counter() - started
    guesses = [
        outcome.elapsed for outcome in answer(decision, later) if outcome.reason == "learned"
    ]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"first fit {first:.0f} s, a learned call "
        f"{median(guesses) * 1000:.1f} ms, peak {megabytes:.0f} MB"
    )


def main() -> None:
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        recorded = list(csv.DictReader(file))
    names, chance = set(topics(recorded)), Random(0)
    messages = shuffled([message for message in recorded if message["llm"] in names], chance)
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            ew.configure(store=(store := f"sqlite:///{folder}/log.db"))
            for turn in range(times):  # The number makes each turn's texts new ones.
                numbered = (m | {"text": f"{m['text']} ({turn})"} for m in messages[LATER:])
                answer(ew.decision(prompt=PROMPT)(intent), numbered)
                ew.flush()
            ew.configure(store="off")
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                figures = pool.submit(learn, store, messages[:LATER]).result()
        print(f"{times * (len(messages) - LATER):,} answers: {figures}", flush=True)


if __name__ == "__main__":
    main()
