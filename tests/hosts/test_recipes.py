"""The files of docs/reference/recipes.md, under the real servers and workers."""

import json
import re
import signal
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.decisions import on_store, records
from tests.support.processes import ROOT, eventually, run
from tests.support.server import Held, answer
from tests.support.tiers import repeat


@pytest.fixture(autouse=True)
def recipes(tmp_path, server):
    page = (ROOT / "docs/reference/recipes.md").read_text()
    for code, name in re.findall(r"```python\n(# (\w+\.py)\n.*?)```", page, re.S):
        (tmp_path / name).write_text(code)


def post(url, text):
    body, headers = json.dumps({"text": text}).encode(), {"Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=60) as reply:
        return json.load(reply)


SYNC_API = """
from api import Ticket, app, route

@app.post("/sync")
def in_a_thread(ticket: Ticket):
    return {"source": route(ticket.text).source}

if __name__ == "__main__":
    import sys, uvicorn
    route("a refund, before the server has started")
    uvicorn.run(app, port=int(sys.argv[1]))
"""


@pytest.mark.parametrize(
    ("command", "path", "earlier_calls"),
    [
        ("uvicorn api:app --port {}", "route", 0),
        ("uvicorn sync_api:app --port {}", "sync", 0),
        ("uvicorn api:app --workers 2 --port {}", "route", 0),
        ("sync_api {}", "sync", 1),
    ],
)
def test_uvicorn_stores_every_call_that_was_in_flight_at_sigterm(
    server, start, port, tmp_path, command, path, earlier_calls
):
    (tmp_path / "sync_api.py").write_text(SYNC_API)
    process = start(*command.format(port.number).split())
    port.wait()
    assert post(f"{port.url}/{path}", "help")["source"] == "llm"
    server.replies(held := Held(answer("billing")))
    with ThreadPoolExecutor(20) as pool:
        replies = [pool.submit(post, f"{port.url}/{path}", "help") for _ in range(20)]
        eventually(lambda: len(server.requests) == 21)
        process.terminate()
        eventually(lambda: "Waiting for connections" in process.output.read_text())
        held.gate.set()
        assert len([reply.result() for reply in replies]) == 20
    assert process.wait(30) in (0, -signal.SIGTERM)
    assert len(records()) == 21 + earlier_calls


def test_another_language_gets_the_outcome_and_can_override_it(start, port):
    start("uvicorn", "api:app", "--port", port.number)
    port.wait()
    outcome = post(f"{port.url}/route", "A refund, please")
    assert (outcome["value"], outcome["source"], outcome["reason"]) == ("billing", "rule", "sure")
    request = urllib.request.Request(f"{port.url}/route/{outcome['id']}?queue=other", method="PUT")
    urllib.request.urlopen(request).close()
    assert eventually(records)[0]["override"] == {"value": "other"}


DJANGO = """
import django.conf
django.conf.settings.configure(
    ROOT_URLCONF="views", ALLOWED_HOSTS=["*"], SECRET_KEY="test",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
)
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
application = get_wsgi_application()

if __name__ == "__main__":
    from django.contrib.auth.models import Group
    call_command("migrate", verbosity=0)
    Group.objects.create(name="billing")
"""


@pytest.mark.parametrize("mode", [repeat("auto"), "shadow"])
@pytest.mark.parametrize("worker", ["gevent", "gevent -c tickets.py", "gthread --threads 20"])
def test_django_under_gunicorn(server, start, port, tmp_path, monkeypatch, worker, mode):
    """As a config file, tickets.py imports the library before the fork and gevent's patches."""
    (tmp_path / "wsgi.py").write_text(DJANGO)
    assert run([sys.executable, "wsgi.py"], cwd=tmp_path).returncode == 0
    monkeypatch.setenv("EITHERWAY_MODE", mode)
    server.replies(held := Held(answer("billing")))
    process = start("gunicorn", "wsgi", "-b", f"127.0.0.1:{port.number}", "-k", *worker.split())
    port.wait()
    with ThreadPoolExecutor(20) as pool:
        replies = pool.map(post, [f"{port.url}/assign"] * 100, ["help"] * 100)
        eventually(lambda: len(server.requests) >= 20)  # So no request blocks the others.
        held.gate.set()
        assert {reply["team"] for reply in replies} == {"billing" if mode == "auto" else "triage"}
    eventually(lambda: len(server.requests) == 100)
    process.terminate()
    assert process.wait(30) == 0
    assert "Traceback" not in process.output.read_text()
    assert [record["llm_value"] for record in records()] == ["billing"] * 100


@pytest.mark.parametrize("mode", ["auto", "shadow"])
def test_a_stock_rq_worker(server, start, redis_url, monkeypatch, mode):
    from redis import Redis
    from rq import Queue

    server.replies(answer("billing", delay=0.2))
    with Redis.from_url(redis_url) as redis:
        for _ in range(5):
            Queue(connection=redis).enqueue("jobs.triage", "help")
    monkeypatch.setenv("EITHERWAY_MODE", mode)
    worker = start("rq.cli", "worker", "--burst", "--url", redis_url)
    # It says this once the last job's process has ended.
    eventually(lambda: "done, quitting" in worker.output.read_text(), 60)
    assert [record["llm_value"] for record in records()] == ["billing"] * 5


@pytest.mark.parametrize(
    "options", ["--max-tasks-per-child 3", repeat("--pool threads"), repeat("--pool gevent")]
)
def test_celery(server, start, redis_url, tmp_path, monkeypatch, options):
    monkeypatch.setenv("CELERY_BROKER_URL", redis_url)
    enqueue = "import tasks\nfor _ in range(20): tasks.triage.delay('help')"
    assert run([sys.executable, "-c", enqueue], cwd=tmp_path).returncode == 0
    worker = start("celery", "-A", "tasks", "worker", "-c", 2, "-l", "info", *options.split())
    eventually(lambda: worker.output.read_text().count("succeeded in") == 20, 120)
    worker.terminate()
    worker.wait(60)
    assert [record["llm_value"] for record in records()] == ["billing"] * 20


def test_dask_workers_share_one_log_cache_and_budget(
    server, start, port, postgres, tmp_path, monkeypatch
):
    import pandas

    monkeypatch.setenv("EITHERWAY_STORE", postgres.new_database())
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", address := f"tcp://127.0.0.1:{port.number}")
    recipe = tmp_path / "backfill.py"
    (tmp_path / "metered.py").write_text(
        (tmp_path / "metered.py").read_text().replace("100_000", "150")
    )
    on_loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    start("dask", "scheduler", "--port", port.number, *on_loopback)
    workers = [
        start("dask", "worker", address, "--nthreads", 1, "--no-nanny", *on_loopback) for _ in "ab"
    ]
    eventually(lambda: all("Registered to" in w.output.read_text() for w in workers), 120)
    server.replies(answer("billing", delay=0.3))

    def backfill(texts):
        (folder := tmp_path / "tickets").mkdir(exist_ok=True)
        for part in range(4):
            frame = pandas.DataFrame({"text": texts[part::4]})
            frame.to_parquet(folder / f"{part}.parquet")
        done = run([sys.executable, recipe], cwd=tmp_path, timeout=180)
        assert done.returncode == 0, done.stderr
        return pandas.read_parquet(tmp_path / "routed")

    texts = [f"help {number}" for number in range(100)]
    first = backfill(texts)
    assert (set(first["queue"]), set(first["text"])) == ({"billing"}, set(texts))
    second = backfill([*texts[1:], *(f"new {number}" for number in range(101))])
    assert second["reason"].value_counts().to_dict() == {
        "cached": 99,
        "unsure": 50,
        "over_budget": 51,
    }
    assert len(server.requests) == 150
    assert {record["id"] for record in records()} == {*first["outcome_id"], *second["outcome_id"]}
    assert on_store(lambda sql: sql.read("SELECT count(*) FROM eitherway_writers")) == [(2,)]
