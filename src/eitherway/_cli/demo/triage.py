"""The demo's first decision, which chooses the queue for a support message."""

import secrets
from collections.abc import Callable
from typing import Literal

from eitherway._core.define.decorator import decision
from eitherway._core.ruling import Ruling, sure, unsure

Queue = Literal["cards", "transfers", "refunds", "account"]


# The deadline is long so that a busy machine, too, fails only where the demo means it to.
@decision(
    prompt="Choose the queue for this message to a bank.", name="triage", deadline=120, cache=3600
)
def route(text: str) -> Ruling[Queue]:
    if "charged me twice" in text:
        return sure("refunds", rule="double-charge")
    if "card" in text:
        return unsure("cards", rule="mentions-a-card")
    return unsure("transfers", rule="no-keyword")


def jobs() -> dict[str, Callable[[], str]]:
    twice, rent = "The coffee shop charged me twice.", "My rent has not arrived."
    # A new number each run, or the last run's answer would come from the cache.
    stolen = f"My card ending {secrets.randbelow(10_000):04} was stolen."
    return {
        f'Triage by a rule: "{twice}"': lambda: route(twice).value,
        f'Triage by the model: "{stolen}"': lambda: route(stolen).value,
        "Triage from the cache: the same message again": lambda: route(stolen).value,
        f'Triage with a staged failure, a deadline of 1 ms: "{rent}"': lambda: (
            route.using(deadline=0.001)(rent).value
        ),
    }
