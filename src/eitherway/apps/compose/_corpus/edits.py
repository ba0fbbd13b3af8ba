"""Applies edits to a plan."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from eitherway.apps.compose._corpus.entries import (
    MAX_FIELDS,
    PAGE,
    Entry,
    FieldSpec,
    Placement,
    Plan,
    Spec,
)
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import page_error
from eitherway.apps.compose._specs.builders import BUILDERS, with_defaults
from eitherway.apps.compose._specs.fields import completed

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
            index = _index_of(edit.chunk, chunks, edit.slot)
            chunks[index] = _with_fields_edited(chunks[index], edit)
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


def _with_fields_edited(placed: Placement, edit: Edit) -> Placement:
    if not placed.spec:
        raise ValueError(f"{placed.chunk} has no fields to edit. Append a form, or reword it.")
    if len(edit.fields) != (2 if edit.action == "rename_field" else 1):
        raise ValueError("Give one field, or for rename_field the field and its new name.")
    spec, label = with_defaults(placed.chunk, placed.spec), edit.fields[0].label
    has_it = [name for name in ("fields", "details") if _position(label, getattr(spec, name)) >= 0]
    group = has_it[0] if has_it else "fields"
    fields = list(getattr(spec, group))
    if bool(has_it) == (edit.action == "add_field"):
        names = ", ".join(field.label for field in fields)
        raise ValueError(f"Cannot {edit.action} {label!r}: the {placed.chunk} has {names}.")
    index = _position(label, fields)
    if edit.action == "add_field":
        fields.append(edit.fields[0])
    elif edit.action == "remove_field":
        del fields[index]
    else:  # It keeps its key and its type, and so what was typed into it.
        old = completed(fields)[index]
        kept = {"label": edit.fields[1].label, "key": old.key, "type": old.type}
        options = tuple(old.options) if old.type in ("choice", "multi_choice") else old.spec.options
        fields[index] = old.spec.model_copy(update=kept | {"options": options})
    if group == "fields" and not 0 < len(fields) <= MAX_FIELDS:
        raise ValueError(f"A {placed.chunk} has from 1 to {MAX_FIELDS} fields.")
    return placed.model_copy(update={"spec": spec.model_copy(update={group: tuple(fields)})})


def _position(label: str, fields: Sequence[FieldSpec]) -> int:
    labels = [field.label.casefold() for field in fields]
    return labels.index(label.casefold()) if label.casefold() in labels else -1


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
