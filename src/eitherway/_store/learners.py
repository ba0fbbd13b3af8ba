"""Learners in the store: each one's state, its fit, and the lease of the process that refits it.

`generation` goes up whenever a lease is taken or a fit is withdrawn. A fit is saved only under the
generation that it began with, so one that read a record which has since been forgotten never is.
"""

import hashlib
import json
import time
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from eitherway._base.vocabulary import Teacher
from eitherway._store.db.sql import Sql, placeholders

_LEASE_SECONDS, _HOLD_SECONDS = 30.0, 3.0


class Scope(NamedTuple):
    """What a learner belongs to. If any of it changes, another learner starts."""

    decision: str
    teacher: Teacher
    question: str
    """The fingerprint of the prompt, the hooks, the answer's type and `version`."""
    model: str
    max_disagreement: float
    encoder: str
    max_missed: str
    setting: str
    """A digest of the model's servers, and with `choices=`, a dash and a digest of the list."""
    partition_key: str = ""

    @property
    def server(self) -> str:
        return self.setting.partition("-")[0]

    @property
    def id(self) -> str:
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest()[:32]


class Fitted(NamedTuple):
    """The default is the lack of a fit."""

    fitted_at: float | None = None
    fit_seconds: float = 0
    oldest_at: float | None = None
    """No record from before this time is in the fit, or in one that is being made."""
    seen_until: float = 0
    examples: int = 0
    evidence: int = 0
    """The examples that the thresholds rest on."""
    threshold: float | None = None
    """The lowest score that may be served. None while it does not skip."""
    expected_share: float = 0
    problem: str | None = None
    """Why it cannot learn, in words."""
    taught: str | None = None
    """The version of the imports, and with `both` of people's answers, that it has learned."""


class AnswerState(NamedTuple):
    """How one answer, or one value of a field, stands in a fit."""

    answer: str
    examples: int
    needed: int
    """The examples without which nothing is skipped."""
    max_missed: float
    missed: float
    """The fit's cautious estimate."""
    held_back: float
    """The share of calls that go to the model only because they may have this answer."""


class State(NamedTuple):
    id: str
    teacher: Teacher
    question: str
    model: str
    max_disagreement: float
    partition_key: str
    setting: str | None
    """None for a learner of 0.2.0, until a newer one takes over its evidence."""
    since: float
    """Earlier calls are outdated: they teach a little, and prove nothing."""
    generation: int
    leased_until: float
    held_by: str | None
    held_from: float
    held_until: float
    """A process whose calls from `held_from` on may still be waiting for the model."""
    drifted_at: float | None
    fitted: Fitted


_SELECT = f"SELECT {', '.join(State._fields[:-1] + Fitted._fields)} FROM eitherway_learners"
_SET_FITTED = ", ".join(f"{column} = ?" for column in Fitted._fields)
_IN_PARTITION = "decision = ? AND partition_key = ?"
_LATEST_FIRST = "ORDER BY coalesce(fitted_at, started_at) DESC"
_END_LEASE = "generation = generation + 1, leased_until = 0"


def read(sql: Sql, scope: Scope) -> State | None:
    return next(iter(_states(sql, "id = ?", scope.id)), None)


def read_many(sql: Sql, scopes: Sequence[Scope]) -> dict[str, State]:
    batches = (scopes[start : start + 500] for start in range(0, len(scopes), 500))
    return {
        state.id: state
        for batch in batches
        for state in _states(sql, f"id IN {placeholders(len(batch))}", *(s.id for s in batch))
    }


def of_partition(sql: Sql, scope: Scope) -> list[State]:
    return _states(sql, f"{_IN_PARTITION} {_LATEST_FIRST}", scope.decision, scope.partition_key)


def of_decision(sql: Sql, decision: str) -> list[State]:
    return _states(sql, f"decision = ? {_LATEST_FIRST}", decision)


def create(sql: Sql, scope: Scope, started_at: float) -> State | None:
    """A decision's first learner may use the whole log. After a change, only fresh calls count."""
    since = 0.0
    for other in of_partition(sql, scope):
        is_alike = (other.question, other.model) == (scope.question, scope.model)
        if is_alike and other.setting in (scope.setting, None):
            since = other.since
            _update(sql, other, "setting = coalesce(setting, ?)", scope.server)
            break
        if other.generation:
            since = started_at
    columns = ("id", *Scope._fields[:5], "partition_key", "setting", "since", "started_at")
    row = (scope.id, *scope[:5], scope.partition_key, scope.setting, since, started_at)
    sql.insert("eitherway_learners", columns, [row], "DO NOTHING")
    return read(sql, scope)


def read_fit(sql: Sql, state: State) -> bytes | None:
    """None if the fit has been replaced or withdrawn since `state` was read."""
    found = sql.read(
        "SELECT data FROM eitherway_learners LEFT JOIN eitherway_fits ON learner = id "
        "WHERE id = ? AND fitted_at = ?",
        state.id,
        state.fitted.fitted_at,
    )
    return bytes(found[0][0] or b"") if found else None


def read_answers(sql: Sql, state: State) -> list[AnswerState]:
    found = sql.read("SELECT answers FROM eitherway_fits WHERE learner = ?", state.id)
    return [*map(AnswerState._make, json.loads((found and found[0][0]) or "[]"))]


def take_lease(sql: Sql, state: State, reads_from: float) -> State | None:
    """The state under the new lease. None if another process came first."""
    now, oldest_at = time.time(), min(reads_from, state.fitted.oldest_at or reads_from)
    changes = "generation = generation + 1, leased_until = ?, oldest_at = ?"
    if state.leased_until < now and _update(sql, state, changes, now + _LEASE_SECONDS, oldest_at):
        return state._replace(generation=state.generation + 1)
    return None


def renew_lease(sql: Sql, leased: State) -> bool:
    return _update(sql, leased, "leased_until = ?", time.time() + _LEASE_SECONDS)


def end_lease(sql: Sql, leased: State) -> None:
    _update(sql, leased, _END_LEASE)


def save_fit(
    sql: Sql, leased: State, fitted: Fitted, data: bytes, answers: Sequence[AnswerState]
) -> bool:
    with sql.transaction():
        if saved := _update(sql, leased, f"{_END_LEASE}, {_SET_FITTED}", *fitted):
            row = leased.id, data, json.dumps(answers)
            sql.upsert("eitherway_fits", ("learner", "data", "answers"), [row])
    return saved


def hold_evidence(sql: Sql, scope: Scope, process: str, waiting_since: float) -> None:
    """Tell other processes of a slow call, for a few seconds, unless one has told of an older."""
    query = (
        "UPDATE eitherway_learners SET held_by = ?, held_from = ?, held_until = ? "
        "WHERE id = ? AND (held_by = ? OR held_from > ? OR held_until < ?)"
    )
    ours, now = (process, waiting_since), time.time()
    sql.run(query, *ours, now + _HOLD_SECONDS, scope.id, *ours, now)


def set_problem(sql: Sql, scope: Scope, problem: str) -> None:
    sql.run("UPDATE eitherway_learners SET problem = ? WHERE id = ?", problem, scope.id)


def restart_evidence(sql: Sql, state: State, since: float) -> bool:
    """Stop the skipping after a drift. The fit stays, since its vectors are still good."""
    changes = "since = ?, drifted_at = ?, threshold = NULL, expected_share = 0, evidence = 0"
    return _update(sql, state, f"{_END_LEASE}, {changes}", since, time.time())


def delete_fits(
    sql: Sql, newest_removed: Mapping[tuple[str, str], float], labelled: Collection[tuple[str, str]]
) -> None:
    """Delete the fits that may hold a removed record, and the learners of emptied partitions.

    Args:
        newest_removed: The time of the newest such record, by decision and partition.
        labelled: Those in which a record had feedback. Under `both`, a fit holds it at any age.
    """
    for key, created_at in sorted(newest_removed.items()):
        is_emptied = key[1] and not sql.read(
            f"SELECT 1 FROM eitherway_records WHERE {_IN_PARTITION} LIMIT 1", *key
        )
        holds = "oldest_at <= ?" + " OR teacher = 'both'" * (key in labelled)
        for state in _states(sql, f"{_IN_PARTITION} AND ({holds})", *key, created_at):
            delete_fit(sql, state)
        if is_emptied:
            sql.run(f"DELETE FROM eitherway_learners WHERE {_IN_PARTITION}", *key)


def prune(sql: Sql, cutoff: float) -> None:
    """Delete the old learners of lists that are no longer used, since there may be many."""
    unused = "setting LIKE ? AND fitted_at IS NULL AND started_at < ?"
    sql.run(f"DELETE FROM eitherway_learners WHERE {unused}", "%-%", cutoff)


def delete_fit(sql: Sql, state: State) -> None:
    changes = f"{_END_LEASE}, {_SET_FITTED}"
    sql.run(f"UPDATE eitherway_learners SET {changes} WHERE id = ?", *Fitted(), state.id)
    sql.run("DELETE FROM eitherway_fits WHERE learner = ?", state.id)


def delete_damaged_fit(sql: Sql, state: State) -> None:
    """Unless another process has begun to replace it."""
    with sql.transaction():
        if _update(sql, state, _END_LEASE):
            delete_fit(sql, state)


def _states(sql: Sql, condition: str, *parameters: object) -> list[State]:
    rows, split = sql.read(f"{_SELECT} WHERE {condition}", *parameters), len(State._fields) - 1
    return [State._make([*row[:split], Fitted._make(row[split:])]) for row in rows]


def _update(sql: Sql, state: State, changes: str, *values: object) -> bool:
    """Whether the state was still the current one, and so was changed."""
    query = f"UPDATE eitherway_learners SET {changes} WHERE id = ? AND generation = ?"
    return bool(sql.run(query, *values, state.id, state.generation))
