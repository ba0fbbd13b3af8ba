"""What came of asking the model: its answer, or why there is none."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from time import monotonic, time
from typing import Any, Literal, Self

from eitherway._base.jsonable import snapshot
from eitherway._base.vocabulary import FAULTS, Fault
from eitherway._core.outcome import Divergence, Usage
from eitherway._models.exchange import Attempt, Tokens
from eitherway._reports.cost import total_cost
from eitherway._store.prices import Price
from eitherway._store.record import TOKEN_MEASURES, ModelPart, stored_name

Status = Fault | Literal["answered", "cached", "cancelled", "paused", "no_model"]
"""`cached` is an answer that rests on any reused reply. It is no evidence about a rule."""


@dataclass(slots=True)
class ModelResult:
    model: str | None
    models: str
    status: Status
    elapsed: float
    usage: Usage
    attempts: list[dict[str, Any]]
    """As the log keeps them."""
    usage_by_model: dict[str, dict[str, int]] | None
    tokens: list[tuple[str, Tokens | None]]
    """Of each attempt, with its model."""
    value: Any = None
    confidence: float | None = None
    divergence: Divergence | None = None
    detail: str | None = None
    """For the caller, who has the input anyway."""
    logged_detail: str | None = None
    traceback: str | None = None

    @classmethod
    def of(
        cls,
        model: str | None,
        models: str | None,
        status: Status,
        started: float,
        attempts: Sequence[Attempt],
    ) -> Self:
        now = monotonic()
        return cls(
            model,
            models or model or "",
            status,
            now - started,
            _total_usage(attempts),
            [_attempt_as_json(attempt, started, now) for attempt in attempts],
            _by_model(model, attempts),
            [(attempt.model, attempt.tokens) for attempt in attempts],
        )

    def for_outcome(self, prices: Mapping[str, Price]) -> dict[str, Any]:
        """The outcome's fields that this result changes."""
        fields: dict[str, Any] = {"usage": self.usage}
        if self.tokens:
            fields["_cost"] = partial(total_cost, self.tokens, time(), prices)
        elif self.model is None and self.status != "over_budget":  # A hook that reported nothing.
            fields["cost"] = None
        if self.status in ("answered", "cached"):
            fields.update(source="llm", value=self.value, llm_value=self.value, model=self.model)
            fields.update(divergence=self.divergence, confidence=self.confidence)
            if self.status == "cached" and all(a["result"] != "answered" for a in self.attempts):
                fields["reason"] = "cached"
        elif self.status != "cancelled":
            fields.update(reason=self.status, detail=self.detail, fell_back=self.status in FAULTS)
        return fields

    def for_log(self) -> ModelPart:
        divergence = None if self.status == "cached" else self.divergence
        return ModelPart(
            model=self.model,
            llm_result=self.status,
            llm_elapsed=self.elapsed,
            llm_value=snapshot(self.value),
            agrees=divergence.agrees if divergence else None,
            surface=divergence.surface if divergence else None,
            differences=snapshot(divergence.details) if divergence and divergence.details else None,
            calls=self.usage.calls,
            input_tokens=self.usage.input_tokens,
            output_tokens=self.usage.output_tokens,
            attempts=self.attempts,
            detail=self.logged_detail,
            traceback=self.traceback,
            confidence=self.confidence,
            usage_by_model=self.usage_by_model,
            models=self.models,
        )


def _total_usage(attempts: Sequence[Attempt]) -> Usage:
    """Sum the tokens that were reported. The total is unknown only if that leaves nothing."""
    input_tokens = output_tokens = replies = 0
    some_unknown = False
    for attempt in attempts:
        replies += attempt.replied
        if attempt.tokens is None:
            some_unknown = True
        else:
            input_tokens += attempt.tokens.input
            output_tokens += attempt.tokens.output
    if some_unknown and not (input_tokens or output_tokens):
        return Usage(len(attempts), None, None, replies)
    return Usage(len(attempts), input_tokens, output_tokens, replies)


def _by_model(model: str | None, attempts: Sequence[Attempt]) -> dict[str, dict[str, int]] | None:
    """None where the totals are enough to price the call: one model, and no cached tokens."""
    if all(a.model == (model or "") and not any((a.tokens or ())[2:]) for a in attempts):
        return None
    usage: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for attempt in attempts:
        counts = zip(TOKEN_MEASURES, attempt.tokens or (), strict=False)
        usage[stored_name(attempt.model)].update(dict(counts), requests=1)
    return {model: dict(counts) for model, counts in usage.items()}


def _attempt_as_json(attempt: Attempt, call_started: float, now: float) -> dict[str, Any]:
    tokens: tuple[int | None, ...] = attempt.tokens or (None, None)
    if not any(tokens[2:]):
        tokens = tokens[:2]
    return {
        "model": attempt.model,
        "started": attempt.started - call_started,
        "elapsed": (attempt.ended or now) - attempt.started,
        "result": attempt.result,
        **dict(zip(TOKEN_MEASURES, tokens, strict=False)),
        "detail": attempt.detail,
        "reply": attempt.refused_text,
    }
