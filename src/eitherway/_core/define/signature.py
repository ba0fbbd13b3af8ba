"""What a rule's signature says: its arguments by name, and the type of its answer."""

import inspect
import operator
import types
import typing
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from eitherway._base.jsonable import snapshot
from eitherway._base.vocabulary import suggest
from eitherway._core.ruling import Ruling

_RECEIVERS = ("self", "cls")


class Parameters:
    """Names a call's arguments. A call that does not fit is left for the rule itself to refuse."""

    __slots__ = ("_defaults", "_positional", "_rest", "_sole", "hidden")

    def __init__(self, rule: Callable[..., Any], exclude: Collection[str]) -> None:
        every = inspect.signature(rule).parameters.values()
        named = [p for p in every if p.kind != p.VAR_KEYWORD]
        self._defaults = {p.name: None if p.default is p.empty else p.default for p in named}
        self._positional = [p.name for p in named if p.kind < p.VAR_POSITIONAL]
        self._rest = next((p.name for p in named if p.kind == p.VAR_POSITIONAL), None)
        receiver = [name for name in self._positional[:1] if name in _RECEIVERS]
        self.hidden = frozenset([*exclude, *receiver])
        is_sole = len(named) == len(self._positional) == 1 and not self.hidden
        self._sole = self._positional[0] if is_sole else None
        if len(named) == len(every):  # With **kwargs, any name could come.
            if unknown := set(exclude) - self._defaults.keys():
                name = min(unknown)
                raise ValueError(
                    f"exclude names {name!r}, which is not an argument. "
                    f"{suggest(name, self._defaults)}"
                )
        elif any(p.name in exclude for p in every if p.kind == p.VAR_KEYWORD):
            raise ValueError("exclude cannot hide **kwargs whole. Name the keywords to hide.")

    def by_name(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """What `Signature.bind` would give, at a tenth of its cost."""
        named = self._defaults.copy()
        named.update(zip(self._positional, args, strict=False), **kwargs)
        if self._rest:
            named[self._rest] = args[len(self._positional) :]
        return named

    def visible(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """A snapshot of the arguments that may be sent and logged."""
        if len(args) == 1 and self._sole and not kwargs:  # The commonest call, at half the cost.
            return {self._sole: snapshot(args[0])}
        named = self.by_name(args, kwargs)
        return {name: snapshot(value) for name, value in named.items() if name not in self.hidden}


def resolve(annotation: Any, rule: Callable[..., Any], scope: Mapping[str, Any]) -> Any:
    """Evaluate one annotation alone: the others may name what only a type checker imports."""
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    module = getattr(inspect.unwrap(rule), "__globals__", {})
    return typing.get_type_hints(holder, module, dict(scope), include_extras=True)["it"]


def value_type(rule: Callable[..., Any], scope: Mapping[str, Any]) -> Any:
    """The `T` of a rule that is annotated `Ruling[T]` or `T`."""
    written = inspect.signature(rule).return_annotation
    if written is inspect.Signature.empty:
        raise TypeError(
            "it has no return annotation, which is how the model knows what to answer. "
            "Add one, such as `-> ew.Ruling[str]` or `-> str`."
        )
    try:
        annotation = _unaliased(resolve(written, rule, scope))
    except (NameError, AttributeError) as error:
        raise TypeError(
            f"its return annotation cannot be read ({error}). Define or import that type before "
            "the decision, and not under TYPE_CHECKING."
        ) from None
    if annotation is Ruling:
        raise TypeError("`Ruling` needs the answer's type, as in `-> ew.Ruling[str]`.")
    if get_origin(annotation) is Ruling:
        (annotation,) = get_args(annotation)
    if any(member is Ruling or get_origin(member) is Ruling for member in _members(annotation)):
        raise TypeError(
            "its return annotation mixes `Ruling` with other types. Annotate it `ew.Ruling[T]` "
            "(or `ew.Ruling[T | None]`) and return `ew.unsure(value)` for a plain value."
        )
    return annotation


def without_none(annotation: Any) -> Any:
    """The type that the model must give: None is only the rule's way to say it has no answer."""
    bare = _unaliased(annotation)
    if get_origin(bare) is Annotated:
        inner, *metadata = get_args(bare)
        stripped = without_none(inner)
        return annotation if stripped is inner else Annotated[stripped, *metadata]
    members = _members(bare)
    if types.NoneType not in members and None not in members:
        return annotation
    others = tuple(member for member in members if member not in (None, types.NoneType))
    if not others:
        raise TypeError("it returns None, so there is nothing to decide. Annotate its answer.")
    return get_origin(bare)[others] if get_origin(bare) is Literal else reduce(operator.or_, others)


def literal_values(annotation: Any) -> frozenset[Any]:
    """The values of a `Literal`. Empty for any other type."""
    bare = _unaliased(annotation)
    return frozenset(get_args(bare) if get_origin(bare) is Literal else ())


def _members(annotation: Any) -> tuple[Any, ...]:
    is_choice = get_origin(annotation) in (Union, types.UnionType, Literal)
    return get_args(annotation) if is_choice else (annotation,)


def _unaliased(annotation: Any) -> Any:
    """What a `type X = ...` statement stands for."""
    while type(annotation).__name__ == "TypeAliasType":
        annotation = annotation.__value__
    return annotation
