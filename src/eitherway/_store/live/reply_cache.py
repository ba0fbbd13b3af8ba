"""One process's cache of replies: its own memory, in front of what all processes have stored."""

from collections.abc import MutableMapping
from functools import cached_property, partial

from eitherway._base.settings import Location
from eitherway._base.threads import new_lock
from eitherway._base.waiting import Waiter
from eitherway._store import replies
from eitherway._store.db.connection import Connection
from eitherway._store.live.thread import Worker
from eitherway._store.replies import CachedReply

MAX_MEMORY_BYTES = 32 * 2**20
MAX_REPLY_LENGTH = 256 * 2**10
_ENTRY_BYTES = 600  # Besides its text.
_TIMEOUT_SECONDS = 0.25


class ReplyCache:
    def __init__(self, location: Location | None) -> None:
        self.worker = (
            Worker("cache", location, self._load, _TIMEOUT_SECONDS, as_found=True)
            if location
            else None
        )
        self._wanted: set[str] = set()
        self._lock = new_lock()

    def get(self, key: str) -> CachedReply | None:
        """Return a reply from memory, without checking whether it has expired."""
        memory = self._memory
        with self._lock:
            return memory.get(key)

    async def load(self, key: str, waiter: Waiter, deadline: float) -> None:
        """Bring a reply into memory, if the store has it and is quick."""
        if self.worker and not self.worker.is_stalled:
            with self._lock:
                self._wanted.add(key)
            await self.worker.wait_for_round(waiter, deadline)

    def put(self, reply: CachedReply) -> None:
        memory = self._memory
        with self._lock:
            if reply.key not in memory or memory[reply.key].created_at < reply.created_at:
                memory[reply.key] = reply

    def discard(self, key: str) -> None:
        with self._lock:
            self._memory.pop(key, None)

    def clear(self) -> None:
        vars(self).pop("_memory", None)

    @cached_property
    def _memory(self) -> MutableMapping[str, CachedReply]:
        from cachetools import LRUCache

        return LRUCache(MAX_MEMORY_BYTES, lambda reply: _ENTRY_BYTES + reply.text.__sizeof__())

    def _load(self, connection: Connection) -> None:
        with self._lock:
            keys, self._wanted = list(self._wanted), set()
        if keys and connection.store_exists():
            for reply in connection.run(partial(replies.find, keys=keys)):
                self.put(reply)
