"""Chooses the examples for `eitherway learn`, which has the log but not the decision's code."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from eitherway._base.jsonable import encode
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import Teacher, suggest
from eitherway._learning.examples import (
    MAX_CHARACTERS,
    MAX_CHOICES,
    RULE_PREFIX,
    Example,
    collect,
)
from eitherway._learning.logged_answers import Answer
from eitherway._statistics.sampling import in_subsample
from eitherway._statistics.thresholds import min_sample_size
from eitherway._store.known import correction, is_labelled
from eitherway._store.queries import Logged
from eitherway._store.record import from_text

MAX_ANSWERS, _MAX_EXAMPLES = 50_000, 12_000
_MIN_TEXTS_PER_CHOICE = 3
_RECENT_ANSWERS = 200


class TrainingSet(NamedTuple):
    examples: list[Example]
    answers: list[Answer]
    """Those of the chosen model to the newest prompt, or all the labels."""
    replaces_the_rule: bool
    """Whether the user's rule was always sure, so that the promise is for all texts."""


def training_set(
    newest_first: Sequence[Answer],
    corrections: Iterable[Logged],
    teacher: Teacher,
    model: str | None,
    argument: str | None,
) -> TrainingSet:
    answers = _current(newest_first, model) if teacher == "model" else list(newest_first)
    argument = _text_argument(answers, argument)
    replaces_the_rule = not any(map(_reaches_a_classifier, answers))
    unbiased = _unbiased(a for a in answers[::-1] if replaces_the_rule or _reaches_a_classifier(a))

    def example_of(answer: Answer) -> Example:
        is_unbiased = answer.id in unbiased
        text = _text(from_text(answer.input), argument)
        return Example(answer.id, text, [answer.value], float(is_unbiased), is_current=True)

    found = collect(answers, example_of, _MAX_EXAMPLES)
    texts = {example.text for example in found}
    # People correct what looks wrong, so corrections teach but are no fair test.
    for record in corrections:
        known, text = correction(record), _text(record["input"], argument)
        is_new = text and text not in texts and len(found) < _MAX_EXAMPLES
        if known and is_new and not (known.ruled_out or is_labelled(record)):
            texts.add(text)
            found.append(Example(record["id"], text, [encode(known.value).decode()], 0.0, True))
    return TrainingSet(found, answers, replaces_the_rule)


def check_enough(decision: str, examples: Sequence[Example], limit: float) -> None:
    choices = {answer for example in examples for answer in example.answers if answer}
    if any(choice.startswith(("{", "[")) for choice in choices):
        raise Problem(
            f"{decision!r} does not answer with a choice, so it cannot be learned. Its type must "
            "be a Literal, an enum or a bool."
        )
    needed, unbiased = min_sample_size(limit), sum(example.chance > 0 for example in examples)
    if unbiased < needed or len(examples) < 2 * needed:
        raise Problem(
            f"There are too few answers: {len(examples):,} distinct texts, of which {unbiased:,} "
            f"are an unbiased sample of those left to the model. This limit needs at least "
            f"{2 * needed:,} and {needed:,}, and usually ten times that. Shadow mode asks the "
            "model on every call."
        )
    if len(choices) < 2:
        raise Problem("The answers are all the same, so write a rule that returns that answer.")
    if len(choices) > min(MAX_CHOICES, len(examples) / _MIN_TEXTS_PER_CHOICE):
        raise Problem(
            f"{len(examples):,} texts have {len(choices):,} different answers. Learning needs a "
            f"choice among up to {MAX_CHOICES}, with several texts for each."
        )


def _current(newest_first: Sequence[Answer], model: str | None) -> list[Answer]:
    """The answers to the newest prompt. Most of the recent ones name the model, not a stray one."""
    if model:
        if model not in (models := {answer.model for answer in newest_first}):
            raise Problem(f"The log has no answers of {model!r}. {suggest(model, sorted(models))}")
        newest_first = [answer for answer in newest_first if answer.model == model]
    found = [answer for answer in newest_first if answer.question == newest_first[0].question]
    ((usual, _),) = Counter(answer.model for answer in found[:_RECENT_ANSWERS]).most_common(1)
    return [answer for answer in found if answer.model == usual]


def _unbiased(oldest_first: Iterable[Answer]) -> set[str]:
    """Once audits have begun, the calls that were asked are thinned to the audits' chance."""
    min_chances: dict[tuple[str | None, str], float] = {}
    ids = set()
    for answer in oldest_first:
        group = answer.basis, answer.mode
        min_chances[group] = min(answer.chance, min_chances.get(group, 1.0))
        if in_subsample(answer.id, answer.chance, min_chances[group]):
            ids.add(answer.id)
    return ids


def _text_argument(answers: Sequence[Answer], wanted: str | None) -> str:
    inputs = (args for answer in answers if isinstance(args := from_text(answer.input), dict))
    names = sorted({n for args in inputs for n, value in args.items() if isinstance(value, str)})
    if not names:
        raise Problem("No text argument is logged. Is it in exclude=, or removed by redact=?")
    if wanted and wanted not in names:
        raise Problem(f"No text argument is named {wanted!r}. {suggest(wanted, names)}")
    if not wanted and len(names) > 1:
        raise Problem(f"Choose the text to learn from with --argument: {', '.join(names)}.")
    return wanted or names[0]


def _text(arguments: Any, name: str) -> str:
    text = arguments.get(name) if isinstance(arguments, dict) else None
    return text[:MAX_CHARACTERS] if isinstance(text, str) else ""


def _reaches_a_classifier(answer: Answer) -> bool:
    """Whether the user's own sure rules, which take the easy texts, left this call unanswered."""
    return answer.trust == "unsure" or answer.rule.startswith(RULE_PREFIX)
