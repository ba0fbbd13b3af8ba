"""Reads a folder of stored data back, in the ways that users can."""

import json

import eitherway as ew
from eitherway.apps import coach
from eitherway.apps.coach._data import lifters, workouts
from eitherway.apps.coach._data.tables import database
from eitherway.apps.compose._corpus.library import current_library
from eitherway.apps.modgen._module import Module
from tests.support.processes import eitherway

TEXTS = ["a refund, please", "it will crash", "my bill", ""]
KEPT = "a hive form with queen, frames and a mood dropdown"
# Wording, a path, and a budget, which renews with the date.
NOT_COMPARED = {"outlook", "evidence", "advice", "file", "budget"}


def printed(*arguments):
    done = eitherway(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(
        done.stdout, object_hook=lambda d: {k: d[k] for k in d if k not in NOT_COMPARED}
    )


def guesses(file):
    return [[r.value, r.sure, r.rule, r.score] for r in map(ew.learned(file), TEXTS)]


def read_store(folder):
    with database.reading() as connection:
        planned = workouts.latest(connection, lifters.chosen(None).id, 10)
    return {
        "records": printed("log", "-n", 1000),
        "stats": printed("stats"),
        "mode": printed("mode", "route"),
        "prices": printed("price"),
        "calibration": printed("calibrate", "route", "--max-disagreement", 0.3),
        "replay": printed("replay", f"{folder}/app.py:route"),
        "sets": list(coach.export_sets()),
        "workouts": [workout.to_json() for workout in planned],
        "brief": coach.weekly_brief(),
    }


def read_files(folder):
    return {
        "guesses": {file.name: guesses(file) for file in sorted(folder.glob("*.learned"))},
        "issues": printed("compose", "issues"),
        "chunks": {key: list(entry.slots) for key, entry in current_library().entries.items()},
        "kept": [
            entry.plan.model_dump(mode="json")
            for entry in current_library().entries.values()
            if entry.request == KEPT
        ],
        "module": Module.model_validate_json(
            (folder / "module/module.json").read_bytes()
        ).model_dump(mode="json"),
    }
