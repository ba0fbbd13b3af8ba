"""`cache=`: reuses a model's reply to the same request."""

import contextlib
import hashlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from eitherway._base.file import describe
from eitherway._base.settings import Variables
from eitherway._base.waiting import Waiter
from eitherway._core.failover import ask_in_turn
from eitherway._core.flights import Flights
from eitherway._core.prompting import Question, accepted
from eitherway._models.client import Client
from eitherway._models.exchange import CallContext
from eitherway._store.replies import CachedReply
from eitherway._store.reply_cache import MAX_REPLY_LENGTH, ReplyCache

# The same name may be another model on another server.
_SERVERS = Variables("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST")


class Cache(NamedTuple):
    """One decision's cache."""

    replies: ReplyCache
    flights: Flights
    seconds: float
    is_stored: bool
    scope: tuple[object, ...]
    """The decision's name and version."""


class CacheUse:
    """One call's use of the cache."""

    __slots__ = ("_cache", "_new", "has_reused", "may_reuse")

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._new: list[CachedReply] = []
        self.may_reuse = True
        self.has_reused = False
        """Whether any answer came from a reply that another call paid for."""

    async def ask(
        self, clients: Sequence[Client], question: Question, context: CallContext, waiter: Waiter
    ) -> Any:
        """As `ask_in_turn`. A stored reply that is refused now counts as a miss."""
        cache, key = self._cache, self._key(clients, question)
        if in_memory := self._find(key):
            with contextlib.suppress(Exception):
                return self._reuse(in_memory, question, context)
        with cache.flights.join(key, context.until) as member:
            if self.may_reuse and not in_memory:
                if cache.is_stored:
                    await cache.replies.load(key, waiter, context.until)
                if found := self._find(key):
                    with contextlib.suppress(Exception):
                        return self._reuse(found, question, context)
            value, reply, model = await ask_in_turn(clients, question, context, waiter, member.send)
            self.has_reused |= not member.has_paid
            if len(reply.text) <= MAX_REPLY_LENGTH:
                now = time.time()
                new = CachedReply(
                    key, now, now + cache.seconds, model, reply.text, reply.confidence
                )
                self._new.append(new)
                cache.replies.put(new)
            return value

    def replies_to_store(self) -> Sequence[CachedReply]:
        return self._new if self._cache.is_stored else ()

    def discard_new(self) -> None:
        """For a hook whose own answer was refused: any of its replies may be to blame."""
        while self._new:
            self._cache.replies.discard(self._new.pop().key)

    def _find(self, key: str) -> CachedReply | None:
        found = self._cache.replies.get(key) if self.may_reuse else None
        if found and time.time() < min(found.expires_at, found.created_at + self._cache.seconds):
            return found
        return None

    def _reuse(self, reply: CachedReply, question: Question, context: CallContext) -> Any:
        value = accepted(question.parse(reply.text), question.accept)
        context.answered_by(reply.model, reply.confidence)
        self.has_reused = True
        return value

    def _key(self, clients: Sequence[Client], question: Question) -> str:
        request = question.request
        parts = (
            self._cache.scope,
            [client.identity for client in clients],
            _SERVERS.fingerprint(),
            request.system,
            request.messages,
            request.thinking,
            [*map(describe, request.files)],
        )
        return hashlib.sha256(ascii(parts).encode()).hexdigest()
