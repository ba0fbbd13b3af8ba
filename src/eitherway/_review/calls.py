"""Reads what review chooses from: a decision's latest calls, and people's answers so far."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from eitherway._base.answer_codec import AnswerCodec, canonical_json
from eitherway._learning import logged_answers
from eitherway._learning.logged_answers import Answer, Source
from eitherway._store import deployments
from eitherway._store.db.connection import Connection
from eitherway._store.record import from_text

_MAX_CALLS, _MAX_LABELS = 10_000, 6000


class Logged(NamedTuple):
    decision: str
    codec: AnswerCodec
    calls: list[Answer]
    """The newest call with each input, newest first."""
    repeats: Counter[Hashable]
    """The number of calls with each input."""
    labels: list[Answer]


def read(connection: Connection, decision: str) -> Logged:
    codec = connection.run(lambda sql: deployments.codec(sql, decision))
    source = Source(decision, "model", codec)
    latest = connection.run(lambda sql: logged_answers.latest_calls(sql, source, _MAX_CALLS))
    newest: dict[Hashable, Answer] = {}
    repeats = Counter[Hashable]()
    for call in latest:
        if call.input and call.input.startswith("{"):  # Or `redact` has left nothing to judge.
            newest.setdefault(key := input_of(call), call)
            repeats[key] += 1
    labels = logged_answers.labels(connection, source, _MAX_LABELS)
    return Logged(decision, codec, [*newest.values()], repeats, labels)


def input_of(call: Answer) -> Hashable:
    """Equal for calls that a person would take for the same."""
    return key_of(call.partition_key, call.input)


def key_of(partition: str | None, arguments: str | None) -> Hashable:
    return partition, " ".join(canonical_json(from_text(arguments)).casefold().split())
