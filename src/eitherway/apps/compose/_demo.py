"""Compose's jobs in `eitherway demo`."""

from functools import partial

from eitherway.apps.compose._api import generate

_INTENTS = ("a login page for my bakery", "a recipe with comments")
_DEADLINE = 60


def _ui(intent: str) -> str:
    result = generate(intent, deadline=_DEADLINE)
    if plan := result["plan"]:
        chunks = [placed["chunk"] for slot in plan["slots"].values() for placed in slot]
        return f"{result['strategy']}: {plan['page']} with {', '.join(chunks)}"
    nearest = ", ".join(candidate["id"] for candidate in result["candidates"][:3])
    return f"{result['strategy']}: the nearest chunks are {nearest}"


JOBS = {f'UI: "{intent}"': partial(_ui, intent) for intent in _INTENTS}
