"""Measures accuracy against labels.

Overrides and verdicts are left out, since people give them mostly where something looked wrong.
Calls that were chosen for review are weighed by their chance of that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

from eitherway._base.answer_codec import AnswerCodec, canonical_json
from eitherway._statistics.intervals import SIGNIFICANCE, sign_test
from eitherway._statistics.sampling import WeightedShare
from eitherway._store import deployments, feedback, offers
from eitherway._store.db.sql import Sql
from eitherway._store.record import first_id, from_text

Side = Literal["served", "rule", "model"]
SIDES: tuple[Side, ...] = ("served", "rule", "model")

MAX_COMPARED = 5000
"""Fields' agreement has no running counts, so it comes from this many of the latest records."""
_MAX_FIELDS, _MAX_CONFUSIONS = 100, 10


@dataclass
class Accuracy:
    labelled: int = 0
    answered: Counter[Side] = field(default_factory=Counter)
    right: Counter[Side] = field(default_factory=Counter)
    paired: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    """The calls that both sides answered, by whether the rule was right and the model was."""
    weighted: defaultdict[Side, WeightedShare] = field(
        default_factory=lambda: defaultdict(WeightedShare)
    )

    def add(
        self, label: str, answers: dict[Side, str], calls: int, weight: float, is_trial: bool
    ) -> None:
        """Count calls that had this label and these answers, each given as its key."""
        self.labelled += calls
        for side, answer in answers.items():
            self.answered[side] += calls
            self.right[side] += calls if answer == label else 0
            self.weighted[side].add(answer == label, weight, calls)
        if "rule" in answers and "model" in answers and is_trial:
            self.paired[answers["rule"] == label, answers["model"] == label] += calls

    def share(self, side: Side) -> float | None:
        return self.weighted[side].share

    def interval(self, side: Side) -> tuple[float, float] | None:
        return self.weighted[side].interval

    @property
    def same_calls(self) -> dict[str, Any]:
        """How often each side was right where both answered, and which is better beyond chance."""
        only_rule, only_model = self.paired[True, False], self.paired[False, True]
        p_value = sign_test(only_rule, only_model)
        leader = "rule" if only_rule > only_model else "model"
        return {
            "calls": self.paired.total(),
            "rule_right": only_rule + self.paired[True, True],
            "model_right": only_model + self.paired[True, True],
            "better": leader if p_value < SIGNIFICANCE else None,
            "p_value": p_value,
        }

    def as_json(self) -> dict[str, Any]:
        sides = {
            side: {"calls": self.answered[side], "interval": self.interval(side)} for side in SIDES
        }
        return {
            "accuracy": {"labelled": self.labelled, **{side: self.share(side) for side in SIDES}},
            "accuracy_details": sides | {"same_calls": self.same_calls},
        }


@dataclass
class Field:
    """One field of a structured answer."""

    compared: int = 0
    agreed: int = 0
    accuracy: Accuracy = field(default_factory=Accuracy)

    def as_json(self) -> dict[str, Any]:
        return {"compared": self.compared, "agreed": self.agreed, **self.accuracy.as_json()}


@dataclass
class Report:
    overall: Accuracy = field(default_factory=Accuracy)
    rules: defaultdict[str, Accuracy] = field(default_factory=lambda: defaultdict(Accuracy))
    rulings: defaultdict[tuple[str, str, str | None], Accuracy] = field(
        default_factory=lambda: defaultdict(Accuracy)
    )
    """By rule, trust and basis, as standings are kept."""
    fields: dict[str, Field] = field(default_factory=dict)
    wrong: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By the keys of the label and of the served answer."""

    @property
    def confusions(self) -> list[dict[str, Any]]:
        commonest = sorted(self.wrong.items(), key=lambda item: (-item[1], item[0]))
        return [
            {"label": from_text(label), "served": from_text(served), "calls": calls}
            for (label, served), calls in commonest[:_MAX_CONFUSIONS]
        ]

    def field_named(self, path: str) -> Field:
        """Return a field's counts. Fields past the limit, as of a map of data, are dropped."""
        if path not in self.fields and len(self.fields) < _MAX_FIELDS:
            self.fields[path] = Field()
        return self.fields.get(path) or Field()


class _Answer(NamedTuple):
    key: str
    fields: dict[str, str] | None
    """An object's keys by dotted path."""


def report(sql: Sql, decision: str, since: float, compared: int) -> Report:
    """Measure each side's accuracy. `compared` is the number of comparisons in the period."""
    found, codec = Report(), deployments.codec(sql, decision)
    parse = lru_cache(4096)(partial(_parse, codec))  # Most answers recur in many groups.
    weights = offers.label_weights(sql, decision)
    for group in feedback.labelled_calls(sql, decision, since):
        label, calls = parse(group.label), group.calls
        weight, is_fair = weights.get(group.offer or "", (1.0, True))
        # A reply that is reused twenty times is not twenty trials of the model.
        is_trial = is_fair and group.llm_result != "cached"
        answers = {side: parse(text) for side, text in _answers(group, "null" in codec.types)}
        keys = {side: answer.key for side, answer in answers.items()}
        ruling = found.rulings[group.rule, group.trust, group.basis]
        for accuracy in (found.overall, found.rules[group.rule], *[ruling] * is_fair):
            accuracy.add(label.key, keys, calls, weight, is_trial)
        for path, key in (label.fields or {}).items():
            theirs = {side: (answer.fields or {}).get(path, "") for side, answer in answers.items()}
            found.field_named(path).accuracy.add(key, theirs, calls, weight, is_trial)
        if label.fields is None and keys.get("served", label.key) != label.key:
            found.wrong[label.key, keys["served"]] += calls
    if compared and "object" in codec.types:
        for *texts, calls in _comparisons(sql, decision, since, compared):
            rule, model = (parse(text).fields or {} for text in texts)
            for path in rule | model:  # A field that only one side has is a disagreement.
                counts = found.field_named(path)
                counts.compared += calls
                counts.agreed += calls if rule.get(path) == model.get(path) else 0
    return found


def _parse(codec: AnswerCodec, stored: str | None) -> _Answer:
    value = codec.normalised(from_text(stored))
    return _Answer(canonical_json(value), dict(_fields(value)) if isinstance(value, dict) else None)


def _answers(group: feedback.LabelledCalls, allows_none: bool) -> Iterator[tuple[Side, str | None]]:
    """Yield the stored answer of each side that gave one.

    A rule's None is no answer. Where the type has no None, `redact` has removed the answer.
    """
    served = group.llm_value if group.source == "llm" else group.rule_value
    if served is not None or allows_none:
        yield "served", served
    if group.rule_value is not None:
        yield "rule", group.rule_value
    if group.llm_result in ("answered", "cached") and (group.llm_value is not None or allows_none):
        yield "model", group.llm_value


def _comparisons(
    sql: Sql, decision: str, since: float, compared: int
) -> list[tuple[str, str, int]]:
    return sql.read(
        "SELECT rule_value, llm_value, count(*) FROM ("
        "  SELECT rule_value, llm_value FROM eitherway_records WHERE decision = ? AND id >= ?"
        "  AND agrees IS NOT NULL ORDER BY id DESC LIMIT ?"
        ") latest GROUP BY 1, 2",
        decision,
        first_id(since),
        min(compared, MAX_COMPARED),
    )


def _fields(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the dotted path and the key of each value in an object. A list is one value."""
    for name, item in value.items():
        if item and isinstance(item, dict):
            yield from _fields(item, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", canonical_json(item)
