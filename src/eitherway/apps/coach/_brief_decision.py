"""A week's brief, as a decision. Each gate is a named rule, final if it bars the model."""

import eitherway as ew
from eitherway.apps.coach._training.terms import Unit
from eitherway.apps.coach._weeks.brief import Brief, Choice, Offer, by_code, by_model, prompt_for
from eitherway.apps.coach._weeks.facts import Facts
from eitherway.apps.coach._weeks.snapshot import AuthoredBrief, gate_of
from eitherway.apps.coach._weeks.units import Units


@ew.decision(
    name="coach.brief",
    prompt=lambda call: prompt_for(call.ruling.context),
    answer=Choice,
    accept=lambda choice, call: by_model(choice, call.ruling.context),
    compare=None,
)
def weeks_brief(
    facts: Facts, unit: Unit, *, enabled: bool, active: bool, on_demand: bool
) -> ew.Ruling[Brief]:
    offer = Offer.of(facts, Units(unit))
    gate = gate_of(facts, enabled=enabled, wanted=active or on_demand)
    if gate != "active_week":
        return ew.final(by_code(offer), rule=gate)
    rule = "on_demand" if on_demand else gate
    return ew.unsure(by_code(offer, with_focus=True), rule=rule, context=offer)


def authored_brief(outcome: ew.Outcome[Brief]) -> AuthoredBrief:
    reason = outcome.rule
    if outcome.source == "rule" and outcome.reason != "final":
        reason = "no_model" if outcome.reason == "no_model" else "llm_failed"
    return AuthoredBrief.checked(
        brief=outcome.value, reason=reason, detail=outcome.detail, outcome_id=outcome.id
    )
