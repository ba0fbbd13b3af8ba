"""What `@decision` returns."""

import pkgutil
import re
from collections.abc import Coroutine, Mapping
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from eitherway._base import settings
from eitherway._base.jsonable import encode, snapshot
from eitherway._base.labels import Mode, checked_mode
from eitherway._base.waiting import BLOCKING, Waiter, async_waiter, run_blocking
from eitherway._core import fakes, telemetry
from eitherway._core.definition import Definition, checked_deadline
from eitherway._core.flow import decide
from eitherway._core.outcome import Outcome
from eitherway._core.overriding import store_override
from eitherway._core.planner import Overrides, Planner
from eitherway._models.exchange import Failure
from eitherway._models.model import ModelLike, Models, checked_models
from eitherway._store.controls import Controls

P = ParamSpec("P")
Q = ParamSpec("Q")
T = TypeVar("T")

_ID = re.compile("[0-9a-f]{32}")


class BaseDecision(Generic[P, T]):
    """Everything but `__call__`, which is async only if the rule is."""

    def __init__(self, definition: Definition, binding: type | None) -> None:
        self._planner = Planner(definition, Overrides())
        self._tags: dict[str, Any] | None = None
        self._binding = binding
        """`classmethod` or `staticmethod`, if the rule was wrapped in one."""
        self._receiver: tuple[object, ...] = ()
        """`self` or `cls`, once the decision is bound as a method."""

    async def acall(self, /, *args: P.args, **kwargs: P.kwargs) -> Outcome[T]:
        """Decide without blocking the event loop on the model."""
        return await self._start(args, kwargs, async_waiter())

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
        planner, all_tags = self._planner, self._tags
        if tags is not None and not isinstance(tags, Mapping):
            raise TypeError(f"tags must be a dict, such as {{'user_id': 7}}, not {tags!r}.")
        if tags:
            all_tags = snapshot({**(all_tags or {}), **tags})
        if (mode, model, deadline) != (None, None, None):
            old = planner.overrides
            overrides = Overrides(
                old.mode if mode is None else checked_mode(mode),
                old.models if model is None else checked_models(model),
                old.deadline if deadline is None else checked_deadline(deadline),
            )
            planner = Planner(planner.definition, overrides)
        return self._copy(_planner=planner, _tags=all_tags)

    def override(self, outcome_id: str, value: T) -> None:
        """Record that a person chose another answer. The last override of an outcome wins.

        It works from any process, straight after the call. It waits for the store, and is durable
        when it returns. With the store off, it only validates.

        Raises:
            ValueError: The id is not an outcome's, or the value is not of the rule's type.
            OSError: The store cannot be written.
        """
        definition = definition_of(self)
        if not (isinstance(outcome_id, str) and _ID.fullmatch(outcome_id)):
            raise ValueError(f"{outcome_id!r} is not an outcome's id. Pass `outcome.id`.")
        try:
            chosen = definition.value.check(value)
        except Failure as failure:
            raise ValueError(f"Not an answer of {definition.name!r}: {failure.detail}") from None
        if store := settings.current().store:
            store_override(store, outcome_id, definition.name, encode(snapshot(chosen)).decode())

    def _start(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], waiter: Waiter
    ) -> Coroutine[Any, Any, Outcome[T]]:
        call = decide(self._planner, self._tags, self._receiver + args, kwargs, waiter)
        reporter = telemetry.reporter()
        return reporter.traced(definition_of(self).name, call) if reporter else call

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
        rule, changes = definition_of(self).rule, (*self._planner.overrides, self._tags)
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


def models_of(decision: BaseDecision[..., Any]) -> tuple[ModelLike, ...]:
    """The configured models: from `using`, the decorator or the settings."""
    return decision._planner.models(settings.current())


def model_name_of(decision: BaseDecision[..., Any]) -> str | None:
    """The name that the log would give the model now, which a test's fake changes."""
    return decision._planner.model_name(settings.current(), fakes.switches)


def mode_of(decision: BaseDecision[..., Any], stored: Controls) -> Mode:
    """The mode that a call would have under these controls."""
    return decision._planner.mode(settings.current(), stored, decision._tags)
