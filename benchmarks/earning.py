"""How many calls a learned rule and earning rules skip, on recorded answers to real messages.

    python -m benchmarks.earning banking77_deepseek.csv

The file is as for `benchmarks.server --replay`, with a column `split` too. Where the model's answer
was not on the list, a skipped call counts as differing from it.
"""

import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import eitherway as ew
from benchmarks import server
from eitherway._base.rng import generator
from examples import triage

SEEDS = range(5)
LIMIT, AUDIT, FEW = 0.05, 0.05, 2400
PROMPT = "Name the intent of this message to a bank's support team."

Message = dict[str, str]


def command(*arguments: object) -> Any:
    line = [sys.executable, "-m", "eitherway", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)


@ew.decision(prompt=PROMPT)
def no_rule(text: str) -> triage.Intent | None:
    return None


def learn_from(messages: Sequence[Message], folder: Path) -> tuple[Any, str]:
    """Log the messages' answers in a store of their own, and learn a file from them."""
    store = Path(tempfile.mkdtemp(dir=folder))
    os.environ["EITHERWAY_STORE"] = f"sqlite:///{store}/log.db"
    for message in messages:
        no_rule(message["text"])
    ew.flush()
    file, started = store / "intent.learned", time.perf_counter()
    command("learn", "no_rule", "--max-disagreement", LIMIT, "-o", file)
    took = f"learned in {time.perf_counter() - started:.0f} s, {file.stat().st_size / 1e6:.1f} MB"
    return ew.learned(file), took


def learn_and_judge(train: Sequence[Message], test: Sequence[Message], folder: Path) -> None:
    few = [random.Random(seed).sample(train, FEW) for seed in range(10)]
    for messages in (train, *few):
        guess, took = learn_from(messages, folder)
        guesses = [(guess(message["text"]), message) for message in test]
        sure = [ruling.value != message["llm"] for ruling, message in guesses if ruling.sure]
        right = sum((r.value if r.sure else m["llm"]) == m["human"] for r, m in guesses)
        print(
            f"{len(messages):,} answers, {took}: skips {skipped(len(sure), len(test))}; "
            f"{sum(sure) / max(1, len(sure)):.2%} of those differ; {right / len(test):.1%} of all "
            "answers match the human label",
            flush=True,
        )


def skipped(calls: int, of: int) -> str:
    return f"{calls / of:.1%} of {of:,} ({calls * (1 - AUDIT) / of:.1%} after audits)"


def keywords(text: str) -> ew.Ruling[triage.Intent | None]:
    for name, pattern, intent in triage.SURE + triage.GUESSES:
        if re.search(pattern, text, re.IGNORECASE):
            return ew.unsure(intent, rule=name)
    return ew.unsure(None, rule="no-keyword")


def earn_from_cold(messages: Sequence[Message], seed: int) -> None:
    name = f"keywords-{seed}"
    route = ew.decision(prompt=PROMPT, max_disagreement=LIMIT, audit=AUDIT, name=name)(keywords)
    generator.seed(seed)
    skips, differing = Counter[str](), Counter[str]()
    for message in random.Random(seed).sample(messages, len(messages)):
        if (outcome := route(message["text"])).reason == "earned":
            skips[outcome.rule] += 1
            differing[outcome.rule] += outcome.value != message["llm"]
    ew.flush()
    (figures,) = command("stats", name)["decisions"]
    total, wrong, calls = skips.total(), differing.total(), len(messages)
    demotions = sum(change["standing"] == "unsure" for change in figures["standing_changes"])
    print(
        f"seed {seed}: skips {total / calls:.1%} of {calls:,} "
        f"({(total - figures['audited']) / calls:.1%} after audits); {wrong} of {total} differ "
        f"({wrong / total:.2%}); {demotions} demotions\n  "
        + ", ".join(f"{rule} {differing[rule]}/{skips[rule]}" for rule in sorted(skips))
    )


def main() -> None:
    with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
        messages = list(csv.DictReader(file))
    train, test = ([m for m in messages if m["split"] == split] for split in ("train", "test"))
    with (
        tempfile.TemporaryDirectory() as folder,
        server.running("--replay", sys.argv[1], "--at-once") as url,
    ):
        os.environ["EITHERWAY_MODE"] = ""
        ew.configure(model=ew.Model("openai:deepseek", base_url=url, api_key="none"))
        learn_and_judge(train, test, Path(folder))
        answers = [(keywords(message["text"]), message["llm"]) for message in messages]
        for rule, calls in Counter(ruling.rule for ruling, _ in answers).most_common():
            wrong = sum(ruling.value != llm for ruling, llm in answers if ruling.rule == rule)
            print(f"{rule}: differs on {wrong / calls:.1%} of {calls:,}")
        for seed in SEEDS:
            earn_from_cold(messages, seed)


if __name__ == "__main__":
    main()
