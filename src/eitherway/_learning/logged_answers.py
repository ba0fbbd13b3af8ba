"""Reads the answers that a learner learns from: the model's, or people's."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import encode
from eitherway._base.vocabulary import LEARNED, Teacher
from eitherway._store import feedback
from eitherway._store.db.connection import Connection
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.deployments import Fingerprint
from eitherway._store.record import first_id, from_text

UNUSABLE = ("invalid", "refused", "rejected")
"""Replies with no answer in them. They may depend on the text, so they differ from any guess."""

_PAGE_SIZE = 250
_AFTER_EVERY_ID = "g"
_MODEL = "coalesce(models, model, '')"
# A timeout may be a slow disagreement. A cached reply is no new answer.
_ANSWERED = f"decision = ? AND llm_result IN {('answered', 'timeout', *UNUSABLE)} AND id >= ?"


class Answer(NamedTuple):
    """A call with its teacher's answer. The values are JSON text."""

    id: str
    value: str | None
    result: str
    chance: float
    """That a call like this one got an answer. 0 for a correction, which is no fair sample."""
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
        return Fingerprint.of(self.basis).prompt


def answers(
    connection: Connection, decision: str, teacher: Teacher, codec: AnswerCodec, since: float
) -> Iterator[Answer]:
    """Yield the answers, newest first. They are read by pages, so a slow reader holds no lock."""
    read, before = _of_model if teacher == "model" else _of_people, _AFTER_EVERY_ID
    while page := connection.run(partial(read, decision=decision, since=since, before=before)):
        yield from (_canonical(answer, codec) for answer in page)
        before = page[-1].id


def checks(
    sql: Sql, decision: str, teacher: Teacher, codec: AnswerCodec, since: float, limit: int
) -> list[Answer]:
    """Return the newest learned calls that were audited, or with `labels`, labelled."""
    if teacher == "model":
        found = _select(
            sql, f"{_ANSWERED} AND reason = ?", (decision, first_id(since), LEARNED), limit, "NULL"
        )
    else:
        found = _of_people(sql, decision, since, _AFTER_EVERY_ID, limit, "NULL")
    return [_canonical(one, codec) for one in found if one.reason == LEARNED and one.chance]


def count_answered(
    sql: Sql, decision: str, question: str, model: str | None, since: float, until: float
) -> int:
    """Count the model's answers to a question. None stands for any model."""
    query = (
        f"SELECT count(*) FROM eitherway_records WHERE {_ANSWERED} AND id < ? AND basis LIKE ? "
        f"AND {_MODEL} = coalesce(?, {_MODEL})"
    )
    return int(
        sql.read(query, decision, first_id(since), first_id(until), f"{question}-%", model)[0][0]
    )


def count_labelled(sql: Sql, decision: str, called_since: float, labelled_since: float) -> int:
    query = "SELECT count(*) FROM eitherway_labels WHERE decision = ? AND record_id >= ?"
    return int(
        sql.read(f"{query} AND created_at >= ?", decision, first_id(called_since), labelled_since)[
            0
        ][0]
    )


def latest_times(sql: Sql, decision: str, reason: str, since: float) -> list[float]:
    """Return the seconds that the latest calls with a reason took."""
    query = (
        "SELECT elapsed FROM eitherway_records WHERE decision = ? AND id >= ? AND reason = ? "
        f"ORDER BY id DESC LIMIT {_PAGE_SIZE}"
    )
    return [elapsed for (elapsed,) in sql.read(query, decision, first_id(since), reason)]


def _of_model(sql: Sql, decision: str, since: float, before: str) -> list[Answer]:
    return _select(sql, f"{_ANSWERED} AND id < ?", (decision, first_id(since), before), _PAGE_SIZE)


def _of_people(
    sql: Sql,
    decision: str,
    since: float,
    before: str,
    limit: int = _PAGE_SIZE,
    input: str = "input",
) -> list[Answer]:
    given = dict(feedback.read(sql, decision, since=since, before_id=before, limit=limit))
    calls = (
        _select(sql, f"id IN {placeholders(len(given))}", tuple(given), limit, input)
        if given
        else []
    )
    return [
        call._replace(
            value=encode((said := given[call.id]).value).decode(),
            result="ruled_out" if said.ruled_out else "answered",
            chance=said.chance if said.kind == "label" else 0.0,
        )
        for call in calls
    ]


def _select(
    sql: Sql, condition: str, parameters: tuple[object, ...], limit: int, input: str = "input"
) -> list[Answer]:
    query = (
        f"SELECT id, llm_value, llm_result, compare_chance, {input}, rule_value, rule, trust, "
        f"reason, mode, basis, {_MODEL} FROM eitherway_records WHERE {condition} "
        f"ORDER BY id DESC LIMIT {limit}"
    )
    return [*map(Answer._make, sql.read(query, *parameters))]


def _canonical(answer: Answer, codec: AnswerCodec) -> Answer:
    """Write the answers so that the same ones are the same text."""
    value, guess = (
        None if (data := from_text(text)) is None else codec.key(data)
        for text in (answer.value, answer.rule_value)
    )
    return answer._replace(value=value, rule_value=guess)
