"""A small model, a large one, and the two as a list, on real messages and real servers.

    python -m benchmarks.cascade banking77_deepseek.csv SMALL_URL LARGE_URL

The URLs are the `/v1` of two llama.cpp servers. The file needs `split`, `text` and `human`.
"""

import argparse
import csv
import random
import statistics
from pathlib import Path
from typing import Any, Literal, get_args

import eitherway as ew
from eitherway._statistics.intervals import wilson_interval

MESSAGES = 200

# Eight of the 77, on eight topics: a prompt with all of them is past what models this small can do.
Intent = Literal[
    "age_limit", "card_arrival", "change_pin", "exchange_rate", "lost_or_stolen_phone",
    "request_refund", "terminate_account", "top_up_failed",
]  # fmt: skip


@ew.decision(prompt="Name the intent of this message to a bank.", deadline=120)
def route(text: str) -> Intent | None:
    return None


def measure(name: str, models: list[ew.Model], rows: list[dict[str, str]]) -> None:
    decide = route.using(model=models)
    decide("Hello")  # The servers read the instructions once.
    outcomes: list[ew.Outcome[Any]] = [decide(row["text"]) for row in rows]
    right = sum(o.value == row["human"] for o, row in zip(outcomes, rows, strict=True))
    low, high = wilson_interval(right, len(rows))
    by_small = sum(outcome.model == "openai:small" for outcome in outcomes)
    print(
        f"{name:<24}right {right / len(rows):.1%} ({low:.0%} to {high:.0%})   "
        f"{statistics.fmean(outcome.elapsed for outcome in outcomes):.2f} s a call   "
        f"small answered {by_small}   fell back {sum(o.fell_back for o in outcomes)}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=Path)
    parser.add_argument("small_url")
    parser.add_argument("large_url")
    parser.add_argument("--min-confidence", type=float, default=0.01)
    options = parser.parse_args()
    with options.messages.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    rows = random.Random(0).sample([r for r in rows if r["human"] in get_args(Intent)], MESSAGES)

    def model(name: str, url: str, limit: float | None = None) -> ew.Model:
        greedy = {"temperature": 0}
        return ew.Model(f"openai:{name}", base_url=url, min_confidence=limit, extra_body=greedy)

    ew.configure(store="off")
    large = model("large", options.large_url)
    measure("Small", [model("small", options.small_url)], rows)
    measure("Large", [large], rows)
    small = model("small", options.small_url, options.min_confidence)
    measure(f"Both, at {options.min_confidence}", [small, large], rows)


if __name__ == "__main__":
    main()
