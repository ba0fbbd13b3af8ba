"""Tells the uses of one chunk apart, so that each keeps its ids and its data from turn to turn."""

from collections.abc import Callable

from eitherway.apps.compose._corpus.entries import Placement, Plan

Uses = dict[tuple[str, int], str]
"""A key for each placement, by its slot and its place there."""

_LIKENESS: tuple[Callable[[Placement], object], ...] = (
    lambda p: (p.chunk, p.labels),
    lambda p: p.chunk,
)


def uses_in(plan: Plan, before: tuple[Plan, Uses] | None = None) -> Uses:
    """One that is as it was keeps its key, then one that was reworded. No key is handed on."""
    new, uses = _placements(plan), Uses()
    old, keys = (_placements(before[0]), before[1]) if before else ({}, {})
    for likeness in _LIKENESS:
        for place, placed in new.items():
            same = next((at for at, one in old.items() if likeness(one) == likeness(placed)), None)
            if same and place not in uses:
                uses[place] = keys[same]
                del old[same]
    taken = set(keys.values())
    for place, placed in new.items():
        key, number = placed.chunk, 1
        while place not in uses and key in taken:
            number += 1
            key = f"{placed.chunk}_{number}"
        taken.add(uses.setdefault(place, key))
    return uses


def _placements(plan: Plan) -> dict[tuple[str, int], Placement]:
    return {(slot, n): placed for slot, own in plan.slots.items() for n, placed in enumerate(own)}
