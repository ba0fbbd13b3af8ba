"""A planned workout: the formula's plan, the model's plan, and which of them is in use."""

from datetime import date
from typing import Any, Literal

from pydantic import Field

from eitherway.apps.coach._training.plan import Plan
from eitherway.apps.coach._training.signals import Signals
from eitherway.apps.coach._training.terms import figure
from eitherway.apps.coach._training.values import Line, Value

JitStrategy = Literal["formula", "llm", "formula_fallback", "formula_override"]

AS_GIVEN = "as given"

_AUTHORS: dict[JitStrategy, str] = {
    "formula": "Formula",
    "llm": "AI",
    "formula_fallback": "Formula, in place of the AI",
    "formula_override": "Formula, by your choice",
}


class Comparison(Value):
    weight_pct: float
    set_delta: int
    rpe_context_summary: str
    should_surface: bool
    agrees: bool


class Workout(Value):
    id: str = Field(pattern="^[0-9a-f]{32}$")
    lifter_id: int
    day: date
    jit_strategy: JitStrategy
    reason: str
    detail: Line | None
    signals: Signals
    max_source: str
    formula: Plan
    llm: Plan | None
    comparison: Comparison | None  # Only in hybrid mode.
    request_key: str | None = None
    """Of the form that asked for it, so that a second tap plans no second workout."""
    is_finished: bool = False
    """Whether the lifter has ended it with sets left."""

    @property
    def plan(self) -> Plan:
        return self.llm if self.llm and self.jit_strategy == "llm" else self.formula

    @property
    def title(self) -> str:
        signals = self.signals
        day = "deload" if signals.day == "deload" else f"{signals.day} day"
        return f"{signals.lift.capitalize()}, week {signals.week}, {day}"

    @property
    def basis(self) -> str:
        signals = self.signals
        shown, base = signals.barbell.shown, signals.base
        source = self.max_source.replace("upheld by", "kept after")  # As 0.1.0 stored it.
        is_heaviest = base.weight == signals.barbell.loads()[-1]
        return (
            f"Base: {base.sets} × {shown(base.weight)}, from a max of "
            f"{figure(signals.one_rep_max, 1)} {signals.barbell.unit} ({source})."
            f"{' That is the most your plates can make.' if is_heaviest else ''}"
        )

    @property
    def short_author(self) -> str:
        return _AUTHORS[self.jit_strategy]

    @property
    def author(self) -> str:
        """Tell the lifter who made the plan, and why."""
        if self.jit_strategy == "llm":
            return "Planned by the AI, within the safety limits."
        if self.jit_strategy == "formula_override":
            return "Planned by the formula, as you chose."
        why = {
            "final": "its skip is final",
            "mode": "the strategy says so",
            "no_model": "no model is configured",
            "unavailable": "the model is not available",
            "timeout": "the model took too long",
            "rate_limited": "the model is rate limited",
            "misconfigured": "the model is misconfigured",
        }.get(self.reason, "the model gave no usable answer")
        unread = " It cannot read your note, so give any injury as a disruption."
        return f"Planned by the formula: {why}.{unread if self.signals.check_in.note else ''}"

    def to_json(self) -> dict[str, Any]:
        comparison = self.comparison and self.comparison.model_dump()
        if comparison and self.llm:
            comparison |= {"formula": _main_work(self.formula), "llm": _main_work(self.llm)}
        return {
            "id": self.id,
            "date": self.day.isoformat(),
            "week": self.signals.week,
            "day_type": self.signals.day,
            "max_kg": self.signals.barbell.in_kg(self.signals.one_rep_max),
            "max_source": self.max_source,
            "skipped": not self.plan.main_sets,
            **self.plan.model_dump(mode="json"),
            "jit_strategy": self.jit_strategy,
            "reason": self.reason,
            "detail": self.detail,
            "comparison": comparison,
        }


def _main_work(plan: Plan) -> dict[str, Any]:
    return plan.model_dump(mode="json", include={"main_sets", "rationale"})
