"""Runs the learner over a sample of past answers, and gathers the figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import decode, size_of
from eitherway._base.wording import brief, share
from eitherway._batch.estimate import columns, starter
from eitherway._batch.estimate.answer_type import Implied, implied, meaning
from eitherway._batch.estimate.sample import Sample
from eitherway._batch.estimate.savings import Savings, savings
from eitherway._batch.reading import Source, is_blank
from eitherway._learning.fields import Field, Limits, fields_of, split
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.ridge import Track
from eitherway._learning.simulation import Call, Simulation, Step, simulate
from eitherway._reports.learner import shortage
from eitherway._statistics.standing import USUAL_AUDIT

MIN_TO_PAY = 0.3
"""Under this share of calls skipped, a learner is not worth its upkeep."""

_WARM_SHARE, _POINTS = 0.25, 10
_FEW_ROWS, _NOTABLE_GAIN = 2000, 0.03
_CONFUSIONS = 3


class Choices(NamedTuple):
    """What the user has asked for, beside the file and its answer's column."""

    inputs: Sequence[str]
    label: str | None
    limits: Callable[[Sequence[Field]], Limits]
    """They may name answers, which are known only once the file has been read."""
    model: str | None
    calls_per_day: float | None


@dataclass(frozen=True)
class AnswerFigures:
    answer: str
    calls: int
    missed: float
    max_missed: float
    confused_with: list[dict[str, Any]]


@dataclass(frozen=True)
class Estimate:
    """Its fields are those of `estimate --json`."""

    rows: int
    """Those with an answer, in the whole file."""
    simulated: int
    blank: int
    bad_rows: int
    inputs: list[str]
    left_out: dict[str, str]
    free_fields: list[str]
    skipped: float
    """Once warm, after audits."""
    differ: float
    max_disagreement: float
    growth: list[dict[str, float]]
    """The share `skipped` in each stretch of the stream, by the `calls` at its end."""
    is_growing: bool
    answers: list[AnswerFigures]
    """The most missed first."""
    saved: Savings
    labelled: int
    model_right: float | None
    served_right: float | None
    pays: bool
    why_not: str | None
    code: str | None


def estimate(
    sample: Sample, source: Source, choices: Choices, encoder: Encoder | None, track: Track
) -> Estimate:
    inputs = columns.inputs(sample, choices.inputs, choices.label, source)
    kind = implied(columns.typed(sample.column(sample.answer), sample, source))
    codec = AnswerCodec(kind.schema or {})
    calls = [
        Call(dict(zip(inputs.values, arguments, strict=True)), codec.key(answer))
        for answer, *arguments in zip(kind.values, *inputs.values.values(), strict=True)
    ]
    fields, refusal = _fields(kind, codec)
    limits = choices.limits(fields)
    run = simulate(calls, fields, limits, encoder, track) if fields else Simulation([], [])
    steps, warm = run.steps, run.steps[-max(1, int(_WARM_SHARE * len(run.steps))) :]
    learned = [
        (step.learned, call) for step, call in zip(steps, calls, strict=False) if step.learned
    ]
    skipped = _skipped(warm)
    characters = fmean(size_of(call.arguments) for call in calls) + size_of(kind.schema)
    right = _right(sample, source, choices.label, calls, steps)
    return Estimate(
        rows=sample.total,
        simulated=len(steps),
        blank=sample.blank,
        bad_rows=sample.bad,
        inputs=[*inputs.values],
        left_out=inputs.left_out,
        free_fields=sorted(kind.free_fields),
        skipped=skipped,
        differ=fmean([guess != call.answer for guess, call in learned] or [0]),
        max_disagreement=limits.max_disagreement,
        growth=_growth(steps),
        is_growing=skipped - _skipped(steps[-2 * len(warm) : -len(warm)]) > _NOTABLE_GAIN,
        answers=_each_answer(fields, limits, calls, steps),
        saved=savings(
            sample,
            source,
            skipped,
            skipped / (1 - USUAL_AUDIT),
            characters,
            choices.model,
            choices.calls_per_day,
        ),
        labelled=len(right),
        model_right=fmean(model for model, _ in right) if right else None,
        served_right=fmean(served for _, served in right) if right else None,
        pays=skipped >= MIN_TO_PAY,
        why_not=None if skipped >= MIN_TO_PAY else refusal or _why_not(run, warm, calls),
        code=starter.code(kind.schema, inputs.values, limits) if kind.schema and fields else None,
    )


def _fields(kind: Implied, codec: AnswerCodec) -> tuple[list[Field], str | None]:
    """Return the answer's fields, or else why it cannot be learned."""
    if not kind.schema:
        return [], (
            "Few of the answers recur, so they are free text, or the file is too short. A learner "
            "needs a choice among a list of answers, with many examples of each."
        )
    try:
        return fields_of(codec), None
    except TypeError as error:
        return [], f"The answers have too many parts: {error}"


def _skipped(steps: Sequence[Step]) -> float:
    return fmean([bool(step.learned) for step in steps] or [0]) * (1 - USUAL_AUDIT)


def _growth(steps: Sequence[Step]) -> list[dict[str, float]]:
    ends = sorted({len(steps) * point // _POINTS for point in range(_POINTS + 1)})
    return [{"calls": end, "skipped": _skipped(steps[start:end])} for start, end in pairwise(ends)]


def _each_answer(
    fields: Sequence[Field], limits: Limits, calls: Sequence[Call], steps: Sequence[Step]
) -> list[AnswerFigures]:
    served = defaultdict[tuple[int, str], Counter[str | None]](Counter)
    for call, step in zip(calls, steps, strict=False):
        pairs = zip(
            split(fields, call.answer), split(fields, step.learned or call.answer), strict=True
        )
        for index, (expected, got) in enumerate(pairs):
            if expected and expected in fields[index].choices:
                served[index, expected][got] += 1
    found = []
    for (index, choice), given in served.items():
        field, count = fields[index], given.total()
        others = [(one, n) for one, n in given.most_common() if one and one != choice]
        confused = [{"answer": field.name_of(one), "calls": n} for one, n in others[:_CONFUSIONS]]
        figures = count, 1 - given[choice] / count, limits.missed(field, choice)
        found.append(AnswerFigures(field.name_of(choice), *figures, confused))
    return sorted(found, key=lambda one: (-one.missed, one.calls, one.answer))


def _right(
    sample: Sample, source: Source, label: str | None, calls: Sequence[Call], steps: Sequence[Step]
) -> list[tuple[bool, bool]]:
    """For each labelled call, whether the model was right, and whether the served answer was."""
    labels = columns.typed(sample.column(label), sample, source) if label else []
    found, spellings = [], set()
    for index, (right, call) in enumerate(zip(labels, calls, strict=False)):
        if not is_blank(right):
            answer = decode(call.answer)
            served = decode(steps[index].learned or call.answer) if index < len(steps) else answer
            right = meaning(_like(answer, right))
            spellings.add(right)
            found.append((meaning(answer) == right, meaning(served) == right))
    if label and not any(model for model, _ in found):
        has = f"It has {brief(', '.join(sorted(spellings)), 80)}" if found else "It is empty"
        source.warn(f"Note: no label in {label} is written as the model's answer is. {has}.")
        return []
    return found


def _like(answer: Any, label: Any) -> Any:
    """A label in the answer's shape: without its wrapper or its fields of free text."""
    if isinstance(answer, bool) and label in (0, 1):
        return bool(label)
    if not isinstance(label, dict):
        return label
    if isinstance(answer, dict):
        return {name: _like(part, label.get(name)) for name, part in answer.items()}
    return next(iter(label.values()), None)


def _why_not(run: Simulation, warm: Sequence[Step], calls: Sequence[Call]) -> str:
    if (unread := fmean(not step.is_read for step in warm)) > 0.5:
        return f"{share(unread)} of the inputs are empty, or too long for a learner to read."
    if lacking := shortage(run.answers):
        return f"{lacking} Give it more rows, or give that answer up with --max-missed ANSWER=1."
    later = zip(warm, calls[len(run.steps) - len(warm) :], strict=False)
    agreed = [step.guess.answer == call.answer for step, call in later if step.guess]
    matches = f"best guess matches the model on {share(fmean(agreed or [0]))} of calls"
    if len(run.steps) < _FEW_ROWS:
        so_far = f" So far, its {matches}." if agreed else ""
        return f"{len(run.steps):,} rows are too few to tell. Try {_FEW_ROWS:,} or more.{so_far}"
    return (
        f"The learner's {matches}, so it is seldom sure enough. The answer turns on something "
        "that it cannot read, such as tone, reasoning or a missing column, or the model is "
        "inconsistent."
    )
