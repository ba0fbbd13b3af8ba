"""A real process of the last release, on a log that this one migrates under it."""

import os
import subprocess
import sys

import pytest

import eitherway as ew
from benchmarks.history import source_at
from eitherway._store.db import migrations
from eitherway._store.db.connection import read_store
from tests.support.processes import eitherway, eventually
from tests.upgrades.reading import printed

LAST_RELEASE = "911ca21"
OLD = """
import sys
import eitherway as ew

async def ask(call):
    return "billing"

@ew.decision(llm=ask)
def route(text: str) -> str:
    return "other"

print(ew.__file__, flush=True)
for line in sys.stdin:
    outcome = route(line.strip())
    print(outcome.reason if ew.flush() else "not logged", flush=True)
"""


@pytest.mark.exhaustive  # It needs the project's git history.
def test_the_last_release_goes_on_logging_and_obeys_a_pause(store, tmp_path):
    @ew.decision(prompt="Route it.", mode="rule")
    def route(text: str) -> str:
        return "other"

    source = source_at(LAST_RELEASE, tmp_path)
    with subprocess.Popen(
        [sys.executable, "-c", OLD],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": str(source)},
    ) as old:

        def reason(text):
            print(text, file=old.stdin, flush=True)
            return old.stdout.readline().strip()

        assert old.stdout.readline().startswith(str(source))
        assert (reason("before"), read_store(store, migrations.revision)) == (
            "unsure",
            "0006_learners",
        )
        route("new")
        assert ew.flush()
        assert read_store(store, migrations.revision) == migrations.revisions()[-1].stem
        assert reason("after") == "unsure"
        logged = {record["input"]["text"] for record in printed("log")}
        assert logged == {"before", "new", "after"}
        assert eitherway("pause", "route").returncode == 0
        eventually(lambda: reason("again") == "paused")
