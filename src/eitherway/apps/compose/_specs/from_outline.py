"""Turns a section of a request's outline into a spec."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from eitherway.apps.compose._corpus.entries import (
    MAX_ACTIONS,
    MAX_FIELDS,
    FieldSpec,
    FieldType,
    Placement,
    Spec,
    one_line,
)
from eitherway.apps.compose._language.sections import INPUTS, Part, Section, items_in
from eitherway.apps.compose._specs.builders import with_defaults
from eitherway.apps.compose._specs.fields import is_action, type_of

TYPED_IN = ("text", "long_text", "choice", "multi_choice", "date", "time", "number", "file")

_SHOWS_ITEMS = ("table", "list", "cards")
_NAMES_GROUPS = ("navigation", "tabs", "steps", "board", "chart")
_INPUTS_NOT_SHOWN = {
    "detail": TYPED_IN,
    "figures": (*TYPED_IN, "slider", "checkbox"),
    "chart": (*TYPED_IN, "slider", "checkbox"),
}
"""These chunks cannot hold these inputs, which go into a form beside them."""
_RANGE = re.compile(r"(-?\d{1,9}(?:\.\d+)?) ?(?:-|\u2013|to) ?(\d{1,9}(?:\.\d+)?)")
_VALUE = re.compile(r"\b(?:default|initial|initially|value|starting at)\b:? ?[\"']?([^,;\"']+)")
_COUNTED = re.compile(r"(\D+) (\d[\d.,]*%?)")
_MAX_CHARS, _MAX_TEXT_CHARS, _MAX_OPTION_WORDS = 120, 300, 3


def placements_of(
    section: Section, missing: list[str], *, default_actions: bool = True
) -> Iterator[Placement]:
    """Yields the section's chunk, and adds to `missing` what is past a spec's limits."""
    layout, title = str(section.layout), shortened(section.title)
    fields: list[FieldSpec] = []
    inputs: list[FieldSpec] = []
    actions = []
    for part in section.parts:
        if not _is_button(part, layout):
            is_input = part.type in _INPUTS_NOT_SHOWN.get(layout, ())
            (inputs if is_input else fields).append(field_of(part, "form" if is_input else layout))
        elif layout in _SHOWS_ITEMS and (part.is_per_item or not part.is_quoted):
            fields.append(field_of(replace(part, type="button"), layout))
        else:
            actions.append(shortened(part.label))
    if layout == "player" and section.is_video:
        fields.insert(0, FieldSpec(label="Video", type="video"))
    elif layout in _SHOWS_ITEMS and fields and all(type_of(f) != "text" for f in fields):
        fields.insert(0, FieldSpec(label="Name"))
    elif layout == "filters":
        layout, title, actions = "form", "Filters", actions or ["Apply"]
        fields = fields or [FieldSpec(label="Status"), FieldSpec(label="Date")]
    elif actions and not fields and layout in ("form", "detail") and not default_actions:
        layout, fields, actions = "form", [FieldSpec(label=a, type="button") for a in actions], []
    actions += [shortened(part.label) for part in section.details if _is_button(part, "form")]
    details = [field_of(part, "form") for part in section.details if not _is_button(part, "form")]
    missing += [f.label for listed in (fields, details, inputs) for f in listed[MAX_FIELDS:]]
    missing += actions[MAX_ACTIONS:]

    if inputs:
        yield Placement(chunk="form", spec=Spec(fields=tuple(inputs[:MAX_FIELDS]), actions=()))
    spec = Spec(
        title=title,
        text=shortened(section.text, _MAX_TEXT_CHARS),
        fields=tuple(fields[:MAX_FIELDS]),
        details=tuple(details[:MAX_FIELDS]),
        actions=tuple(actions[:MAX_ACTIONS]) if actions or not default_actions else None,
    )
    yield Placement(chunk=layout, spec=with_defaults(layout, spec))


def shortened(text: str, limit: int = _MAX_CHARS) -> str:
    return one_line(text)[:limit].strip()


def _is_button(part: Part, layout: str) -> bool:
    if part.type or layout in (*_NAMES_GROUPS, "table"):
        return part.type == "button"
    if layout in _SHOWS_ITEMS and " " in part.label and not part.is_quoted:
        return False  # "Next opening" is a fact.
    is_choice = layout == "dialog" and part.is_quoted and not (part.value or part.aside)
    return is_choice or is_action(
        part.label if not part.is_quoted or part.value else part.label.split()[0]
    )


def field_of(part: Part, layout: str) -> FieldSpec:
    """Reads what is in brackets too: "(Low, Medium, High)", "(0-24, value 8)", "(multiline)"."""
    if (
        layout in ("chart", "figures")
        and (counted := _COUNTED.fullmatch(part.label))
        and not part.is_quoted
    ):
        part = replace(part, label=counted[1], value=counted[2])
    aside, label = part.aside, shortened(part.label)
    kind = _type(part)
    span = _RANGE.search(aside)
    limits = (float(span[1]), float(span[2])) if span and float(span[1]) < float(span[2]) else None
    options = [] if limits or kind in ("long_text", "slider", "datetime") else _options(part)
    if options and kind in ("text", "checkbox"):
        kind = "choice"
    given = _VALUE.search(aside)
    is_bare_value = aside[:1].isdecimal() and not (limits or options)
    value = part.value or (given[1] if given else aside if is_bare_value else "")
    has_url = (kind or type_of(FieldSpec(label=label))) == "image"
    return FieldSpec(
        label=label,
        type=kind,
        options=tuple(filter(None, map(shortened, options)))[:MAX_FIELDS],
        value="" if has_url else shortened(value),
        range=limits if kind in (None, "slider") and layout in ("form", "dialog") else None,
    )


def _type(part: Part) -> FieldType | None:
    words = re.findall(r"[\w-]+", part.aside.lower())
    if words == ["date", "and", "time"]:
        return "datetime"
    said = [word for word in words[:2] if word not in ("a", "an")]
    kind = INPUTS.get(said[0], part.type) if said and part.type != "slider" else part.type
    suited = type_of(FieldSpec(label=shortened(part.label)))
    if kind == "text" and suited in ("long_text", "password", "date", "time"):
        return suited  # "A notes box" and "a password field" name no particular input.
    return cast(FieldType | None, kind)


def _options(part: Part) -> list[str]:
    items = [item for item in items_in(part.aside) if not _VALUE.match(item)]
    items = [item for item in items if item.lower() not in (*INPUTS, "required", "optional")]
    is_list = len(items) > 1 and all(len(item.split()) <= _MAX_OPTION_WORDS for item in items)
    return part.options or (
        items if is_list and not part.aside.startswith(("e.g", "for ex")) else []
    )
