"""Gives each instance of a chunk a key, so that its ids and data survive from turn to turn."""

from collections.abc import Callable

from eitherway.apps.compose._corpus.entries import Placement, Plan

InstanceKeys = dict[tuple[str, int], str]
"""A key for each placement, by slot and index."""

_MATCH_BY: tuple[Callable[[Placement], object], ...] = (
    lambda p: (p.chunk, p.labels, p.spec),
    lambda p: (p.chunk, p.labels, p.spec and p.spec.title),
    lambda p: p.chunk,
)


def instance_keys(plan: Plan, before: tuple[Plan, InstanceKeys] | None = None) -> InstanceKeys:
    """Assigns keys. Unchanged placements keep theirs, then reworded ones. The rest get new keys."""
    new, keys = _placements(plan), InstanceKeys()
    old, old_keys = (_placements(before[0]), before[1]) if before else ({}, {})
    for identity in _MATCH_BY:
        for position, placed in new.items():
            same = next((at for at in old if identity(old[at]) == identity(placed)), None)
            if same and position not in keys:
                keys[position] = old_keys[same]
                del old[same]
    taken = set(old_keys.values())
    for position, placed in new.items():
        key, number = placed.chunk, 1
        while position not in keys and key in taken:
            number += 1
            key = f"{placed.chunk}_{number}"
        taken.add(keys.setdefault(position, key))
    return keys


def _placements(plan: Plan) -> dict[tuple[str, int], Placement]:
    return {(slot, i): p for slot, items in plan.slots.items() for i, p in enumerate(items)}
