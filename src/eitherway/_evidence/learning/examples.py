"""Turns logged answers into one labelled example for each distinct text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eitherway._base.labels import suggest
from eitherway._base.problem import Problem
from eitherway._evidence.sampling import is_kept

RULE_PREFIX = "learned-"

Choice = str | int | float | bool
Logged = dict[str, Any]


@dataclass(frozen=True)
class Example:
    text: str
    label: Choice | None
    """The model's answer, unless a person corrected it. None if they only said it was wrong."""
    answer: Choice
    """The model's own."""
    is_fair: bool
    """Whether it is in an unbiased sample of the calls that the classifier is to answer."""
    is_corrected: bool


def current(newest_first: Sequence[Logged]) -> list[Logged]:
    """The answers of the newest model to the newest question, whichever rule was beside it."""
    asked = _asked(newest_first[0])
    return [record for record in newest_first if _asked(record) == asked]


def text_argument(records: Sequence[Logged], wanted: str | None) -> str:
    inputs = [record["input"] for record in records if isinstance(record["input"], dict)]
    names = sorted({n for given in inputs for n, value in given.items() if isinstance(value, str)})
    if not names:
        raise Problem("No text argument is logged. Is it in exclude=, or removed by redact=?")
    if wanted and wanted not in names:
        raise Problem(f"No text argument is named {wanted!r}. {suggest(wanted, names)}")
    if not wanted and len(names) > 1:
        raise Problem(f"Say which text to learn from, with --argument: {', '.join(names)}.")
    return wanted or names[0]


def reaches_a_classifier(record: Logged) -> bool:
    """Whether it gets past the user's own sure rules. Those take the easy texts."""
    return record["trust"] == "unsure" or str(record["rule"]).startswith(RULE_PREFIX)


def examples_of(records: Sequence[Logged], argument: str) -> list[Example]:
    """A text counts once, or its repeats could be both fitted on and calibrated on."""
    replaces_the_rule = not any(map(reaches_a_classifier, records))
    least_chances: dict[tuple[str | None, str], float] = {}
    by_text: defaultdict[str, list[Logged]] = defaultdict(list)
    for record in records:
        if not isinstance(record["llm_value"], Choice | None):
            raise Problem(
                f"{record['decision']!r} does not answer with a choice, so it cannot be learned. "
                "Its type must be a Literal, an enum or a bool."
            )
        if replaces_the_rule or reaches_a_classifier(record):
            regime, chance = (record["basis"], record["mode"]), record["compare_chance"]
            least_chances[regime] = min(chance, least_chances.get(regime, 1.0))
        given = record["input"]
        text = given.get(argument) if isinstance(given, dict) else None
        if isinstance(text, str) and record["llm_value"] is not None:
            by_text[" ".join(text.casefold().split())].append(record)

    def is_fair(record: Logged) -> bool:
        return (replaces_the_rule or reaches_a_classifier(record)) and is_kept(
            record["id"], record["compare_chance"], least_chances[record["basis"], record["mode"]]
        )

    def example(same: list[Logged]) -> Example:
        newest = same[0]
        judged = next((r for r in same if r["override"] or r["verdict"]), None)
        ((commonest, _),) = Counter(record["llm_value"] for record in same).most_common(1)
        label = _corrected(judged) if judged else commonest
        return Example(
            newest["input"][argument],
            label,
            newest["llm_value"],
            is_fair(newest),
            is_corrected=label != commonest,
        )

    return [example(by_text[text]) for text in sorted(by_text)]


def _asked(record: Logged) -> tuple[object, ...]:
    question, _, _ = (record["basis"] or "").partition("-")
    return record["version"], question, record["model"]


def _corrected(record: Logged) -> Any:
    if record["override"]:
        return record["override"]["value"]
    return {"rule": record["rule_value"], "model": record["llm_value"]}.get(record["verdict"])
