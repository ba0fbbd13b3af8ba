"""What `learn=` skips and misses on other kinds of decision, from cold, beside shad0w.

    python -m benchmarks.decisions FOLDER [STREAM ...] [--seeds N]

The folder has banking77_deepseek.csv and politeness_gpt4o.csv. The peer reads one text, so it runs
on those streams, if `shad0wllm[compile]` is installed. Both have a limit of 5% and audit 5%.
"""

import argparse
import csv
import dataclasses
import logging
import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, Literal, NamedTuple, get_args

import eitherway as ew
from benchmarks.learning import FLUSH_EVERY, LIMIT, Message, encoded, remembering, spread
from benchmarks.made_up import MADE_UP, Taught, made_up
from eitherway._base.rng import generator
from examples.triage import Intent

AUDIT, CALLS = 0.05, 6000
ONE_TEXT = {"intents": Intent, "politeness": Literal["polite", "impolite"], "stolen-card": bool}


class Result(NamedTuple):
    expected: Any
    served: Any
    is_learned: bool


def stream_of(name: str, files: dict[str, list[Message]], seed: int) -> list[Taught]:
    chance = Random(seed)
    if name in MADE_UP:
        return made_up(name, files["banking77_deepseek"], chance, CALLS)
    if name == "intents":
        calls = [({"text": row["text"]}, row["llm"]) for row in files["banking77_deepseek"]]
    else:
        calls = [({"text": r["Text"]}, r["Prediction_gpt-4o"]) for r in files["politeness_gpt4o"]]
    return chance.sample(calls, len(calls))


def ours(name: str, files: dict, vectors: dict, seed: int) -> list[Result]:
    def decide(**arguments: Any) -> None:
        return None

    decide.__annotations__["return"] = (ONE_TEXT.get(name) or MADE_UP[name][1]) | None
    decision, results = ew.decision(prompt="Decide.", learn="model")(decide), []
    generator.seed(seed)
    with tempfile.TemporaryDirectory() as folder, remembering(vectors):
        ew.configure(store=f"sqlite:///{folder}/log.db")
        for number, (arguments, answer) in enumerate(stream_of(name, files, seed)):
            with ew.testing.force_answer(answer):
                outcome = decision(**arguments)
            results.append(Result(answer, outcome.value, outcome.reason == "learned"))
            if number % FLUSH_EVERY == 0:
                ew.flush()
        ew.flush()
        ew.configure(store="off")
    return results


def peers(name: str, files: dict, seed: int) -> list[Result]:
    """It is trained after 1,000 answers, its least, and again whenever they have grown by half."""
    import shad0w

    logging.disable(logging.WARNING)  # It lists every rare answer at each training.

    stream, asked, due, results = stream_of(name, files, seed), [], 1000, []
    answers = {arguments["text"]: answer for arguments, answer in stream}
    options = [*get_args(ONE_TEXT[name]), "other"] if name == "intents" else ONE_TEXT[name]

    def teacher(text: str) -> Any:
        asked.append(text)
        return "other" if answers[text] == "" else answers[text]

    with tempfile.TemporaryDirectory() as folder:
        decision = shad0w.decision(
            name, options, teacher, folder=folder, alpha=LIMIT, audit_rate=AUDIT, seed=seed
        )
        for arguments, answer in stream:
            found = decision(arguments["text"])
            results.append(Result(answer, found.answer, found.source == "table"))
            if len(asked) >= due + 10:
                decision.train()
                due *= 1.5
    return results


def parts(answer: Any) -> set[Any]:
    if not dataclasses.is_dataclass(answer):
        return {answer}
    fields = vars(answer).items()
    return {(n, one) for n, v in fields for one in (v if isinstance(v, frozenset) else [v])}


def figures(results: Sequence[Result]) -> tuple[float, ...]:
    wrong = [one for one in results if one.is_learned and one.served != one.expected]
    given = Counter(part for one in results for part in parts(one.expected))
    missed = Counter(part for one in wrong for part in parts(one.expected) - parts(one.served))
    learned = [one.is_learned for one in results]
    return (
        fmean(learned) * (1 - AUDIT),
        fmean(learned[-len(learned) // 4 :]) * (1 - AUDIT),
        len(wrong) / max(1, sum(learned)),
        max(missed[part] / count for part, count in given.items() if part != ""),
    )


def report(title: str, runs: Sequence[Sequence[Result]]) -> None:
    skipped, warm, differ, missed = map(spread, zip(*map(figures, runs), strict=True))
    print(f"{title}: skipped {skipped}, warm {warm}, differ {differ}, missed {missed}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("streams", nargs="*", default=[*ONE_TEXT | MADE_UP])
    parser.add_argument("--seeds", type=int, default=4)
    options, files = parser.parse_args(), {}
    for name in ("banking77_deepseek", "politeness_gpt4o"):
        with (options.folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            files[name] = list(csv.DictReader(file))
    vectors, _ = encoded([message["text"] for message in files["banking77_deepseek"]])
    os.environ.update(OPENBLAS_NUM_THREADS="1", EITHERWAY_MODE="")  # Each seed has one core.
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in options.streams:
            seeds = range(options.seeds)
            report(name, [*pool.map(partial(ours, name, files, vectors), seeds)])
            if name in ONE_TEXT and find_spec("shad0w"):
                report("  shad0w", [*pool.map(partial(peers, name, files), seeds)])


if __name__ == "__main__":
    main()
