"""Each decision as its latest call had it, for the commands and pages that cannot load its code."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from eitherway._store.db.sql import Sql


class Deployment(NamedTuple):
    decision: str
    basis: str
    model: str
    """From the decorator or the settings, whatever `using` gave."""
    max_disagreement: float
    """0 if it has none."""
    compares_exactly: bool
    """Whether `compare` is plain equality."""
    answer_schema: str
    """The JSON schema of the rule's type. Empty if that has none."""
    changed_at: float = 0.0


_COLUMNS = Deployment._fields
_COMPARED = _COLUMNS[1:-1]
_IF_CHANGED = (
    f"(decision) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _COLUMNS[1:])} "
    "WHERE excluded.changed_at >= eitherway_deployments.changed_at AND "
    f"({' OR '.join(f'excluded.{name} <> eitherway_deployments.{name}' for name in _COMPARED)})"
)


def update(sql: Sql, calls: Iterable[tuple[float, Deployment]]) -> None:
    """Keep the deployment of each decision's latest call. Each call comes with its time."""
    latest: dict[str, tuple[float, Deployment]] = {}
    for call in calls:
        if call[0] >= latest.get(name := call[1].decision, call)[0]:
            latest[name] = call
    # In one order everywhere, so that two writers cannot deadlock.
    rows = sorted(deployment._replace(changed_at=at) for at, deployment in latest.values())
    # A change dated by a clock that was ahead would outrank every real one.
    next_minute = (int(time.time()) // 60 + 2) * 60  # Rounded, so that the statement is cached.
    from_the_future = f"eitherway_deployments.changed_at > {next_minute}"
    sql.insert("eitherway_deployments", _COLUMNS, rows, f"{_IF_CHANGED} OR {from_the_future}")


def read(sql: Sql, decision: str) -> Deployment | None:
    """None if only a release that kept no deployments has called it."""
    query = f"SELECT {', '.join(_COLUMNS)} FROM eitherway_deployments WHERE decision = ?"
    return next(map(Deployment._make, sql.read(query, decision)), None)
