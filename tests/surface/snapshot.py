"""Writes down what is public in this version: `python -m tests.surface.snapshot FILE`.

A description maps each subject, such as a function or a command, to a list of facts about it.
In the file a subject has one line: `SUBJECT: FACT | FACT`.
"""

import os
import sys
import tempfile
from pathlib import Path

from tests.surface import commands, outputs, python_api, tools
from tests.surface.facts import REQUIRED

SECTIONS = {
    "Python": python_api.describe,
    "Commands": commands.describe,
    "JSON fields": outputs.describe,
    "MCP tools": tools.describe,
}


def read(file):
    """The descriptions in a snapshot, by section."""
    sections = {}
    for section in file.read_text().split("## ")[1:]:
        title, *lines = section.strip().splitlines()
        pairs = (line.split(": ", 1) for line in lines)
        sections[title] = {subject: facts.split(" | ") for subject, facts in pairs}
    return sections


def breaks(released, today):
    """What would stop a user of the released version from upgrading. Additions are allowed."""
    found = []
    for subject, facts in released.items():
        now = today.get(subject, [])
        found += [f"{subject} has lost `{fact}`" for fact in facts if fact not in now]
        required = [fact for fact in now if fact.endswith(REQUIRED)]
        found += [f"{subject} has gained `{fact}`" for fact in required if fact not in facts]
    return found


def write(file):
    lines = ["# Written by `python -m tests.surface.snapshot` on a release. Never edit it."]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EITHERWAY_HOME"] = f"{folder}/home"
        described = {title: describe(Path(folder)) for title, describe in SECTIONS.items()}
    for command, facts in described["Commands"].items():
        has_json = any(fact.startswith("--json ") for fact in facts)
        if (
            has_json
            and command.removeprefix("eitherway ") not in outputs.COMMANDS | outputs.SERVERS
        ):
            sys.exit(f"`{command}` has --json, so run it in tests/surface/outputs.py.")
    for title, description in described.items():
        lines += ["", f"## {title}"]
        lines += [f"{subject}: {' | '.join(facts)}" for subject, facts in description.items()]
    file.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
