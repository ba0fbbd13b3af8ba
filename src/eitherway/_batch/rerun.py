"""Runs a decision's rule on a logged input, and compares answers as the decision would."""

import contextlib
from typing import Any

from pydantic import ValidationError

from eitherway._base.jsonable import encode, snapshot
from eitherway._base.problem import Problem
from eitherway._batch.replay import Answer
from eitherway._core.batch import wait_for
from eitherway._core.decision import BaseDecision, arguments_of, definition_of
from eitherway._core.outcome import Divergence
from eitherway._core.ruling import Ruling, unsure
from eitherway._store.queries import Logged
from eitherway._store.record import stored_name


class Rerun:
    def __init__(self, decision: BaseDecision[..., Any]) -> None:
        self._definition = definition = definition_of(decision)
        self._arguments = arguments_of(decision)
        self._model_may_answer_none = False
        with contextlib.suppress(ValidationError):
            definition.llm_value.adapter.validate_python(None)
            self._model_may_answer_none = True
        for argument in self._arguments.named:
            if argument.required and argument.name in definition.parameters.hidden:
                raise Problem(
                    f"{definition.name!r} cannot be replayed, since its argument {argument.name} "
                    "is in exclude= and so is not logged. Give it a default."
                )

    def bind(self, logged_input: object) -> tuple[list[Any], dict[str, Any]]:
        """Raises `Problem`."""
        if not isinstance(logged_input, dict):
            raise Problem("Its input was not logged, or redact= removed it.")
        return self._arguments.bind(logged_input)

    def answer(self, logged_input: object) -> Answer:
        """The rule's answer today. Raises `Problem`."""
        args, kwargs = self.bind(logged_input)
        try:
            ruling = wait_for(self._arguments.call_rule(args, kwargs))
        except (Exception, SystemExit) as error:
            raise Problem(f"The rule raised {type(error).__name__}: {error}") from None
        ruling = ruling if isinstance(ruling, Ruling) else unsure(ruling)
        name = stored_name(ruling.rule or self._definition.rule_name)
        return Answer(snapshot(ruling.value), name, ruling._trust)

    def none_is_answer(self, record: Logged) -> bool:
        """Whether a null `llm_value` in this record means that the model answered None."""
        redact = self._definition.options.redact
        if not self._model_may_answer_none:
            return False
        if redact and record.get("llm_value") is None:
            # The log has null for a removed answer too, so see whether `redact` would remove one.
            probe = snapshot(record) | {"llm_value": record["rule_value"] or "an answer"}
            with contextlib.suppress(Exception):
                return redact(probe).get("llm_value") is not None
        return True

    def is_same(self, one: Any, other: Any) -> bool:
        """Whether two answers are equal as JSON or as values. A set is logged in any order."""
        with contextlib.suppress(ValidationError):
            return one == other or bool(self._typed(one) == self._typed(other))
        return False

    def agrees(self, ours: Any, theirs: Any) -> bool:
        """Whether two answers agree by the decision's `compare`. Raises `Problem`."""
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
