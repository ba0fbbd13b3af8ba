"""Puts a folder of migrations in order, and leaves out the steps that undo them."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from eitherway.plugin import Problem

MAX_FILES = 10_000

# Flyway begins a name with V, U (undo) or B (baseline). The other tools begin with the number.
_VERSION = re.compile(r"([VUB]?)(\d+(?:[._-]\d+)*)(?![^\W_])", re.IGNORECASE)
_DOWN_FILE = re.compile(r"(?:^|[._-])(?:down|undo|rollback)$", re.IGNORECASE)


def in_order(paths: Iterable[PurePosixPath]) -> tuple[list[PurePosixPath], list[PurePosixPath]]:
    """Returns the files to apply, and the other SQL files, such as seeds, that are passed over."""
    scripts = sorted(path for path in paths if path.suffix.lower() == ".sql")
    if len(scripts) > MAX_FILES:
        raise Problem(f"There are over {MAX_FILES:,} SQL files. Give the migrations' own folder.")
    scripts = [path for path in scripts if not _DOWN_FILE.search(path.stem)]
    inside = [p for p in scripts if {"migration", "migrations"} & set(p.parent.parts)] or scripts
    versions = {path: version for path in inside if (version := _version(path))}
    if not versions:
        return inside, [path for path in scripts if path not in inside]
    baseline = max((number for kind, number in versions.values() if kind == "B"), default=())
    applied = [
        path
        for path, (kind, number) in sorted(versions.items(), key=lambda item: item[1][1])
        if (number == baseline if kind == "B" else kind != "U" and number > baseline)
    ]
    applied += [path for path in inside if path.name.startswith("R__")]  # Flyway's repeatable ones.
    known = {*applied, *versions}
    return applied, [path for path in scripts if path not in known]


def _version(path: PurePosixPath) -> tuple[str, tuple[int, ...]] | None:
    """Prisma and Diesel have the version in the name of the file's folder."""
    found = _VERSION.match(path.stem)
    if not found and path.stem.lower() in ("migration", "up"):
        found = _VERSION.match(path.parent.name)
    return (found[1].upper(), tuple(map(int, re.findall(r"\d+", found[2])))) if found else None
