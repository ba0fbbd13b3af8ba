"""A million records on each database: every page, `stats`, and the memory of `export`."""

import compileall
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import eitherway
from eitherway._base.settings import Location
from eitherway._core.outcome import new_id
from eitherway._store import feedback
from eitherway._store.appending import Batch, append
from eitherway._store.db.connection import Connection, with_store
from eitherway._store.deployments import Deployment
from eitherway._store.record import ModelPart, Origin, Record, to_row
from tests.support.postgres import Postgres

RECORDS = 1_000_000
DAYS = 89
VERDICTS = ("rule", "model", "neither")
LABELS = ["billing"] * 8 + ["other", "sales"]
BASIS = "0123456789ab-0123456789ab"
DECISIONS = ["route"] * 6 + ["workout"] * 2 + ["brief", "compose"]
BATCH = 5000
# All but the first three match few records or none, and so must look through them all.
SEARCHES = (
    *("", "decision=route&rule=rule-3&reason=timeout", "only=served_wrong"),
    *("tag=user_id=1234", "tag=user_id=none", "decision=route&tag=user_id=none"),
    *("reason=refused", "model=openai:none", "label=none", "decision=route&answer=none"),
    "decision=brief&only=overridden&only=fell_back&label=sales",
)
EITHERWAY = [sys.executable, "-m", "eitherway"]


def made_up(at: float, chance: random.Random) -> Record:
    """Two calls in five go to the model. Of those, 5% fail and a quarter differ."""
    part, reason, elapsed = None, "sure", chance.lognormvariate(-11, 0.5)
    if chance.random() < 0.4:
        elapsed = chance.lognormvariate(-0.5, 0.5)
        reason = "timeout" if chance.random() < 0.05 else "unsure"
        answered, agrees = reason == "unsure", chance.random() > 0.25
        result = "answered" if answered else reason
        part = dict.fromkeys(ModelPart.__annotations__) | {
            "model": "openai:gpt-6-luna",
            "llm_result": result,
            "llm_elapsed": elapsed,
            "calls": 1,
            "input_tokens": 400,
            "output_tokens": 8,
            "attempts": [{"started": 0.0, "elapsed": elapsed, "result": result}],
        }
        if answered:
            part.update(llm_value="billing" if agrees else "other", agrees=agrees, surface=False)
        else:
            part.update(detail="No answer within 2 s.")
    name = chance.choice(DECISIONS)
    deployment = Deployment(name, BASIS, "openai:gpt-6-luna", 0.0, True, '{"type": "string"}')
    origin = dict.fromkeys(Origin.__annotations__)
    record = Record(
        origin=origin
        | {"decision": name, "mode": "auto", "basis": BASIS, "deployment": deployment},
        id=new_id(int(at * 1e9)),
        created_at=at,
        source="llm" if reason == "unsure" else "rule",
        reason=reason,
        rule=f"rule-{chance.randrange(12)}",
        trust="unsure" if part else "sure",
        score=chance.random(),
        elapsed=elapsed,
        compare_chance=float(bool(part)),
        input={"text": "I still have not received my new card, and I ordered it over a week ago."},
        rule_value="billing",
        tags={"user_id": chance.randrange(10_000)},
    )
    return record | {"model_part": part} if part else record


def fill(store: Location) -> str:
    """Through the writer's code, with 10% labelled, 1% overridden and 5% of divergences judged."""
    chance, start = random.Random(1), time.time() - DAYS * 86400
    with contextlib.closing(Connection(store)) as connection, connection.use() as sql:
        for first in range(0, RECORDS, BATCH):
            times = (start + n * DAYS * 86400 / RECORDS for n in range(first, first + BATCH))
            records = [made_up(at, chance) for at in times]
            append(sql, Batch("benchmark", first, [*map(to_row, records)], 0))
            calls = [(r["id"], r["origin"]["decision"], r["created_at"]) for r in records]
            for name in set(DECISIONS):
                ids = (one for one, decision, _ in calls[::10] if decision == name)
                labels = {one: json.dumps(chance.choice(LABELS)) for one in ids}
                feedback.add_labels(sql, name, labels)
            with sql.transaction():
                columns = ("record_id", "decision", "created_at", "value")
                overrides = [(*call, '"sales"') for call in calls[::100]]
                sql.insert("eitherway_overrides", columns, overrides, "DO NOTHING")
                for record in records[::20]:
                    feedback.set_verdict(sql, record["id"], chance.choice(VERDICTS))
        if sql.driver.dialect != "sqlite":
            sql.run("VACUUM ANALYZE")  # Or else autovacuum catches up while the pages are timed.
    return records[0]["id"]


@contextlib.contextmanager
def console() -> Iterator[str]:
    command = [*EITHERWAY, "console", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()


def timed(name: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    print(f"  {name:<62}{statistics.median(seconds):.2f} s, at worst {max(seconds):.2f} s")


def fetch(url: str) -> None:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
        page.read()


def export(*options: str) -> None:
    """In a process that reports its own peak, which a child's usage would mix up with ours."""
    code = (
        "import atexit, runpy; atexit.register(lambda: print("
        "*[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line]));"
        "runpy.run_module('eitherway', run_name='__main__')"
    )
    command = [sys.executable, "-c", code, "export", "-o", os.devnull, "--json", *options]
    *report, kilobytes = subprocess.check_output(command, text=True).splitlines()
    records = json.loads("".join(report))["records"]
    print(f"  export of {records:>9,} records: at most {int(kilobytes) >> 10} MB")


def label(store: Location) -> None:
    query = "SELECT id FROM eitherway_records WHERE decision = 'route' LIMIT 100000"
    ids = with_store(store, lambda sql: sql.read(query))
    files = {
        "id": "".join(f"{record_id},billing\n" for (record_id,) in ids),
        "user_id": "".join(f"{number % 1700},billing\n" for number in range(100_000)),
    }
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        for key, rows in files.items():
            Path(file.name).write_text(f"{key},label\n{rows}")
            by = [] if key == "id" else ["--by", key]
            command = [*EITHERWAY, "label", "route", file.name, *by]
            timed(
                f"eitherway label, 100,000 rows by {key}", partial(subprocess.check_output, command)
            )


def measure(name: str, store: Location, url: str) -> None:
    print(name)
    os.environ["EITHERWAY_STORE"] = url
    some_id = fill(store)
    with console() as base:
        for page in (
            *(f"/?period={period}" for period in ("24h", "90d")),
            "/decision?name=route&period=90d",
            "/divergences",
            "/divergences?decision=brief&rule=rule-3&verdict=neither",
            f"/records/{some_id}",
            *(f"/calls?{search}" for search in SEARCHES),
        ):
            timed(page, partial(fetch, base + page))
    for arguments in (["--version"], ["stats"], ["stats", "--since", "45d"]):
        timed(
            " ".join(["eitherway", *arguments]),
            partial(subprocess.check_output, EITHERWAY + arguments),
        )
    label(store)
    export("--since", "1d")
    export()


def on_both_databases(measure: Callable[[str, Location, str], None]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "log.db"
        measure("SQLite", file, f"sqlite:///{file}")
    with Postgres() as server:
        url = server.new_database()
        measure("PostgreSQL", url, url)


def main() -> None:
    compileall.compile_dir(eitherway.__path__[0], quiet=1)  # As an installer would have.
    on_both_databases(measure)


if __name__ == "__main__":
    main()
