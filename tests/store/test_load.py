"""Huge records, and a server that hangs."""

import json
import os
import signal

import pytest

import eitherway as ew
from eitherway._store.db.errors import StoreError
from eitherway._store.live import record_queue, writer
from tests.support.decisions import on_store, records, router, store_mode, summaries
from tests.support.processes import eitherway, eventually, run, script_command


def test_with_the_store_away_huge_arguments_cannot_fill_memory(tmp_path):
    # Not `ru_maxrss`, which starts at the peak of the process that runs the tests.
    code = """
    import tracemalloc
    tracemalloc.start()
    for number in range(2000):
        route(f"refund {number}" + "x" * 2**20)
    print(tracemalloc.get_traced_memory()[1] >> 20)
    """
    (tmp_path / "home").write_text("a file is in the way")
    done = run(script_command(tmp_path, code))
    assert int(done.stdout) < 400  # Megabytes, of the 2,000 that were passed.
    assert "dropping records" in done.stderr


def test_huge_records_do_not_crowd_out_small_ones(home, monkeypatch):
    monkeypatch.setattr(record_queue, "MAX_BYTES", 2**20)
    home.write_text("a file is in the way")
    route = router()
    for _ in range(200):
        route("refund" + "x" * 100_000)
    small = route("refund")
    home.unlink()
    kept = records()
    assert kept[-1]["id"] == small.id
    assert json.loads(eitherway("stats", "--json").stdout)["dropped_records"] == 201 - len(kept) > 0


def test_batches_are_cut_by_bytes(store, monkeypatch):
    sizes = []

    def append(sql, batch, original=writer.append):
        sizes.append(sum(len(str(row.values)) for row in batch.rows))
        original(sql, batch)

    monkeypatch.setattr(writer, "append", append)
    route = router()
    for _ in range(40):
        route("refund" + "x" * 1_100_000)
    assert summaries()[0].calls == 40
    assert max(sizes) < 10 * 2**20


def test_a_batch_that_the_server_keeps_refusing_is_split(store, monkeypatch):
    def insert(sql, rows, original=writer.append.__globals__["_insert"]):
        if len(rows) > 20:
            raise StoreError(store, "invalid message length", "", "away")
        return original(sql, rows)

    monkeypatch.setattr("eitherway._store.appending._insert", insert)
    route = router()
    for _ in range(100):
        route("refund")
    assert (len(records()), summaries()[0].calls) == (100, 100)


@pytest.mark.parametrize("hung", ["the writer's", "every"])
def test_hung_backends_are_given_up_on(postgres, server, caplog, hung):
    ew.configure(store=postgres.new_database())
    route = router()
    # The writer prunes after its first write, and a prune that times out gives no warning.
    for _ in range(2):
        route("refund")
        assert ew.flush()
    ours = "datname = current_database() AND pid <> pg_backend_pid()"
    if hung == "the writer's":
        ours += " AND query NOT LIKE '%eitherway_modes%'"
    backends = on_store(lambda sql: sql.read(f"SELECT pid FROM pg_stat_activity WHERE {ours}"))
    assert backends
    try:
        for (pid,) in backends:
            os.kill(pid, signal.SIGSTOP)
        ids = {route("refund").id for _ in range(100)}
        store_mode("route", "rule")
        eventually(lambda: route("refund").reason == "mode")
        assert ids < {record["id"] for record in records()}
        assert "did not reply" in caplog.text
    finally:
        for (pid,) in backends:
            os.kill(pid, signal.SIGCONT)
