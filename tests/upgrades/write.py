"""Stores one of everything, as this version does: `python -m tests.upgrades.write FOLDER`."""

import json
import os
import random
import shutil
import sys
from datetime import date
from pathlib import Path

import eitherway as ew
from eitherway._cli.batch.target import load
from eitherway._store import feedback
from eitherway.apps import coach, modgen
from tests.support.decisions import on_store
from tests.support.processes import ROOT, eitherway
from tests.upgrades.reading import read_back

APP = """\
import eitherway as ew


@ew.decision(prompt="Route this support ticket.", max_disagreement=0.3, audit=0)
def route(text: str) -> ew.Ruling[str]:
    if "refund" in text:
        return ew.unsure("billing", rule="refund", score=0.9)
    return ew.unsure("other", rule="no-keyword", score=0.1)
"""
CHUNK = {
    "id": "tip-jar",
    "kind": "block",
    "description": "A button to tip.",
    "root": {"component": "Row", "children": [{"$fragment": "submit-button"}]},
}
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


def command(*arguments):
    done = eitherway(*arguments, timeout=300)
    assert done.returncode == 0, done.stderr


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    os.environ["EITHERWAY_HOME"] = "home"
    Path("app.py").write_text(APP)
    log_calls(load("app.py:route"))
    command("mode", "route", "auto")
    command("price", "openai:mine", "--input", 1, "--output", 2)
    learn = ("learn", "route", "--max-disagreement", 0.3, "-o")
    command(*learn, "words.learned", "--encoder", "none")
    command(*learn, "meaning.learned")

    apps = ROOT / "src/eitherway/apps"
    coach.import_log(apps / "coach/demo.csv", unit="kg")
    coach.plan_workout("squat", day=date(2026, 3, 16), soreness={"quads": 6})
    modgen.build(apps / "modgen/demo.yaml", "module")
    command("compose", "report", "The total is misaligned")
    Path("chunks").mkdir()
    Path("chunks/tip-jar.json").write_text(json.dumps(CHUNK))
    command("compose", "harvest", "chunks")
    harvested = Path("home/compose/harvested.json")  # It names the folder by its whole path.
    harvested.write_text(harvested.read_text().replace(str(Path.cwd()), ""))
    harvested.with_suffix(".lock").unlink()
    shutil.rmtree("chunks")
    ew.flush()
    on_store(lambda sql: sql.read("PRAGMA wal_checkpoint(TRUNCATE)"))
    Path("home/.gitignore").unlink()
    Path("expected.json").write_text(json.dumps(read_back(Path.cwd())))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
