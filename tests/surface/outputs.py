"""Describes the fields that commands print as JSON, by running each on a small input.

The inputs are chosen to leave no list empty and no object null, which would hide their fields.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

from tests.support.processes import eitherway, run
from tests.support.server import ModelServer, Says, answer

INPUTS = Path(__file__).with_name("inputs")
# Their keys are data, or belong to the A2UI specification, and so are not fields of ours.
OPAQUE = re.compile(
    r"\.(messages\[\]|draft\[\]|input|tags|reasons|roles|labels|score_histogram|trace)$"
)
ROUTE = "route --max-disagreement 0.3"
COMMANDS = {
    "price": ["openai:test --input 1 --output 2"],
    "run": ["app.py:route tickets.jsonl", "app.py:route tickets.jsonl -o results.csv"],
    "review": ["route -n 3"],
    "label": ["route labels.csv --by user"],
    "log": ["-n 1000"],
    "stats": [""],
    "export": ["-o export.jsonl"],
    "calibrate": [f"{ROUTE} --rule refund"],
    "replay": ["edited.py:route"],
    "learn": [f"{ROUTE} --encoder none -o route.learned"],
    "trial": ["app.py:route --sample 5", "app.py:route --estimate"],
    "estimate": ["past.csv --answer answer --label right --calls-per-day 1000"],
    "import": ["learning.py:topic past.csv --answer answer"],
    "mode": ["route auto"],
    "pause": ["route --tag user=2"],
    "resume": ["route --tag user=2"],
    "forget": ["--tag user=1"],
    "prune": ["--days 1"],
    "doctor": [""],
    "coach import": ["strong.csv --unit kg"],
    "coach profile": ["--max squat=140 --plates '20x2 10 5 2.5'"],
    "coach plan": [
        "--lift squat --date 2026-03-16 --strategy hybrid --soreness quads=6 --note Tired "
        "--disruption injury:minor:bench"
    ],
    "coach brief": ["--generate"],
    "coach link": [""],
    "coach delete": ["--lifter Me"],
    "compose generate": [
        "login",
        "'a form with a map'",
        "'a recipe page' --engine chunk-zettel --plan plan.json",
    ],
    "compose search": ["login"],
    "compose harvest": ["chunks --dry-run"],
    "compose eval": ["--intents intents.jsonl"],
    "compose report": ["Misaligned --trace plan.json"],
    "compose issues": [""],
    "modgen resolve": ["schema.sql"],
    "modgen build": ["schema.sql -o module --mode platform_elements"],
    "demo": ["--model openai:test --home demo"],
}
SERVERS = {"console": [], "serve": ["learning.py"], "modgen serve": ["module"]}


def describe(folder):
    folder = shutil.copytree(INPUTS, folder / "inputs")
    with ModelServer() as server:
        server.replies(_reply)
        model = {"EITHERWAY_MODEL": "openai:test", "OPENAI_BASE_URL": f"{server.url}/v1"}
        with mock.patch.dict(os.environ, model, no_proxy="127.0.0.1"):
            printed = _run_everything(folder)
    found = {}
    for subject, values in printed.items():
        for value in values:
            _add_fields(found, subject, "", value)
    return {subject: sorted(fields) for subject, fields in found.items()}


def _run_everything(folder):
    logged = run([sys.executable, "app.py"], cwd=folder)
    assert logged.returncode == 0, logged.stderr
    printed = {"an exported record": _printed("export", folder, by_line=True)}
    for name, runs in COMMANDS.items():
        if name == "coach delete":
            printed["eitherway coach export"] = _printed("coach export", folder, by_line=True)
        results = [_printed(f"{name} {arguments} --json", folder) for arguments in runs]
        printed[f"eitherway {name} --json"] = results
    with contextlib.ExitStack() as running:
        servers = {name: _start(name, folder, running) for name in SERVERS}
        for name, process in servers.items():
            printed[f"eitherway {name} --json"] = [json.loads(process.stdout.readline())]
    return printed


def _printed(command, folder, by_line=False):
    done = eitherway(*shlex.split(command), cwd=folder)
    assert done.returncode in (0, 1), (command, done.stderr)  # 1 reports a bad row or a regression.
    return [*map(json.loads, done.stdout.splitlines())] if by_line else json.loads(done.stdout)


def _start(name, folder, running):
    command = [sys.executable, "-m", "eitherway", *name.split(), *SERVERS[name]]
    process = subprocess.Popen([*command, "--port=0", "--json"], cwd=folder, stdout=subprocess.PIPE)
    running.enter_context(process)
    running.callback(process.kill)
    return process


def _reply(request):
    asked = json.dumps(request.body)
    if "Route this" in asked:
        if "gibberish" in asked:
            return Says("No JSON")
        return answer("technical" if "crash" in asked else "billing")
    if "intensity_modifier" in asked:
        change = {"intensity_modifier": 0.85, "set_modifier": 1, "skip_main_lift": False}
        return answer(change | {"rationale": ["Tired."]})
    if "greeting" in asked:
        return answer({"facts": ["A", "B"], "greeting": "Nice work.", "advice": "Rest well."})
    return answer("yes")


def _add_fields(found, subject, path, value):
    if OPAQUE.search(path):
        return
    if isinstance(value, list):
        for item in value:
            _add_fields(found, subject, f"{path}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            found.setdefault(f"{subject} {path}".strip(), set()).add(key)
            _add_fields(found, subject, f"{path}.{key}", item)
