"""Applies typed edits to a plan. One that does not fit raises `ValueError`, with what would."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from eitherway.apps.compose._corpus.entries import (
    MAX_ACTIONS,
    MAX_FIELDS,
    MAX_PER_SLOT,
    Entry,
    FieldSpec,
    FieldType,
    Label,
    Line,
    Placement,
    Plan,
    Renamings,
    Spec,
)
from eitherway.apps.compose._editing.parts import (
    Part,
    beside_buttons,
    form_for,
    parts_of,
    title_of,
)
from eitherway.apps.compose._language.sections import CHOICES
from eitherway.apps.compose._specs import stock
from eitherway.apps.compose._specs.builders import BUILDERS
from eitherway.apps.compose._specs.fields import completed, key_of, type_of

T = TypeVar("T")
Target = Literal["field", "option", "button", "title", "part"]


class Edit(BaseModel):
    """One change to a screen."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    action: Literal["add", "rename", "retype", "move", "remove"]
    target: Target = "field"
    label: Line = Field(
        default="", description="The field, option or button: its label now, or a new one's."
    )
    part: Line = Field(
        default="", description="Its chunk, if several have that label: form, or form#2."
    )
    field: Line = Field(default="", description="The field that an option belongs to.")
    to: Line = Field(default="", description="The new label or title.")
    type: FieldType | None = Field(default=None, description="A new or retyped field's type.")
    options: Annotated[tuple[Label, ...], Field(max_length=MAX_FIELDS)] = ()
    position: int | None = Field(
        default=None, ge=0, description="Where it goes, from 0. By default, last."
    )


def apply(plan: Plan, edit: Edit, entries: Mapping[str, Entry]) -> Plan:
    parts = parts_of(plan, entries)
    if edit.target == "button" and edit.action != "add" and _is_on_each_item(edit.label, parts):
        edit = edit.model_copy(update={"target": "field"})
    if edit.action == "retype" and (edit.target != "field" or not edit.type):
        raise ValueError("Only a field can be retyped, and it needs a `type`.")
    if edit.target == "title" and not edit.part and title_of(plan, entries) is not None:
        return plan.model_copy(update={"labels": plan.labels | {"title": _title(edit)}})
    if not (part := part_for(edit, parts)):
        return _with_a_form(plan, edit, entries)
    placements = list(plan.slots[part.slot])
    if edit.target == "part":
        if edit.action not in ("move", "remove"):
            raise ValueError("A part can be moved or removed. To rename it, edit its title.")
        placements = _edited(placements, part.index, part.placed, edit)
    elif spec := _edited_spec(part, edit):
        placements[part.index] = _placed(part, spec)
    else:
        del placements[part.index]
    slots = plan.slots | {part.slot: tuple(placements)}
    return plan.model_copy(update={"slots": {name: held for name, held in slots.items() if held}})


def _is_on_each_item(label: str, parts: list[Part]) -> bool:
    """Such a button is one of its list's fields."""
    own = (one for part in parts for one in part.spec.actions or ())
    of_items = (one.label for part in parts for one in part.fields if one.type == "button")
    return label.casefold() in {*map(str.casefold, of_items)} - {*map(str.casefold, own)}


def _title(edit: Edit) -> str:
    if edit.action == "move" or (edit.action != "remove" and not (edit.to or edit.label)):
        raise ValueError("A title can be removed, or given new words in `to`.")
    return "" if edit.action == "remove" else edit.to or edit.label


def part_for(edit: Edit, parts: list[Part]) -> Part | None:
    """Returns None where an added field needs a form of its own."""
    names = [part.name for part in parts]
    if edit.part or edit.target == "part":
        return parts[_index(edit.part or edit.label, names, "part")]
    if edit.target == "title":
        return parts[0]
    if edit.action == "add" and edit.target == "button":
        return beside_buttons(parts)
    if edit.action == "add" and edit.target == "field":
        is_alone = len(parts) == 1 and (parts[0].placed.spec or parts[0].takes_input)
        return form_for(edit.label, parts) or (parts[0] if is_alone else None)
    label, kind = (edit.field, "field") if edit.target == "option" else (edit.label, edit.target)
    held = {
        part.name: [one.label for one in part.fields]
        if kind == "field"
        else part.spec.actions or ()
        for part in parts
    }
    having = [p for p in parts if label.casefold() in map(str.casefold, held[p.name])]
    if len(having) > 1:
        where = " and ".join(part.name for part in having)
        raise ValueError(f"{label!r} is in {where}. Say which part.")
    _index(label, [one for labels in held.values() for one in labels], kind)
    return having[0]


def _with_a_form(plan: Plan, edit: Edit, entries: Mapping[str, Entry]) -> Plan:
    slot = "main" if "main" in entries[plan.page].slots else [*plan.slots][-1]
    form = Placement(chunk="form", spec=Spec(fields=(_new_field(edit),), actions=()))
    if len(held := (*plan.slots.get(slot, ()), form)) > MAX_PER_SLOT:
        raise ValueError(f"A slot holds at most {MAX_PER_SLOT} parts.")
    return plan.model_copy(update={"slots": plan.slots | {slot: held}})


def _edited_spec(part: Part, edit: Edit) -> Spec | None:
    """Returns None if the part has nothing left."""
    spec = part.spec
    if edit.target == "title":
        if not (title := _title(edit)) and not part.placed.spec:
            raise ValueError(f"The title of {part.name} can be reworded, but not removed.")
        return spec.model_copy(update={"title": title})
    if edit.target == "button":
        actions = _edited_labels(spec.actions or (), edit, MAX_ACTIONS)
        renamed = _renamings(spec.renamed, spec.actions or (), edit) if part.entry else ()
        edited = spec.model_copy(update={"actions": actions, "renamed": renamed})
        return edited if actions or part.fields or spec.title else None
    label = (edit.field if edit.target == "option" else edit.label).casefold()
    is_detail = label in (one.label.casefold() for one in spec.details)
    is_detail &= label not in (one.label.casefold() for one in spec.fields)
    group = "details" if is_detail else "fields"
    if fields := _edited_fields(part, _with_keys(getattr(spec, group)), edit):
        return spec.model_copy(update={group: (*fields,) if part.entry else _with_few_keys(fields)})
    return _without_its_last_field(part, is_detail=is_detail)


def _without_its_last_field(part: Part, *, is_detail: bool) -> Spec | None:
    is_a_dialog = part.placed.chunk == "dialog"
    if not (is_a_dialog or part.spec.actions or part.spec.details):
        return None
    # Any other chunk would fill the gap with its usual fields.
    if not is_detail and (is_a_dialog or (part.entry and part.takes_input)):
        return part.spec.model_copy(update={"fields": ()})
    raise ValueError(f"That is the last field of {part.name}. Remove that part instead.")


def _edited_fields(part: Part, fields: list[FieldSpec], edit: Edit) -> list[FieldSpec]:
    labels = [field.label for field in fields]
    if edit.target == "option":
        index = _index(edit.field, labels, "field")
        fields[index] = _with_edited_options(part, fields[index], edit)
        return fields
    _edited_labels(labels, edit, MAX_FIELDS)  # For its refusals.
    if edit.action == "add":
        return _edited(fields, len(fields), _new_field(edit), edit)
    field = fields[index := _index(edit.label, labels, "field")]
    is_an_input = part.takes_input and field.key not in (one.key for one in part.spec.details)
    names_items = bool(part.entry and field.options) and not (is_an_input or field.type in CHOICES)
    keeps_names = edit.action != "remove" and edit.type in (None, "text", "long_text")
    if names_items and not keeps_names and _is_edited(field, part):
        raise ValueError(f"{field.label!r} names the items that you edited, so it stays a text.")
    if edit.action == "rename":  # Its type and options came from its label, and must outlast it.
        kind = type_of(field) if is_an_input else field.type
        kept = {"type": kind, "options": part.options_of(field)}
        field = field.model_copy(update={"label": edit.to, **kept})
    elif edit.action == "retype":
        has_options = edit.type in CHOICES or (names_items and keeps_names)
        options = (edit.options or field.options) if has_options else ()
        renamed = tuple(one for one in field.renamed if one[1] in options)
        field = FieldSpec(
            label=field.label, key=field.key, type=edit.type, options=options, renamed=renamed
        )
    return _edited(fields, index, field, edit)


def _is_edited(field: FieldSpec, part: Part) -> bool:
    """Whether its options differ from those that the stock chunk gives it."""
    own = stock.spec_of(part.entry, Placement(chunk=part.placed.chunk)) if part.entry else Spec()
    return any(x.key == field.key and x.options != field.options for x in own.fields + own.details)


def _with_edited_options(part: Part, field: FieldSpec, edit: Edit) -> FieldSpec:
    if not (before := part.options_of(field)):
        raise ValueError(f"{field.label!r} has no options. Make it a choice first.")
    if not (options := _edited_labels(before, edit, MAX_FIELDS)):
        raise ValueError(f"{field.label!r} needs an option. Remove the field instead.")
    is_chosen = edit.action == "rename" and field.value.casefold() == edit.label.casefold()
    value = edit.to if is_chosen else field.value
    renamed = _renamings(field.renamed, before, edit) if part.entry else ()
    return field.model_copy(update={"options": options, "value": value, "renamed": renamed})


def _renamings(renamed: Renamings, labels: Sequence[str], edit: Edit) -> Renamings:
    """Tracks which stock option or button a label stands for, so it keeps its value or event."""
    if edit.action not in ("rename", "remove"):
        return renamed
    label = labels[_index(edit.label, labels, edit.target)]
    others = tuple(one for one in renamed if one[1] != label)
    old = next((old for old, new in renamed if new == label), label)
    if any(old == one[0] for one in others):  # A new part, with a label that another gave up.
        return others
    return (*others, (old, edit.to)) if edit.action == "rename" and old != edit.to else others


def _edited_labels(labels: Sequence[str], edit: Edit, limit: int) -> tuple[str, ...]:
    is_added = edit.action == "add"
    index = len(labels) if is_added else _index(edit.label, labels, edit.target)
    label = edit.label if is_added else edit.to if edit.action == "rename" else labels[index]
    if not label:
        raise ValueError(f"Give the {edit.target} a name.")
    others = [one.casefold() for at, one in enumerate(labels) if at != index]
    if edit.target != "field" and not is_added and edit.label.casefold() in others:
        raise ValueError(f"It has more than one {edit.target} {edit.label!r}. Edit its file.")
    if edit.action in ("add", "rename") and label.casefold() in others:
        raise ValueError(f"It already has the {edit.target} {label!r}.")
    if is_added and len(labels) >= limit:
        raise ValueError(f"It can have at most {limit} {edit.target}s.")
    return tuple(_edited(list(labels), index, label, edit))


def _edited(items: list[T], index: int, item: T, edit: Edit) -> list[T]:
    rest = items[:index] + items[index + 1 :]
    if edit.action != "remove":
        usual = len(rest) if edit.action == "move" else index
        rest.insert(usual if edit.position is None else edit.position, item)
    return rest


def _new_field(edit: Edit) -> FieldSpec:
    if not edit.label:
        raise ValueError("Give the field a name.")
    return FieldSpec(label=edit.label, type=edit.type, options=edit.options)


def _with_keys(fields: Sequence[FieldSpec]) -> list[FieldSpec]:
    """Fixes each key, so that what was typed stays with its field."""
    return [field.spec.model_copy(update={"key": field.key}) for field in completed(fields)]


def _with_few_keys(fields: Sequence[FieldSpec]) -> tuple[FieldSpec, ...]:
    """Drops the keys that the labels give anyway. A new field takes one that no other has."""
    new_last = sorted(fields, key=lambda field: not field.key)
    keys = {id(field.spec): field.key for field in completed(new_last)}
    usual = [key_of(field.label) for field in fields]
    return tuple(
        field.model_copy(update={"key": "" if keys[id(field)] == key else keys[id(field)]})
        if usual.count(key) == 1
        else field.model_copy(update={"key": keys[id(field)]})
        for field, key in zip(fields, usual, strict=True)
    )


def _placed(part: Part, spec: Spec) -> Placement:
    """The spec now holds what the labels reworded."""
    chunk, labels = part.placed.chunk, {}
    if part.entry:
        labels = stock.other_labels(part.entry, part.placed.labels)
        spec = spec.model_copy(update={"own_fields": bool(spec.fields)})
    elif spec.actions == BUILDERS[chunk].default_actions:
        spec = spec.model_copy(update={"actions": None})
    return Placement(chunk=chunk, labels=labels, spec=Spec.model_validate(spec.model_dump()))


def _index(label: str, labels: Sequence[str], kind: str) -> int:
    for index, one in enumerate(labels):
        if one.casefold() == label.casefold():
            return index
    has = ", ".join(dict.fromkeys(labels)) or "none"
    raise ValueError(f"There is no {kind} {label!r}. It has {has}.")
