"""Turns logged answers into one labelled example for each distinct text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from eitherway._base.labels import suggest
from eitherway._base.problem import Problem
from eitherway._evidence.known import correction
from eitherway._evidence.sampling import in_subsample
from eitherway._store.queries import Logged

RULE_PREFIX = "learned-"

Choice = str | int | float | bool


@dataclass(frozen=True)
class Example:
    text: str
    label: Choice | None
    """The model's answer, or a person's correction. None if they only marked it wrong."""
    answer: Choice  # The model's answer, even if it was corrected.
    is_unbiased: bool
    """Whether the text is in an unbiased sample of the calls that the classifier will answer."""
    is_corrected: bool


def current(newest_first: Sequence[Logged]) -> list[Logged]:
    """Keep the answers of the newest model to the newest prompt, whatever the rule's code was."""
    newest = _question_key(newest_first[0])
    return [record for record in newest_first if _question_key(record) == newest]


def text_argument(records: Sequence[Logged], wanted: str | None) -> str:
    inputs = [record["input"] for record in records if isinstance(record["input"], dict)]
    names = sorted({n for args in inputs for n, value in args.items() if isinstance(value, str)})
    if not names:
        raise Problem("No text argument is logged. Is it in exclude=, or removed by redact=?")
    if wanted and wanted not in names:
        raise Problem(f"No text argument is named {wanted!r}. {suggest(wanted, names)}")
    if not wanted and len(names) > 1:
        raise Problem(f"Choose the text to learn from with --argument: {', '.join(names)}.")
    return wanted or names[0]


def reaches_a_classifier(record: Logged) -> bool:
    """Whether the user's own sure rules, which take the easy texts, left this call unanswered."""
    return record["trust"] == "unsure" or str(record["rule"]).startswith(RULE_PREFIX)


def examples_of(records: Sequence[Logged], argument: str, replaces_the_rule: bool) -> list[Example]:
    """Make one example per text, so that its repeats cannot be both trained and calibrated on."""
    min_chances: dict[tuple[str | None, str], float] = {}
    by_text: defaultdict[str, list[Logged]] = defaultdict(list)
    for record in records:
        if not isinstance(record["llm_value"], Choice | None):
            raise Problem(
                f"{record['decision']!r} does not answer with a choice, so it cannot be learned. "
                "Its type must be a Literal, an enum or a bool."
            )
        if replaces_the_rule or reaches_a_classifier(record):
            group, chance = (record["basis"], record["mode"]), record["compare_chance"]
            min_chances[group] = min(chance, min_chances.get(group, 1.0))
        args = record["input"]
        text = args.get(argument) if isinstance(args, dict) else None
        if isinstance(text, str) and record["llm_value"] is not None:
            by_text[" ".join(text.casefold().split())].append(record)

    def is_unbiased(record: Logged) -> bool:
        return (replaces_the_rule or reaches_a_classifier(record)) and in_subsample(
            record["id"], record["compare_chance"], min_chances[record["basis"], record["mode"]]
        )

    def example(repeats: list[Logged]) -> Example:
        newest = repeats[0]
        judged = next(filter(None, map(correction, repeats)), None)
        ((commonest, _),) = Counter(record["llm_value"] for record in repeats).most_common(1)
        label = judged.value if judged else commonest
        return Example(
            newest["input"][argument],
            label,
            newest["llm_value"],
            is_unbiased(newest),
            is_corrected=label != commonest,
        )

    return [example(by_text[text]) for text in sorted(by_text)]


def _question_key(record: Logged) -> tuple[object, ...]:
    question, _, _ = (record["basis"] or "").partition("-")
    return record["version"], question, record["models"] or record["model"]
