"""Stores one of everything, as this version does: `python -m tests.upgrades.write FOLDER`.

The folder gets a SQLite store and the other files, and `postgres/` a dump of the same kind of
store. A part that is already there is left as it is.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

import eitherway as ew
from eitherway._base.settings import DEFAULT_ENCODER
from eitherway._batch.target import load
from eitherway._store import feedback
from eitherway.apps import coach, compose, modgen
from tests.support.decisions import on_store
from tests.support.postgres import Postgres, programs
from tests.support.processes import ROOT, eitherway
from tests.support.server import ModelServer
from tests.upgrades.reading import KEPT, read_files, read_store

APP = """\
import eitherway as ew


@ew.decision(prompt="Route this support ticket.", max_disagreement=0.3, audit=0)
def route(text: str) -> ew.Ruling[str]:
    if "refund" in text:
        return ew.unsure("billing", rule="refund", score=0.9)
    return ew.unsure("other", rule="no-keyword", score=0.1)


@ew.decision(prompt="Is it about money?", learn="model", max_disagreement=0.3, audit=0)
def is_money(text: str) -> bool:
    return False


@ew.decision(prompt="Is it urgent?", learn="both", partition="tenant", max_disagreement=0.3)
def is_urgent(tenant: str, text: str) -> bool | None:
    return None


@ew.decision(prompt="Name the topic.", cache=10**9, budget=ew.Budget(calls=100, per="month"))
def topic(text: str) -> str:
    return "other"
"""
CHUNK = {
    "id": "tip-jar",
    "kind": "block",
    "description": "A button to tip.",
    "root": {"component": "Row", "children": [{"$fragment": "submit-button"}]},
}
SCHEMA = """
CREATE TABLE book (id INTEGER PRIMARY KEY, title TEXT, pages INTEGER CHECK (pages > 0));
CREATE INDEX book_title ON book (title);
"""
APPS = ROOT / "src/eitherway/apps"
TOPICS = {"a refund": "billing", "my invoice": "billing", "the crash": "technical"}


def log_calls(route):
    chance, ids = random.Random(0), []
    for number in range(60):
        topic = chance.choice(list(TOPICS))
        with ew.testing.force_answer(TOPICS[topic]):
            ids.append(route.using(tags={"user": number % 3})(f"About {topic}, café {number}").id)
    with ew.testing.force_failure("timeout"):
        route("Hello?")
    ew.flush()
    route.override(ids[0], "legal")
    assert any(
        on_store(lambda sql, one=one: feedback.set_verdict(sql, one, "model")) for one in ids
    )


def learn_and_spend(is_money, topic):
    for number, text in enumerate([*TOPICS] * 25):
        with ew.testing.force_answer(TOPICS[text] == "billing"):
            outcome = is_money(f"About {text}, {number}")
    is_money.label(outcome.id, True)
    with ew.testing.force_answer(True):
        ew.flush()
        assert is_money("About a refund").reason == "learned"
    with ModelServer() as server:
        ask = topic.using(model=ew.Model("openai:mine", base_url=server.url, api_key="none"))
        assert [ask("Hello").reason for _ in range(2)] == ["unsure", "cached"]


def import_and_review(is_urgent):
    Path("past.csv").write_text("tenant,text,answer\nacme,The site is down,true\n")
    command("import", "app.py:is_urgent", "past.csv", "--answer", "answer")
    Path("past.csv").unlink()
    with ew.testing.force_answer(False):
        is_urgent("acme", "Nobody can sign in")
        ew.flush()
    (offered,) = is_urgent.to_review(1)
    is_urgent.label(offered.id, True)


def command(*arguments):
    done = eitherway(*arguments)
    assert done.returncode == 0, done.stderr


def fill_store():
    log_calls(load("app.py:route"))
    learn_and_spend(load("app.py:is_money"), load("app.py:topic"))
    import_and_review(load("app.py:is_urgent"))
    assert ew.flush()
    command("mode", "route", "auto")
    command("mode", "topic", "llm", "--share", "10%", "--by", "user", "--force")
    command("pause", "topic", "--tag", "user=1", "--force")
    command("price", "openai:mine", "--input", 1, "--output", 2)
    coach.import_log(APPS / "coach/demo.csv", unit="kg")
    command("coach", "profile", "--time-zone", "America/Los_Angeles")
    command("coach", "link")
    coach.plan_workout("squat", day=date(2026, 3, 16), soreness={"quads": 6})
    assert ew.flush()


def write_sqlite_and_files(folder):
    folder.mkdir()
    os.chdir(folder)
    os.environ["EITHERWAY_HOME"] = "home"
    os.environ["EITHERWAY_ENCODER"] = "none"
    Path("app.py").write_text(APP)
    fill_store()
    learn = ("learn", "route", "--max-disagreement", 0.3, "-o")
    command(*learn, "words.learned", "--encoder", "none")
    command(*learn, "meaning.learned", "--encoder", DEFAULT_ENCODER)

    Path("schema.sql").write_text(SCHEMA)
    modgen.build("schema.sql", "module")
    Path("schema.sql").unlink()
    command("compose", "report", "The total is misaligned")
    Path("chunks").mkdir()
    Path("chunks/tip-jar.json").write_text(json.dumps(CHUNK))
    command("compose", "harvest", "chunks")
    compose.keep(KEPT, compose.generate(KEPT)["draft_plan"])
    compose.keep("our contact page", compose.generate("a contact form with a phone")["plan"])
    Path("home/compose/kept.lock").unlink(missing_ok=True)
    harvested = Path("home/compose/harvested.json")  # It names the folder by its whole path.
    harvested.write_text(harvested.read_text().replace(str(Path.cwd()), ""))
    harvested.with_suffix(".lock").unlink()
    shutil.rmtree("chunks")
    ew.flush()
    on_store(lambda sql: sql.read("PRAGMA wal_checkpoint(TRUNCATE)"))
    Path("home/.gitignore").unlink()
    Path("expected.json").write_text(json.dumps(read_store(folder) | read_files(folder)))


def write_postgres(folder):
    os.chdir(folder)
    with Postgres() as server, tempfile.TemporaryDirectory() as home:
        url = server.new_database()
        os.environ.update(EITHERWAY_HOME=home, EITHERWAY_STORE=url, EITHERWAY_ENCODER="none")
        fill_store()
        expected = read_store(folder)
        assert ew.flush()
        options = ["--no-owner", "--no-privileges", "--rows-per-insert=1000"]
        dump = subprocess.check_output([programs() / "pg_dump", *options, url], encoding="utf-8")
    # Without comments and psql's own commands, any client can load it.
    plain = re.sub(r"^(--.*|\\(un)?restrict .*|)\n", "", dump, flags=re.M)
    Path("postgres").mkdir()
    Path("postgres/store.sql").write_text(plain, encoding="utf-8")
    Path("postgres/expected.json").write_text(json.dumps(expected))


def main(folder):
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    if not folder.exists():
        write_sqlite_and_files(folder)
    if not (folder / "postgres").exists():
        write_postgres(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
