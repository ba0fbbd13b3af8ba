"""The demo's loop: a decision learns to skip a stand-in model, and a review corrects that model."""

import asyncio
import random
import time
from collections.abc import Callable
from typing import Literal

from eitherway._cli import store
from eitherway._core.call import Call
from eitherway._core.control import flush
from eitherway._core.define.decorator import decision
from eitherway._core.outcome import Outcome
from eitherway._store.prices import Price, set_price

Queue = Literal["cards", "transfers", "refunds", "account", "fraud"]

_MODEL, _PRICE, _LATENCY = "stand-in:lookup", (1.0, 5.0), 0.01
_ROUNDS, _CALLS, _BATCHES, _REVIEWS = 8, 100, 3, 20
_PAUSE = 0.004  # Spreads the calls over some seconds, which the console can chart.
_WEIGHTS = (25, 24, 24, 22, 5)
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
    "fraud": ("a stranger is using my login", "a caller tricked me out of a code"),
}


def _right_answer(text: str) -> Queue:
    return next(queue for queue, known in _MESSAGES.items() if any(one in text for one in known))


def _models_answer(text: str) -> Queue:
    """Like a real model, it is wrong in the same ways each time."""
    if "card" in text:
        return "cards"
    return "transfers" if "charged" in text else _right_answer(text)


async def _stand_in(call: Call) -> Queue:
    text = call.args["text"]
    await asyncio.sleep(_LATENCY)
    call.report(model=_MODEL, input_tokens=40 + len(text) // 4, output_tokens=5)
    return _models_answer(text)


def jobs() -> dict[str, Callable[[], str]]:
    @decision(llm=_stand_in, name="learning.stand_in", learn="both")
    def route(text: str) -> Queue | None:
        return None

    chance = random.Random(0)

    def traffic() -> list[tuple[str, Outcome[Queue | None]]]:
        answered = []
        for queue in chance.choices([*_MESSAGES], _WEIGHTS, k=_CALLS):
            parts = (chance.choice(words) for words in (_OPENINGS, _MESSAGES[queue], _ENDINGS))
            text = "{} {}. {}".format(*parts).strip()
            answered.append((text, route(text)))
            time.sleep(_PAUSE)
        flush(60)  # A server would go on answering while the learner trains.
        return answered

    def learn() -> str:
        store.change(lambda sql: set_price(sql, _MODEL, Price(*_PRICE)))
        rounds = [traffic() for _ in range(_ROUNDS)]
        skipped = (sum(one.reason == "learned" for _, one in calls) / _CALLS for calls in rounds)
        rare = [one for calls in rounds for text, one in calls if _right_answer(text) == "fraud"]
        return (
            f"Answered by the learner, in each {_CALLS} calls: "
            f"{', '.join(f'{share:.0%}' for share in skipped)}. It waited until it knew the rare "
            f"answer: {sum(one.value == 'fraud' for one in rare)} of {len(rare)} frauds caught."
        )

    def review() -> str:
        offered = []
        for _ in range(_BATCHES):
            offered += (batch := route.to_review(_REVIEWS))
            for call in batch:
                route.label(call.id, _right_answer(call.input["text"]))
            flush(60)
        later = traffic()
        ours = sum(one.value == _right_answer(text) for text, one in later)
        alone = sum(_models_answer(text) == _right_answer(text) for text, _ in later)
        return (
            f"After {len(offered)} labels, {ours} of the next {_CALLS} answers are right, where "
            f"the stand-in alone gets {alone}. More calls wait on the Review page."
        )

    return {
        "Learning to skip a stand-in model (a lookup table, with a made-up price)": learn,
        "Reviewing the stand-in's mistakes (an answer key stands in for a person)": review,
    }
