"""Modgen's public functions."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eitherway.apps.modgen import _resolving
from eitherway.apps.modgen._analyze.schema import Schema
from eitherway.apps.modgen._analyze.sources import Reading, analyze
from eitherway.apps.modgen._execute import outputs
from eitherway.apps.modgen._execute.convert import to_module
from eitherway.apps.modgen._resolving import Mode, Resolution


def resolve(
    source: str | os.PathLike[str],
    *,
    mode: Mode = "auto",
    describe: str = "",
    encoding: str | None = None,
    dialect: str | None = None,
) -> dict[str, Any]:
    """Analyse a data model, and say which form its module takes and why.

    Args:
        source: A SQL dump, a folder or zip of migrations, a SQLite file, DBML, a YAML spec, or a
            database's URL, which is only read.
        mode: Any but `auto` is obeyed. `both` is `visual` and `code`.
        describe: What the module must do.
        encoding: Such as `cp1251`. By default UTF-8, UTF-16 or, with a warning, Windows-1252.
        dialect: `postgres`, `mysql`, `sqlite` or `sqlserver`. By default it is detected.
    """
    return report(*_resolved(source, mode, describe, Reading(encoding, dialect)))


def build(
    source: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    mode: Mode = "auto",
    describe: str = "",
    force: bool = False,
    encoding: str | None = None,
    dialect: str | None = None,
) -> dict[str, Any]:
    """Write the module. Returns what `resolve` returns, and its `files`.

    Args:
        force: Write into a folder that is not empty, over any file of the same name.
    """
    outputs.check_free(Path(folder), force=force)
    schema, resolution = _resolved(source, mode, describe, Reading(encoding, dialect))
    files = outputs.execute(schema, resolution.form)
    outputs.write(files, Path(folder))
    return report(schema, resolution) | {"files": list(files)}


def report(schema: Schema, resolution: Resolution) -> dict[str, Any]:
    outcome = resolution.outcome
    return {
        "mode": resolution.form,
        "source": "rule" if outcome is None else outcome.source,
        "rule": resolution.rule,
        "reason": "final" if outcome is None else outcome.reason,
        "why": resolution.why,
        "outcome_id": None if outcome is None else outcome.id,
        "dialect": schema.dialect,
        "tables": len(schema.tables),
        "entities": len(schema.entities),
        "roles": {name: table.role for name, table in schema.tables.items()},
        "relations": [
            {"table": name, "columns": one.columns, "target": one.target, "by_name": one.by_name}
            for name, table in schema.tables.items()
            if table.role in ("entity", "join")
            for one in table.references
        ],
        "complex_features": [asdict(feature) for feature in schema.features],
        "unreadable": [asdict(statement) for statement in schema.unreadable],
        "notes": to_module(schema)[1],
    }


def _resolved(
    source: str | os.PathLike[str], mode: str, describe: str, reading: Reading
) -> tuple[Schema, Resolution]:
    asked = _resolving.check_request(mode, describe)
    schema = analyze(os.fspath(source), reading)
    return schema, _resolving.resolve(schema, asked, describe)
