"""In-process caches of the UI states that can be refined, and of each conversation's turns."""

import secrets
import threading
from collections import OrderedDict, deque
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Generic, TypedDict, TypeVar

from eitherway.apps.compose._a2ui.surface import Json, Surface
from eitherway.apps.compose._a2ui.versions import Version
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.instances import InstanceKeys, instance_keys
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.apps.compose._coverage import lacking_in_plan
from eitherway.plugin import Problem

T = TypeVar("T")

MAX_STATES = 64
_MAX_CONVERSATIONS, _MAX_TURNS = 1024, 20


class Turn(TypedDict):
    intent: str
    strategy: str


def new_turns() -> deque[Turn]:
    return deque(maxlen=_MAX_TURNS)


@dataclass
class State:
    surface_id: str
    request: str
    plan: Plan
    keys: InstanceKeys
    library: Library
    """A snapshot, because a later harvest may remove a chunk that the plan uses."""
    version: Version
    turns: deque[Turn] = field(default_factory=new_turns)
    earlier: deque[Plan] = field(default_factory=lambda: deque(maxlen=_MAX_TURNS))
    """The plans that `undo` goes back to, the latest last."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def surface(self) -> Surface:
        """Builds a new surface each time, so that callers may mutate its messages."""
        return replace(resolve(self.plan, self.library.entries, self.keys), version=self.version)

    @property
    def missing(self) -> list[str]:
        """What the request asks for and the UI has never shown. An edit's removals are meant."""
        plans = [self.plan, *islice(self.earlier, 1)]
        now, *before = (lacking_in_plan(self.request, plan, self.library) for plan in plans)
        return [one.text for one in now if all(one in lacks for lacks in before)]

    def copy(self) -> "State":
        return replace(
            self, turns=self.turns.copy(), earlier=self.earlier.copy(), lock=threading.Lock()
        )

    def change_to(self, plan: Plan) -> list[Json]:
        """Switches to `plan` and returns the update messages."""
        before = self.surface
        self.plan, self.keys = plan, instance_keys(plan, (self.plan, self.keys))
        return self.surface.updates_since(before, self.surface_id)


class LRUCache(Generic[T]):
    """A thread-safe cache that evicts the least recently used item."""

    def __init__(self, max_size: int) -> None:
        self._max_size, self._lock = max_size, threading.Lock()
        self._items: OrderedDict[str, T] = OrderedDict()

    def get(self, key: str) -> T | None:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def setdefault(self, key: str, value: T) -> T:
        """Stores `value` unless the key already has one, and returns the stored value."""
        with self._lock:
            stored = self._items.setdefault(key, value)
            self._items.move_to_end(key)
            if len(self._items) > self._max_size:
                self._items.popitem(last=False)
            return stored


states = LRUCache[State](MAX_STATES)
conversations = LRUCache[deque[Turn]](_MAX_CONVERSATIONS)


def add_state(state: State) -> str:
    state_id = secrets.token_hex(8)
    states.setdefault(state_id, state)
    return state_id


def get_state(state_id: str) -> State:
    if not state_id:
        raise Problem("The state_id is empty. Only a result with a plan can be refined.")
    if state := states.get(state_id):
        return state
    raise Problem(
        f"There is no state {state_id[:40]!r}: a process keeps only its latest {MAX_STATES}. "
        "Compose again, and refine the new state_id."
    )
