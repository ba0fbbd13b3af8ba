"""Reads the answers that a learner learns from: the model's, or labels."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from eitherway._base.vocabulary import Teacher
from eitherway._store.db.connection import Connection
from eitherway._store.db.sql import Sql
from eitherway._store.record import first_id

UNUSABLE = ("invalid", "refused", "rejected")
"""Replies with no answer in them. They may depend on the text, so they differ from any guess."""

_PAGE_SIZE = 250
_MODEL = "coalesce(r.models, r.model, '')"


class _Source(NamedTuple):
    tables: str
    """Ends in a condition on the decision, which is its one parameter."""
    id: str
    value: str
    result: str
    chance: str


_SOURCES: dict[Teacher, _Source] = {
    # A timeout may be a slow disagreement. A cached reply is no new answer.
    "model": _Source(
        f"eitherway_records r WHERE r.llm_result IN {('answered', 'timeout', *UNUSABLE)} "
        "AND r.decision = ?",
        "r.id",
        "r.llm_value",
        "r.llm_result",
        "r.compare_chance",
    ),
    "labels": _Source(
        "eitherway_labels l CROSS JOIN eitherway_records r "  # SQLite then starts from the labels.
        "WHERE r.id = l.record_id AND r.decision = l.decision AND l.decision = ?",
        "l.record_id",
        "nullif(l.value, 'null')",
        "'answered'",
        "1",
    ),
}


class Answer(NamedTuple):
    """A call with its teacher's answer. The values are stored JSON."""

    id: str
    value: str | None
    result: str
    chance: float
    input: str | None
    rule_value: str | None
    rule: str
    trust: str
    reason: str
    mode: str
    basis: str | None
    model: str

    @property
    def question(self) -> str:
        return (self.basis or "").partition("-")[0]


def answers(
    connection: Connection, decision: str, teacher: Teacher, since: float
) -> Iterator[Answer]:
    """Newest first, a page at a time, so that a slow reader holds no lock."""

    def page(before: str, sql: Sql) -> list[Answer]:
        older = f"{_SOURCES[teacher].id} < ?"
        return _select(sql, decision, teacher, "r.input", since, _PAGE_SIZE, older, before)

    before = "g"  # After every id.
    while found := connection.run(partial(page, before)):
        yield from found
        before = found[-1].id


def checks(sql: Sql, decision: str, teacher: Teacher, since: float, limit: int) -> list[Answer]:
    """The newest learned calls that were audited or labelled, without their input."""
    return _select(sql, decision, teacher, "NULL", since, limit, "r.reason = ?", "learned")


def count_answered(
    sql: Sql, decision: str, question: str, model: str | None, since: float, until: float
) -> int:
    """The model's answers to a question. None stands for any model."""
    ((count,),) = sql.read(
        f"SELECT count(*) FROM {_SOURCES['model'].tables} AND r.id >= ? AND r.id < ? "
        f"AND r.basis LIKE ? AND {_MODEL} = coalesce(?, {_MODEL})",
        decision,
        first_id(since),
        first_id(until),
        f"{question}-%",
        model,
    )
    return int(count)


def count_labelled(sql: Sql, decision: str, called_since: float, labelled_since: float) -> int:
    query = "SELECT count(*) FROM eitherway_labels WHERE decision = ? AND record_id >= ?"
    found = sql.read(
        f"{query} AND created_at >= ?", decision, first_id(called_since), labelled_since
    )
    return int(found[0][0])


def latest_times(sql: Sql, decision: str, reason: str, since: float) -> list[float]:
    """The seconds that the latest calls with a reason took."""
    found = sql.read(
        "SELECT elapsed FROM eitherway_records WHERE decision = ? AND id >= ? AND reason = ? "
        f"ORDER BY id DESC LIMIT {_PAGE_SIZE}",
        decision,
        first_id(since),
        reason,
    )
    return [elapsed for (elapsed,) in found]


def _select(
    sql: Sql,
    decision: str,
    teacher: Teacher,
    input: str,
    since: float,
    limit: int,
    condition: str,
    parameter: str,
) -> list[Answer]:
    tables, id, value, result, chance = _SOURCES[teacher]
    found = sql.read(
        f"SELECT {id}, {value}, {result}, {chance}, {input}, r.rule_value, r.rule, r.trust, "
        f"r.reason, r.mode, r.basis, {_MODEL} FROM {tables} AND {id} >= ? AND {condition} "
        f"ORDER BY {id} DESC LIMIT {limit}",
        decision,
        first_id(since),
        parameter,
    )
    return [*map(Answer._make, found)]
