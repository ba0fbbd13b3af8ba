import json
import re
import shlex

import pytest

from tests.support.processes import eitherway, eitherway_process, run
from tests.support.server import closed_port


def test_the_embedded_model_answers_in_the_demo(embedded_model, tmp_path):
    done = eitherway("demo", "--json", cwd=tmp_path)
    jobs = json.loads(done.stdout)["jobs"]
    assert [job["reason"] for job in jobs[:4]] == ["sure", "final", "unsure", "timeout"]
    kinds = [re.match(r"\w+", job["job"])[0] for job in jobs[4:]]
    assert kinds == ["Workout", "Weekly", "UI", "UI", "Module"]
    assert [jobs[4]["source"], jobs[6]["reason"], jobs[8]["source"]] == ["llm", "sure", "llm"]
    assert "real, tiny and often wrong" in done.stderr


def test_with_no_network_it_finishes_in_its_own_folder_and_says_why(tmp_path, home):
    pytest.importorskip("mistralrs")
    theirs = {"EITHERWAY_STORE": f"sqlite:///{tmp_path}/theirs.db", "EITHERWAY_MODE": "rule"}
    offline = {"HF_ENDPOINT": closed_port(), "HF_HOME": tmp_path / "hub"}
    (folder := tmp_path / "a folder").mkdir()
    for _ in range(2):
        done = eitherway_process("demo", cwd=folder, timeout=120, **theirs, **offline)
        assert (done.returncode, done.stdout.count("By the rule")) == (0, 9)
    assert "could not be downloaded" in done.stdout
    assert not home.exists()
    assert not (tmp_path / "theirs.db").exists()

    *console, last = shlex.split(done.stdout.splitlines()[-1])
    stats = json.loads(run(["env", *console, "stats", "--json"], **theirs).stdout)["decisions"]
    assert (last, [decision["decision"] for decision in stats]) == (
        "console",
        ["coach.brief", "coach.workout", "compose.zettel", "modgen.mode", "triage"],
    )
