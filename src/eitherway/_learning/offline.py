"""Chooses the answers for `eitherway learn`, which has the log but not the decision's code."""

from collections import Counter
from collections.abc import Iterator, Sequence

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._learning.fields import MAX_CHOICES, Field, fields_of
from eitherway._learning.logged_answers import Answer
from eitherway._learning.training_data import Example, Selection, reaches_a_classifier
from eitherway._statistics.sampling import in_subsample
from eitherway._statistics.thresholds import min_sample_size
from eitherway._store.record import from_text

MAX_ANSWERS, MAX_EXAMPLES = 50_000, 12_000
_MIN_TEXTS_PER_CHOICE = 3
_RECENT_ANSWERS = 200


def of_current_model(newest_first: Sequence[Answer], model: str | None) -> list[Answer]:
    """Keep the answers to the newest prompt, by the named model or else the usual one of late."""
    if model:
        if model not in (models := {answer.model for answer in newest_first}):
            raise Problem(f"The log has no answers of {model!r}. {suggest(model, sorted(models))}")
        newest_first = [answer for answer in newest_first if answer.model == model]
    found = [answer for answer in newest_first if answer.question == newest_first[0].question]
    ((usual, _),) = Counter((a.model, a.setting) for a in found[:_RECENT_ANSWERS]).most_common(1)
    return [answer for answer in found if (answer.model, answer.setting or usual[1]) == usual]


def fields(decision: str, codec: AnswerCodec, answers: Sequence[Answer]) -> list[Field]:
    if any(answer.partition_key != answers[0].partition_key for answer in answers):
        raise Problem(f"The calls of {decision!r} are in partitions. Choose one with --partition.")
    try:
        return fields_of(
            codec, may_be_none=any(answer.value == "null" for answer in answers[:2000])
        )
    except TypeError as error:
        if codec.types in ({"string"}, {"number"}):  # Only an older release has logged it.
            return [Field((), [])]
        raise Problem(f"{decision!r} cannot be learned: {error}") from None


def select(answers: Sequence[Answer], argument: str | None) -> Selection:
    inputs = (args for answer in answers if isinstance(args := from_text(answer.input), dict))
    names = sorted({n for args in inputs for n, value in args.items() if isinstance(value, str)})
    if not names:
        raise Problem("No text argument is logged. Is it in exclude=, or removed by redact=?")
    if argument and argument not in names:
        raise Problem(f"No text argument is named {argument!r}. {suggest(argument, names)}")
    if not argument and len(names) > 1:
        raise Problem(f"Choose the text to learn from with --argument: {', '.join(names)}.")
    replaces_the_rule = not any(map(reaches_a_classifier, answers))
    return Selection(bool, replaces_the_rule=replaces_the_rule, argument=argument or names[0])


def thinned(oldest_first: Sequence[Answer], selection: Selection) -> Iterator[Answer]:
    """Give all evidence the same chance, as an exact test needs. The rest only teaches."""
    min_chances: dict[tuple[str | None, str], float] = {}
    for answer in oldest_first:
        if answer.chance and (selection.replaces_the_rule or reaches_a_classifier(answer)):
            group = answer.basis, answer.mode
            least = min_chances[group] = min(answer.chance, min_chances.get(group, 1.0))
            answer = answer._replace(chance=float(in_subsample(answer.id, answer.chance, least)))
        yield answer


def check_enough(examples: Sequence[Example], limit: float) -> None:
    choices = {answer for example in examples for answer in example.answers if answer}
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
