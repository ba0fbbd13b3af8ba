import gc
import os
import re

import pytest
from hypothesis import settings as hypothesis_settings

import eitherway as ew
from eitherway._base import secrets, settings
from eitherway._core import planner, runtime
from eitherway._core.define import definition
from tests.support.postgres import Postgres, programs
from tests.support.server import ModelServer

pytest_plugins = ["tests.support.embedded", "tests.support.pages"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None
)
hypothesis_settings.load_profile("seeded")

AMBIENT = re.compile("^(EITHERWAY|OPENAI|ANTHROPIC|OLLAMA)_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own store, and nothing of the machine's settings or of earlier tests."""
    for name in filter(AMBIENT.match, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    monkeypatch.setenv("EITHERWAY_HOME", str(tmp_path / "home"))
    definition._owners.clear()
    planner.learning_planners.clear()
    secrets._known.clear()
    with settings.overridden():
        yield tmp_path / "home"
        runtime.replace().close()


@pytest.fixture
def server(monkeypatch):
    """A loopback model server, which decisions use by default."""
    with ModelServer() as running:
        monkeypatch.setenv("EITHERWAY_MODEL", "openai:test")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{running.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url)
        monkeypatch.setenv("OLLAMA_HOST", running.url)
        yield running
        ew.flush(timeout=5)


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg")
    if not programs():
        pytest.skip("PostgreSQL's server is not installed")
    with Postgres() as running:
        yield running


@pytest.fixture
def postgres(postgres_server):
    """The session's server, with nothing left in the databases of earlier tests."""
    postgres_server.recycle_databases()
    return postgres_server


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, monkeypatch, home):
    """Runs a test on each database, and gives the store's location."""
    if request.param == "postgres":
        monkeypatch.setenv("EITHERWAY_STORE", request.getfixturevalue("postgres").new_database())
    yield settings.current().store
    ew.flush(timeout=5)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector from scanning the imported libraries again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


# Elsewhere, the quick suite runs a test on SQLite alone.
ON_EVERY_DATABASE = re.compile(r"tests/(store|upgrades|learning|core)")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "embedded_model" in item.fixturenames:  # It needs every core.
            item.add_marker("alone")
        is_repeat = re.search(r"\[.*\b(postgres|mariadb)\b", item.name)
        takes_a_database = {"store", "shop"} & {*item.fixturenames}
        if is_repeat and takes_a_database and not ON_EVERY_DATABASE.match(item.nodeid):
            item.add_marker("exhaustive")
    # A file runs on one worker, so a long one must not start last.
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/test_docs", "tests/upgrades")))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips((yield))


def _without_skips(report):
    """CI installs all that the tests need, so there a skip means that something is broken."""
    required = os.environ.get("REQUIRE_ALL_TESTS")
    if required and report.skipped and "../shared" not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"This test may not be skipped here: {report.longrepr}"
    return report
