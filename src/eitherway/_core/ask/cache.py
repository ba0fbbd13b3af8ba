"""`cache=`: reuses a model's reply to the same request.

A repair is a request of its own, with the complaint in it. So the replies that led to an accepted
answer are kept one by one, and a call gets a repaired reply only by making the same complaint.
"""

import contextlib
import hashlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from eitherway._base.file import describe
from eitherway._base.waiting import Waiter
from eitherway._core.ask.failover import ask_in_turn
from eitherway._core.ask.flights import Flights
from eitherway._core.ask.prompting import Question, accepted, repair_request
from eitherway._models.client import Client
from eitherway._models.exchange import Attempt, CallContext, Failure, Reply, Request
from eitherway._models.network import ACCOUNTS
from eitherway._store.live.reply_cache import MAX_REPLY_LENGTH, ReplyCache
from eitherway._store.replies import CachedReply


class _Miss(Exception):
    """The cache has no reply to a request."""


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

    __slots__ = ("_cache", "_new", "_partition", "has_reused", "may_reuse")

    def __init__(self, cache: Cache, partition: str) -> None:
        self._cache, self._partition = cache, partition
        self._new: list[CachedReply] = []
        self.may_reuse = True
        self.has_reused = False
        """Whether any answer came from a reply that another call paid for."""

    async def ask(
        self, clients: Sequence[Client], question: Question, context: CallContext, waiter: Waiter
    ) -> Any:
        """Reuse a cached reply, or else ask the models. A refused reply counts as a miss."""
        key = self._key(clients, question.request)
        if in_memory := self._find(key):
            with contextlib.suppress(Exception):
                return await self._reuse(clients, question, key, context, waiter)
        # Joined before the store is read, or a flight that ended meanwhile would be paid for again.
        with self._cache.flights.join(key, context.until) as member:
            if self.may_reuse and not in_memory:
                with contextlib.suppress(Exception):
                    return await self._reuse(clients, question, key, context, waiter)
            exchanges: list[tuple[Client, Request, Reply]] = []

            async def send(client: Client, request: Request, *rest: Any) -> tuple[Reply, Attempt]:
                reply, attempt = await member.send(client, request, *rest)
                exchanges.append((client, request, reply))
                return reply, attempt

            value = await ask_in_turn(clients, question, context, waiter, send)
            self.has_reused |= not member.has_paid
            for client, request, reply in exchanges:
                if client is exchanges[-1][0]:  # The models before it gave no accepted answer.
                    self._keep(self._key(clients, request), client.name, reply)
            return value

    def replies_to_store(self) -> Sequence[CachedReply]:
        return self._new if self._cache.is_stored else ()

    def discard_new(self) -> None:
        """Drop this call's replies after a hook's answer is refused: any may be to blame."""
        while self._new:
            self._cache.replies.discard(self._new.pop().key)

    def _find(self, key: str) -> CachedReply | None:
        found = self._cache.replies.get(key) if self.may_reuse else None
        if found and time.time() < min(found.expires_at, found.created_at + self._cache.seconds):
            return found
        return None

    def _keep(self, key: str, model: str, reply: Reply) -> None:
        if reply.ending == "complete" and len(reply.text) <= MAX_REPLY_LENGTH:
            now = time.time()
            expires_at = now + self._cache.seconds
            self._new.append(CachedReply(key, now, expires_at, model, reply.text, reply.confidence))
            self._cache.replies.put(self._new[-1])

    async def _reuse(
        self,
        clients: Sequence[Client],
        question: Question,
        key: str,
        context: CallContext,
        waiter: Waiter,
    ) -> Any:
        """Judge the stored replies as if the model were sending them again."""
        request = question.request
        for _ in range(1 + question.repairs):
            if not (reply := self._find(key)) and self._cache.is_stored:
                await self._cache.replies.load(key, waiter, context.until)
            if not (reply := reply or self._find(key)):
                break
            try:
                value = accepted(question.parse(reply.text), question.accept)
            except Failure as failure:
                key = self._key(clients, request := repair_request(request, reply.text, failure))
            else:
                context.answered_by(reply.model, reply.confidence)
                self.has_reused = True
                return value
        raise _Miss

    def _key(self, clients: Sequence[Client], request: Request) -> str:
        parts = (
            self._cache.scope + ((self._partition,) if self._partition else ()),
            [client.identity for client in clients],
            ACCOUNTS.fingerprint(),
            request.system,
            request.messages,
            request.thinking,
            [*map(describe, request.files)],
        )
        return hashlib.sha256(ascii(parts).encode()).hexdigest()
