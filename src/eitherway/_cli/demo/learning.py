"""A decision that learns to skip its model. That is a stand-in, as a real one would be slow."""

import asyncio
import random
import time
from collections.abc import Callable

from eitherway._base.extras import missing
from eitherway._cli import store, terminal
from eitherway._cli.demo.triage import Queue
from eitherway._core.call import Call
from eitherway._core.control import flush
from eitherway._core.define.decorator import decision
from eitherway._core.ruling import Ruling, sure, unsure
from eitherway._store.prices import set_price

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


def jobs() -> dict[str, Callable[[], str]]:
    if fix := missing("learn", "The decision that learns"):
        terminal.say(fix)
        return {}
    return {"Learning to skip a stand-in model (a lookup table, with a made-up price)": _learn}


async def _stand_in(call: Call) -> Queue:
    text = call.args["text"]
    await asyncio.sleep(_LATENCY)
    call.report(model=_MODEL, input_tokens=40 + len(text) // 4, output_tokens=5)
    return next(queue for queue, known in _MESSAGES.items() if any(one in text for one in known))


def _learn() -> str:
    @decision(llm=_stand_in, name="learning.stand_in", learn="model", max_disagreement=0.05)
    def route(text: str) -> Ruling[Queue]:
        if "charged me twice" in text:
            return sure("refunds", rule="double-charge")
        return (
            unsure("cards", rule="mentions-a-card")
            if "card" in text
            else unsure("account", rule="no-keyword")
        )

    store.change(lambda sql: set_price(sql, _MODEL, _PRICE))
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
