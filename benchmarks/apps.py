"""A compose match beside SQLite's full-text search, and a coach import beside a bare one."""

import contextlib
import csv
import json
import random
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median, quantiles

import eitherway as ew
from eitherway.apps import coach, compose
from eitherway.apps.compose._corpus import library
from eitherway.apps.compose._evaluation import HELD_OUT, read_cases

CHUNKS, ROWS = 10_000, 100_000


def milliseconds(work: Callable[[str], object], intents: Iterable[str]) -> list[float]:
    times = []
    for intent in list(intents) * 3:
        started = time.perf_counter()
        work(intent)
        times.append((time.perf_counter() - started) * 1000)
    return times


def grow_the_corpus() -> None:
    """Copies of the shipped chunks, so that every word has a hundred times the entries to weigh."""
    chunks = [e for e in library.shipped_entries().values() if e.kind in ("panel", "block")]
    copies = [
        (chunk := chunks[n % len(chunks)]).model_copy(update={"id": f"{chunk.id}-v{n}"})
        for n in range(CHUNKS)
    ]
    library.write_harvested(library.harvest_file(), library.Harvested(folders={"copies": copies}))


def time_matches(engine: str) -> None:
    entries = library.current_library().entries.values()
    asked = [case.intent for case in read_cases(HELD_OUT)]
    matched = [intent for intent in asked if compose.generate(intent, engine=engine)["match"]]
    with contextlib.closing(sqlite3.connect(":memory:")) as peer:
        peer.execute("CREATE VIRTUAL TABLE corpus USING fts5(words, tokenize = porter)")
        rows = [[" ".join([e.id, e.description, *e.names, *e.keywords])] for e in entries]
        peer.executemany("INSERT INTO corpus VALUES (?)", rows)

        def full_text(intent: str) -> object:
            query = " OR ".join(map(json.dumps, intent.replace('"', " ").split()))
            sql = "SELECT rowid FROM corpus WHERE corpus MATCH ? ORDER BY rank LIMIT 30"
            return peer.execute(sql, [query]).fetchall()

        theirs = milliseconds(full_text, matched)
    ours = milliseconds(lambda intent: compose.generate(intent, engine=engine), matched)
    print(
        f"{engine}, {len(entries):,} entries, {len(matched)} matches: "
        f"median {median(ours):.1f} ms, "
        f"p95 {quantiles(ours, n=20)[-1]:.1f} ms; {median(ours) / median(theirs):.1f} times FTS5"
    )


def time_drafts() -> None:
    asked = [case.intent for case in read_cases(HELD_OUT)]
    drafted = [intent for intent in asked if compose.generate(intent)["draft"]]
    ours = milliseconds(compose.generate, drafted)
    p95 = quantiles(ours, n=20)[-1]
    print(f"{len(drafted)} drafts: median {median(ours):.1f} ms, p95 {p95:.1f} ms")


def time_an_import(folder: Path) -> None:
    file, dice = folder / "strong.csv", random.Random(0)
    names = ("Squat (Barbell)", "Bench Press (Barbell)", "Deadlift (Barbell)", "Curl")
    with file.open("w") as opened:
        opened.write("Date,Exercise Name,Set Order,Weight,Reps\n")
        for n in range(ROWS):
            day = datetime(2012, 1, 2, 18) + timedelta(days=n // 20)
            weight, reps = dice.randint(30, 40) * 2.5, dice.randint(3, 8)
            opened.write(f"{day},{names[n // 5 % 4]},{n % 5 + 1},{weight},{reps}\n")
    started = time.perf_counter()
    with contextlib.closing(sqlite3.connect(folder / "bare.db")) as peer, peer, file.open() as rows:
        peer.execute("CREATE TABLE sets (at, exercise, place, weight, reps)")
        peer.executemany("INSERT INTO sets VALUES (?, ?, ?, ?, ?)", csv.reader(rows))
    between = time.perf_counter()
    coach.import_log(file, unit="kg")
    ours, theirs = time.perf_counter() - between, between - started
    print(f"coach import, {ROWS:,} rows: {ours:.1f} s; {ours / theirs:.0f} times a bare insert")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ew.configure(home=folder, store=f"sqlite:///{folder}/log.db", mode="rule")
        time_drafts()
        for prepare in (library.shipped_entries, grow_the_corpus):
            prepare()
            for engine in ("zettel", "chunk-zettel"):
                time_matches(engine)
        time_an_import(Path(folder))
        ew.flush()


if __name__ == "__main__":
    main()
