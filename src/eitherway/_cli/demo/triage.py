"""The demo's own decision: which queue a support message goes to."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from eitherway._core.decorator import decision
from eitherway._core.ruling import Ruling, final, sure, unsure

Queue = Literal["cards", "transfers", "refunds", "account"]

_DEADLINE_BY_MESSAGE = {
    "The coffee shop charged me twice this morning.": 30.0,
    "Please close my account.": 30.0,
    "I think my card was stolen on the train.": 30.0,
    "I sent the rent on Monday and it hasn't arrived.": 0.001,
}


@decision(prompt="Choose the queue for this message to a bank's support team.", name="triage")
def route(text: str) -> Ruling[Queue]:
    if "close my account" in text:
        return final("account", rule="closure")
    if "charged me twice" in text:
        return sure("refunds", rule="double-charge")
    if "card" in text:
        return unsure("cards", rule="mentions-a-card")
    return unsure("transfers", rule="no-keyword")


def jobs() -> dict[str, Callable[[], str]]:
    by_title: dict[str, Callable[[], str]] = {}
    for text, deadline in _DEADLINE_BY_MESSAGE.items():
        hurry = ", with 1 ms to answer" if deadline < 1 else ""
        by_title[f'Triage "{text}"{hurry}'] = partial(_job, text, deadline)
    return by_title


def _job(text: str, deadline: float) -> str:
    return route.using(deadline=deadline)(text).value
