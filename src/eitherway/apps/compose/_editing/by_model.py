"""Applies the edits that a model asks for to a plan."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from eitherway.apps.compose._corpus.entries import (
    PAGE,
    Entry,
    FieldSpec,
    Placement,
    Plan,
    Spec,
)
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import page_error
from eitherway.apps.compose._editing import typed
from eitherway.apps.compose._editing.parts import parts_of
from eitherway.apps.compose._specs.builders import BUILDERS, with_defaults

Action = Literal[
    "append",
    "rebind",
    "remove",
    "reword",
    "replace_page",
    "add_field",
    "rename_field",
    "remove_field",
]


class Edit(NamedTuple):
    action: Action
    slot: str
    chunk: str
    """The chunk or page to act on. For `remove`, it may be empty if the slot holds only one."""
    instead_of: str
    """The chunk that `rebind` replaces. It may be empty if the slot holds only one."""
    labels: dict[str, str]
    fields: Sequence[FieldSpec] = ()
    """A new chunk's fields, those to add or remove, or a field and its new name."""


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
    name = edit.chunk.partition("#")[0]
    spec = with_defaults(name, Spec(fields=tuple(edit.fields))) if name in BUILDERS else None
    new = Placement(chunk=name, labels=edit.labels, spec=spec)
    match edit.action:
        case "append":
            chunks.append(new)
        case "rebind" if edit.instead_of:
            chunks[_index_of(edit.instead_of, chunks, edit.slot)] = new
        case "remove" if edit.chunk:
            del chunks[_index_of(edit.chunk, chunks, edit.slot)]
        case "rebind" | "remove" if len(chunks) > 1:
            held = ", ".join(placement_names(chunks))
            raise ValueError(f"The slot {edit.slot} holds {held}. Name the one to {edit.action}.")
        case "rebind":
            chunks = [new]
        case "remove":
            chunks = []
        case "reword":
            index = _index_of(edit.chunk, chunks, edit.slot)
            chunks[index] = chunks[index].model_copy(
                update={"labels": chunks[index].labels | edit.labels}
            )
        case _:
            return _with_a_field_edited(
                plan, edit, _index_of(edit.chunk, chunks, edit.slot), entries
            )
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


def _with_a_field_edited(plan: Plan, edit: Edit, index: int, entries: Mapping[str, Entry]) -> Plan:
    if len(edit.fields) != (2 if edit.action == "rename_field" else 1):
        raise ValueError("Give one field, or for rename_field the field and its new name.")
    part = next(p for p in parts_of(plan, entries) if (p.slot, p.index) == (edit.slot, index))
    labels = {"label": edit.fields[0].label, "to": edit.fields[-1].label}
    action = edit.action.removesuffix("_field")
    one = typed.Edit.model_validate({"action": action, "part": part.name, **labels})
    return typed.apply(plan, one, entries)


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
