"""Says whether a logged call's old and new answers are right, for `replay` and `trial`."""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from eitherway._base.answer_codec import codec_of
from eitherway._base.jsonable import encode, snapshot
from eitherway._base.problem import Problem
from eitherway._core.define.definition import Definition
from eitherway._core.outcome import Divergence
from eitherway._store import feedback
from eitherway._store.queries import Logged

Effect = Literal["worse", "better", "changed"]

JUDGES = {
    "label": "a label",
    "override": "an override",
    "verdict": "a verdict",
    "model": "the model's logged answer",
    "served": "the old answer, as no better is known",
    "nothing": "nothing",
}
"""What an answer can be judged by, the most trusted first."""


class Judgement(NamedTuple):
    by: str  # One of `JUDGES`.
    expected: Any = None
    was_right: bool = False
    is_right: bool = False

    def effect(self, old_harm: int = 1, new_harm: int = 1) -> Effect:
        """Rank the new answer against the old, given the harm that each does if it is wrong."""
        if self.by == "served":  # The old answer cannot vouch for itself.
            return "changed"
        gain = (1 if self.is_right else -new_harm) - (1 if self.was_right else -old_harm)
        return "changed" if not gain or self.by == "nothing" else "better" if gain > 0 else "worse"


UNJUDGED = Judgement("nothing")


class Change(NamedTuple):
    id: str | None
    input: Any
    before: Any  # A rule's `Answer` in a replay, and what was `Served` in a trial.
    after: Any
    effect: Effect
    judgement: Judgement

    def as_json(self) -> dict[str, Any]:
        sides = {"before": self.before._asdict(), "after": self.after._asdict()}
        return {"id": self.id, "input": self.input, **sides, "expected": self.judgement.expected}


class Judge:
    """Compares answers, as JSON values, the way the decision does."""

    def __init__(self, definition: Definition) -> None:
        self._definition, self.has_compare = definition, bool(definition.options.compare)
        self.is_same = codec_of(definition.value_schema).is_same
        self._model_may_answer_none = False
        with contextlib.suppress(ValidationError):
            definition.llm_value.adapter.validate_python(None)
            self._model_may_answer_none = True

    def judgements(
        self, record: Logged, old: Any, new: Any, had_answer: bool
    ) -> Iterator[Judgement]:
        """Judge by each answer that the record knows, the best first. Raises `Problem`."""

        def against(by: str, expected: Any) -> Judgement:
            return Judgement(by, expected, self.agrees(old, expected), self.agrees(new, expected))

        said, none_is_answer = feedback.of_record(record), self.none_is_answer(record)
        model, result = record.get("llm_value"), record.get("llm_result")
        has_model_answer = model is not None or (none_is_answer and result == "answered")
        if said and said.ruled_out:
            if not any(self.agrees(new, wrong) for wrong in said.ruled_out):
                return  # Both logged answers are wrong, and nothing is known of a third.
            yield Judgement(said.kind)
        elif said and said.kind == "verdict" and said.value is None and not none_is_answer:
            has_model_answer = False  # The verdict outranks it, but `redact` removed its choice.
        elif said:
            yield against(said.kind, said.value)
        if has_model_answer and result != "cached":  # A cached reply counts where it was fresh.
            yield against("model", model)
        if had_answer:
            yield Judgement("served", old, True, self.agrees(new, old))

    def agrees(self, ours: Any, theirs: Any) -> bool:
        """Whether two answers agree by the decision's `compare`. Raises `Problem`."""
        compare, adapter = self._definition.options.compare, self._definition.value.adapter
        if compare is None or ours is None or theirs is None:
            return self.is_same(ours, theirs)
        try:
            values = [adapter.validate_json(encode(value)) for value in (ours, theirs)]
        except ValidationError:  # Such as a choice that the edit took away.
            return self.is_same(ours, theirs)
        try:
            found = compare(*values)
        except Exception as error:
            raise Problem(f"compare raised {type(error).__name__}: {error}") from None
        return bool(found.agrees if isinstance(found, Divergence) else found)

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
