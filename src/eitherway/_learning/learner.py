"""One learner as a call sees it. The store's `Trainer` keeps it up to date."""

import time
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NamedTuple, Protocol

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.threads import Signal, new_lock
from eitherway._store.learners import Scope
from eitherway._store.live.standings_cache import FirstLoad

FITTING, GUESSING = new_lock(reentrant=True), new_lock(reentrant=True)
"""Held around short steps of native code. `fork` waits for both, as a child could inherit a lock
that such code holds."""

_MAX_LOAD_WAIT_SECONDS = 2.0
_ACTIVE_SECONDS = 60.0  # After its last call, a process goes on checking for this long.


class Guesser(Protocol):
    @property
    def choices(self) -> Sequence[str]: ...

    def guess(self, text: str) -> tuple[int, float]: ...


class LoadedFit(NamedTuple):
    classifier: Guesser | None
    fitted_at: float | None
    threshold: float | None


class Learner:
    def __init__(
        self, scope: Scope, codec: AnswerCodec, model: str | None, wake: Callable[[], None]
    ) -> None:
        """`model` is the teacher's name in the log. None takes any that is no other learner's."""
        self.scope, self.codec, self.model, self._wake = scope, codec, model, wake
        self.fit: LoadedFit | None = None
        self.loaded = FirstLoad(monotonic() + _MAX_LOAD_WAIT_SECONDS)
        """Set once it is known whether a stored fit can answer at once, with no download."""
        self.settled = Signal()
        """Set once the stored fit is loaded, or is known to be missing."""
        self.in_flight: set[float] = set()
        """When each call that now waits for the model began, on the wall clock."""
        self.may_write = False
        """False until a call is logged or flushed, so that a dry run changes nothing."""
        self.started_at, self.max_deadline = time.time(), 0.0
        self.retry_at = self.cooldown_until = self._active_until = 0.0

    @property
    def is_skipping(self) -> bool:
        return (fit := self.fit) is not None and fit.threshold is not None

    @property
    def is_active(self) -> bool:
        return monotonic() < self._active_until

    def sure_guess(self, text: str) -> tuple[str, float] | None:
        """The answer as JSON, and its score. It takes milliseconds, so keep it off apps' loops."""
        if not (text and (fit := self.fit)) or fit.threshold is None or not fit.classifier:
            return None
        with GUESSING:
            index, score = fit.classifier.guess(text)
        return (fit.classifier.choices[index], score) if score >= fit.threshold else None

    def note_call(self, deadline: float) -> None:
        was_active, self._active_until = self.is_active, monotonic() + deadline + _ACTIVE_SECONDS
        self.may_write, self.max_deadline = True, max(deadline, self.max_deadline)
        if not was_active:
            self._wake()

    def settled_at(self) -> float:
        """The time before which all of this process's calls have their answers."""
        return min(self.in_flight.copy(), default=time.time())
