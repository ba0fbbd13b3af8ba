"""What came of asking the model: its answer, or why there is none."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from time import monotonic, time
from typing import Any, Literal

from eitherway._base.frozen import frozen
from eitherway._base.jsonable import snapshot
from eitherway._base.vocabulary import FAULTS, Fault
from eitherway._core.outcome import Divergence, Usage
from eitherway._models.exchange import Attempt, Tokens
from eitherway._reports.cost import as_served, is_served_by_another, total_cost
from eitherway._store.prices import Price
from eitherway._store.record import TOKEN_MEASURES, ModelPart, Record, stored_name

Status = Fault | Literal["answered", "cached", "cancelled", "paused", "no_model"]
"""`cached` is an answer that rests on any reused reply. It is no evidence about a rule."""

_Used = Sequence[tuple[str, Tokens | None]]
_Served = Mapping[int, str | None] | None


class ModelResult:
    value: Any = None
    filled: list[Any] | None = None
    confidence: float | None = None
    divergence: Divergence | None = None
    detail: str | None = None
    """For the caller, who has the input anyway."""
    logged_detail: str | None = None
    traceback: str | None = None
    reported: str | None = None
    """A hook's own model, if that is news."""
    served: dict[int, str | None] | None = None
    """By attempt, the model that answered, where that is not the one that was asked for."""

    def __init__(
        self,
        model: str | None,
        models: str | None,
        status: Status,
        started: float,
        attempts: Sequence[Attempt],
    ) -> None:
        """Copy what is needed of the attempts, since a request that was cut off may end later."""
        now = monotonic()
        self.model, self.models, self.status = model, models or model or "", status
        self.elapsed = now - started
        self.attempts: list[dict[str, Any]] = []
        """As the log keeps them."""
        self.tokens: list[tuple[str, Tokens | None]] = []
        used_in = used_out = replies = 0
        some_unknown = needs_breakdown = False
        for attempt in attempts:
            self.tokens.append((attempt.model, tokens := attempt.tokens))
            self.attempts.append(
                entry := {
                    "model": attempt.model,
                    "started": attempt.started - started,
                    "elapsed": (attempt.ended or now) - attempt.started,
                    "result": attempt.result,
                    "input_tokens": tokens and tokens.input,
                    "output_tokens": tokens and tokens.output,
                    "detail": attempt.detail,
                    "reply": attempt.refused_text,
                }
            )
            replies += attempt.replied
            needs_breakdown |= attempt.model != (model or "")
            if tokens is None:
                some_unknown = True
                continue
            used_in, used_out = used_in + tokens.input, used_out + tokens.output
            if tokens.cache_read or tokens.cache_write or tokens.billed:
                entry.update(_measures(tokens))
                needs_breakdown = True
            if is_served_by_another(attempt.model, attempt.response_model):
                self.served = {**(self.served or {}), len(self.tokens) - 1: attempt.response_model}
        # The total is unknown only if no attempt reported anything.
        is_known = used_in or used_out or not some_unknown
        usage = {
            "calls": len(attempts),
            "input_tokens": used_in if is_known else None,
            "output_tokens": used_out if is_known else None,
            "replies": replies,
        }
        self.usage = frozen(Usage, usage)
        # The totals are enough to price a call to one model with no cached tokens.
        self.usage_by_model = _by_model(self.tokens) if needs_breakdown else None

    def add_to(self, outcome: dict[str, Any], prices: Mapping[str, Price]) -> None:
        """Change the fields of an outcome that the rule alone would have given."""
        outcome["usage"] = self.usage
        if self.tokens:
            outcome["_cost"] = partial(_cost, self.tokens, self.served, time(), prices)
        elif self.model is None and self.status != "over_budget":  # A hook that reported nothing.
            outcome["cost"] = None
        if self.status in ("answered", "cached"):
            outcome["value"] = outcome["llm_value"] = self.value
            outcome["source"], outcome["model"] = "llm", self.model
            outcome["divergence"], outcome["confidence"] = self.divergence, self.confidence
            if self.status == "cached" and all(a["result"] != "answered" for a in self.attempts):
                outcome["reason"] = "cached"
        elif self.status != "cancelled":
            outcome.update(reason=self.status, detail=self.detail, fell_back=self.status in FAULTS)

    def add_to_record(self, record: Record) -> None:
        record["model_part"] = self._model_part()
        if self.reported:
            record["reported"] = self.reported
        if self.served:
            record["pricing"] = partial(_priced, self.tokens, self.served, time(), self.attempts)

    def _model_part(self) -> ModelPart:
        divergence, usage = None if self.status == "cached" else self.divergence, self.usage
        details = divergence and divergence.details
        return {
            "model": self.model,
            "llm_result": self.status,
            "llm_elapsed": self.elapsed,
            "llm_value": snapshot(self.value),
            "agrees": divergence.agrees if divergence else None,
            "surface": divergence.surface if divergence else None,
            "differences": snapshot(details) if details else None,
            "calls": usage.calls,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "attempts": self.attempts,
            "detail": self.logged_detail,
            "traceback": self.traceback,
            "confidence": self.confidence,
            "usage_by_model": self.usage_by_model,
            "models": self.models,
            "filled": self.filled,
        }


def _billed(used: _Used, served: _Served, at: float) -> _Used:
    named = served or {}
    return [(m, as_served(tokens, m, named.get(i), at)) for i, (m, tokens) in enumerate(used)]


def _cost(used: _Used, served: _Served, at: float, prices: Mapping[str, Price]) -> float | None:
    return total_cost(_billed(used, served, at), at, prices)


def _priced(
    used: _Used, served: _Served, at: float, attempts: list[dict[str, Any]]
) -> dict[str, Any]:
    if (billed := _billed(used, served, at)) == used:
        return {}
    entries = [one | _measures(tokens) for one, (_, tokens) in zip(attempts, billed, strict=True)]
    return {"attempts": entries, "usage_by_model": _by_model(billed)}


def _measures(tokens: Tokens | None) -> dict[str, int]:
    counts = tokens if tokens and tokens.billed else (tokens or ())[:4]
    return dict(zip(TOKEN_MEASURES, counts, strict=False))


def _by_model(attempts: _Used) -> dict[str, dict[str, int]]:
    usage: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for model, tokens in attempts:
        usage[stored_name(model)].update(_measures(tokens), requests=1)
    return {model: dict(counts) for model, counts in usage.items()}
