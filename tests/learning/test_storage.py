"""A learner in the store: across processes, restarts and removals."""

import html
import json
import re
import threading
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import eitherway as ew
from eitherway._console.app import create_app
from eitherway._core import runtime
from eitherway._learning import refit
from eitherway._store import learners
from tests.support.decisions import days_ago, on_store, records, router
from tests.support.processes import ROOT, eitherway, eventually, run_quietly
from tests.support.server import answer
from tests.support.tickets import feed, knowing, learned_share, taught, tickets, topic_of


def state():
    return on_store(lambda sql: learners.of_decision(sql, "route"))[0]


def fits():
    return on_store(lambda sql: sql.read("SELECT data FROM eitherway_fits"))


@pytest.fixture
def held_fit(monkeypatch):
    """Holds each fit after it has read its examples. Gives those, and the gate."""
    seen, gate, fit = [], threading.Event(), refit.fit

    def held(examples, fields, limits, encoder, track, previous):
        seen.append(examples)
        for _ in track(iter(lambda: gate.wait(0.01), True)):
            pass
        return fit(examples, fields, limits, encoder, track, previous)

    monkeypatch.setattr(refit, "fit", held)
    yield seen, gate
    gate.set()


def test_a_restart_loses_nothing(store, server):
    route = taught(server)
    fitted = state().fitted
    runtime.replace().close()
    assert ew.flush()
    assert (learned_share(route) > 0.5, state().fitted) == (True, fitted)


def test_it_fits_with_no_flush_and_no_call_waits_for_that(server, held_fit):
    (seen, gate), route = held_fit, router(learn="model", deadline=1)
    server.replies(knowing)
    for text in tickets(150):
        route(text)
    eventually(lambda: seen)
    assert route("help my crash").source == "llm"
    assert not ew.flush(timeout=0.1)
    gate.set()
    seeds = iter(range(1, 1000))
    eventually(lambda: learned_share(route, next(seeds)))


def test_one_process_fits_and_the_others_pick_it_up(store, server, held_fit):
    (seen, gate), route = held_fit, router(learn="model")
    server.replies(knowing)
    for text in tickets(150):
        route(text)
    eventually(lambda: ew.flush(timeout=0.1) is None or seen)
    first = runtime.replace()  # It goes on running, as another process would.
    try:
        assert not ew.flush(timeout=0.5)
        gate.set()
        assert ew.flush()
        assert (len(seen), learned_share(route) > 0.5) == (1, True)
    finally:
        first.close()


def test_the_lease_of_a_killed_process_lapses(server, monkeypatch):
    server.replies(knowing)
    feed(route := router(learn="model"), 1)
    monkeypatch.setattr(learners, "_LEASE_SECONDS", 0.5)
    before = state()
    dead = on_store(lambda sql: learners.take_lease(sql, before, 0))
    feed(route, 150)
    assert learned_share(route) > 0.5
    assert not on_store(lambda sql: learners.save_fit(sql, dead, learners.Fitted(), b"late", []))


def test_forget_reaches_the_store_and_memory(store, server):
    route = router(learn="model")
    server.replies(knowing)
    route.using(tags={"user": 7})("my secret crash")
    feed(route, 150)
    examples = state().fitted.examples
    assert eitherway("forget", "--tag", "user=7").returncode == 0
    assert fits() == [] or state().fitted.examples == examples - 1
    assert ew.flush()
    assert (state().fitted.examples, learned_share(route) > 0.5) == (examples - 1, True)
    eitherway("prune", "--days", 0)
    assert (ew.flush(), fits(), learned_share(route)) == (True, [], 0)


def test_a_fit_that_read_a_forgotten_record_is_not_saved(server, held_fit):
    (seen, gate), route = held_fit, router(learn="model")
    server.replies(knowing)
    for text in ("my secret crash", *tickets(150)):
        route.using(tags={"secret": "secret" in text})(text)
    eventually(lambda: ew.flush(timeout=0.1) is None or seen)
    eitherway("forget", "--tag", "secret=true")
    gate.set()
    assert ew.flush()
    assert ["secret" in examples[0].features.texts["text"] for examples in seen] == [True, False]


def test_it_learns_and_guesses_from_what_redact_left(server, held_fit):
    (seen, gate), secret = held_fit, "my name is Secret Secretson of Secret Street " * 5
    gate.set()

    def redact(record):
        return record | {"input": {"text": record["input"]["text"].removeprefix(secret)}}

    server.replies(knowing)
    route = router(learn="model", redact=redact)
    feed(lambda text: route(secret + text), 150)
    assert not any("Secret" in example.features.texts["text"] for example in seen[0])
    assert learned_share(lambda text: route(secret + text)) > 0.5


def test_a_fit_keeps_clear_of_pruning_and_within_its_cap(server, monkeypatch):
    server.replies(knowing)
    route = router(learn="model")
    with days_ago(85):
        feed(route, 100, seed=1)
    assert fits() == []
    monkeypatch.setattr(refit, "MAX_EXAMPLES", 120)
    feed(route, 150)
    eitherway("prune", "--days", 80)
    assert (len(fits()), state().fitted.examples) == (1, 120)


def test_a_damaged_fit_is_made_again(server):
    route = taught(server)
    runtime.replace().close()
    on_store(lambda sql: sql.run("UPDATE eitherway_fits SET data = ?", b"PK damaged"))
    assert ew.flush()
    assert learned_share(route) > 0.5


def test_a_missing_encoder_costs_only_the_skips(server, monkeypatch, caplog):
    monkeypatch.setenv("EITHERWAY_ENCODER", "/no/such/folder")
    assert learned_share(taught(server)) == 0
    assert "EITHERWAY_ENCODER" in caplog.text
    assert "/no/such/folder" in eitherway("stats").stdout


@pytest.mark.parametrize("prelude", ["", "from gevent import monkey; monkey.patch_all()"])
def test_the_real_encoder_across_a_fork_and_an_exit_in_mid_fit(server, tmp_path, prelude):
    server.replies(knowing)
    code = f"""
    {prelude}
    from tests.support.tickets import feed, learned_share, router, tickets
    route = router(learn="model", name="tickets")
    feed(route, 150)
    print(learned_share(route) > 0.5, flush=True)
    for text in tickets(100, seed=5):
        route.using(mode="llm")(text)
    ew.flush(timeout=0.2)
    if not os.fork():
        print(ew.flush(), learned_share(route) > 0.5, flush=True)
        sys.exit()
    os.wait()
    for text in tickets(100, seed=6):
        route.using(mode="llm")(text)
    ew.flush(timeout=0.2)
    """
    if prelude:  # It has to patch before anything is imported.
        (tmp_path / "sitecustomize.py").write_text(prelude)
    found = run_quietly(tmp_path, code, EITHERWAY_ENCODER="", PYTHONPATH=f"{ROOT}:{tmp_path}")
    assert found == "True\nTrue True\n"
    assert on_store(lambda sql: learners.of_decision(sql, "tickets"))[0].leased_until == 0


def test_a_trial_uses_it_and_replay_uses_its_calls(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app.py").write_text(
        "from tests.support.decisions import router\nroute = router(learn='model')\n"
    )
    learned = 20 * learned_share(taught(server))
    assert ew.flush()
    replayed = json.loads(eitherway("replay", "app.py:route", "--json").stdout)
    logged = eitherway("export").stdout.splitlines()
    assert (replayed["changed"], replayed["records"]) == (0, len(logged))
    before, stored = len(server.requests), state()
    assert eitherway("trial", "app.py:route").returncode == 0
    assert (learned > 10, len(server.requests) - before < 20, state()) == (True, True, stored)


def test_the_console_shows_what_it_saved_and_confused(store, server):
    route = taught(server, audit=0.5)
    eitherway("price", "openai:test", "--input", 1e6, "--output", 0)
    server.replies(answer("other"), answer("other"), answer("other"), knowing)
    billing = [text for text in tickets(200, seed=1) if topic_of(text) == "billing"]
    outcomes = [*map(route, billing)]
    assert ew.flush()
    found = json.loads(eitherway("stats", "--json").stdout)["decisions"][0]["learner"]
    assert found["answered"] == sum(outcome.reason == "learned" for outcome in outcomes) > 40
    assert found["dollars_saved"] == pytest.approx(11 * (found["answered"] - found["checked"]))
    (confusion,) = found["confusions"]
    assert confusion == {"guessed": "billing", "expected": "other", "calls": found["differed"]}
    page = TestClient(create_app(store), "http://localhost").get("/decision?name=route").text
    words = " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())
    assert f"{found['differed']} of {found['checked']}; 95% interval" in words
    assert f"The model Calls billing other {found['differed']}" in words


def test_twenty_learners_share_one_connection(postgres, server, monkeypatch):
    monkeypatch.setenv("EITHERWAY_STORE", postgres.new_database())
    for route in [router(learn="model", name=f"route{number}") for number in range(20)]:
        route("help")
    assert ew.flush()
    query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    # The log's writer, the reader of the stored state, the trainer, and this query.
    assert on_store(lambda sql: sql.read(query)) == [(4,)]


def test_a_learned_call_keeps_the_rule_s_own_ruling_as_redact_leaves_it(server):
    def redact(record):
        return record | {"rule_value": record["rule_value"].replace("other", "hidden")}

    route = taught(server, redact=redact)
    outcome = route("help my crash")
    assert (outcome.rule, outcome.rule_value) == ("learned", "technical")
    assert records()[-1]["ruling"] == {"rule": "no-keyword", "value": "hidden"}
