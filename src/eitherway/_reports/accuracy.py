"""Who was right, going by labels.

Overrides and verdicts stay out of it: people give those mostly where something looked wrong.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from eitherway._base.jsonable import encode
from eitherway._statistics.intervals import SIGNIFICANCE, sign_test, wilson_interval
from eitherway._store import labels
from eitherway._store.db.sql import Sql
from eitherway._store.logged_type import LoggedType
from eitherway._store.record import first_id, from_text

Side = Literal["served", "rule", "model"]
SIDES: tuple[Side, ...] = ("served", "rule", "model")

MAX_COMPARED = 5000
"""Fields' agreement has no running counts, so it comes from this many of the latest records."""
_MAX_FIELDS, _MAX_CONFUSIONS = 100, 10
_ABSENT = object()


@dataclass
class Accuracy:
    labelled: int = 0
    answered: Counter[Side] = field(default_factory=Counter)
    right: Counter[Side] = field(default_factory=Counter)
    paired: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    """The calls that both sides answered, by whether the rule was right and the model was."""

    def add(self, label: Any, answers: dict[Side, Any], calls: int, is_cached: bool) -> None:
        self.labelled += calls
        for side, answer in answers.items():
            self.answered[side] += calls
            self.right[side] += calls if answer == label else 0
        # A reply that is reused twenty times is not twenty trials of the model.
        if "rule" in answers and "model" in answers and not is_cached:
            self.paired[answers["rule"] == label, answers["model"] == label] += calls

    def share(self, side: Side) -> float | None:
        return self.right[side] / self.answered[side] if self.answered[side] else None

    def interval(self, side: Side) -> tuple[float, float] | None:
        answered = self.answered[side]
        return wilson_interval(self.right[side], answered) if answered else None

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
        return {"labelled": self.labelled, **{side: self.share(side) for side in SIDES}}

    def details_as_json(self) -> dict[str, Any]:
        sides = {
            side: {"calls": self.answered[side], "interval": self.interval(side)} for side in SIDES
        }
        return sides | {"same_calls": self.same_calls}


@dataclass
class Field:
    """One field of a structured answer."""

    compared: int = 0
    agreed: int = 0
    accuracy: Accuracy = field(default_factory=Accuracy)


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
    """By label and served answer, both as JSON."""

    @property
    def confusions(self) -> list[dict[str, Any]]:
        commonest = sorted(self.wrong.items(), key=lambda item: (-item[1], item[0]))
        return [
            {"label": from_text(label), "served": from_text(served), "calls": calls}
            for (label, served), calls in commonest[:_MAX_CONFUSIONS]
        ]

    def field_named(self, path: str) -> Field:
        """Past the limit, as for a map whose keys are data, a field is counted nowhere."""
        if path not in self.fields and len(self.fields) < _MAX_FIELDS:
            self.fields[path] = Field()
        return self.fields.get(path) or Field()


def report(sql: Sql, decision: str, since: float, compared: int) -> Report:
    """`compared` is the number of comparisons in the period."""
    found, kind = Report(), LoggedType.of(sql, decision)
    allows_none = "null" in kind.types
    for group in labels.labelled_calls(sql, decision, since):
        label, calls = kind.from_text(group.label), group.calls
        is_cached = group.llm_result == "cached"
        answers = _answers(group, kind, allows_none)
        ruling = found.rulings[group.rule, group.trust, group.basis]
        for accuracy in (found.overall, found.rules[group.rule], ruling):
            accuracy.add(label, answers, calls, is_cached)
        if isinstance(label, dict):
            by_side = {side: dict(_fields(answer)) for side, answer in answers.items()}
            for path, value in _fields(label):
                theirs = {side: fields.get(path, _ABSENT) for side, fields in by_side.items()}
                found.field_named(path).accuracy.add(value, theirs, calls, is_cached)
        elif answers.get("served", label) != label:
            found.wrong[encode(label).decode(), encode(answers["served"]).decode()] += calls
    if compared and "object" in kind.types:
        _add_agreement(found, kind, _comparisons(sql, decision, since, compared))
    return found


def _answers(group: labels.LabelledCalls, kind: LoggedType, allows_none: bool) -> dict[Side, Any]:
    """A rule's None is no answer. Where the type has no None, `redact` has removed the answer."""
    answers: dict[Side, Any] = {}
    served = group.llm_value if group.source == "llm" else group.rule_value
    if served is not None or allows_none:
        answers["served"] = kind.from_text(served)
    if group.rule_value is not None:
        answers["rule"] = kind.from_text(group.rule_value)
    if group.llm_result in ("answered", "cached") and (group.llm_value is not None or allows_none):
        answers["model"] = kind.from_text(group.llm_value)
    return answers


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


def _add_agreement(found: Report, kind: LoggedType, pairs: list[tuple[str, str, int]]) -> None:
    for rule_value, llm_value, calls in pairs:
        rule, model = (dict(_fields(kind.from_text(text))) for text in (rule_value, llm_value))
        for path in rule | model:
            one = found.field_named(path)
            one.compared += calls
            one.agreed += calls if rule.get(path, _ABSENT) == model.get(path, _ABSENT) else 0


def _fields(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """An object's values by their dotted paths. A list is one value."""
    for name, item in value.items() if isinstance(value, dict) else ():
        if item and isinstance(item, dict):
            yield from _fields(item, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", item
