"""The chunks that people act on: a form, a dialog, tabs, steps, a player, a navigation bar."""

from collections.abc import Sequence
from typing import get_args

from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import FieldSpec, FieldType, Spec
from eitherway.apps.compose._specs import nodes
from eitherway.apps.compose._specs.fields import Field, completed
from eitherway.apps.compose._specs.items import Built, facts, heading
from eitherway.apps.compose._specs.nodes import bound, card, column, repeated, row, text

_SAMPLE_MEDIA = {
    "audio": "https://example.com/sample.mp3",
    "video": "https://example.com/sample.mp4",
}
_ASKING = frozenset(get_args(FieldType)) - {"image", "checkbox", "slider", *nodes.WITHOUT_DATA}
"""A tab with none of these and no buttons shows its fields as facts."""


def form(spec: Spec) -> Built:
    inputs, data = nodes.inputs(completed(spec.fields))
    return card(*heading(spec), *inputs, _submit(spec, data)), data


def dialog(spec: Spec) -> Built:
    fields = completed(spec.fields)
    lines, shown = facts([field for field in fields if _is_fact(field)])
    inputs, data = nodes.inputs(field for field in fields if not _is_fact(field))
    title = spec.title or "Are you sure?"
    content = column(
        *heading(spec.model_copy(update={"title": title})),
        *lines,
        *inputs,
        _submit(spec, data),
    )
    trigger = nodes.button(spec.title or "Open")
    return row({"component": "Modal", "trigger": trigger, "content": content}), shown | data


def tabs(spec: Spec) -> Built:
    pages = []
    data: Json = {}
    typed: Json = {}
    takes_input = bool(spec.actions) or any(field.type in _ASKING for field in spec.details)
    for index, tab in enumerate(completed(spec.fields)):
        if tab.spec.chunk:
            child: Json = {"$fragment": tab.spec.chunk}
        elif own := _fields_of(tab, spec.details if index == 0 else ()):
            lines, more = (nodes.inputs if takes_input else facts)(own, f"{tab.key}_")
            child, data, typed = card(*lines), data | more, typed | more
        else:
            entry = column(text(bound("name"), "h5"), text(bound("date"), "caption"))
            child = card(repeated("List", f"/{tab.key}", entry))
            name, date = completed([FieldSpec(label="Name"), FieldSpec(label="Date")], tab.label)
            data[tab.key] = [{"name": name.sample(n), "date": date.sample(n)} for n in range(3)]
        pages.append({"title": tab.label, "child": child})
    return column(*heading(spec), {"component": "Tabs", "tabs": pages}, _submit(spec, typed)), data


def steps(spec: Spec) -> Built:
    """Shows every step's name, and the first step's fields."""
    first, *later = completed(spec.fields)
    trail = row(
        text(f"1. {first.label}", "h5"),
        *(text(f"{n}. {step.label}", "caption") for n, step in enumerate(later, 2)),
        justify="spaceBetween",
    )
    inputs, data = nodes.inputs(_fields_of(first, spec.details))
    body = inputs or [text(f"Step 1 of {len(later) + 1}: {first.label}")]
    rule = {"component": "Divider"}
    return card(*heading(spec), trail, rule, *body, _submit(spec, data)), data


def player(spec: Spec) -> Built:
    fields = completed(spec.fields, "Track")
    media = next((field for field in fields if field.type in _SAMPLE_MEDIA), None)
    kind = media.type if media else "audio"
    url = (media and media.spec.value) or _SAMPLE_MEDIA[kind]
    others = [field for field in fields if field is not media]
    is_input = {field.key: field.type in ("choice", "multi_choice") for field in others}
    lines, shown = facts([field for field in others if not is_input[field.key]])
    inputs, data = nodes.inputs(field for field in others if is_input[field.key])
    screen = {"component": "Video" if kind == "video" else "AudioPlayer", "url": url}
    controls = row(*map(nodes.button, spec.actions), justify="center") if spec.actions else None
    return card(*heading(spec), screen, *lines, *inputs, controls), shown | data


def navigation(spec: Spec) -> Built:
    links = row(*(nodes.button(link.label, "borderless") for link in spec.fields))
    name = text(spec.title, "h4") | {"$label": "title"}
    bar = row(name, links, nodes.buttons(spec.actions or ()), justify="spaceBetween")
    return column(bar, {"component": "Divider"}), {}


def _fields_of(group: Field, details: Sequence[FieldSpec]) -> list[Field]:
    return completed([*(FieldSpec(label=label) for label in group.spec.options), *details])


def _is_fact(field: Field) -> bool:
    """A dialog shows a value that it was given, and asks for the others."""
    return bool(field.spec.value) and not field.spec.type


def _submit(spec: Spec, data: Json) -> Json | None:
    """The buttons, each of which sends the inputs. The last that is no dismissal stands out."""
    labels = spec.actions or ()
    forward = [i for i, label in enumerate(labels) if label.lower() not in nodes.DISMISSALS]
    return nodes.buttons(labels, {key: bound(f"/{key}") for key in data}, max(forward, default=0))
