"""Reads the answers that a learner learns from: the model's, or people's."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Literal, NamedTuple

from eitherway._base.answer_codec import AnswerCodec, canonical_json
from eitherway._base.jsonable import encode
from eitherway._base.vocabulary import LEARNED, LEARNER_RULES, Teacher
from eitherway._learning.features import ruling_of
from eitherway._store import feedback, imports
from eitherway._store.db.connection import Connection
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.deployments import Fingerprint
from eitherway._store.learners import Scope
from eitherway._store.record import first_id, from_text, in_partition

Occasion = Literal["review", "complaint", "unknown"]
"""Why a person looked at a call: it was offered, or its answer seemed wrong."""

UNUSABLE = ("invalid", "refused", "rejected")
"""Replies with no answer in them. They may depend on the call, so they differ from any guess."""

IMPORTED = "import"
"""The `source` of an answer that was imported."""
MAX_LABELS = 100_000
_PAGE_SIZE, _MAX_FILLS = 250, 5000
_AFTER_EVERY_ID = "g"
_MODEL = "coalesce(models, model, '')"
# A timeout may be a slow disagreement. A cached reply is no new answer.
_ANSWERED = f"llm_result IN {('answered', 'timeout', *UNUSABLE)}"


class Source(NamedTuple):
    """Whose answers to read, and to which calls."""

    decision: str
    teacher: Teacher
    codec: AnswerCodec
    partition: str | None = None
    """Its key, which is empty for the calls that are in none. None reads all calls."""
    reads_fills: bool = False
    """Whether to read what the model filled in, before `accept`."""
    latest_wins: bool = False
    """Whether a later override or verdict outranks a label."""

    @property
    def condition(self) -> tuple[str, ...]:
        condition, *parameters = in_partition(self.partition)
        return f"decision = ? AND {condition}", self.decision, *parameters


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
    filled: str | None = None
    ruling: str | None = None
    partition_key: str | None = None
    setting: str | None = None
    unguessed: str | None = None
    source: str = ""
    agrees: bool | None = None
    correction: str | None = None
    of_model: str | None = None
    """Beside a person's answer, the model's."""
    given_at: float = 0.0
    """When the person answered."""
    occasion: Occasion = "unknown"

    @classmethod
    def unlogged(cls, id: str, value: str | None, input: str) -> "Answer":
        """An answer from outside the log, which teaches but is no evidence."""
        return cls(id, value, "answered", 0.0, input, None, "", "unsure", "unsure", "", None, "")

    @property
    def question(self) -> str:
        return Fingerprint.of(self.basis).prompt

    @property
    def own_ruling(self) -> str:
        """The rule's answer as a feature. Empty if the learner's took its place in the record."""
        if self.ruling:
            return ruling_of(self.basis, from_text(self.ruling).get("value"))
        return (
            "" if self.rule in LEARNER_RULES else ruling_of(self.basis, from_text(self.rule_value))
        )


def answers(connection: Connection, source: Source, since: float) -> Iterator[Answer]:
    """Yield the answers, newest first. They are read by pages, so a slow reader holds no lock."""
    read, before = _of_people if source.teacher == "labels" else _of_model, _AFTER_EVERY_ID
    needs_fills = source.reads_fills and source.teacher == "labels"
    fills = connection.run(partial(_usual_fills, source=source)) if needs_fills else {}
    while page := connection.run(partial(read, source=source, since=since, before=before)):
        for answer in page:
            filled = fills.get(canonical_json(from_text(answer.value))) if fills else None
            if filled and answer.result == "answered":
                answer = answer._replace(filled=filled)
            yield answer._replace(value=_value(answer, source))
        before = page[-1].id


def imported(connection: Connection, source: Source) -> Iterator[Answer]:
    """Yield the teacher's imported answers, in a random order. None of them is evidence."""
    of_people, after = source.teacher == "labels", ""
    if of_people and source.reads_fills:  # A label does not say what to fill in.
        return
    read = partial(imports.read, decision=source.decision, partition=source.partition)
    while page := connection.run(partial(read, after=after, labelled=of_people)):
        for one in page:
            of_model, label = (
                text and source.codec.key(from_text(text)) for text in (one.answer, one.label)
            )
            yield Answer.unlogged(one.id, label if of_people else of_model, one.input)._replace(
                rule_value=one.rule_value,
                basis=one.basis,
                partition_key=one.partition_key or None,
                source=IMPORTED,
                of_model=of_model,
                given_at=0.0,  # So that any word of a person's since then outranks it.
            )
        after = page[-1].id


def labels(connection: Connection, source: Source, limit: int = MAX_LABELS) -> list[Answer]:
    """Return people's answers, in the order in which they were given.

    Past `limit`, the commonest lesson gives way first, where a lesson is a pair of the given
    answer and the person's. So no number of new labels pushes out an old correction.
    """
    of_people = source._replace(teacher="labels", latest_wins=True)
    newer, ranked = Counter[tuple[str | None, str]](), []
    given = chain(answers(connection, of_people, 0), imported(connection, of_people))
    for one in islice(given, MAX_LABELS):
        if one.value:
            ranked.append((newer[lesson := (one.of_model or one.rule_value, one.value)], one))
            newer[lesson] += 1
    kept = (one for _, one in sorted(ranked, key=itemgetter(0))[:limit])
    return sorted(kept, key=attrgetter("given_at"))


def latest_calls(sql: Sql, source: Source, limit: int) -> list[Answer]:
    """Return the newest calls of any kind. The `value` is the model's answer, or the rule's."""
    calls = _select(sql, source, "input IS NOT NULL", (), limit)
    return [
        call._replace(value=_value(call, source))
        if call.result or call.rule in LEARNER_RULES or call.rule_value is None
        else call._replace(value=source.codec.key(from_text(call.rule_value)))
        for call in calls
    ]


def checks(sql: Sql, source: Source, since: float, limit: int) -> list[Answer]:
    """Return the newest learned calls that were audited, or with `labels`, labelled."""
    if source.teacher != "labels":
        condition = f"{_ANSWERED} AND id >= ? AND reason = ?"
        found = _select(sql, source, condition, (first_id(since), LEARNED), limit, "NULL")
    else:
        found = _of_people(sql, source, since, _AFTER_EVERY_ID, limit, "NULL")
    return [
        one._replace(
            value=_value(one, source), rule_value=source.codec.key(from_text(one.rule_value))
        )
        for one in found
        if one.reason == LEARNED and one.chance
    ]


def count_answered(sql: Sql, scope: Scope, model: str | None, since: float, until: float) -> int:
    """Count the model's answers in a scope. None stands for any model."""
    in_scope, *parameters = in_partition(scope.partition_key)
    query = (
        f"SELECT count(*) FROM eitherway_records WHERE decision = ? AND {in_scope} AND {_ANSWERED} "
        f"AND id >= ? AND id < ? AND basis LIKE ? AND {_MODEL} = coalesce(?, {_MODEL}) "
        "AND coalesce(setting, ?) = ?"
    )
    parameters += [first_id(since), first_id(until), f"{scope.question}-%"]
    found = sql.read(query, scope.decision, *parameters, model, scope.server, scope.setting)
    return int(found[0][0])


def count_unguessed(sql: Sql, decision: str, since: float) -> dict[str, int]:
    query = (
        "SELECT unguessed, count(*) FROM eitherway_records WHERE decision = ? AND id >= ? "
        "AND unguessed IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    return dict(sql.read(query, decision, first_id(since)))


def latest_times(sql: Sql, decision: str, reason: str, since: float) -> list[float]:
    """Return the seconds that the latest calls with a reason took."""
    query = (
        "SELECT elapsed FROM eitherway_records WHERE decision = ? AND id >= ? AND reason = ? "
        f"ORDER BY id DESC LIMIT {_PAGE_SIZE}"
    )
    return [elapsed for (elapsed,) in sql.read(query, decision, first_id(since), reason)]


def _of_model(sql: Sql, source: Source, since: float, before: str) -> list[Answer]:
    period = first_id(since), before
    return _select(sql, source, f"{_ANSWERED} AND id >= ? AND id < ?", period, _PAGE_SIZE)


def _of_people(
    sql: Sql,
    source: Source,
    since: float,
    before: str,
    limit: int = _PAGE_SIZE,
    input: str = "input",
) -> list[Answer]:
    page = feedback.read(
        sql,
        source.decision,
        since=since,
        before_id=before,
        limit=limit,
        partition=source.partition,
        latest_wins=source.latest_wins,
    )
    if not (given := dict(page)):
        return []
    return [
        call._replace(
            value=encode((said := given[call.id]).value).decode(),
            filled=encode(
                [said.value] * (said.kind != "verdict" or said.value is not None)
            ).decode(),
            of_model=_value(call, source),
            given_at=said.created_at,
            occasion="complaint"
            if said.kind != "label"
            else "review"
            if said.was_offered
            else "unknown",
            result="ruled_out" if said.ruled_out else "answered",
            chance=said.chance if said.kind == "label" else 0.0,
        )
        for call in _select(
            sql, source, f"id IN {placeholders(len(given))}", (*given,), limit, input
        )
    ]


def _usual_fills(sql: Sql, source: Source) -> dict[str, str]:
    """For each value, what the model most often filled in to give it. A label is such a value.

    A fill that gave several values says nothing of one, since `accept` also reads the call.
    """
    condition = "llm_result = 'answered' AND filled IS NOT NULL"
    found = _select(sql, source, condition, (), _MAX_FILLS, "NULL")
    pairs = Counter((canonical_json(from_text(one.value)), one.filled or "") for one in found)
    values = Counter(filled for _, filled in pairs)
    return dict(pair for pair, _ in reversed(pairs.most_common()) if values[pair[1]] == 1)


def _select(
    sql: Sql,
    source: Source,
    condition: str,
    parameters: tuple[object, ...],
    limit: int,
    input: str = "input",
) -> list[Answer]:
    of_source, *first = source.condition
    query = (
        f"SELECT id, llm_value, llm_result, compare_chance, {input}, rule_value, rule, trust, "
        f"reason, mode, basis, {_MODEL}, filled, ruling, partition_key, setting, unguessed, "
        "source, agrees, correction "
        f"FROM eitherway_records WHERE {of_source} AND {condition} ORDER BY id DESC LIMIT {limit}"
    )
    return [Answer(*row) for row in sql.read(query, *first, *parameters)]


def _value(answer: Answer, source: Source) -> str | None:
    """The answer as its codec's key, so that the same ones are the same text. None if none."""
    filled = from_text(answer.filled)  # A list of one, or an empty one if `redact` removed it.
    if source.reads_fills:
        return source.codec.key(filled[0]) if filled else None
    is_known = answer.result in ("answered", "cached") and filled != []
    return source.codec.key(from_text(answer.value)) if is_known else None
