"""Times a served module's pages on a million rows: `python -m benchmarks.admin`."""

import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median
from time import perf_counter

from fastapi.testclient import TestClient

from eitherway.apps import modgen
from eitherway.apps.modgen._serve.app import create_app
from tests.support.postgres import Postgres, programs

SCRIPT = """
CREATE TABLE customer (id integer PRIMARY KEY, name varchar(40));
CREATE TABLE invoice (id integer PRIMARY KEY, customer_id integer NOT NULL REFERENCES customer (id),
    city varchar(40), street varchar(60), issued date, total numeric(9, 2));
INSERT INTO customer WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
SELECT i, 'Customer number ' || i FROM n;
INSERT INTO invoice SELECT a.id * 1000 + b.id, a.id, 'Town ' || b.id, b.id || ' Long Street',
    '2026-01-31', b.id FROM customer a, customer b;
ANALYZE;
"""
PAGES = {
    "A list": "invoice/list",
    "Its last page": "invoice/list?page=40000",
    "Sorted": "invoice/list?sort=city__desc",
    "Filtered": "invoice/list?by__customer=row[7]&from__issued=2026-01-01",
    "A search by key": "invoice/list?q=Invoice 500100",
    "A common word": "invoice/list?q=street",
    "A word that no row has": "invoice/list?q=zebra",
    "A number that no row has": "invoice/list?q=987654321",
    "A row with its children": "customer/detail?pk=row[7]",
    "A blocked delete": "customer/delete?pk=row[7]",
    "A picker": "_api/invoice/relation-lookup",
}


def measure(url: str, folder: Path) -> None:
    modgen.build(url, folder, mode="platform_elements")
    client = TestClient(create_app(folder, url))
    for name, path in PAGES.items():
        seconds = []
        for _ in range(3):
            started = perf_counter()
            client.get(f"/module/{path}").raise_for_status()
            seconds.append(perf_counter() - started)
        print(f"{folder.name:9} {name:26} {median(seconds):.2f} s", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        with closing(sqlite3.connect(f"{folder}/shop.db")) as db:
            db.executescript(SCRIPT)
        measure(f"sqlite:///{folder}/shop.db", Path(folder, "sqlite"))
        url = server.new_database()
        subprocess.run([programs() / "psql", "-q", url], input=SCRIPT, text=True, check=True)
        measure(url, Path(folder, "postgres"))


if __name__ == "__main__":
    main()
