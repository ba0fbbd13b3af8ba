"""What `learn=` skips from an empty store, on recorded answers to real messages.

    python -m benchmarks.learning banking77_deepseek.csv [STREAM ...] [--seeds N] [--chart SVG]

The file is as for `benchmarks.server --replay`, with a column `human` too. A stream is flushed
every 50 calls, which stands for traffic slow enough that a fit ends before many more calls come.
An audited call counts as a call to the model, and a recorded answer that is off the list differs
from any guess.
"""

import argparse
import contextlib
import csv
import os
import random
import sqlite3
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple
from unittest import mock

import numpy as np

import eitherway as ew
from benchmarks import server, stream_chart
from eitherway._base.rng import generator
from eitherway._base.settings import DEFAULT_ENCODER
from eitherway._learning.likeness import encoder
from examples.triage import Intent

LIMIT, LABEL_DELAY, FLUSH_EVERY, CHANGE_AT = 0.05, 500, 50, 5000
PROMPT = "Name the intent of this message to a bank's support team."

Message = dict[str, str]


class Call(NamedTuple):
    message: Message
    served: str | None
    is_learned: bool
    is_asked: bool
    seconds: float
    """The library's own time. The model answers at once here."""


def shuffled(messages: Sequence[Message], chance: random.Random) -> list[Message]:
    return chance.sample(messages, len(messages))


def new_topics(messages: Sequence[Message], chance: random.Random) -> list[Message]:
    late, stream = set(chance.sample(topics(messages), 25)), shuffled(messages, chance)
    first = [message for message in stream if message["human"] not in late][:CHANGE_AT]
    taken = set(map(id, first))
    return first + shuffled([message for message in stream if id(message) not in taken], chance)


def by_topic(messages: Sequence[Message], chance: random.Random) -> list[Message]:
    order = shuffled(topics(messages), chance)
    return sorted(shuffled(messages, chance), key=lambda message: order.index(message["human"]))


def changed_mind(messages: Sequence[Message], chance: random.Random) -> list[Message]:
    """From `CHANGE_AT` on, each of ten answers is replaced by the next one of the ten."""
    ten, stream = chance.sample(topics(messages), 10), shuffled(messages, chance)
    new = dict(zip(ten, ten[1:] + ten[:1], strict=True))
    later = [m | {"llm": new.get(m["llm"], m["llm"])} for m in stream[CHANGE_AT:]]
    return stream[:CHANGE_AT] + later


def noisy(messages: Sequence[Message], chance: random.Random) -> list[Message]:
    """Another teacher: the human label, but one time in thirty any topic at all."""
    names = topics(messages)
    return [
        message | {"llm": chance.choice(names) if chance.random() < 1 / 30 else message["human"]}
        for message in shuffled(messages, chance)
    ]


STREAMS = {
    "model": shuffled,
    "labels": shuffled,
    "new-topics": new_topics,
    "sorted": by_topic,
    "changed-mind": changed_mind,
    "noisy": noisy,
}


def topics(messages: Sequence[Message]) -> list[str]:
    return sorted({message["human"] for message in messages})


@contextlib.contextmanager
def remembering(vectors: dict[str, np.ndarray]) -> Iterator[None]:
    """Let the encoder look the recorded texts up."""
    encode = encoder.Encoder._encode

    def recall(self: encoder.Encoder, text: str) -> np.ndarray:
        return vectors[text] if text in vectors else vectors.setdefault(text, encode(self, text))

    with mock.patch.object(encoder.Encoder, "_encode", recall):
        yield


def encoded(texts: Sequence[str]) -> tuple[dict[str, np.ndarray], float]:
    """Each text's vector, which every seed would work out again, and the seconds that one takes."""
    one_core, started = encoder.load(DEFAULT_ENCODER, beside=Path(), threads=1), time.perf_counter()
    vectors = {text: one_core.encode(text) for text in texts}
    return vectors, (time.perf_counter() - started) / len(texts)


def run(name: str, messages: Sequence[Message], vectors: dict, seed: int) -> list[Call]:
    stream = STREAMS[name](messages, random.Random(seed))
    generator.seed(seed)

    @ew.decision(prompt=PROMPT, learn="labels" if name == "labels" else "model", repairs=0)
    def intent(text: str) -> Intent | None:
        return None

    with tempfile.TemporaryDirectory() as folder, remembering(vectors):
        with (replies := Path(folder, "replies.csv")).open("w", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(stream[0]))
            writer.writeheader()
            writer.writerows(stream)
        with server.running("--replay", str(replies), "--at-once") as url:
            model = ew.Model("openai:deepseek", base_url=url, api_key="none")
            ew.configure(model=model, store=f"sqlite:///{folder}/log.db")
            outcomes = []
            for number, message in enumerate(stream):
                outcomes.append(intent(message["text"]))
                if name == "labels" and (earlier := number - LABEL_DELAY) >= 0:
                    intent.label(outcomes[earlier].id, stream[earlier]["human"])
                if number % FLUSH_EVERY == 0:
                    ew.flush()
            ew.flush()
        ew.configure(store="off")
        with contextlib.closing(sqlite3.connect(f"{folder}/log.db")) as log:
            asked = dict(log.execute("SELECT id, model IS NOT NULL FROM eitherway_log"))
    return [
        Call(message, one.value, one.reason == "learned", bool(asked[one.id]), one.elapsed)
        for message, one in zip(stream, outcomes, strict=True)
    ]


def is_wrong(name: str, call: Call) -> bool:
    return call.is_learned and call.served != call.message["human" if name == "labels" else "llm"]


def differing(name: str, calls: Sequence[Call]) -> float:
    learned = sum(call.is_learned for call in calls)
    return sum(is_wrong(name, call) for call in calls) / max(1, learned)


def worst_missed(name: str, calls: Sequence[Call]) -> float:
    column = "human" if name == "labels" else "llm"
    given = Counter(call.message[column] for call in calls)
    missed = Counter(call.message[column] for call in calls if is_wrong(name, call))
    return max(missed[answer] / count for answer, count in given.items() if answer)


def skipped(calls: Sequence[Call]) -> float:
    return fmean(not call.is_asked for call in calls)


def reaction(name: str, calls: Sequence[Call]) -> tuple[int, int]:
    """Calls and wrong answers from the change until the next 1,000 calls are within the limit."""
    later = calls[CHANGE_AT:]
    starts = range(0, len(later), FLUSH_EVERY)
    calm = (start for start in starts if differing(name, later[start : start + 1000]) <= LIMIT)
    length = next(calm, len(later))
    return length, sum(is_wrong(name, call) for call in later[:length])


def spread(values: Sequence[float], shown: str = ".1%") -> str:
    return f"{fmean(values):{shown}} ({min(values):{shown}} to {max(values):{shown}})"


def report(name: str, runs: Sequence[Sequence[Call]], encoding_seconds: float) -> None:
    def each(figure: Callable[[Sequence[Call]], float], shown: str = ".1%") -> str:
        return spread([*map(figure, runs)], shown)

    def seconds(call: Call) -> float:
        waited = 0 if call.is_learned else int(call.message["latency_ms"]) / 1000
        return waited + encoding_seconds + call.seconds

    rates, messages = [differing(name, calls) for calls in runs], [c.message for c in runs[0]]
    worst = [worst_missed(name, calls) for calls in runs]
    in_both = sum(r <= LIMIT and w <= 4 * LIMIT for r, w in zip(rates, worst, strict=True))
    right = each(lambda calls: fmean(call.served == call.message["human"] for call in calls))
    dollars = each(
        lambda calls: sum(float(c.message["cost_usd"]) for c in calls if c.is_asked), ".4f"
    )
    at_the_end = each(lambda calls: skipped(calls[-2000:]))
    print(
        f"{name}, {len(runs)} seeds\n"
        f"  skipped {each(skipped)}; of the last 2,000, {at_the_end}\n"
        f"  differ {spread(rates, '.2%')}; the worst answer's misses {spread(worst)}\n"
        f"  within the limit in {sum(r <= LIMIT for r in rates)}, and within both in {in_both}\n"
        f"  wrong answers {each(lambda calls: sum(is_wrong(name, c) for c in calls), '.0f')}\n"
        f"  right {right}; the model alone {fmean(m['llm'] == m['human'] for m in messages):.1%}\n"
        f"  median seconds {each(lambda calls: median(map(seconds, calls)), '.3f')}; the model "
        f"alone {median(int(m['latency_ms']) for m in messages) / 1000:.3f}\n"
        f"  dollars {dollars}; the model alone {sum(float(m['cost_usd']) for m in messages):.4f}",
        flush=True,
    )
    if name in ("new-topics", "changed-mind"):
        lengths, wrong = zip(*(reaction(name, calls) for calls in runs), strict=True)
        print(f"  reacts after {spread(lengths, '.0f')} calls, {spread(wrong, '.0f')} wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("streams", nargs="*", help=f"Of {', '.join(STREAMS)}. By default, all.")
    parser.add_argument("--seeds", type=int, help="By default 20 for model, and else 4.")
    parser.add_argument("--chart", type=Path, help="Draws the stream `model`.")
    options = parser.parse_args()
    with options.file.open(encoding="utf-8", newline="") as file:
        messages = list(csv.DictReader(file))
    vectors, encoding_seconds = encoded([message["text"] for message in messages])
    print(f"{encoding_seconds * 1000:.1f} ms to encode a text")

    os.environ.update(OPENBLAS_NUM_THREADS="1", EITHERWAY_MODE="")  # Each seed has one core.
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in options.streams or STREAMS:
            seeds = range(options.seeds or (20 if name == "model" else 4))
            runs = list(pool.map(partial(run, name, messages, vectors), seeds))
            report(name, runs, encoding_seconds)
            if name == "model" and options.chart:
                skips = [[not call.is_asked for call in calls] for calls in runs]
                rate = fmean(differing(name, calls) for calls in runs)
                options.chart.write_text(stream_chart.svg(skips, rate), encoding="utf-8")


if __name__ == "__main__":
    main()
