import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from eitherway.apps import compose, modgen
from eitherway.plugin import Problem
from tests.support.postgres import programs
from tests.support.processes import eitherway_process, run

LOGIC = "CREATE FUNCTION odd() RETURNS text AS $$ SELECT '```' $$;"


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_the_project_passes_ruff_and_its_own_tests(tmp_path, source, odd_names):
    folder = tmp_path / "deep/out"
    assert modgen.build(source(odd_names.read_text() + LOGIC), folder)["mode"] == "code"
    for tool in (["ruff", "check"], ["ruff", "format", "--check"], ["pytest", "-q", "-W", "error"]):
        done = run([sys.executable, "-m", *tool], cwd=folder, timeout=120, PYTEST_ADDOPTS="")
        assert done.returncode == 0, done.stdout
    assert "20 passed" in done.stdout
    readme = (folder / "README.md").read_text()
    assert f"### Function odd, line 17\n\n````sql\n{LOGIC.rstrip(';')}\n````" in readme
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]


def test_the_project_runs_on_the_database_that_it_was_made_from(tmp_path, postgres, odd_names):
    url = postgres.new_database()
    subprocess.run([programs() / "psql", "-q", "-f", odd_names, url], check=True)
    modgen.build(odd_names, tmp_path / "out", mode="code")
    code = """
from fastapi.testclient import TestClient
from app.main import app
with TestClient(app) as client:
    row = {"from_": "100%", "feel": "it's ok", "metadata_": {"a": 1}, "tags": "{a,b}"}
    made = client.post("/class_", json=row).json()
    print(made["tags"])
    print(made["total"], made["groe"], client.get("/class_", params={"q": "0%"}).json()["total"])
    print(*(client.post("/class_", json=bad).status_code for bad in ({}, row | {"feel": "x"})))
    """
    done = run(
        [sys.executable, "-c", code],
        tmp_path / "out",
        DATABASE_URL=url.replace("://", "+psycopg://"),
    )
    assert done.stdout.split() == ["{a,b}", "2", "1.50", "1", "422", "422"], done.stderr


def test_a_default_that_is_an_expression_is_left_to_the_database(tmp_path, source):
    script = (
        "CREATE TABLE loan (id integer PRIMARY KEY, days int DEFAULT (7 * 2), n int DEFAULT NULL)"
    )
    with closing(sqlite3.connect(tmp_path / "loans.db")) as db:
        db.execute(script)
    (note,) = modgen.build(source(script), tmp_path / "out", mode="code")["notes"]
    assert "loan.days" in note
    code = """
from fastapi.testclient import TestClient
from app.main import app
with TestClient(app) as client:
    print(*(client.post("/loan", json=row).json()["days"] for row in ({}, {"days": 3})))
    """
    url = f"sqlite:///{tmp_path}/loans.db"
    done = run([sys.executable, "-c", code], tmp_path / "out", DATABASE_URL=url)
    assert done.stdout.split() == ["14", "3"], done.stderr


def test_the_project_s_checks_filters_and_migrations(tmp_path, source):
    dump = """
    CREATE TABLE part (id serial PRIMARY KEY, "Price" numeric(6,2) NOT NULL CHECK ("Price" > 10),
        kind text NOT NULL CHECK (kind IN ('nut', 'bolt') AND length(kind) BETWEEN 4 AND 9),
        made timestamp, sold timestamp, "limit" int, CHECK (sold IS NULL OR NOT sold <= made));
    CREATE INDEX by_kind ON part (kind);
    """
    modgen.build(source(dump), folder := tmp_path / "out", mode="code")
    code = """
from fastapi.testclient import TestClient
from app.main import app
with TestClient(app) as client:
    rows = [{"price": 10}, {"made": "20260131"}, {"limit": 1}, {"price": 30}, {"price": 20}]
    print(*(client.post("/part", json={"price": 11, "kind": "bolt"} | r).status_code for r in rows))
    for query in "sort=-price", "price__gte=20&sort=price", "limit__eq=1", "limit__null=true&id=3":
        print(*(row["id"] for row in client.get(f"/part?{query}").json()["items"]))
    """
    done = run([sys.executable, "-c", code], folder)
    assert done.stdout.splitlines() == ["409 422 201 201 201", "2 3 1", "3 2", "1", "3"], (
        done.stderr
    )
    for tool, says in (["alembic", "check"], "No new upgrade"), (["pytest", "-q"], "2 passed"):
        done = run([sys.executable, "-m", *tool], folder, timeout=120, PYTEST_ADDOPTS="")
        assert says in done.stdout, done.stdout + done.stderr
    assert "It has no sign-in" in (folder / "README.md").read_text()


def test_the_four_forms_and_the_same_bytes_each_time(tmp_path, odd_names):
    built = {}
    for mode in ("platform_elements", "code", "visual", "both"):
        modgen.build(odd_names, tmp_path / mode, mode=mode)
        built[mode] = contents(tmp_path / mode)
    assert list(built["platform_elements"]) == ["module.json"]
    assert built["both"].keys() == built["code"].keys() | built["visual"].keys()
    asked = ["modgen", "build", odd_names, "-o", tmp_path / "again", "--mode", "both"]
    eitherway_process(*asked, PYTHONHASHSEED=1)
    assert contents(tmp_path / "again") == built["both"]


def test_every_screen_is_valid_and_the_diagram_has_every_relation(tmp_path, odd_names):
    found = modgen.build(odd_names, tmp_path / "out", mode="visual")
    screens = {f.name: json.loads(f.read_text()) for f in (tmp_path / "out/screens").iterdir()}
    assert {name: compose.validate(one) for name, one in screens.items()} == {
        n: [] for n in screens
    }
    assert len(screens) == 2 * found["entities"]
    diagram = (tmp_path / "out/diagram.mmd").read_text()
    assert diagram.count("--") == len(found["relations"])
    assert '"Order" ||--o{ "OrderLine" : "order"' in diagram


def test_a_folder_is_not_overwritten_without_force(tmp_path, odd_names):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/module.json").write_text("Mine")
    (tmp_path / "out/notes.txt").write_text("Mine")
    with pytest.raises(Problem, match="--force"):
        modgen.build(odd_names, tmp_path / "out")
    assert set(contents(tmp_path / "out").values()) == {b"Mine"}
    modgen.build(odd_names, tmp_path / "out", force=True)
    assert [name for name, held in contents(tmp_path / "out").items() if held == b"Mine"] == [
        "notes.txt"
    ]


def test_a_time_that_the_api_shows_finds_its_row_in_an_existing_sqlite_file(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript("""
            CREATE TABLE reading (at datetime PRIMARY KEY, seen datetime, n int);
            INSERT INTO reading VALUES ('2021-01-01 00:00:00', '2021-01-01T00:00', 1);""")
    modgen.build(tmp_path / "old.db", tmp_path / "out", mode="code")
    code = """
from fastapi.testclient import TestClient
from app.main import app
with TestClient(app) as client:
    shown = client.get("/reading").json()["items"][0]["seen"]
    names = ("at", "seen", "seen__gte", "seen__lte")
    print(*(client.get("/reading", params={name: shown}).json()["total"] for name in names))
    print(client.patch(f"/reading/{shown}", json={"n": 2}).json()["n"])
    """
    url = f"sqlite:///{tmp_path}/old.db"
    done = run([sys.executable, "-c", code], tmp_path / "out", DATABASE_URL=url)
    assert done.stdout.split() == ["1", "1", "1", "1", "2"], done.stderr
