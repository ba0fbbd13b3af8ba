"""The demo's decisions, which choose the queue for a support message."""

import asyncio
import random
import secrets
import time
from collections.abc import Callable
from typing import Literal

from eitherway._cli import store
from eitherway._core.call import Call
from eitherway._core.control import flush
from eitherway._core.define.decorator import decision
from eitherway._core.ruling import Ruling, sure, unsure
from eitherway._store.prices import Price, set_price

Queue = Literal["cards", "transfers", "refunds", "account"]

_MODEL, _PRICE, _LATENCY = "stand-in:lookup", (1.0, 5.0), 0.02
_ROUNDS, _CALLS = 8, 100
_PAUSE = 0.006  # Spreads the calls over some seconds, which the console can chart.
_LABELLED_SHARE = 0.2
_OPENINGS = ("", "Hello,", "Hi there,", "Please help:", "Sorry to ask, but", "Since Monday")
_ENDINGS = ("", "What can I do?", "Thanks.", "This is urgent.", "Can you check?")
_MESSAGES: dict[Queue, tuple[str, ...]] = {
    "cards": (
        "my card was declined",
        "I lost my card",
        "the cash machine kept it",
        "contactless has stopped",
        "I forgot my PIN",
    ),
    "transfers": (
        "my transfer is pending",
        "the rent never arrived",
        "I paid the wrong person",
        "a standing order failed",
    ),
    "refunds": (
        "I want a refund",
        "the shop charged me twice",
        "a refund to my card is late",
        "I never bought this",
    ),
    "account": (
        "I cannot log in",
        "I have moved house",
        "I need a statement",
        "I want to close my account",
    ),
}


async def _stand_in(call: Call) -> Queue:
    text = call.args["text"]
    await asyncio.sleep(_LATENCY)
    call.report(model=_MODEL, input_tokens=40 + len(text) // 4, output_tokens=5)
    return next(queue for queue, known in _MESSAGES.items() if any(one in text for one in known))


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


def learn() -> str:
    """Teach a decision to skip its model, which is a stand-in, as a real one would be slow."""

    @decision(llm=_stand_in, name="learning.stand_in", learn="model", max_disagreement=0.05)
    def route(text: str) -> Ruling[Queue]:
        if "charged me twice" in text:
            return sure("refunds", rule="double-charge")
        return (
            unsure("cards", rule="mentions-a-card")
            if "card" in text
            else unsure("account", rule="no-keyword")
        )

    store.change(lambda sql: set_price(sql, _MODEL, Price(*_PRICE)))
    chance, skipped = random.Random(0), []
    for _ in range(_ROUNDS):
        reasons = []
        for queue in chance.choices([*_MESSAGES], k=_CALLS):
            parts = (chance.choice(words) for words in (_OPENINGS, _MESSAGES[queue], _ENDINGS))
            outcome = route("{} {}. {}".format(*parts).strip())
            reasons.append(outcome.reason)
            time.sleep(_PAUSE)
            if chance.random() < _LABELLED_SHARE:
                route.label(outcome.id, queue)
        flush(60)  # A server would go on answering while the learner trains.
        skipped.append(f"{reasons.count('learned') / _CALLS:.0%}")
    return f"Answered by the learner, in each {_CALLS} calls: {', '.join(skipped)}"
