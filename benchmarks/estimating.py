"""What `eitherway estimate` says of the real messages, and its time and memory by the file's size.

    python -m benchmarks.estimating banking77_deepseek.csv

Set its figure beside the last 2,000 calls of `benchmarks.learning`. The longest file is the real
rows over and over, so only its time and memory mean anything.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import chain, cycle, islice
from pathlib import Path


def main(messages: str) -> None:
    with Path(messages).open(encoding="utf-8", newline="") as file:
        rows = [(row["text"], row["llm"]) for row in csv.DictReader(file)]
    with tempfile.TemporaryDirectory() as folder:
        for count in (len(rows), 10_000, 1_000_000):
            with (past := Path(folder, "past.csv")).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(chain([("text", "llm")], islice(cycle(rows), count)))
            command = ["-m", "eitherway", "estimate", str(past), "--answer", "llm", "--json"]
            started = time.perf_counter()
            with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as process:
                found = json.load(process.stdout)
                usage = os.wait4(process.pid, 0)[2]
            print(
                f"{count:>9,} rows: skipped {found['skipped']:.1%}, differ {found['differ']:.1%}, "
                f"in {time.perf_counter() - started:.0f} s and {usage.ru_maxrss // 1024} MB",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
