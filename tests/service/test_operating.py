"""`eitherway serve`, as its operators see it: workers, metrics, alerts, and a locked-down host."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest

import eitherway as ew
from eitherway._base.settings import DEFAULT_ENCODER
from eitherway._core.runtime import metrics
from eitherway._store import learners
from tests.support.decisions import on_store, records, router
from tests.support.processes import ROOT, eitherway, eventually
from tests.support.server import Held, Raw, answer, error
from tests.support.tickets import knowing, taught, tickets

ALERTS = ROOT / "examples/alerts.yml"


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            yield process, json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()


def serve_command(file, *options):
    return sys.executable, "-m", "eitherway", "serve", file, "--port", "0", "--json", *options


def with_cached_tokens(request):
    body = answer("billing").body(request)
    body["usage"]["prompt_tokens_details"] = {"cached_tokens": 4}
    return Raw(200, body)


def test_workers_share_their_metrics_and_sigterm_loses_no_answered_call(
    server, decisions, client_of
):
    eitherway("price", "openai:test", "--input", 1000, "--output", 1000)
    server.replies(with_cached_tokens)
    with (
        started(*serve_command(decisions, "--workers", "2")) as (process, url),
        ThreadPoolExecutor(9) as pool,
    ):
        client = client_of(url)
        ids = [one["id"] for one in pool.map(client.route, ["help", "x"] * 50)]
        expected = {
            "decisions_total": 100,
            "model_tokens_total": 50 * 18,
            "model_cached_tokens_total": 50 * 4,
            "model_cost_total": pytest.approx(0.9),
            "budget_usd_left": pytest.approx(9.1),
            "budget_calls_left": 950,
            "records_dropped_total": 0,
            "breaker_open": 0,
        }
        eventually(lambda: client.metrics()["budget_usd_left"] == pytest.approx(9.1))
        for _ in range(4):  # Whichever worker is scraped.
            assert {name: client.metrics()[name] for name in expected} == expected

        def load():
            with contextlib.suppress(OSError, HTTPException):
                for _ in range(5000):
                    ids.append(client.route("x")["id"])

        server.replies(held := Held(answer("technical")))
        slow, loads = pool.submit(client.route, "help"), [pool.submit(load) for _ in range(8)]
        eventually(lambda: len(server.requests) == 51 and len(ids) > 300)
        process.terminate()
        time.sleep(1)
        held.gate.set()
        assert slow.result()["value"] == "technical"
        process.wait(30)
        process.stdout.close()  # So that the last connections are refused.
        assert [one.result() for one in loads] == [None] * 8
    assert {*ids, slow.result()["id"]} <= {record["id"] for record in records()}


def test_an_open_breaker_shows_and_promtool_accepts_the_metrics_and_the_alerts(service, server):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    client = service()
    server.replies(error(503, x_should_retry="false"))
    for number in range(5):
        client.route(f"help {number}")
    assert client.metrics()["breaker_open"] == 1
    scraped = client.send("GET", "/metrics")[1]
    subprocess.run(["promtool", "check", "metrics"], input=scraped, text=True, check=True)
    subprocess.run(["promtool", "check", "rules", ALERTS], check=True)
    every = (*metrics.OF_EVENTS, *metrics.OF_PROCESS, *metrics.OF_STORE)
    known = {one.name + "_total" * (one.kind == "counter") for one in every}
    known |= {label for one in every for label in one.labels}
    assert set(re.findall(r"eitherway_\w+", ALERTS.read_text())) <= {
        n.replace(".", "_") for n in known
    }


def test_audits_a_stopped_learner_and_dropped_records_are_measured(server, monkeypatch):
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")
    monkeypatch.setattr("eitherway._core.runtime.telemetry.sinks", [(seen := []).append])

    def read(metric):
        found = [*metrics.of_store(["route"]), *metrics.of_process(["route"])]
        return [reading.value for reading in found if reading.metric is metric]

    route = taught(server, audit=1)
    assert (read(metrics.SKIPPING), read(metrics.STOPPED), read(metrics.LIMIT)) == (
        [1],
        [0],
        [0.05],
    )
    server.replies(answer("technical"))
    route("a refund")
    ew.flush()
    assert metrics.Reading(metrics.AUDITS, 1, ("route", "sure", "differed")) in seen
    (state,) = on_store(lambda sql: learners.of_decision(sql, "route"))
    on_store(lambda sql: learners.restart_evidence(sql, state, time.time()))
    assert (read(metrics.SKIPPING), read(metrics.STOPPED)) == ([0], [1])
    monkeypatch.setattr("eitherway._store.live.record_queue.MAX_RECORDS", 0)
    route("legal")
    assert read(metrics.DROPPED) == [1]


def test_flushing_the_log_alone_waits_for_no_audit(server):
    server.replies(held := Held(answer("billing")))
    outcome = router(audit=1, deadline=60)("a refund")
    assert ew.flush(log_only=True)
    logged = on_store(lambda sql: sql.read("SELECT id, llm_result FROM eitherway_records"))
    held.gate.set()
    assert logged == [(outcome.id, None)]


def test_an_audit_that_was_frozen_is_no_timeout(server, monkeypatch):
    monkeypatch.setattr("eitherway._core.ask.comparison.monotonic", lambda: time.monotonic() + 60)
    server.replies(Held(answer("billing")))
    router(audit=1, deadline=0.1)("a refund")
    assert records()[0]["llm_result"] == "cancelled"


LEARNS = """
from typing import Literal
import eitherway as ew

@ew.decision(prompt="Route it.", learn="model", deadline=60)
def route(text: str) -> Literal["billing", "technical", "other"] | None:
    return None
"""


def test_replicas_learn_together_with_nothing_to_write_to_and_no_hub(
    server, postgres, tmp_path, client_of, monkeypatch
):
    """The recipe of docs/reference/serving.md. Not even root can make a file under /proc."""
    from huggingface_hub import hf_hub_download

    for file in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (copy := tmp_path / "encoder" / file).parent.mkdir(exist_ok=True)
        shutil.copy(hf_hub_download(DEFAULT_ENCODER, file), copy)
    (file := tmp_path / "learns.py").write_text(LEARNS)
    monkeypatch.setenv("EITHERWAY_STORE", postgres.new_database())
    nowhere = dict.fromkeys(["HOME", "HF_HOME", "EITHERWAY_HOME", "TMPDIR"], "/proc/none")
    hub = {"HF_ENDPOINT": server.url, "EITHERWAY_ENCODER": str(tmp_path / "encoder")}
    options = {"env": os.environ | nowhere | hub | {"PYTHONDONTWRITEBYTECODE": "1"}, "cwd": "/proc"}
    server.replies(knowing)
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((tmp_path / "stderr").open("w+"))
        first, second = (
            client_of(stack.enter_context(started(*serve_command(file), stderr=log, **options))[1])
            for _ in range(2)
        )
        for text in (texts := tickets(150)):
            first.route(text)
        eventually(lambda: time.sleep(0.2) or second.route(texts[0])["reason"] == "learned", 90)
    assert {request.path for request in server.requests} == {"/v1/chat/completions"}
    assert (tmp_path / "stderr").read_text() == ""
