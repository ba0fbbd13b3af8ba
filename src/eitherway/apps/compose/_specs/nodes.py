"""The small trees that built chunks are made of, in the corpus's own format."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from eitherway.apps.compose._a2ui import markdown
from eitherway.apps.compose._a2ui.dates import input_value
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._specs.fields import Field, key_of

DISMISSALS = ("cancel", "back", "discard", "close", "previous", "reset", "clear", "reject")
"""A button with one of these labels never stands out."""
WITHOUT_DATA = ("button", "heading", "static")

_TEXT_VARIANTS = {"long_text": "longText", "password": "obscured", "number": "number"}
_MAX_CHIPS = 6


def bound(path: str) -> Json:
    return {"path": path}


def text(content: str | Json, variant: str = "body", **properties: Any) -> Json:
    if isinstance(content, str) and variant == "body":
        content = markdown.escape(content)
    return {"component": "Text", "text": content, "variant": variant, **properties}


def column(*children: Json | None, **properties: Any) -> Json:
    return {"component": "Column", "children": [*filter(None, children)], **properties}


def row(*children: Json | None, **properties: Any) -> Json:
    children_kept = [*filter(None, children)]
    return {"component": "Row", "children": children_kept, "align": "center", **properties}


def repeated(component: str, path: str, template: Json, **properties: Any) -> Json:
    return {"component": component, "children": {"path": path, "template": template}, **properties}


def card(*children: Json | None, **properties: Any) -> Json:
    """A card that becomes a plain column inside another, so that its chunk fits any slot."""
    return {"component": "Card", "$unless_nested": True, "child": column(*children), **properties}


def button(label: str, variant: str = "default", context: Json | None = None) -> Json:
    event = {"name": key_of(label)} | ({"context": context} if context else {})
    return {
        "component": "Button",
        "variant": variant,
        "child": text(label),
        "action": {"event": event},
    }


def buttons(labels: Sequence[str], context: Json | None = None, primary: int = 0) -> Json | None:
    chosen = labels[primary] if labels else None
    found = [button(one, "primary" if one == chosen else "default", context) for one in labels]
    return row(*found) if found else None


def fact(label: str, value: Json) -> Json:
    return row(text(label, "caption"), value, justify="spaceBetween")


def picture(field: Field) -> Json:
    if field.spec.value:
        return {"component": "Image", "url": field.spec.value, "description": field.label}
    return {"component": "Icon", "name": "photo", "accessibility": {"label": field.label}}


def input_for(field: Field, path: str) -> Json:
    labelled = {"label": field.label, "value": bound(path)}
    match field.type:
        case "checkbox":
            return {"component": "CheckBox", **labelled}
        case "slider":
            least, most = _range(field)
            return {"component": "Slider", **labelled, "min": least, "max": most}
        case "choice" | "multi_choice":
            return {
                "component": "ChoicePicker",
                **labelled,
                "variant": "mutuallyExclusive" if field.type == "choice" else "multipleSelection",
                "displayStyle": "chips" if len(field.options) <= _MAX_CHIPS else "checkbox",
                "options": [{"label": option, "value": option} for option in field.options],
            }
        case "date" | "time" | "datetime":
            parts = {"enableDate": field.type != "time", "enableTime": field.type != "date"}
            return {"component": "DateTimeInput", **labelled, **parts}
        case "image" | "file" | "audio" | "video":
            choose = button("Choose a file", context={"field": field.key})
            return row({"component": "Icon", "name": "upload"}, text(field.label, weight=1), choose)
        case "button":
            return row(button(field.label))
        case "heading":
            return text(field.label, "h5")
        case "static" if field.spec.value:
            return fact(field.label, text(field.spec.value))
        case "static":
            return text(field.label)
    variant = _TEXT_VARIANTS.get(field.type, "shortText")
    return {"component": "TextField", **labelled, "variant": variant}


def inputs(fields: Iterable[Field], prefix: str = "") -> tuple[list[Json], Json]:
    """Returns the fields' inputs, and the data that they start with."""
    by_key = {f"{prefix}{field.key}": field for field in fields}
    nodes = [input_for(field, f"/{key}") for key, field in by_key.items()]
    return nodes, {key: _initial(f) for key, f in by_key.items() if f.type not in WITHOUT_DATA}


def _initial(field: Field) -> Any:
    value = field.spec.value
    match field.type:
        case "checkbox":
            return value.lower() in ("true", "yes", "on", "checked")
        case "slider":
            least, most = _range(field)
            is_number = re.fullmatch(r"-?\d{1,15}(\.\d+)?", value)
            return _tidy(min(most, max(least, float(value))) if is_number else (least + most) // 2)
        case "choice" | "multi_choice":
            return [option for option in field.options if option.lower() == value.lower()]
        case "date" | "time" | "datetime":
            return input_value(value, field.type)
    return value


def _range(field: Field) -> tuple[float, float]:
    least, most = field.spec.range or (0, 100)
    return _tidy(least), _tidy(most)


def _tidy(number: float) -> float:
    return int(number) if number == int(number) else number
