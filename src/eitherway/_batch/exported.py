"""Reads a decision's records from the log, or from what `eitherway export` wrote."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._batch.reading import MAX_FILE_BYTES, BadRow, Row, json_objects
from eitherway._cli import store
from eitherway._cli.terminal import brief, print_error
from eitherway._files.text import open_text
from eitherway._store.queries import Kind, Logged

Case = tuple[str, Logged | BadRow]
"""A record, with its place in the file or the log for error messages."""


@contextlib.contextmanager
def open_cases(
    name: str, file: Path | None, encoding: str | None, since: float | None, *kinds: Kind
) -> Iterator[Iterator[Case]]:
    """`kinds` narrow the search of the log. A file's records all come."""
    if file:
        rows = _read_export(file, encoding, name, since)
        yield ((f"{file}, line {r.line}", r if isinstance(r, BadRow) else r.values) for r in rows)
        return
    store.require_records(name)
    with store.records(decision=name, since=since, kinds=kinds) as logged:
        yield ((f"Record {record['id']}", record) for record in logged)


def _read_export(
    file: Path, encoding: str | None, decision: str, since: float | None
) -> Iterator[Row | BadRow]:
    with open_text(file, encoding=encoding, max_bytes=MAX_FILE_BYTES, warn=print_error) as text:
        # A first pass, so that the wrong file is refused before any rule runs.
        rows = map(_checked, json_objects(file, text))
        _check_names(
            file, decision, {str(r.values["decision"]) for r in rows if isinstance(r, Row)}
        )
        for row in map(_checked, json_objects(file, text)):
            if isinstance(row, BadRow) or (
                row.values["decision"] == decision and not _is_before(row.values, since)
            ):
                yield row


def _check_names(file: Path, decision: str, names: set[str]) -> None:
    if not names:
        raise Problem(f"{file} holds no records. Make it with `eitherway export -o FILE`.")
    if decision not in names:
        raise Problem(f"{file} has no record of {decision!r}. {suggest(decision, sorted(names))}")
    if others := brief(", ".join(sorted(names - {decision}))):
        print_error(f"Note: {file} also has records of {others}. They are left out.")


def _checked(row: Row | BadRow) -> Row | BadRow:
    if isinstance(row, BadRow):
        return row
    if missing := [key for key in ("decision", "input", "rule_value") if key not in row.values]:
        why = f"It is not a record from `eitherway export`: it has no {', '.join(missing)} field."
        return BadRow(row.line, why)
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
