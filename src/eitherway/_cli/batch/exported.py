"""Reads a decision's records from what `eitherway export` wrote."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from eitherway._base.labels import suggest
from eitherway._base.problem import Problem
from eitherway._cli.batch.reading import BadRow, Row, json_objects, lines_of
from eitherway._cli.terminal import brief, print_error


def read_export(file: Path, decision: str, since: float | None) -> Iterator[Row | BadRow]:
    rows = [_checked(row) for row in json_objects(file, lines_of(file, None))]
    names = {str(row.values["decision"]) for row in rows if isinstance(row, Row)}
    if not names:
        raise Problem(f"{file} holds no records. Make it with `eitherway export -o FILE`.")
    if decision not in names:
        raise Problem(f"{file} has no record of {decision!r}. {suggest(decision, sorted(names))}")
    if others := sorted(names - {decision}):
        print_error(
            f"Note: {file} also has records of {brief(', '.join(others))}. They are left out."
        )
    for row in rows:
        if isinstance(row, BadRow) or (
            row.values["decision"] == decision and not _is_before(row.values, since)
        ):
            yield row


def _checked(row: Row | BadRow) -> Row | BadRow:
    if isinstance(row, BadRow):
        return row
    if missing := [key for key in ("decision", "input", "rule_value") if key not in row.values]:
        return BadRow(row.line, f"It is no exported record: it has no {', '.join(missing)}.")
    override = row.values.get("override")
    if override is not None and not (isinstance(override, dict) and "value" in override):
        return BadRow(row.line, 'Write its override as {"value": ...}, or null.')
    return row


def _is_before(record: dict[str, Any], since: float | None) -> bool:
    with contextlib.suppress(KeyError, TypeError, ValueError):
        return (
            since is not None and datetime.fromisoformat(record["created_at"]).timestamp() < since
        )
    return False
