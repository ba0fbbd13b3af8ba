import json
import re
import shlex

import pytest

from tests.support.processes import eitherway, eitherway_process, run
from tests.support.server import closed_port


def test_on_the_embedded_model_it_shows_each_path_and_one_failure(
    embedded_model, tmp_path, monkeypatch
):
    # These waits only make the console's charts realistic. The next test keeps them.
    monkeypatch.setattr("eitherway._cli.demo.learning._LATENCY", 0)
    monkeypatch.setattr("eitherway._cli.demo.learning._PAUSE", 0)
    # The second run finds the brief stored, and the UI cached.
    for brief, ui in (("final", "unsure"), (None, "cached")):
        done = eitherway("demo", "--json", cwd=tmp_path)
        jobs = json.loads(done.stdout)["jobs"]
        kinds = " ".join(re.match(r"\w+", job["job"])[0] for job in jobs)
        assert kinds == "Triage " * 4 + "Learning Reviewing Brief Workout UI Module"
        reasons = [job.get("reason") for job in jobs]
        assert reasons[:4] == ["sure", "unsure", "cached", "timeout"]
        assert reasons[6:] == [brief, "mode", ui, "sure"]
        assert int(re.findall(r"(\d+)%", jobs[4]["result"])[-1]) > 50
        assert re.search(r"(\d+) of \1 frauds", jobs[4]["result"])
        ours, alone = re.search(r"(\d+) of the next.* gets (\d+)", jobs[5]["result"]).groups()
        assert int(ours) > int(alone)
    assert "Shift" in (tmp_path / ".eitherway-demo/compose/volunteer-form.html").read_text()
    assert ("real, tiny and often wrong" in done.stderr, "stand-in" in done.stderr) == (True, True)


def test_with_no_network_it_finishes_in_its_own_folder_and_says_why(tmp_path, home):
    pytest.importorskip("mistralrs")
    theirs = {"EITHERWAY_STORE": f"sqlite:///{tmp_path}/theirs.db", "EITHERWAY_MODE": "rule"}
    offline = {"HF_ENDPOINT": closed_port(), "HF_HOME": tmp_path / "hub"}
    (folder := tmp_path / "a folder").mkdir()
    for _ in range(2):
        done = eitherway_process("demo", cwd=folder, timeout=120, **theirs, **offline)
        assert (done.returncode, done.stdout.count("By the rule") >= 7) == (0, True)
    assert "could not be downloaded" in done.stdout
    assert not home.exists()
    assert not (tmp_path / "theirs.db").exists()

    *console, last = shlex.split(done.stdout.splitlines()[-1])
    stats = json.loads(run(["env", *console, "stats", "--json"], **theirs).stdout)["decisions"]
    assert (last, [decision["decision"] for decision in stats]) == (
        "console",
        [
            "coach.brief",
            "coach.workout",
            "compose.zettel",
            "learning.stand_in",
            "modgen.mode",
            "triage",
        ],
    )
