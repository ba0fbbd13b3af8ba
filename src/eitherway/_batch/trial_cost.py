"""Works out what logged calls cost, and what a trial of them would cost."""

import contextlib
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean
from typing import Any

from eitherway._base.jsonable import encode
from eitherway._base.vocabulary import SKIPS
from eitherway._batch.cases import Tally
from eitherway._core.ask.budget import Estimate
from eitherway._core.ask.prompting import build_request
from eitherway._core.define.definition import Definition
from eitherway._models.exchange import Tokens, count_tokens
from eitherway._reports.cost import cost_of_tokens, total_cost
from eitherway._store.deployments import Fingerprint
from eitherway._store.prices import Price
from eitherway._store.queries import Logged
from eitherway._store.record import TOKEN_MEASURES


def logged_cost(record: Logged, prices: dict[str, Price]) -> float | None:
    # A trial makes no shadow calls or audits, so their cost is left out here too.
    is_check = str(record.get("reason")) in SKIPS or record.get("mode") == "shadow"
    if is_check or not record.get("llm_result"):
        return 0.0
    with contextlib.suppress(KeyError, TypeError, ValueError):
        if (used := _tokens_used(record)) or record["model"]:
            when = datetime.fromisoformat(record["created_at"]).timestamp()
            return total_cost(used, when, prices)
    return None


@dataclass(kw_only=True)
class CostEstimate(Tally):
    """The tokens of the calls that would ask the model.

    A call is taken to use what it used before, if the prompt is the same. If not, its request's
    length is counted. What is still unknown is taken to be the mean of the other calls.
    """

    definition: Definition
    calls: int = 0
    _inputs: Counter[int] = field(default_factory=Counter)
    _outputs: Counter[int] = field(default_factory=Counter)

    def add(self, record: Logged) -> None:
        self.calls += 1
        used = [tokens for _, tokens in _tokens_used(record) if tokens and any(tokens)]
        tokens = Tokens(*map(sum, zip(*used, strict=True))) if used else None
        prompt, questions = self.definition.options.prompt, self.definition.spellings.questions
        is_same = Fingerprint.of(str(record.get("basis"))).prompt in questions
        if isinstance(prompt, str) and not (tokens and is_same):
            user = encode(record["input"]).decode()
            request = build_request(prompt, user, self.definition.answer, None)
            length = len(request.system) + len(request.messages[0]["content"])
            self._inputs[Estimate().tokens(length).input] += 1
        elif tokens:
            self._inputs[tokens.input] += 1
        if tokens:
            self._outputs[tokens.output] += 1

    @property
    def tokens(self) -> Tokens | None:
        if not self._inputs:
            return None if self.calls else Tokens(0, 0)
        output = fmean(self._outputs.elements()) if self._outputs else Estimate().output_tokens
        return Tokens(
            round(fmean(self._inputs.elements()) * self.calls), round(output * self.calls)
        )

    def as_json(self, model: str | None, prices: dict[str, Price]) -> dict[str, Any]:
        tokens, calls = self.tokens, self.calls
        cost = calls and tokens and cost_of_tokens(tokens, model or "", time.time(), prices, calls)
        return {
            "model": model,
            "model_calls": calls,
            "input_tokens": tokens and tokens.input,
            "output_tokens": tokens and tokens.output,
            "cost": cost if calls else 0.0,
        }


def _tokens_used(record: Logged) -> list[tuple[str, Tokens | None]]:
    """List each attempt's tokens, or the record's totals if `redact` or 0.1.0 left none."""
    model = str(record.get("model") or "")
    attempts, usage = record.get("attempts"), record.get("usage")
    parts = [a for a in attempts if isinstance(a, dict)] if isinstance(attempts, list) else []
    if not any("input_tokens" in part for part in parts):
        parts = [usage] if isinstance(usage, dict) and usage.get("calls") else []
    return [
        (str(p.get("model") or model), count_tokens(*map(p.get, TOKEN_MEASURES))) for p in parts
    ]
