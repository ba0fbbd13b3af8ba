"""A week as it is stored, and the gate that decides whether the model may write its brief."""

from datetime import timedelta
from typing import Any, Literal, get_args

from eitherway.apps.coach._training.terms import Unit
from eitherway.apps.coach._training.values import Line, Value
from eitherway.apps.coach._weeks.brief import Brief
from eitherway.apps.coach._weeks.facts import Facts

Gate = Literal["no_data", "first_week", "intelligence_disabled", "inactive_week", "active_week"]
Reason = Literal["active_week", "on_demand", Gate, "no_model", "llm_failed", "pending"]

ESTIMATOR = 2
REASONS: tuple[Reason, ...] = get_args(Reason)
BY_MODEL: tuple[Reason, ...] = ("active_week", "on_demand")
WHY: dict[Reason, str] = {
    "active_week": "the week was active",
    "on_demand": "you asked for it",
    "no_data": "the week has no training",
    "first_week": "there is no earlier week to compare with",
    "intelligence_disabled": "the AI is turned off",
    "inactive_week": "the week is over",
    "no_model": "no model is configured",
    "llm_failed": "the model gave no usable brief",
    "pending": "the AI is still choosing",
}


def gate_of(facts: Facts, *, enabled: bool, wanted: bool) -> Gate:
    if not facts.workouts:
        return "no_data"
    if not facts.compared_with:
        return "first_week"
    if not enabled:
        return "intelligence_disabled"
    return "active_week" if wanted else "inactive_week"


class AuthoredBrief(Value):
    brief: Brief
    reason: Reason
    detail: Line | None
    outcome_id: str

    @property
    def source(self) -> Literal["llm", "rule"]:
        return "llm" if self.reason in BY_MODEL else "rule"

    @property
    def author(self) -> str:
        who = "Chosen by the AI" if self.source == "llm" else "Written by code"
        return f"{who}: {WHY[self.reason]}."


class Snapshot(Value):
    id: int | None  # None until the snapshot is stored.
    facts: Facts
    unit: Unit
    gate: Gate
    """The gate when the snapshot was last computed, ignoring any request to generate a brief."""
    model: str | None  # The model that was configured at that time.
    by_code: AuthoredBrief | None
    by_model: AuthoredBrief | None
    """Kept until the facts change, so that turning the AI off and on again costs no call."""
    estimator: int = 1
    """Which way of estimating maxes its facts came from."""

    @property
    def shown(self) -> AuthoredBrief:
        hidden = self.gate == "intelligence_disabled"
        brief = (None if hidden else self.by_model) or self.by_code
        assert brief is not None
        return brief

    def to_json(self) -> dict[str, Any]:
        monday, shown = self.facts.monday, self.shown
        return {
            "id": self.id,
            "week": "{}-W{:02}".format(*monday.isocalendar()),
            "start": monday.isoformat(),
            "end": (monday + timedelta(days=6)).isoformat(),
            "text": shown.brief.text,
            "note": shown.brief.note,
            "reason": shown.reason,
            "source": shown.source,
            "detail": shown.detail,
            "facts": self.facts.model_dump(mode="json"),
        }
