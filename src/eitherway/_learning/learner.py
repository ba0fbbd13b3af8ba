"""One learner as a call sees it. The store's `Trainer` keeps it up to date."""

import time
from collections.abc import Callable, Sequence
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from eitherway._base.answer_codec import AnswerCodec, canonical_json, codec_of
from eitherway._base.threads import Signal, new_lock
from eitherway._learning.corrections.taught import Taught
from eitherway._learning.features import Features, digest_of
from eitherway._learning.fields import Field, Limits, fields_of
from eitherway._store.learners import Scope
from eitherway._store.live.standings_cache import FirstLoad

if TYPE_CHECKING:
    from eitherway._learning.classifier import Classifier, Correction, Prediction
    from eitherway._learning.likeness.encoder import Encoder

FITTING, GUESSING = new_lock(reentrant=True), new_lock(reentrant=True)
"""Held around short steps of native code. `fork` waits for both, as a child could inherit a lock
that such code holds."""

_MAX_LOAD_WAIT_SECONDS = 2.0
_ACTIVE_SECONDS = 60.0  # After its last call, a process goes on checking for this long.
_REMEMBERED = 2000


class Subject(NamedTuple):
    """What a decision's definition says about learning it."""

    schema: str
    """Of the answers that are learned."""
    value_schema: str
    learns_fills: bool
    """Whether those are what the model fills in, which `accept` then turns into a value."""
    limits: Limits
    problem: str | None
    """Why it must not be learned as it stands."""


class LoadedFit(NamedTuple):
    classifier: "Classifier"
    encoder: "Encoder | None"
    fitted_at: float
    skips: bool
    size: int
    """Roughly, in bytes."""
    remembered: "dict[tuple[int, str], Prediction]"

    def predict(self, call: Features) -> "Prediction":
        """It takes milliseconds, so keep it off apps' loops."""
        if not (found := self.remembered.get(key := (call.digest, call.ruling))):
            with GUESSING:
                found = self.classifier.predict(call, self.encoder)
            if len(self.remembered) >= _REMEMBERED:
                self.remembered.clear()
            self.remembered[key] = found
        return found if self.skips else found._replace(is_sure=False)

    def correct(self, call: Features, answer: str) -> "Correction | None":
        with GUESSING:
            return self.classifier.correct(call, answer, self.encoder)


class Learner:
    def __init__(
        self,
        scope: Scope,
        subject: Subject,
        model: str | None,
        choices: Sequence[str] | None,
        taught: Taught | None,
        wake: Callable[[], None],
    ) -> None:
        """`model` is the teacher's name in the log. None takes any that is no other learner's."""
        self.scope, self.subject, self.model, self.choices = scope, subject, model, choices
        self.taught = taught
        """With `both`. All of a decision's learners share it."""
        self.fit: LoadedFit | None = None
        self.loaded = FirstLoad(monotonic() + _MAX_LOAD_WAIT_SECONDS)
        """Set once it is known whether a stored fit can answer at once, with no download."""
        self.settled = Signal()
        """Set once the stored fit is loaded, or is known to be missing."""
        self.in_flight: set[float] = set()
        """When each call that now waits for the model began, on the wall clock."""
        self.may_write = False
        """False until a call is logged or flushed, so that a dry run changes nothing."""
        self.started_at, self.used_at, self.evicted_at = time.time(), monotonic(), 0.0
        self.retry_at = self.cooldown_until = self._active_until = 0.0
        self._wake = wake

    @property
    def is_active(self) -> bool:
        return monotonic() < self._active_until

    @property
    def codec(self) -> AnswerCodec:
        return codec_of(self.subject.schema)

    @property
    def fields(self) -> list[Field]:
        codec = self.codec
        if self.choices is None:
            return fields_of(codec)
        return [
            Field((), [*map(canonical_json, self.choices), *["null"] * ("null" in codec.types)])
        ]

    def note_call(self, deadline: float) -> None:
        was_active, until = self.is_active, monotonic() + deadline + _ACTIVE_SECONDS
        self.may_write, self._active_until = True, max(until, self._active_until)
        if not was_active:
            self._wake()

    def settled_at(self) -> float:
        """The time before which all of this process's calls have their answers."""
        return min(self.in_flight.copy(), default=time.time())


def short_digest(value: object) -> str:
    return f"{digest_of(ascii(value)):016x}"


def partition_key(name: str) -> str:
    """What the log keeps of a partition's name, which may be an excluded argument."""
    return name and short_digest(name)
