"""Runs a decision's rule alone on a logged input."""

import asyncio
import contextlib
import inspect
from typing import Any

from pydantic import ValidationError

from eitherway._base.jsonable import encode, snapshot
from eitherway._base.problem import Problem
from eitherway._cli.batch.target import arguments_of
from eitherway._cli.batch.values import from_json
from eitherway._core import runtime
from eitherway._core.decision import BaseDecision
from eitherway._core.outcome import Divergence
from eitherway._core.ruling import Ruling, unsure
from eitherway._evidence.replay import Answer
from eitherway._models.answer_type import explain
from eitherway._store.record import stored_name


class Rerun:
    def __init__(self, decision: BaseDecision[..., Any]) -> None:
        self._definition = definition = decision._planner.definition
        self._receiver = decision._receiver
        self._arguments = {argument.name: argument for argument in arguments_of(decision)}
        self._signature = inspect.signature(definition.rule)
        for name in definition.parameters.hidden.intersection(self._arguments):
            if self._arguments[name].required:
                raise Problem(
                    f"{definition.name!r} cannot be replayed, since its argument {name} is in "
                    "exclude= and so is not logged. Give it a default."
                )

    def answer(self, given: object) -> Answer:
        """Raises `Problem`."""
        definition, bound = self._definition, self._bound(given)
        try:
            ruling = definition.rule(*bound.args, **bound.kwargs)
            if definition.is_async:
                ruling = asyncio.run_coroutine_threadsafe(
                    ruling, runtime.active.loops.get("batch")
                ).result()
        except (Exception, SystemExit) as error:
            raise Problem(f"The rule raised {type(error).__name__}: {error}") from None
        ruling = ruling if isinstance(ruling, Ruling) else unsure(ruling)
        name = stored_name(ruling.rule or definition.rule_name)
        return Answer(snapshot(ruling.value), name, ruling._trust)

    def is_same(self, one: Any, other: Any) -> bool:
        """As JSON, or else as values: a set is logged in any order."""
        with contextlib.suppress(ValidationError):
            return one == other or bool(self._typed(one) == self._typed(other))
        return False

    def agrees(self, ours: Any, theirs: Any) -> bool:
        """By the decision's `compare`. Raises `Problem`."""
        compare = self._definition.options.compare
        if compare is None or ours is None or theirs is None:
            return self.is_same(ours, theirs)
        try:
            values = self._typed(ours), self._typed(theirs)
        except ValidationError:  # Such as a choice that the edit took away.
            return self.is_same(ours, theirs)
        try:
            found = compare(*values)
        except Exception as error:
            raise Problem(f"compare raised {type(error).__name__}: {error}") from None
        return bool(found.agrees if isinstance(found, Divergence) else found)

    def _typed(self, value: Any) -> Any:
        return self._definition.value.adapter.validate_json(encode(value))

    def _bound(self, given: object) -> inspect.BoundArguments:
        if not isinstance(given, dict):
            raise Problem("Its input was not logged, or redact= took it away.")
        parameters = self._signature.parameters
        values: dict[str, Any] = dict(zip(parameters, self._receiver, strict=False))
        for name, parameter in list(parameters.items())[len(values) :]:
            if parameter.kind == parameter.VAR_KEYWORD:
                values[name] = {key: given[key] for key in given.keys() - parameters.keys()}
            elif parameter.kind == parameter.VAR_POSITIONAL:
                values[name] = tuple(given.get(name) or ())
            else:
                values[name] = self._value(name, given)
        return inspect.BoundArguments(self._signature, values)

    def _value(self, name: str, given: dict[str, Any]) -> Any:
        argument = self._arguments[name]
        if name not in given:
            if argument.required:
                raise Problem(f"It has no value for {name}. Give that a default, or use --since.")
            return argument.default
        # A default need not be of its argument's type, nor survive as JSON.
        if not argument.required and given[name] == snapshot(argument.default):
            return argument.default
        try:
            return from_json(argument, given[name])
        except ValidationError as error:
            raise Problem(f"Its {name} does not fit the rule: {explain(error)}.") from None
        except Exception as error:  # The argument's own validators run here too.
            raise Problem(f"Its {name} does not fit the rule: {error}") from None
