"""Finds a form of request that a server takes, by loosening one that it has refused.

A provider lists the aspects of a request that servers differ on, each with its options from best
to loosest. After a 400 or a 422, other combinations are tried, the least loose first. A refusal
that names one of our own fields says what to change first, but no vendor's wording is relied on.

One call of each kind goes ahead as the scout, so that a burst pays for the search only once.
"""

import itertools
import math
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from functools import reduce
from time import monotonic
from typing import Any, NamedTuple

from eitherway._models.exchange import Failure, Reply, Request

MAX_FORMS = 8
_REFUSAL_STATUSES = (400, 422)
_SEARCH_AGAIN_SECONDS = 60.0
_KEEP_GUESS_SECONDS = 3600.0
_MAX_REMEMBERED = 1000
# A refusal comes quickly, so a form that has been in flight for this long was probably taken.
_VERDICT_SECONDS = 0.5

Body = dict[str, Any]
Form = tuple[int, ...]
"""The chosen option of each aspect."""


class Aspect(NamedTuple):
    key: Hashable
    """What a working option is remembered under."""
    fields: tuple[str, ...]
    """Words in the names of its fields, which a refusal may quote."""
    options: Mapping[str, Body]
    """What to add to the body, by a name for people."""


class Search(NamedTuple):
    """One call's progress, which travels with its request."""

    next_form: Form
    tried: frozenset[Form]
    suspects: frozenset[tuple[int, int]]
    """The aspects and options that refusals have named."""
    first_refusal: Failure


class _Choice(NamedTuple):
    aspects: Sequence[Aspect]
    form: Form
    additions: Body
    name: str


class _Scout(NamedTuple):
    until: float
    """When the other calls stop waiting for its present request."""
    search: Search | None = None


_DONE = _Scout(-math.inf)


class StepDown:
    def __init__(self, extra_body: Mapping[str, Any] | None) -> None:
        self._extra_body = extra_body or {}
        self._working: dict[Hashable, int] = {}
        self._usual: dict[Hashable, _Choice] = {}
        """The form that last worked for each kind of request, which is slow to build."""
        self._failed_at: dict[Hashable, float] = {}
        self._scouts: dict[Hashable, _Scout] = {}
        self._forget_at = math.inf

    def should_wait(self, request: Request) -> bool:
        """The first call of a kind to ask is its scout, and never waits."""
        if (scout := self._scouts.get(kind := _kind(request))) is None:
            self._scouts[kind] = _Scout(monotonic() + _VERDICT_SECONDS)
            return False
        return monotonic() < scout.until and not (scout.search and scout.search is request.search)

    async def send(
        self,
        request: Request,
        body: Body,
        aspects_of: Callable[[Request], Sequence[Aspect]],
        post: Callable[[Body], Awaitable[Reply]],
    ) -> Reply:
        """Send one form. A `Failure` has `retry_with` if another is worth trying.

        Args:
            aspects_of: It may read only what `_kind` does of the request.
        """
        if (
            monotonic() > self._forget_at
            or len(self._scouts) + len(self._working) > _MAX_REMEMBERED
        ):
            self._working, self._usual, self._scouts, self._forget_at = {}, {}, {}, math.inf
        search: Search | None = request.search
        usual = self._usual.get(kind := _kind(request))
        if search and usual and usual.form in search.tried:
            usual = None
        scout = self._scouts.get(kind, _DONE)
        is_scout = scout is not _DONE and scout.search is search
        if not (search or usual) and scout.search and monotonic() >= scout.until:
            # The scout's input may be why its first form was refused, so this is only a guess.
            search = scout.search._replace(suspects=frozenset())
        aspects, form, additions, name = chosen = usual or self._choose(aspects_of(request), search)
        body = merged(body, additions) if body.keys() & additions.keys() else body | additions
        next_scout = _DONE
        try:
            reply = await post(merged(body, self._extra_body) if self._extra_body else body)
        except Failure as failure:
            if failure.status in _REFUSAL_STATUSES and failure.blames_model:
                self._usual = {}
                self._plan_retry(request, aspects, form, failure)
            if failure.retry_with:
                next_scout = _Scout(monotonic() + _VERDICT_SECONDS, failure.retry_with.search)
            raise
        finally:
            if is_scout and self._scouts.get(kind) is scout:  # Of several, the first to end.
                self._scouts[kind] = next_scout
        if search and not search.suspects:  # The refusal named nothing, and may have been a fluke.
            self._forget_at = min(self._forget_at, monotonic() + _KEEP_GUESS_SECONDS)
        if not usual:
            self._working.update(zip((aspect.key for aspect in aspects), form, strict=True))
            self._usual[kind] = chosen
        reply.form = name
        return reply

    def _choose(self, aspects: Sequence[Aspect], search: Search | None) -> _Choice:
        form = search.next_form if search else tuple(self._working.get(a.key, 0) for a in aspects)
        options = [[*aspect.options.items()][i] for aspect, i in zip(aspects, form, strict=True)]
        additions: Body = reduce(merged, (fields for _, fields in options), {})
        return _Choice(aspects, form, additions, ", ".join(name for name, _ in options))

    def _plan_retry(
        self, request: Request, aspects: Sequence[Aspect], form: Form, refusal: Failure
    ) -> None:
        keys, text = tuple(aspect.key for aspect in aspects), refusal.detail.lower()
        named = {(i, form[i]) for i, a in enumerate(aspects) if any(f in text for f in a.fields)}
        search: Search | None = request.search
        working = tuple(self._working.get(key, -1) for key in keys)
        if search is None:
            # If this form has worked, the input is to blame. If none did just now, none will.
            search_again_at = self._failed_at.get(keys, -math.inf) + _SEARCH_AGAIN_SECONDS
            if form == working or monotonic() < search_again_at:
                return
            search = Search(form, frozenset(), frozenset(), refusal)
        tried, suspects = search.tried | {form}, search.suspects | named
        untried = set(itertools.product(*(range(len(a.options)) for a in aspects))) - tried
        if not untried or len(tried) >= MAX_FORMS:
            self._failed_at = {**dict(list(self._failed_at.items())[-100:]), keys: monotonic()}
            # This input may have had a fault of its own. Spare the next what was refused by name.
            self._forget_at = min(self._forget_at, monotonic() + _KEEP_GUESS_SECONDS)
            for index in {i for i, _ in suspects}:
                options = range(len(aspects[index].options))
                unblamed = (option for option in options if (index, option) not in suspects)
                self._working[keys[index]] = next(unblamed, 0)
            refusal.detail = search.first_refusal.detail
            return

        def looseness(other: Form) -> tuple[object, ...]:
            blamed, loosened = len(suspects & set(enumerate(other))), sum(map(bool, other))
            return blamed, loosened, sum(other), other[::-1]

        if working in untried:  # Another call has found it meanwhile.
            next_form = working
        elif len(tried) == MAX_FORMS - 1:  # The loosest of all is the likeliest to be taken.
            next_form = max(untried)
        else:
            next_form = min(untried, key=looseness)
        refusal.retry_with = request._replace(
            search=Search(next_form, tried, suspects, search.first_refusal)
        )


def _kind(request: Request) -> Hashable:
    """Requests of one kind have the same aspects."""
    return request.instructions, request.schema.instructions, request.thinking, request.is_long


def format_aspect(request: Request, options: Mapping[str, Body]) -> Aspect:
    """How the answer's schema is enforced. The last resort is the prompt, which always shows it."""
    key = ("format", request.schema.instructions)
    return Aspect(key, ("format", "schema"), {**options, "the schema in the prompt alone": {}})


def thinking_aspect(request: Request, options: Mapping[str, Body]) -> Aspect:
    key = ("thinking", request.thinking)
    return Aspect(key, ("think", "reasoning", "effort"), {**options, "no thinking field": {}})


def logprobs_aspect(request: Request) -> Aspect:
    """Some servers give them only with thinking off."""
    options: dict[str, Body] = {"logprobs": {"logprobs": True}, "no logprobs": {}}
    return Aspect(("logprobs", request.thinking), ("logprobs",), options)


def merged(body: Body, additions: Mapping[str, Any]) -> Body:
    """Objects are merged key by key, and None removes a key."""
    body = body.copy()
    for key, value in additions.items():
        if value is None:
            body.pop(key, None)
        elif isinstance(value, Mapping) and isinstance(body.get(key), dict):
            body[key] = merged(body[key], value)
        else:
            body[key] = value
    return body
