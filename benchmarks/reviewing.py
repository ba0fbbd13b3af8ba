"""What reviewing buys under `learn="both"`, with the human label as the reviewer.

    python -m benchmarks.reviewing FOLDER [CASE ...] [--seeds N]

The folder is as for `benchmarks.decisions`. A run makes 3,000 calls, reviews in batches of 25, and
is then judged on the other calls, during which it goes on learning from the model.
"""

import argparse
import contextlib
import csv
import os
import sqlite3
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, Literal, NamedTuple

import eitherway as ew
from benchmarks import summary_chart
from benchmarks.learning import encoded, remembering, spread
from eitherway._base import settings
from eitherway._base.rng import generator
from eitherway._review.progress import progress
from examples.triage import Intent

FIRST, BATCH, FLUSH_EVERY, AUDIT = 3000, 25, 250, 0.05
CASES = {"0": 0, "300": 300, "1000": 1000, "agreeing": 300, "careless": 300, "politeness": 300}
"""With the number of reviews. `agreeing` labels are the model's; `careless` ones err one in ten."""


class Row(NamedTuple):
    text: str
    model: str
    right: str


def rows_of(case: str, folder: Path) -> list[Row]:
    name = "politeness_gpt4o" if case == "politeness" else "banking77_deepseek"
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    if case == "politeness":
        names = {"0": "impolite", "1": "polite"}
        return [Row(r["Text"], r["Prediction_gpt-4o"], names[r["Prediction_human"]]) for r in rows]
    if case == "agreeing":
        return [Row(row["text"], row["llm"], row["llm"]) for row in rows if row["llm"]]
    return [Row(row["text"], row["llm"], row["human"]) for row in rows]


def call(decision: Any, rows: Sequence[Row]) -> list[ew.Outcome]:
    outcomes = []
    for number, row in enumerate(rows):
        with ew.testing.force_answer(row.model):
            outcomes.append(decision(row.text))
        if number % FLUSH_EVERY == 0:
            ew.flush()
    ew.flush()
    return outcomes


def run(case: str, rows: Sequence[Row], vectors: dict, seed: int) -> tuple[float, ...]:
    def decide(text: str) -> None:
        return None

    kind = Literal["polite", "impolite"] if case == "politeness" else Intent
    decide.__annotations__["return"] = kind | None
    decision = ew.decision(prompt="Decide.", learn="both")(decide)
    rows, right = (chance := Random(seed)).sample(rows, len(rows)), {r.text: r.right for r in rows}
    generator.seed(seed)
    with tempfile.TemporaryDirectory() as folder, remembering(vectors):
        ew.configure(store=f"sqlite:///{folder}/log.db")
        call(decision, rows[:FIRST])
        for _ in range(CASES[case] // BATCH):
            for one in decision.to_review(BATCH):
                slips = case == "careless" and chance.random() < 0.1
                decision.label(
                    one.id, chance.choice(rows).right if slips else right[one.input["text"]]
                )
        points = progress(settings.current().store, "decide").points
        shown = points[-1].corrected if CASES[case] else None
        ew.flush()
        later = [*zip(call(decision, rows[FIRST:]), rows[FIRST:], strict=True)]
        with contextlib.closing(sqlite3.connect(f"{folder}/log.db")) as log:
            query = "SELECT avg(agrees IS NOT 1) FROM eitherway_records WHERE id >= ? AND "
            audits = "reason = 'learned' AND llm_result IS NOT NULL"
            (differ,) = log.execute(query + audits, [later[0][0].id]).fetchone()
        ew.configure(store="off")
    accuracy = fmean(outcome.value == row.right for outcome, row in later)
    asked = [(outcome, row) for outcome, row in later if outcome.reason != "learned"]
    by_correcting = sum((o.value == row.right) - (row.model == row.right) for o, row in asked)
    return (
        accuracy,
        fmean(row.model == row.right for _, row in later),
        by_correcting / len(later),
        (1 - len(asked) / len(later)) * (1 - AUDIT),
        differ or 0,
        shown.share if shown else 0,
        bool(shown and shown.low <= accuracy <= shown.high),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=[*CASES])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="Draws the cases 0 and 300.")
    options, vectors, means = parser.parse_args(), {}, {}
    os.environ.update(OPENBLAS_NUM_THREADS="1", EITHERWAY_MODE="")  # Each seed has one core.
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        for case in options.cases:
            rows = rows_of(case, options.folder)
            if new := [row.text for row in rows if row.text not in vectors]:
                vectors |= encoded(new)[0]
            runs = pool.map(partial(run, case, rows, vectors), range(options.seeds))
            *shares, held = zip(*runs, strict=True)
            right, alone, gained, skipped, differ, shown = map(spread, shares)
            print(
                f"{case}: right {right}, the model alone {alone}, gained by correcting {gained}, "
                f"skipped {skipped}, audits that differ {differ}; "
                f"the page said {shown}, and its interval held in {sum(held)} of {len(held)}",
                flush=True,
            )
            means[case] = [*map(fmean, shares)]
    if options.chart:
        bars = {"The model alone": (means["0"][1], 1.0)}
        for name, case in (("With learning", "0"), ("After 300 reviews", "300")):
            bars[name] = (means[case][0], 1 - means[case][3])
        calls = len(rows_of("0", options.folder)) - FIRST
        options.chart.write_text(summary_chart.svg(bars, calls), encoding="utf-8")


if __name__ == "__main__":
    main()
