"""Turns JSON values, such as a row of a file or a logged input, into a rule's arguments."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from eitherway._base.jsonable import encode, snapshot
from eitherway._base.problem import Problem
from eitherway._base.wording import as_text
from eitherway._core.define.definition import Definition
from eitherway._core.define.signature import resolve
from eitherway._models.answer_type import explain


@dataclass(frozen=True)
class Argument:
    name: str
    default: Any
    annotation: Any
    """None for a type that pydantic cannot validate, such as a connection."""
    adapter: TypeAdapter[Any]

    @property
    def required(self) -> bool:
        return self.default is Parameter.empty

    def from_json(self, value: Any) -> Any:
        # A default need not be of its argument's type, nor survive as JSON.
        if not self.required and value == snapshot(self.default):
            return self.default
        try:
            return self.adapter.validate_python(value)
        except ValidationError:  # A strict type takes a date as a string only from JSON.
            return self.adapter.validate_json(encode(value))


class Arguments:
    """A rule's arguments, less the `self` or `cls` that its decision is bound to."""

    def __init__(self, definition: Definition, receiver: tuple[object, ...]) -> None:
        self._definition, self._receiver = definition, receiver
        rule = self._definition.rule
        parameters = list(inspect.signature(rule).parameters.values())[len(self._receiver) :]
        if parameters and parameters[0].name == "self":
            raise Problem(
                f"{rule.__qualname__} is a method. Name it on an instance: FILE.py:obj.method."
            )
        self._parameters = {parameter.name: parameter for parameter in parameters}
        self.rest = next((p.name for p in parameters if p.kind == p.VAR_POSITIONAL), "")
        self.takes_any_keyword = any(p.kind == p.VAR_KEYWORD for p in parameters)
        self.named = [
            Argument(p.name, p.default, *_validator(p.annotation, rule))
            for p in parameters
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]

    def bind(
        self,
        values: Mapping[str, Any],
        convert: Callable[[Argument, Any], Any] = Argument.from_json,
    ) -> tuple[list[Any], dict[str, Any]]:
        """The `args` and `kwargs` of a call with these values. Raises `Problem`.

        As in the log, `*args` is a list under its own name, and `**kwargs` are the other keys.
        """
        rest = (values.get(self.rest) if self.rest else None) or ()
        last_by_position = Parameter.POSITIONAL_OR_KEYWORD if rest else Parameter.POSITIONAL_ONLY
        args, kwargs = [], {}
        for argument in self.named:
            name, value = argument.name, argument.default
            if name in values:
                value = _converted(argument, values[name], convert)
            elif argument.required:
                raise Problem(f"There is no value for {name}, which has no default.")
            if self._parameters[name].kind <= last_by_position:
                args.append(value)
            elif name in values:
                kwargs[name] = value
        if self.takes_any_keyword:
            kwargs |= {key: value for key, value in values.items() if key not in self._parameters}
        return [*args, *rest], kwargs

    def of_row(self, row: object) -> tuple[list[Any], dict[str, Any]]:
        """Bind a row given to `map`, which is a mapping of arguments or the only argument."""
        if not isinstance(row, Mapping) or self._is_the_argument(row):
            return [row], {}
        try:
            return self.bind(row, lambda _, value: value)
        except Problem as problem:
            keys = ", ".join(map(str, row)) or "none"
            raise TypeError(f"{problem} The row's keys are: {keys}.") from None

    def _is_the_argument(self, row: Mapping[Any, Any]) -> bool:
        """Whether a mapping names no argument, and is of the first one's type."""
        if not self.named or any(argument.name in row for argument in self.named):
            return False
        try:
            self.named[0].adapter.validate_python(row, strict=True)
        except ValidationError:
            return False
        return True

    def call_rule(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Call the rule alone, with no model and no log."""
        return self._definition.rule(*self._receiver, *args, **kwargs)

    def visible(self, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """A call's input as the log would show it."""
        return self._definition.parameters.visible((*self._receiver, *args), kwargs)


def _converted(argument: Argument, value: Any, convert: Callable[[Argument, Any], Any]) -> Any:
    try:
        return convert(argument, value)
    except ValidationError as error:
        raise Problem(f"{argument.name} is {as_text(value)[:60]}: {explain(error)}.") from None
    except (Exception, SystemExit) as error:  # The argument's own validators run here too.
        raise Problem(f"{argument.name}: {error}") from None


def _validator(annotation: Any, rule: Any) -> tuple[Any, TypeAdapter[Any]]:
    try:
        resolved = Any if annotation is Parameter.empty else resolve(annotation, rule, {})
        return resolved, TypeAdapter(resolved)
    except (NameError, PydanticUserError):
        return None, TypeAdapter(Any)
