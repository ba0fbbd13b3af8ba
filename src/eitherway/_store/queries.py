"""Finds records."""

import contextlib
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from eitherway._base.settings import Location
from eitherway._store.connection import Connection
from eitherway._store.record import COLUMNS, first_id, from_text, to_json
from eitherway._store.sql import Sql

_PAGE_SIZE = 1000
_SELECT = f"""
SELECT {", ".join(COLUMNS)},
    (SELECT o.value FROM eitherway_overrides o WHERE o.record_id = r.id AND o.decision = r.decision
     ORDER BY o.id DESC LIMIT 1),
    (SELECT v.verdict FROM eitherway_verdicts v WHERE v.record_id = r.id)
FROM eitherway_records r"""


@dataclass(frozen=True, kw_only=True)
class Selection:
    id: str | None = None
    decision: str | None = None
    rule: str | None = None
    source: str | None = None
    reason: str | None = None
    since: float | None = None
    after_id: str | None = None
    before_id: str | None = None
    model_answered: bool = False
    model_failed: bool = False
    diverged: bool = False
    verdict: str | None = None
    """A verdict, or `open` for none yet."""

    def conditions(self) -> Iterator[tuple[Any, ...]]:
        """Each condition's SQL, followed by its parameters."""
        for column in ("id", "decision", "rule", "source"):
            if value := getattr(self, column):
                yield f"{column} = ?", value
        if self.reason:  # A shadow call's or an audit's failure is not its call's reason.
            yield "(reason = ? OR llm_result = ?)", self.reason, self.reason
        if self.after_id:
            yield "id > ?", self.after_id
        elif self.since is not None:
            yield "id >= ?", first_id(self.since)
        if self.before_id:
            yield "id < ?", self.before_id
        if self.model_answered:
            yield ("llm_result = 'answered'",)
        if self.model_failed:
            yield ("detail IS NOT NULL",)
        if self.diverged:
            yield ("NOT agrees",)
        if self.verdict == "open":
            yield ("NOT EXISTS (SELECT 1 FROM eitherway_verdicts WHERE record_id = r.id)",)
        elif self.verdict:
            yield "id IN (SELECT record_id FROM eitherway_verdicts WHERE verdict = ?)", self.verdict


def read_records(
    location: Location, selection: Selection, *, newest: int | None = None
) -> Generator[dict[str, Any]]:
    """Stream records as JSON: all of them from the oldest, or some from the newest.

    They are read a page at a time, so a slow reader holds no lock. Ids sort by time.
    """
    left, order = (math.inf, "id") if newest is None else (newest, "id DESC")
    with contextlib.closing(Connection(location)) as connection:
        while left:
            size = int(min(left, _PAGE_SIZE))
            rows = connection.run(partial(_page, selection, order, size))
            yield from map(_as_json, rows)
            if len(rows) < size:
                return
            left, last = left - size, rows[-1][0]
            selection = replace(selection, **{"after_id" if newest is None else "before_id": last})


def _page(selection: Selection, order: str, size: int, sql: Sql) -> list[tuple[Any, ...]]:
    conditions = list(selection.conditions())
    where = " AND ".join(condition for condition, *_ in conditions) or "TRUE"
    parameters = [value for _, *values in conditions for value in values]
    return sql.read(f"{_SELECT} WHERE {where} ORDER BY {order} LIMIT {size}", *parameters)


def _as_json(row: tuple[Any, ...]) -> dict[str, Any]:
    *values, override, verdict = row
    record = to_json(values)
    record["value"] = record["llm_value" if record["source"] == "llm" else "rule_value"]
    record["override"] = override and {"value": from_text(override)}
    record["verdict"] = verdict
    return record
