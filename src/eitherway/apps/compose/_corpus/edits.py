"""Changes to a plan."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from eitherway.apps.compose._corpus.authoring import labels_of
from eitherway.apps.compose._corpus.entries import PAGE, Entry, Placement, Plan
from eitherway.apps.compose._corpus.plans import page_fault

Action = Literal["append", "rebind", "remove", "reword", "replace_page"]


class Edit(NamedTuple):
    action: Action
    slot: str
    chunk: str
    """The chunk or page that the action is about. Removing none empties the slot."""
    instead_of: str
    """For `rebind`, the chunk that makes way. With none, all of the slot does."""
    labels: dict[str, str]


def edited(plan: Plan, edit: Edit, entries: Mapping[str, Entry]) -> Plan:
    """Raises `ValueError`, which says how to mend the edit. The result is not checked."""
    if edit.action == "replace_page":
        return _on_page(plan, edit, entries)
    if edit.slot == PAGE:
        if edit.action != "reword":
            raise ValueError(
                f"The page can only be reworded or replaced. Name a slot to {edit.action}."
            )
        return plan.model_copy(update={"labels": plan.labels | edit.labels})
    held = list(plan.slots.get(edit.slot, ()))
    new = Placement(chunk=edit.chunk.partition("#")[0], labels=edit.labels)
    match edit.action:
        case "append":
            held.append(new)
        case "rebind" if edit.instead_of:
            held[_place_of(edit.instead_of, held, edit.slot)] = new
        case "rebind":
            held = [new]
        case "remove" if edit.chunk:
            del held[_place_of(edit.chunk, held, edit.slot)]
        case "remove":
            held = []
        case "reword":
            place = _place_of(edit.chunk, held, edit.slot)
            held[place] = Placement(chunk=new.chunk, labels=held[place].labels | edit.labels)
    slots = {name: tuple(own) for name, own in (plan.slots | {edit.slot: held}).items() if own}
    return Plan(page=plan.page, labels=plan.labels, slots=slots)


def changed_slots(old: Plan, new: Plan) -> set[str]:
    changed = {s for s in old.slots | new.slots if old.slots.get(s, ()) != new.slots.get(s, ())}
    return changed | ({PAGE} if (old.page, old.labels) != (new.page, new.labels) else set())


def names_of(held: Sequence[Placement]) -> list[str]:
    """A chunk that a slot holds twice is `text-field`, and then `text-field#2`."""
    ids = [placed.chunk for placed in held]
    return [
        f"{c}#{n}" if (n := ids[: place + 1].count(c)) > 1 else c for place, c in enumerate(ids)
    ]


def _place_of(chunk: str, held: list[Placement], slot: str) -> int:
    if chunk not in (names := names_of(held)):
        raise ValueError(
            f"The slot {slot} holds {', '.join(names) or 'nothing'}, and no {chunk!r}."
        )
    return names.index(chunk)


def _on_page(plan: Plan, edit: Edit, entries: Mapping[str, Entry]) -> Plan:
    """Each chunk keeps its slot if the new page has it, and otherwise goes to one that takes it."""
    if fault := page_fault(edit.chunk, entries):
        raise ValueError(fault)
    page = entries[edit.chunk]
    slots: dict[str, tuple[Placement, ...]] = {}
    for old, placements in plan.slots.items():
        for placed in placements:
            kind = entries[placed.chunk].kind if placed.chunk in entries else None
            fitting = [name for name, slot in page.slots.items() if kind in slot.accepts]
            if not fitting:
                raise ValueError(f"{page.id} has no slot for {placed.chunk}. Remove that first.")
            new = max(fitting, key=lambda name: (name == old, page.slots[name].required))
            slots[new] = (*slots.get(new, ()), placed)
    kept = {name: text for name, text in plan.labels.items() if name in labels_of(page)}
    return Plan(page=page.id, labels=kept | edit.labels, slots=slots)
