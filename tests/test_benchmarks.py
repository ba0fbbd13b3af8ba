"""The benchmarks that write through the store's private code still can."""

import sqlite3
from contextlib import closing

from benchmarks import scale, search
from eitherway._store.db.connection import with_store


def count(file, table):
    with closing(sqlite3.connect(file)) as log:
        return log.execute(f"SELECT count(*) FROM eitherway_{table}").fetchone()[0]


def test_scale_fills_a_store(monkeypatch, tmp_path):
    monkeypatch.setattr(scale, "RECORDS", 200)
    monkeypatch.setattr(scale, "BATCH", 100)
    scale.fill(file := tmp_path / "log.db")
    assert [count(file, table) for table in ("records", "overrides")] == [200, 2]


def test_search_fills_a_store(monkeypatch, tmp_path):
    monkeypatch.setattr(search, "RECORDS", 200)
    monkeypatch.setattr(search, "ORIGINALS", 100)
    with_store(file := tmp_path / "log.db", search.fill)
    assert count(file, "records") == 200
