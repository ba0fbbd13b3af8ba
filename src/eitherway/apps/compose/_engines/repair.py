"""Asks the model for a screen, and gives back what it left out as its one repair."""

from collections.abc import Callable
from typing import Any, TypeVar

import eitherway as ew
from eitherway.apps.compose._coverage import Asked

T = TypeVar("T")


async def ask_for_all(
    call: ew.Call,
    prompt: str,
    answer: object,
    build: Callable[[Any], T],
    lacking: Callable[[T], list[Asked]],
) -> T:
    """Returns the valid screen that lacks the least. `missing` then names the rest."""
    made: list[tuple[int, T]] = []

    def accept(reply: Any, _: ew.Call) -> None:
        screen = build(reply)
        left_out = [one.text for one in lacking(screen) if one.is_required]
        made.append((len(left_out), screen))
        if left_out and len(made) == 1:
            raise ew.Reject(
                f"The screen lacks: {', '.join(left_out)}. Answer again with those too."
            )

    try:
        await call.ask(prompt, answer, accept=accept)
    except Exception:
        if not made:  # Otherwise only the repair failed, and most of a screen beats none.
            raise
    return min(reversed(made), key=lambda one: one[0])[1]
