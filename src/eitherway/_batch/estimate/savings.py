"""Works out the dollars and the waiting that skipped calls would save."""

import time
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from eitherway._base.problem import Problem
from eitherway._batch.estimate import columns
from eitherway._batch.estimate.sample import Sample
from eitherway._batch.reading import Source
from eitherway._models.exchange import Tokens
from eitherway._reports.cost import cost_of_tokens
from eitherway._store.counts import DAY

DAYS_A_MONTH, CALLS_IF_UNKNOWN = 30, 100_000

_CHARACTERS_A_TOKEN, _INSTRUCTION_TOKENS = 4, 100
_MAX_SECONDS = 120  # A longer mean is in milliseconds, whatever its column is called.


@dataclass(frozen=True)
class Savings:
    calls_per_day: float | None
    """If it is unknown, the figures are for `CALLS_IF_UNKNOWN` calls, and not for a month."""
    calls: float
    dollars_before: float | None
    dollars: float | None
    priced_by: str | None
    seconds: float | None


def savings(
    sample: Sample,
    source: Source,
    skipped: float,
    learned: float,
    characters: float,
    model: str | None,
    calls_per_day: float | None,
) -> Savings:
    """An audited call is paid for, but nobody waits for it.

    Args:
        characters: The mean length of a call's arguments, with the list of answers.
    """
    calls_per_day = calls_per_day or _own_rate(sample, source)
    calls = DAYS_A_MONTH * calls_per_day if calls_per_day else CALLS_IF_UNKNOWN
    cost, priced_by = _cost(sample, source, characters, model)
    before, wait = cost and cost * calls, _wait(sample, source)
    return Savings(
        calls_per_day=calls_per_day,
        calls=calls,
        dollars_before=before,
        dollars=before and before * skipped,
        priced_by=priced_by,
        seconds=wait and wait * calls * learned,
    )


def require_price(model: str | None) -> None:
    if model and cost_of_tokens(Tokens(1, 1), model, time.time(), {}) is None:
        raise Problem(
            f"{model} has no listed price. Name it as in openai:gpt-6-luna, or give the file a "
            "column named cost."
        )


def _own_rate(sample: Sample, source: Source) -> float | None:
    """Under a day of calls says too little of a month's."""
    times = columns.moments(columns.measure(sample, "time", source))
    days = (max(times) - min(times)) / DAY if times else 0
    return sample.total / days if days >= 1 else None


def _wait(sample: Sample, source: Source) -> float | None:
    if milliseconds := columns.mean(columns.measure(sample, "milliseconds", source)):
        return milliseconds / 1000
    seconds = columns.mean(columns.measure(sample, "seconds", source))
    return seconds / 1000 if seconds and seconds > _MAX_SECONDS else seconds


def _cost(
    sample: Sample, source: Source, characters: float, model: str | None
) -> tuple[float | None, str | None]:
    """Return the dollars for one call, and where that figure comes from."""
    if not model and (own := columns.mean(columns.measure(sample, "cost", source))):
        return own, "the file's own costs"
    named = Counter(map(str, filter(None, columns.measure(sample, "model", source))))
    if not (name := model or next((one for one, _ in named.most_common(1)), None)):
        return None, None
    used_in, used_out = (
        columns.mean(columns.measure(sample, kind, source))
        for kind in ("input_tokens", "output_tokens")
    )
    answer_length = fmean(len(str(one)) for one in sample.column(sample.answer))
    tokens = Tokens(
        round(used_in or _INSTRUCTION_TOKENS + characters / _CHARACTERS_A_TOKEN),
        round(used_out or 5 + answer_length / _CHARACTERS_A_TOKEN),
    )
    if (cost := cost_of_tokens(tokens, name, time.time(), {})) is None:
        return None, None
    counted = "the file's" if used_in else "a guess of"
    return cost, f"the price of {name}, at {counted} {tokens.input:,} input tokens a call"
