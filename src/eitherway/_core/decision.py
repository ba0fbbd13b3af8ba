"""What `@decision` returns."""

import asyncio
import contextlib
import contextvars
import math
import pkgutil
import sys
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Awaitable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
    Mapping,
)
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from eitherway._base import settings
from eitherway._base.async_waiter import async_waiter
from eitherway._base.jsonable import encode, snapshot
from eitherway._base.vocabulary import Mode, checked_mode
from eitherway._base.waiting import BLOCKING, Waiter, run_blocking
from eitherway._core import batch, fakes, runtime
from eitherway._core.ask.batch_retry import BatchRetry
from eitherway._core.define.arguments import Arguments
from eitherway._core.define.definition import Definition
from eitherway._core.define.options import checked_deadline
from eitherway._core.flow import decide
from eitherway._core.outcome import OUTCOME_ID, Outcome
from eitherway._core.overrides import store_override
from eitherway._core.planner import Overrides, Planner
from eitherway._core.run import Run
from eitherway._core.runtime import telemetry
from eitherway._models.exchange import Failure
from eitherway._models.model import ModelLike, Models, checked_models
from eitherway._review.queue import MAX_CALLS, ReviewCall, to_review
from eitherway._store import feedback
from eitherway._store.controls import Controls
from eitherway._store.db.connection import SERVER_TIMEOUT_SECONDS, with_store

P = ParamSpec("P")
Q = ParamSpec("Q")
T = TypeVar("T")


class BaseDecision(Generic[P, T]):
    """Everything but `__call__`, which is async only if the rule is."""

    def __init__(self, definition: Definition, binding: type | None) -> None:
        self._planner = Planner(definition, Overrides())
        self._deadline = definition.options.deadline
        self._tags: dict[str, Any] | None = None
        self._binding = binding
        """`classmethod` or `staticmethod`, if the rule was wrapped in one."""
        self._receiver: tuple[object, ...] = ()
        """`self` or `cls`, once the decision is bound as a method."""

    async def acall(self, /, *args: P.args, **kwargs: P.kwargs) -> Outcome[T]:
        """Decide without blocking the event loop on the model."""
        return await self._start(args, kwargs, async_waiter())

    def map(
        self,
        rows: Iterable[Any],
        *,
        concurrency: int = batch.CONCURRENCY,
        max_wait: float | None = None,
    ) -> Generator[Outcome[T]]:
        """Decide each row, from `concurrency` threads, and yield the outcomes lazily and in order.

        An exception in the rule is raised in its row's turn, and ends the batch.

        Args:
            rows: Each is a mapping of arguments, whose other keys are passed over, or else the one
                argument.
            max_wait: Seconds to wait for a model that answers no row, before rows fall back. By
                default 30 for an outage, and 90 for a rate limit.
        """
        _check_batch(rows, concurrency, max_wait)
        arguments = arguments_of(self)

        def outcomes() -> Generator[Outcome[T]]:
            def decide_row(row: object) -> Any:
                args, kwargs = arguments.of_row(row)
                return batch.wait_for(retrying(*args, **kwargs))

            with for_batch(self, max_wait) as retrying:
                yield from batch.map_in_order(decide_row, rows, concurrency)

        return outcomes()

    def amap(
        self,
        rows: Iterable[Any] | AsyncIterable[Any],
        *,
        concurrency: int = batch.CONCURRENCY,
        max_wait: float | None = None,
    ) -> AsyncGenerator[Outcome[T]]:
        """As `map`, for `async for`, with tasks in place of threads."""
        _check_batch(rows, concurrency, max_wait)
        arguments = arguments_of(self)

        async def outcomes() -> AsyncGenerator[Outcome[T]]:
            def decide_row(row: object) -> Any:
                args, kwargs = arguments.of_row(row)
                return retrying.acall(*args, **kwargs)

            with for_batch(self, max_wait) as retrying:
                results = batch.amap_in_order(decide_row, rows, concurrency)
                async with contextlib.aclosing(results):
                    async for outcome in results:
                        yield outcome

        return outcomes()

    def using(
        self,
        *,
        mode: Mode | None = None,
        model: Models | None = None,
        deadline: float | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> Self:
        """The same decision with these changed. It is cheap enough to call per request.

        Args:
            tags: Go into the log, beside any from an earlier `using`.
        """
        if tags is not None and not isinstance(tags, Mapping):
            raise TypeError(f"tags must be a dict, such as {{'user_id': 7}}, not {tags!r}.")
        copy = self._copy()
        if tags:
            copy._tags = snapshot({**(self._tags or {}), **tags})
        if deadline is not None:
            copy._deadline = checked_deadline(deadline)
        if mode is not None:
            copy._planner = copy._planner.in_mode(checked_mode(mode))
        if model is not None:
            overrides = copy._planner.overrides._replace(models=checked_models(model))
            copy._planner = Planner(definition_of(self), overrides)
        return copy

    def override(self, outcome_id: str, value: T) -> None:
        """Record that a person chose another answer. The last override of an outcome wins.

        It works from any process, straight after the call. It waits for the store, and is durable
        when it returns. With the store off, it only validates.

        Raises:
            ValueError: The id is not an outcome's, or the value is not of the rule's type.
            OSError: The store cannot be written.
        """
        stored = self._stored_answer(outcome_id, value)
        if store := settings.current().store:
            store_override(store, outcome_id, definition_of(self).name, stored)

    def label(self, outcome_id: str, value: T) -> None:
        """Record the answer that turned out to be right. The last label of an outcome wins.

        Accuracy rests on labels, so give them for right and wrong answers alike. It validates,
        waits and raises as `override` does.
        """
        name, label = definition_of(self).name, {outcome_id: self._stored_answer(outcome_id, value)}
        if store := settings.current().store:
            with_store(
                store, lambda sql: feedback.add_labels(sql, name, label), SERVER_TIMEOUT_SECONDS
            )

    def to_review(self, n: int) -> list[ReviewCall]:
        """Return up to `n` logged calls that are most worth a person's `label`.

        The same calls come back until one of them is labelled. It waits for the log, and choosing
        can take some seconds. With the store off there are none.

        Raises:
            OSError: The store cannot be written.
        """
        if type(n) is not int or not 0 <= n <= MAX_CALLS:
            raise ValueError(f"n must be a whole number from 0 to {MAX_CALLS:,}, not {n!r}.")
        if not (store := settings.current().store):
            return []
        runtime.active.write_log(math.inf)
        return to_review(store, definition_of(self).name, n)

    def _stored_answer(self, outcome_id: str, value: T) -> str:
        definition = definition_of(self)
        if not (isinstance(outcome_id, str) and OUTCOME_ID.fullmatch(outcome_id)):
            raise ValueError(f"{outcome_id!r} is not an outcome's id. Pass `outcome.id`.")
        try:
            return encode(snapshot(definition.value.check(value))).decode()
        except Failure as failure:
            raise ValueError(f"Not an answer of {definition.name!r}: {failure.detail}") from None

    def _start(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], waiter: Waiter
    ) -> Coroutine[Any, Any, Outcome[T]]:
        args = self._receiver + args
        call = decide(self._planner, self._tags, self._deadline, args, kwargs, waiter)
        if telemetry.SDK in sys.modules and (otel := telemetry.tracer()):
            call = otel.traced(definition_of(self).name, call)
        return call

    def _copy(self, **changes: object) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    def _bound_to(self, instance: object, owner: type | None) -> Any:
        receiver = (owner or type(instance)) if self._binding is classmethod else instance
        if receiver is None or self._receiver or self._binding is staticmethod:
            return self
        return self._copy(_receiver=(receiver,))

    def __repr__(self) -> str:
        return f"<decision {definition_of(self).name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by name, as a function does, so that a process pool can run it."""
        mode, models, _ = self._planner.overrides
        rule, changes = definition_of(self).rule, (mode, models, self._deadline, self._tags)
        return _unpickle, (f"{rule.__module__}:{rule.__qualname__}", changes, self._receiver)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _unpickle(name: str, changes: tuple[Any, ...], receiver: tuple[object, ...]) -> Any:
    original = pkgutil.resolve_name(name)
    mode, model, deadline, tags = changes
    changed = original.using(mode=mode, model=model, deadline=deadline, tags=tags)
    return changed._copy(_receiver=receiver)


class Decision(BaseDecision[P, T]):
    """A decision whose rule is a plain function."""

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Outcome[T]:
        return run_blocking(self._start(args, kwargs, BLOCKING))

    @overload
    def __get__(self, instance: None, owner: type, /) -> Self: ...
    @overload
    def __get__(
        self: "Decision[Concatenate[Any, Q], T]", instance: object, owner: type | None = None, /
    ) -> "Decision[Q, T]": ...

    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        return self._bound_to(instance, owner)


class AsyncDecision(BaseDecision[P, T]):
    """A decision whose rule is `async def`."""

    async def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Outcome[T]:
        return await self.acall(*args, **kwargs)

    @overload
    def __get__(self, instance: None, owner: type, /) -> Self: ...
    @overload
    def __get__(
        self: "AsyncDecision[Concatenate[Any, Q], T]",
        instance: object,
        owner: type | None = None,
        /,
    ) -> "AsyncDecision[Q, T]": ...

    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        return self._bound_to(instance, owner)


def definition_of(decision: BaseDecision[..., Any]) -> Definition:
    return decision._planner.definition


def arguments_of(decision: BaseDecision[..., Any]) -> Arguments:
    return Arguments(definition_of(decision), decision._receiver)


@contextlib.contextmanager
def for_batch(decision: BaseDecision[..., Any], max_wait: float | None) -> Iterator[Any]:
    """The decision for one batch's rows, which wait out an outage together until the block ends."""
    retry, planner = BatchRetry(max_wait), decision._planner
    overrides = planner.overrides._replace(retry=retry)
    try:
        yield decision._copy(_planner=Planner(planner.definition, overrides))
    finally:
        retry.ended.set()


def _check_batch(rows: object, concurrency: object, max_wait: object) -> None:
    # Iterating one of these would decide its letters, its keys or its columns' names.
    if isinstance(rows, str | bytes | Mapping) or hasattr(rows, "columns"):
        raise TypeError(
            f"rows must be an iterable of rows, not a {type(rows).__name__}. For one row, call the "
            "decision. For a DataFrame, pass frame.to_dict('records')."
        )
    if type(concurrency) is not int or not 1 <= concurrency <= batch.MAX_CONCURRENCY:
        raise ValueError(
            f"concurrency must be from 1 to {batch.MAX_CONCURRENCY}, not {concurrency!r}."
        )
    if max_wait is not None and not (isinstance(max_wait, int | float) and max_wait >= 0):
        raise ValueError(f"max_wait must be a number of seconds from 0, not {max_wait!r}.")


def models_of(decision: BaseDecision[..., Any]) -> tuple[ModelLike, ...]:
    """The configured models: from `using`, the decorator or the settings."""
    return decision._planner.models(settings.current())


def model_name_of(decision: BaseDecision[..., Any]) -> str | None:
    """The name that the log would give the model now, which a test's fake changes."""
    return decision._planner.model_name(settings.current(), fakes.switches)


def mode_of(decision: BaseDecision[..., Any], stored: Controls) -> Mode:
    """The mode that a call would have under these controls."""
    return decision._planner.mode(settings.current(), stored, decision._tags)


def run_of(decision: BaseDecision[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Run:
    """Begin a call that is never to be decided, to see how it would be logged."""
    planner, tags, now = decision._planner, decision._tags, monotonic()
    plan = run_blocking(planner.plan_once_loaded(tags, now, math.inf, BLOCKING))
    return Run(plan, tags, (*decision._receiver, *args), kwargs, now, decision._deadline)


def with_rule_on(executor: Executor, decision: BaseDecision[..., Any]) -> BaseDecision[..., Any]:
    """The decision for `acall`, with a plain rule moved to other threads, since it may block."""
    definition, overrides = definition_of(decision), decision._planner.overrides
    if definition.is_async:
        return decision

    def rule(*args: Any, **kwargs: Any) -> Awaitable[Any]:
        work = partial(contextvars.copy_context().run, definition.rule, *args, **kwargs)
        return asyncio.get_running_loop().run_in_executor(executor, work)

    return decision._copy(
        _planner=Planner(replace(definition, rule=rule, is_async=True), overrides)
    )


def load_learner(decision: BaseDecision[..., Any]) -> None:
    """Wait for the decision's stored fit, so that its first calls can use it."""
    plan = run_blocking(decision._planner.plan_once_loaded(None, monotonic(), math.inf, BLOCKING))
    if plan.learner_of:
        plan.learner_of("", None).settled.wait(math.inf)
