"""What came of asking the model: its answer, or why there is none."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any, Literal, Self

from eitherway._base.jsonable import snapshot
from eitherway._base.labels import FAULTS, Fault
from eitherway._core.outcome import Divergence, Usage
from eitherway._models.exchange import Attempt
from eitherway._store.record import TOKEN_MEASURES, ModelPart, stored_name

Status = Fault | Literal["answered", "cancelled", "no_model"]


@dataclass(slots=True)
class ModelResult:
    model: str | None
    status: Status
    elapsed: float
    usage: Usage
    attempts: list[dict[str, Any]]
    """As the log keeps them."""
    usage_by_model: dict[str, dict[str, int]] | None
    value: Any = None
    confidence: float | None = None
    divergence: Divergence | None = None
    detail: str | None = None
    traceback: str | None = None

    @classmethod
    def of(
        cls, model: str | None, status: Status, started: float, attempts: Sequence[Attempt]
    ) -> Self:
        now = monotonic()
        logged = [_attempt_as_json(attempt, started, now) for attempt in attempts]
        return cls(
            model, status, now - started, _total_usage(attempts), logged, _by_model(attempts)
        )

    def for_outcome(self) -> dict[str, Any]:
        """The outcome's fields that this result changes."""
        if self.status == "answered":
            answer = {"value": self.value, "llm_value": self.value, "divergence": self.divergence}
            return {"source": "llm", "usage": self.usage, "confidence": self.confidence, **answer}
        if self.status == "cancelled":
            return {"usage": self.usage}
        failure = {"reason": self.status, "detail": self.detail, "fell_back": self.status in FAULTS}
        return {"usage": self.usage, **failure}

    def for_log(self) -> ModelPart:
        divergence = self.divergence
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
            detail=self.detail,
            traceback=self.traceback,
            confidence=self.confidence,
            usage_by_model=self.usage_by_model,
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


def _by_model(attempts: Sequence[Attempt]) -> dict[str, dict[str, int]] | None:
    """None where the totals are enough to price the call: one model, and no cached tokens."""
    if all(a.model == attempts[0].model and not any((a.tokens or ())[2:]) for a in attempts):
        return None
    usage: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for attempt in attempts:
        counts = zip(TOKEN_MEASURES, attempt.tokens or (), strict=False)
        usage[stored_name(attempt.model)].update(dict(counts), requests=1)
    return {model: dict(counts) for model, counts in usage.items()}


def _attempt_as_json(attempt: Attempt, call_started: float, now: float) -> dict[str, Any]:
    input_tokens, output_tokens = attempt.tokens[:2] if attempt.tokens else (None, None)
    return {
        "model": attempt.model,
        "started": attempt.started - call_started,
        "elapsed": (attempt.ended or now) - attempt.started,
        "result": attempt.result,
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "detail": attempt.detail,
        "reply": attempt.refused_text,
    }
