"""Applies edits to a plan."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from eitherway.apps.compose._corpus.entries import PAGE, Entry, Placement, Plan
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import page_error

Action = Literal["append", "rebind", "remove", "reword", "replace_page"]


class Edit(NamedTuple):
    action: Action
    slot: str
    chunk: str
    """The chunk or page to act on. If it is empty, `remove` clears the slot."""
    instead_of: str
    """The chunk that `rebind` replaces. If it is empty, the whole slot is replaced."""
    labels: dict[str, str]


def apply_edit(plan: Plan, edit: Edit, entries: Mapping[str, Entry]) -> Plan:
    """Returns the edited plan, unvalidated. Raises `ValueError` with how to fix the edit."""
    if edit.action == "replace_page":
        return _replace_page(plan, edit, entries)
    if edit.slot == PAGE:
        if edit.action != "reword":
            raise ValueError(
                f"The page can only be reworded or replaced. Name a slot to {edit.action}."
            )
        return plan.model_copy(update={"labels": plan.labels | edit.labels})
    chunks = list(plan.slots.get(edit.slot, ()))
    new = Placement(chunk=edit.chunk.partition("#")[0], labels=edit.labels)
    match edit.action:
        case "append":
            chunks.append(new)
        case "rebind" if edit.instead_of:
            chunks[_index_of(edit.instead_of, chunks, edit.slot)] = new
        case "rebind":
            chunks = [new]
        case "remove" if edit.chunk:
            del chunks[_index_of(edit.chunk, chunks, edit.slot)]
        case "remove":
            chunks = []
        case "reword":
            index = _index_of(edit.chunk, chunks, edit.slot)
            chunks[index] = Placement(chunk=new.chunk, labels=chunks[index].labels | edit.labels)
    updated = plan.slots | {edit.slot: chunks}
    slots = {name: tuple(items) for name, items in updated.items() if items}
    return Plan(page=plan.page, labels=plan.labels, slots=slots)


def changed_slots(old: Plan, new: Plan) -> set[str]:
    changed = {s for s in old.slots | new.slots if old.slots.get(s, ()) != new.slots.get(s, ())}
    return changed | ({PAGE} if (old.page, old.labels) != (new.page, new.labels) else set())


def placement_names(chunks: Sequence[Placement]) -> list[str]:
    """Names a slot's placements. A repeated chunk is `text-field`, then `text-field#2`."""
    ids = [placed.chunk for placed in chunks]
    return [f"{c}#{n}" if (n := ids[: i + 1].count(c)) > 1 else c for i, c in enumerate(ids)]


def _index_of(chunk: str, chunks: list[Placement], slot: str) -> int:
    if chunk not in (names := placement_names(chunks)):
        raise ValueError(
            f"The slot {slot} holds {', '.join(names) or 'nothing'}, and no {chunk!r}."
        )
    return names.index(chunk)


def _replace_page(plan: Plan, edit: Edit, entries: Mapping[str, Entry]) -> Plan:
    """Moves the plan to a new page. A chunk keeps its slot, or else takes one that accepts it."""
    if error := page_error(edit.chunk, entries):
        raise ValueError(error)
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
