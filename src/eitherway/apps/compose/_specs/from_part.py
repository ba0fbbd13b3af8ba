"""Turns one part of a request's outline into a field, or finds that it is a button."""

import re
from dataclasses import replace
from typing import cast

from eitherway.apps.compose._corpus.entries import MAX_FIELDS, FieldSpec, FieldType, one_line
from eitherway.apps.compose._language.sections import GROUPED, INPUTS, OF_ITEMS, Part, items_in
from eitherway.apps.compose._specs.fields import (
    completed,
    is_action,
    is_computed,
    is_known,
    type_of,
)

_RANGE = re.compile(r"(-?\d{1,9}(?:\.\d+)?) ?(?:-|\u2013|to|, max(?:imum)?) ?(\d{1,9}(?:\.\d+)?)")
_VALUE = re.compile(r"\b(?:default|initial|initially|value|set to|at)\b:? ?[\"']?([^,;\"']+)")
_LABEL_AND_VALUE = re.compile(r"(\w\D*?):? (-?\d.*)")
_CURRENCIES = ("$", "\u00a3", "\u20ac")
_TAKES_INPUT = ("form", "dialog")
_MAX_CHARS, _MAX_TEXT_CHARS = 120, 300
_MAX_OPTION_WORDS, _MAX_LABEL_WORDS = 3, 4


def shortened(text: str, limit: int = _MAX_CHARS) -> str:
    return one_line(text)[:limit].strip()


def is_button(part: Part, layout: str) -> bool:
    words = part.label.split()
    if part.type or layout in (*GROUPED, "navigation", "chart", "table"):
        return part.type == "button"
    if len(words) > _MAX_LABEL_WORDS:
        return False
    if not part.is_quoted:
        is_a_fact = part.value or (layout in OF_ITEMS and len(words) > 1)  # "Next opening".
        return not is_a_fact and is_action(part.label)
    if part.value:
        return is_action(part.label)
    return (layout == "dialog" and not part.aside) or is_action(words[0])


def field_of(part: Part, layout: str) -> FieldSpec:
    """Reads what is in brackets too: "(Low, Medium, High)", "(0-24, value 8)", "(multiline)"."""
    if layout == "figures" and not part.value and (given := _LABEL_AND_VALUE.fullmatch(part.label)):
        part = replace(part, label=given[1], value=given[2])
    kind = _type(part)
    if kind == "static" or (not kind and _is_only_read(part, layout)):
        return _static(part)
    label = shortened(part.label)
    span = _RANGE.search(part.aside)
    limits = (float(span[1]), float(span[2])) if span and float(span[1]) < float(span[2]) else None
    options = [] if limits or kind in ("long_text", "slider", "datetime") else _options(part)
    if options and kind in ("text", "checkbox"):
        kind = "choice"
    has_url = (kind or type_of(FieldSpec(label=label))) == "image"
    return FieldSpec(
        label=label,
        type=kind,
        options=tuple(filter(None, map(shortened, options)))[:MAX_FIELDS],
        value="" if has_url else shortened(_value(part, is_listed=bool(limits or options))),
        range=limits if kind in (None, "slider") and layout in _TAKES_INPUT else None,
    )


def _is_only_read(part: Part, layout: str) -> bool:
    """True of a quoted line of text, and of a total among a form's inputs."""
    label = part.label
    if not part.is_quoted:
        return layout in _TAKES_INPUT and bool(part.value or is_computed(label))
    if part.value or part.aside or part.options:
        return False
    if layout in _TAKES_INPUT:
        is_a_line = len(label.split()) > _MAX_LABEL_WORDS or bool(re.search(r"\d|[.!]$", label))
        return is_a_line and not label.endswith("?")
    return layout in ("detail", "player") and not is_known(label)


def _static(part: Part) -> FieldSpec:
    label, value = shortened(part.label, _MAX_TEXT_CHARS), shortened(part.value)
    if not (value or part.is_quoted or part.type):
        value = completed([FieldSpec(label=label)])[0].sample(0)
    return FieldSpec(label=label, type="static", value=value)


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
    if part.options or part.aside.startswith(("e.g", "for ex", *_CURRENCIES)):
        return part.options
    items = [item for item in items_in(part.aside) if not _VALUE.match(item)]
    items = [item for item in items if item.lower() not in (*INPUTS, "required", "optional")]
    is_list = len(items) > 1 and all(len(item.split()) <= _MAX_OPTION_WORDS for item in items)
    return items if is_list else []


def _value(part: Part, *, is_listed: bool) -> str:
    """Brackets that list no options and no range may hold the value: "(312)", "(on)"."""
    if part.value:
        return part.value
    if given := _VALUE.search(part.aside):
        return given[1]
    is_an_amount = part.aside.lstrip("".join(_CURRENCIES))[:1].isdecimal() and not is_listed
    is_ticked = part.type == "checkbox" and part.aside in ("on", "checked")
    return part.aside if is_an_amount or is_ticked else ""
