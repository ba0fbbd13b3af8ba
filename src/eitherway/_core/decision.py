"""What `@decision` returns."""

import pkgutil
import re
import sys
from collections.abc import Coroutine, Mapping
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from eitherway._base import settings
from eitherway._base.jsonable import encode, snapshot
from eitherway._base.labels import Mode, checked_mode
from eitherway._base.waiting import AWAITING, BLOCKING, Waiter, run_blocking
from eitherway._core import stand_ins
from eitherway._core.consultation import OPENTELEMETRY
from eitherway._core.definition import Definition, checked_deadline
from eitherway._core.flow import Plan, decide
from eitherway._core.outcome import Outcome
from eitherway._core.overriding import store_override
from eitherway._models.exchange import Failure
from eitherway._models.model import ModelLike, checked_model

P = ParamSpec("P")
Q = ParamSpec("Q")
T = TypeVar("T")

_ID = re.compile("[0-9a-f]{32}")


class BaseDecision(Generic[P, T]):
    """All of a decision but the plain call, which a rule's being async changes."""

    def __init__(self, plan: Plan, binding: type | None) -> None:
        self._plan = plan
        self._binding = binding
        self._receiver: tuple[object, ...] = ()

    async def acall(self, /, *args: P.args, **kwargs: P.kwargs) -> Outcome[T]:
        """Decide without blocking the event loop on the model."""
        return await self._start(args, kwargs, AWAITING)

    def using(
        self,
        *,
        mode: Mode | None = None,
        model: ModelLike | None = None,
        deadline: float | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> Self:
        """The same decision with these changed. It is cheap enough to call per request.

        Args:
            tags: Go into the log, beside any from an earlier `using`.
        """
        plan = self._plan
        if tags is not None and not isinstance(tags, Mapping):
            raise TypeError(f"tags must be a dict, such as {{'user_id': 7}}, not {tags!r}.")
        changed = Plan(
            plan.definition,
            mode=plan.mode if mode is None else checked_mode(mode),
            model=plan.model if model is None else checked_model(model),
            deadline=plan.deadline if deadline is None else checked_deadline(deadline),
            tags=snapshot({**(plan.tags or {}), **tags}) if tags else plan.tags,
        )
        return self._variant(changed, self._receiver)

    def override(self, outcome_id: str, value: T) -> None:
        """Record that a person chose another answer. The last override of an outcome wins.

        It works from any process, straight after the call. It waits for the store, and is durable
        when it returns. With the store off, it only validates.

        Raises:
            ValueError: The id is not an outcome's, or the value is not of the rule's type.
            OSError: The store cannot be written.
        """
        definition = self._plan.definition
        if not (isinstance(outcome_id, str) and _ID.fullmatch(outcome_id)):
            raise ValueError(f"{outcome_id!r} is not an outcome's id. Pass `outcome.id`.")
        try:
            chosen = definition.value.check(value)
        except Failure as failure:
            raise ValueError(f"Not an answer of {definition.name!r}: {failure.detail}") from None
        if store := settings.current().store:
            store_override(store, outcome_id, definition.name, encode(snapshot(chosen)).decode())

    def _start(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], caller: Waiter
    ) -> Coroutine[Any, Any, Outcome[T]]:
        call = decide(self._plan, self._receiver + args, kwargs, caller)
        if OPENTELEMETRY not in sys.modules:
            return call
        from eitherway._core.telemetry import traced

        return traced(self._plan.definition.name, call)

    def _variant(self, plan: Plan, receiver: tuple[object, ...]) -> Self:
        variant = object.__new__(type(self))
        vars(variant).update(vars(self), _plan=plan, _receiver=receiver)
        return variant

    def _bound_to(self, instance: object, owner: type | None) -> Any:
        receiver = (owner or type(instance)) if self._binding is classmethod else instance
        if receiver is None or self._receiver or self._binding is staticmethod:
            return self
        return self._variant(self._plan, (receiver,))

    def __repr__(self) -> str:
        return f"<decision {self._plan.definition.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by name, as a function does, so that a process pool can run it."""
        plan, rule = self._plan, self._plan.definition.rule
        changes = (plan.mode, plan.model, plan.deadline, plan.tags)
        return _unpickle, (f"{rule.__module__}:{rule.__qualname__}", changes, self._receiver)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _unpickle(name: str, changes: tuple[Any, ...], receiver: tuple[object, ...]) -> Any:
    original = pkgutil.resolve_name(name)
    return original._variant(Plan(original._plan.definition, *changes), receiver)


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
    return decision._plan.definition


def model_of(decision: BaseDecision[..., Any]) -> ModelLike | None:
    """The configured model: from `using`, the decorator or the settings."""
    return decision._plan.model_under(settings.current())


def model_name_of(decision: BaseDecision[..., Any]) -> str | None:
    """The name that the log would give the model now, which a test's fake changes."""
    fake = stand_ins.stand_in_for(definition_of(decision).name)
    return stand_ins.label_of(fake or model_of(decision))


def forced_mode_of(decision: BaseDecision[..., Any]) -> Mode | None:
    """The mode that beats a stored one: from the settings, or else from `using`."""
    return settings.current().mode or decision._plan.mode
