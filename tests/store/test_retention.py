"""Automatic pruning trusts neither one process's clock nor its default retention."""

import json

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._store import deployments, replies
from eitherway._store.counts import DAY, HOUR
from eitherway._store.retention import Clock
from tests.support.decisions import days_ago, on_store, records, router
from tests.support.processes import eitherway, run, script_command

YEAR = 365 * DAY

SHIFTED_CALL = """
from eitherway._core import run
from eitherway._store.live.writer import LogWriter
from threading import Event
real, prune, pruned = time.time, LogWriter._prune, Event()
time.time = lambda: real() + {seconds}
run.time_ns = lambda: int(time.time() * 1e9)
LogWriter._prune = lambda self: prune(self) or pruned.set()
route("refund")
assert pruned.wait(30)
"""


@pytest.fixture
def call(tmp_path):
    """One call from a process whose clock is ahead. Gives its warnings once it has pruned."""

    def in_a_process(seconds=0, **variables):
        done = run(script_command(tmp_path, SHIFTED_CALL.format(seconds=seconds)), **variables)
        assert done.returncode == 0, done.stderr
        return done.stderr

    return in_a_process


def log_calls(*ages):
    for age in ages:
        with days_ago(age):
            outcome = (route := router())("refund")
        route.label(outcome.id, "other")
    assert ew.flush()
    runtime.replace().close()


def rows():
    names = ("labels", "replies", "spending")
    return on_store(lambda sql: [sql.read(f"SELECT count(*) FROM eitherway_{n}") for n in names])


@pytest.mark.parametrize("was_pruned_before", [True, False])
def test_processes_a_year_ahead_delete_nothing_and_warn(store, server, call, was_pruned_before):
    router(cache=3600, budget=ew.Budget(calls=10, per="day"))("help")
    log_calls(89, 0)
    if not was_pruned_before:  # As in a store that an older release wrote.
        on_store(lambda sql: sql.run("DELETE FROM eitherway_retention"))
    for _ in range(2):
        assert "Check your hosts' clocks" in call(YEAR)
    assert (len(records()), rows()) == (5, [[(2,)], [(1,)], [(1,)]])
    assert call() == ""
    assert json.loads(eitherway("prune", "--days", 1, "--json").stdout)["removed"] == 1


def test_pruning_catches_up_once_the_new_time_has_lasted(call):
    log_calls(88, 50)
    call(YEAR)
    call(YEAR + DAY)
    assert rows()[0] == [(1,)]


def test_a_store_that_a_process_ahead_created_is_safe_too(call):
    call(YEAR)
    log_calls(0)
    call(YEAR)
    assert rows()[0] == [(1,)]


def test_a_clock_that_was_never_set_does_not_stop_the_pruning(call):
    log_calls(0, 0)
    call(-30 * YEAR)
    log_calls(100)
    assert call() == ""
    assert rows()[0] == [(2,)]


@pytest.mark.parametrize(
    ("times", "lag"),
    [
        ([DAY * n for n in range(9)], 0),
        ([7 * DAY * n for n in range(4)], 0),
        ([31 * DAY * n + minute for n in range(4) for minute in (0, 60)], 0),
        ([YEAR + DAY * n for n in range(100)], 0),
        ([YEAR, 0] * 50 + [YEAR], YEAR),
        ([30 * DAY, 0] * 50 + [30 * DAY], 30 * DAY),
        ([YEAR, 2 * YEAR, 3 * YEAR], 3 * YEAR),
        ([YEAR + HOUR, YEAR] * 50, YEAR),
    ],
)
def test_how_far_the_store_s_clock_lags(times, lag):
    clock = Clock(start := 60 * YEAR, start, 0)
    for now in times:
        clock = clock.advanced(start + now)
    assert start + times[-1] - clock.trusted == lag


@pytest.mark.parametrize(("setting", "kept"), [("off", 3), ("365", 2), ("7", 1)])
def test_the_default_retention_gives_way_to_a_longer_one_that_was_set(store, call, setting, kept):
    ew.configure(retention_days="off")
    log_calls(400, 100, 1)
    call(EITHERWAY_RETENTION_DAYS=setting)
    call()
    assert rows()[0] == [(kept,)]


def test_what_was_stored_in_the_future_does_not_outrank_the_present(store, server):
    router(cache=3600, version="1")("help")
    assert ew.flush()
    on_store(lambda sql: sql.run("UPDATE eitherway_replies SET created_at = 4e9"))
    on_store(lambda sql: sql.run("UPDATE eitherway_deployments SET changed_at = 4e9"))
    router(version="2")("refund")
    (latest,) = (record for record in records() if record["version"] == "2")
    assert on_store(lambda sql: deployments.read(sql, "route")).basis == latest["basis"]
    ((key,),) = on_store(lambda sql: sql.read("SELECT key FROM eitherway_replies"))
    assert on_store(lambda sql: replies.find(sql, [key])) == []
