"""Turns a section of a request's outline into a spec."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eitherway.apps.compose._corpus.entries import (
    MAX_ACTIONS,
    MAX_FIELDS,
    FieldSpec,
    Placement,
    Spec,
)
from eitherway.apps.compose._language.sections import OF_ITEMS, Part, Section
from eitherway.apps.compose._specs.builders import with_defaults
from eitherway.apps.compose._specs.fields import completed, is_action, type_of
from eitherway.apps.compose._specs.from_part import field_of, is_button, shortened

TYPED_IN = ("text", "long_text", "choice", "multi_choice", "date", "time", "number", "file")

_INPUTS_NOT_SHOWN = {
    "detail": TYPED_IN,
    **dict.fromkeys(("figures", "chart"), (*TYPED_IN, "slider", "checkbox")),
    **dict.fromkeys(OF_ITEMS, ("text", "long_text")),
}
"""These chunks cannot hold these inputs, which go into a form beside them."""


def placements_of(section: Section, *, default_actions: bool = True) -> Iterator[Placement]:
    """Yields the section's chunk, and a form for the inputs that it cannot hold."""
    layout, title = str(section.layout), shortened(section.title)
    fields, inputs, actions = _sorted_parts(section, layout)
    if inputs and not fields:
        layout, fields, inputs = "form", inputs, []
    if layout == "player" and section.is_video and not any(f.type == "video" for f in fields):
        fields.insert(0, FieldSpec(label="Video", type="video"))
    elif layout in OF_ITEMS and fields and _is_nameless(fields):
        fields.insert(0, FieldSpec(label="Name"))
    elif layout == "chart" and not any(field.value for field in fields):
        fields = _bars(fields[0].label if fields else title)
    elif layout == "filters":
        layout, title, actions = "form", "Filters", actions or ["Apply"]
        fields = fields or [FieldSpec(label="Status"), FieldSpec(label="Date")]
    elif actions and not fields and layout in ("form", "detail") and not default_actions:
        layout, fields, actions = "form", [FieldSpec(label=a, type="button") for a in actions], []
    actions += [shortened(part.label) for part in section.details if is_button(part, "form")]
    inside = "cards" if layout == "board" else "form"
    details = [field_of(part, inside) for part in section.details if not is_button(part, "form")]

    spec = Spec(
        title=title,
        fields=tuple(fields[:MAX_FIELDS]),
        details=tuple(details[:MAX_FIELDS]),
        actions=tuple(actions[:MAX_ACTIONS]) if actions or not default_actions else None,
    )
    yield Placement(chunk=layout, spec=with_defaults(layout, spec))
    if inputs:
        yield Placement(chunk="form", spec=Spec(fields=tuple(inputs[:MAX_FIELDS]), actions=()))


def _sorted_parts(
    section: Section, layout: str
) -> tuple[list[FieldSpec], list[FieldSpec], list[str]]:
    """Returns the chunk's fields, the inputs that it cannot hold, and its buttons."""
    fields, inputs, actions = [], [], []
    for part in _with_samples(section):
        if not is_button(part, layout):
            if part.type in _INPUTS_NOT_SHOWN.get(layout, ()) and not part.is_per_item:
                inputs.append(field_of(part, "form"))
            else:
                fields.append(field_of(part, layout))
        elif layout in OF_ITEMS and (part.is_per_item or not part.is_quoted):
            fields.append(field_of(replace(part, type="button"), layout))
        else:
            actions.append(shortened(part.label))
    return fields, inputs, actions


def _with_samples(section: Section) -> list[Part]:
    """Makes the items that the request gave into samples: their names, and their values."""
    if len(section.samples) < 2:  # One quote among the fields is a button or a remark.
        return [*section.parts, *(one for one in section.samples if is_action(one.label))]
    values = [sample.value or sample.aside for sample in section.samples]
    parts = [replace(part) for part in section.parts]
    plain = [part for part in parts if not part.type]
    added = [Part("Name"), Part("Value")][len(plain) : 1 + all(values)]
    first, *others = plain + added
    first.options = [sample.label for sample in section.samples]
    if all(values):
        others[-1].options = values
    return [*parts, *added]


def _is_nameless(fields: Sequence[FieldSpec]) -> bool:
    """Whether nothing tells one item from the next, as with only a price and a rating."""
    is_dated = type_of(fields[0]) in ("date", "time")
    return not is_dated and all(type_of(f) != "text" and not f.options for f in fields)


def _bars(title: str) -> list[FieldSpec]:
    """Names the bars of "sales by region" for regions. Without "by", they are the default."""
    if not (axis := re.search(r"(?i)\bby (\w.*)", title)):
        return []
    (field,) = completed([FieldSpec(label=axis[1])])
    return [FieldSpec(label=sample) for sample in field.samples]
