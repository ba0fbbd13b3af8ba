"""The chunks that show data: a table, a list, cards, figures, a chart, a detail view, a board."""

import re
from collections.abc import Sequence

from eitherway.apps.compose._a2ui import markdown
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import FieldSpec, Spec
from eitherway.apps.compose._specs import nodes
from eitherway.apps.compose._specs.fields import Field, completed
from eitherway.apps.compose._specs.nodes import bound, card, column, repeated, row, text

Built = tuple[Json, Json]
"""A chunk's root and its data."""

_ROWS, _CARDS, _PER_ROW = 4, 3, 4
_FIGURES = ("128", "42", "1,306", "17")
_BARS, _BAR_WIDTH = (12, 18, 15, 24, 21, 30), 16
_INLINE_INPUTS = ("checkbox", "slider")
_SELF_LABELLED = (*_INLINE_INPUTS, "heading", "static")


def heading(spec: Spec) -> list[Json]:
    """The title and its line. The resolver drops the empty ones, unless a plan rewords them."""
    return [
        text(spec.title, "h3") | {"$label": "title"},
        text(spec.text) | {"$label": "text"},
    ]


def table(spec: Spec) -> Built:
    fields = completed(spec.fields, spec.title)
    header = row(
        *(text("" if f.type == "button" else f.label, "caption", weight=1) for f in fields)
    )
    cells = row(*(column(cell(field, fields), weight=1, align="start") for field in fields))
    body = repeated("Column", "/rows", cells)
    root = card(*heading(spec), header, {"component": "Divider"}, body, _actions(spec))
    return root, {"rows": _named_items(fields, _ROWS)}


def listing(spec: Spec) -> Built:
    fields = completed(spec.fields, spec.title)
    pictures, title, facts, controls = _roles(fields)
    about = [column(text(f.label, "caption"), _value_of(f, f.key), weight=1) for f in facts]
    name = column(*title, *_rows(about), weight=1) if title else None
    item = row(*map(nodes.picture, pictures), name, *(cell(f, fields) for f in controls))
    body = repeated("List", "/items", column({"component": "Divider"}, item))
    return card(*heading(spec), body, _actions(spec)), {"items": _named_items(fields, _CARDS)}


def cards(spec: Spec) -> Built:
    fields = completed(spec.fields, spec.title)
    grid = repeated("Row", "/items", _item_card(fields) | {"weight": 1}, align="stretch")
    return column(*heading(spec), grid, _actions(spec)), {"items": _named_items(fields, _CARDS)}


def board(spec: Spec) -> Built:
    fields = completed(spec.details or [FieldSpec(label="Title")], "Card")
    lanes, data, count = [], {}, 0
    for index, lane in enumerate(completed(spec.fields)):
        body = repeated("Column", f"/{lane.key}", _item_card(fields))
        lanes.append(column(text(lane.label, "h5"), body, weight=1))
        size = 2 if index == 0 else 1
        data[lane.key], count = sample_items(fields, count + size)[count:], count + size
    return column(*heading(spec), row(*lanes, align="start"), _actions(spec)), data


def figures(spec: Spec) -> Built:
    tiles, data = [], {}
    for index, field in enumerate(completed(spec.fields)):
        # A given value stays out of the data, where A2UI 1.0 would read it as Markdown.
        shown = field.spec.value or bound(f"/{field.key}")
        if not field.spec.value:
            is_known = field.type == "number"
            data[field.key] = field.sample(0) if is_known else _FIGURES[index % len(_FIGURES)]
        tiles.append(card(text(field.label, "caption"), text(shown, "h3"), weight=1))
    return column(*heading(spec), *_rows(tiles, align="stretch"), _actions(spec)), data


def chart(spec: Spec) -> Built:
    """Bars of text, as the basic catalog has no chart."""
    values = [_number(f.value, _BARS[i % len(_BARS)]) for i, f in enumerate(spec.fields)]
    bars = [
        {
            "name": f.label,
            "bar": "█" * round(_BAR_WIDTH * value / (max(values) or 1)),
            "value": markdown.escape(f.value) or f"{value:g}",
        }
        for f, value in zip(spec.fields, values, strict=True)
    ]
    bar = row(
        text(bound("name"), "caption", weight=2),
        text(bound("bar"), weight=6),
        text(bound("value"), weight=1),
    )
    return card(*heading(spec), repeated("Column", "/bars", bar), _actions(spec)), {"bars": bars}


def detail(spec: Spec) -> Built:
    lines, data = facts(completed(spec.fields, spec.title))
    return card(*heading(spec), *lines, _actions(spec)), data


def facts(fields: Sequence[Field], prefix: str = "") -> tuple[list[Json], Json]:
    """Returns a line for each field of one thing, and its data."""
    lines = []
    for field in fields:
        value = _value_of(field, f"/{prefix}{field.key}")
        if field.type in ("image", "button"):
            lines.append(row(value))
        else:
            lines.append(value if field.type in _SELF_LABELLED else nodes.fact(field.label, value))
    (item,) = sample_items(fields, 1)
    return lines, {f"{prefix}{key}": value for key, value in item.items()}


def _number(text: str, default: float) -> float:
    found = re.fullmatch(r"\W?(\d{1,15}(\.\d+)?)%?", text.replace(",", ""))
    return float(found[1]) if found else default


def _item_card(fields: Sequence[Field]) -> Json:
    pictures, title, others, controls = _roles(fields)
    lines = (nodes.fact(field.label, _value_of(field, field.key)) for field in others)
    return card(*map(nodes.picture, pictures), *title, *lines, *(cell(f, fields) for f in controls))


def _roles(fields: Sequence[Field]) -> tuple[list[Field], list[Json], list[Field], list[Field]]:
    """Splits an item's fields into its pictures, its title, its facts and its controls."""
    pictures = [field for field in fields if field.type == "image"]
    controls = [field for field in fields if field.type in ("button", *_SELF_LABELLED)]
    others = [field for field in fields if field not in pictures and field not in controls]
    if not others:
        return pictures, [], [], controls
    first = others[0]
    is_sample = not (first.spec.value or first.spec.options)
    value = text(bound(first.key), "h5" if is_sample else "body")
    return pictures, [column(text(first.label, "caption"), value)], others[1:], controls


def cell(field: Field, fields: Sequence[Field]) -> Json:
    """One of an item's fields. Every item has the same button, so it sends the item's values."""
    if field.type == "button":
        return nodes.button(field.label, context={f.key: bound(f.key) for f in _with_data(fields)})
    return _value_of(field, field.key)


def _with_data(fields: Sequence[Field]) -> list[Field]:
    return [field for field in fields if field.type not in ("image", *nodes.WITHOUT_DATA)]


def _value_of(field: Field, path: str) -> Json:
    if field.type == "image":
        return nodes.picture(field)
    if field.type == "button":
        return nodes.button(field.label)
    return nodes.input_for(field, path) if field.type in _SELF_LABELLED else text(bound(path))


def sample_items(fields: Sequence[Field], count: int) -> list[Json]:
    def sample(field: Field, index: int) -> object:
        if field.type in _INLINE_INPUTS:
            return nodes.inputs([field])[1][field.key]
        own = field.spec.value if index == 0 else ""
        is_given = own or field.spec.options
        return markdown.escape(own or field.sample(index)) if is_given else field.sample(index)

    shown = _with_data(fields)
    return [{field.key: sample(field, index) for field in shown} for index in range(count)]


def _named_items(fields: Sequence[Field], default: int) -> list[Json]:
    """The options of the first field that holds text name the items, so each gets one."""
    first = next((field for field in fields if field.type != "image"), None)
    return sample_items(
        fields, len(first.spec.options) if first and first.spec.options else default
    )


def _rows(cells: Sequence[Json], align: str = "start") -> list[Json]:
    return [row(*cells[i : i + _PER_ROW], align=align) for i in range(0, len(cells), _PER_ROW)]


def _actions(spec: Spec) -> Json | None:
    labels = spec.actions or ()
    forward = (i for i, label in enumerate(labels) if label.lower() not in nodes.DISMISSALS)
    return nodes.buttons(labels, primary=next(forward, 0))
