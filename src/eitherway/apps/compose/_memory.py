"""What a process remembers between turns: states to refine, and conversations to count."""

import threading
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import Generic, TypedDict, TypeVar

from eitherway.apps.compose._a2ui.surface import Json, Surface
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.apps.compose._corpus.uses import Uses, uses_in
from eitherway.plugin import Problem

T = TypeVar("T")

MOST_STATES = 64
_MOST_CONVERSATIONS, _MOST_TURNS = 1024, 20


class Turn(TypedDict):
    intent: str
    strategy: str


def turns() -> deque[Turn]:
    return deque(maxlen=_MOST_TURNS)


@dataclass
class State:
    surface_id: str
    plan: Plan
    uses: Uses
    library: Library
    """As it was, since a later harvest may take away a chunk that the plan binds."""
    turns: deque[Turn] = field(default_factory=turns)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def surface(self) -> Surface:
        """Made afresh, so that a caller may do as it likes with the messages."""
        return resolve(self.plan, self.library.entries, self.uses)

    def change_to(self, plan: Plan) -> list[Json]:
        """Gives the updates."""
        before = self.surface
        self.plan, self.uses = plan, uses_in(plan, (self.plan, self.uses))
        return self.surface.updates_since(before, self.surface_id)


class Recent(Generic[T]):
    """Forgets the least recently used."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._held: OrderedDict[str, T] = OrderedDict()

    def get(self, key: str) -> T | None:
        with self._lock:
            if key in self._held:
                self._held.move_to_end(key)
            return self._held.get(key)

    def keep(self, key: str, value: T) -> T:
        """Unless the key has a value already. Gives the one that it ends with."""
        with self._lock:
            kept = self._held.setdefault(key, value)
            self._held.move_to_end(key)
            if len(self._held) > self._most:
                self._held.popitem(last=False)
            return kept


states = Recent[State](MOST_STATES)
conversations = Recent[deque[Turn]](_MOST_CONVERSATIONS)


def state_named(state_id: str) -> State:
    if not state_id:
        raise Problem("That result has no state_id, since it has no plan to refine.")
    if state := states.get(state_id):
        return state
    raise Problem(
        f"There is no state {state_id[:40]!r}: a process keeps only its latest {MOST_STATES}. "
        "Compose again, and refine the new state_id."
    )
