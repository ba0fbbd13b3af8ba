"""People's answers to a decision's calls, so that the same input gets theirs at once."""

from collections import defaultdict
from time import monotonic

from eitherway._base.answer_codec import canonical_json, codec_of
from eitherway._learning import logged_answers
from eitherway._learning.features import digest_of
from eitherway._learning.logged_answers import Source
from eitherway._learning.training_data import Label
from eitherway._store import feedback, imports
from eitherway._store.db.connection import Connection
from eitherway._store.record import from_text

_COOLDOWN = 4  # Times as long as the last look took.


class Taught:
    def __init__(self) -> None:
        self._labels: dict[tuple[str, int], Label] = {}
        self._versions: dict[str, str] = {}
        self._seen: object = None
        self._look_at = 0.0

    def find(self, partition: str, arguments: object) -> Label | None:
        """An input that `redact` changes is never found, since others may be logged the same."""
        return self._labels.get((partition, _digest(arguments))) if self._labels else None

    def version(self, partition: str) -> str:
        """It changes whenever what was taught in the partition does."""
        return self._versions.get(partition, "")

    def refresh(self, connection: Connection, decision: str, schema: str, *, at_once: bool) -> None:
        if (started := monotonic()) < self._look_at and not at_once:
            return
        seen = connection.run(
            lambda sql: (feedback.summary(sql, decision), imports.version(sql, decision), schema)
        )
        if seen != self._seen:
            source = Source(decision, "labels", codec_of(schema))
            labels, versions = {}, defaultdict[str, int](int)
            for one in logged_answers.labels(connection, source):
                if one.value and one.unguessed not in ("opaque", "no_partition"):
                    partition = one.partition_key or ""
                    labels[partition, _digest(from_text(one.input))] = Label(one.id, one.value)
                    versions[partition] ^= digest_of(one.id + one.value)
            self._labels, self._seen = labels, seen
            self._versions = {partition: f"{version:x}" for partition, version in versions.items()}
        self._look_at = started + _COOLDOWN * (monotonic() - started)


def _digest(arguments: object) -> int:
    return digest_of(canonical_json(arguments))
