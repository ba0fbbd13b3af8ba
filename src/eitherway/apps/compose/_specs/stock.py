"""Gives any chunk of the corpus a spec, read from its own tree, and redraws it from a changed one.

Its `fields` are its inputs or, if it has none, its items' fields. With both, the items' fields are
its `details`. What a spec leaves alone keeps its design, its data's path and its button's event.
"""

import copy
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from eitherway.apps.compose._a2ui.surface import INPUTS, Json, objects_in
from eitherway.apps.compose._corpus.entries import (
    Entry,
    FieldSpec,
    FieldType,
    Placement,
    Renamings,
    Spec,
)
from eitherway.apps.compose._corpus.markers import text_property
from eitherway.apps.compose._specs import items, layout, nodes
from eitherway.apps.compose._specs.fields import Field, completed, free_key, key_of
from eitherway.apps.compose._specs.matching import keyed, options_of, originals

_TYPES: dict[str, FieldType] = {
    "TextField": "text", "longText": "long_text", "obscured": "password", "number": "number",
    "CheckBox": "checkbox", "Slider": "slider", "ChoicePicker": "choice",
    "multipleSelection": "multi_choice",
}  # fmt: skip
_TEXTS = ("text", "long_text", "password", "number")


def spec_of(entry: Entry, placed: Placement) -> Spec:
    """The placement's spec in full. A field has the key of a stock field only if it is that one."""
    chunk, given = _Chunk(entry, placed.labels), placed.spec or Spec()
    own, row_keys = chunk.spec, {key for row in chunk.rows for key in row}
    fields = given.fields or (own.fields if given.own_fields else ())
    changes = {name: one for name, one in given if one} | {
        "fields": keyed(fields, own.fields, row_keys if chunk.has_columns else chunk.data),
        "details": keyed(given.details or own.details, own.details, row_keys),
        "actions": given.actions,
    }
    if given.actions is None:  # The labels may reword a button, or blank it out.
        usual = _Chunk(entry, {}).spec.actions if placed.labels else own.actions
        pairs = [*zip(usual or (), own.actions or (), strict=True)]
        changes["actions"] = tuple(new for _, new in pairs if new)
        changes["renamed"] = tuple((old, new) for old, new in pairs if new not in ("", old))
    return own.model_copy(update=changes)


def other_labels(entry: Entry, labels: Mapping[str, str]) -> dict[str, str]:
    """The labels that are no part of the chunk's spec."""
    chunk = _Chunk(entry, {})
    chunk.apply(chunk.spec)
    left = {node.get("$label") for node in objects_in(chunk.root)}
    return {name: text for name, text in labels.items() if name in left}


def shows_items(entry: Entry) -> bool:
    """Whether the `fields` of its spec are columns, and no inputs."""
    parts = layout.parts_of(nodes.column(entry.root))
    return bool(parts.lists) and not parts.inputs


def rebuilt(entry: Entry, placed: Placement) -> Entry:
    chunk = _Chunk(entry, {})
    chunk.apply(spec_of(entry, placed))
    return entry.model_copy(update={"root": chunk.root, "data": chunk.data})


class _Chunk:
    """A copy of a chunk's tree and data, to read or to change."""

    def __init__(self, entry: Entry, labels: Mapping[str, str]) -> None:
        self.root, self.data = nodes.column(copy.deepcopy(entry.root)), copy.deepcopy(entry.data)
        for node in objects_in(self.root):
            if node.get("$label") in labels:
                node[text_property(node)] = labels[node["$label"]]
        self._parts = layout.parts_of(self.root)
        titles = (node for node in objects_in(self.root) if node.get("$label") == "title")
        self._title = next(titles, None)
        # Lists that share one design, as a grid's rows do, are edited together.
        lists = [one for one in self._parts.lists if self._rows(one)]
        first = lists[0]["children"]["template"] if lists else None
        self._lists = [one for one in lists if one["children"]["template"] == first]

    @property
    def rows(self) -> list[Json]:
        return [row for one in self._lists for row in self._rows(one)]

    @property
    def has_columns(self) -> bool:
        return bool(self._lists) and not self._parts.inputs

    @property
    def spec(self) -> Spec:
        inputs = tuple(map(_input_spec, self._parts.inputs))
        cells = tuple(self._cells(self._lists[0])[1]) if self._lists else ()
        return Spec.model_construct(
            title=str(self._title.get("text", "")) if self._title else "",
            fields=inputs or cells,
            details=cells if inputs else (),
            actions=tuple(button["child"]["text"] for button in self._parts.buttons),
        )

    def apply(self, spec: Spec) -> None:
        self._set_buttons(spec.actions or (), spec.renamed)
        self._set_inputs(() if self.has_columns else spec.fields)
        self._set_cells(spec.fields if self.has_columns else spec.details)
        if self._title:
            del self._title["$label"]
            self._title.update(nodes.text(spec.title, self._title.get("variant", "body")))
        elif spec.title:
            layout.body(self.root).insert(0, nodes.text(spec.title, "h4"))

    def _set_inputs(self, wanted: Sequence[FieldSpec]) -> None:
        old = self._parts.inputs
        paired = _paired(wanted, [*map(_input_spec, old)], old)
        new, added = [], Json()
        for field, was, is_same in paired:
            path = layout.path_of(was) if was else f"/{field.key}"
            node = _relabelled(was, field) if was and is_same else nodes.input_for(field, path)
            if "options" in node:
                node["options"] = options_of(field, was.get("options", ()) if was else ())
            if field.type not in nodes.WITHOUT_DATA:
                self._set_value(path, field, node, was, is_same=is_same)
                added |= {} if was else {field.key: nodes.bound(path)}
            new.append((was, node))
        bound = [node["value"] for node in old]
        gone = [n["value"] for n in old if not any(n is was for was, _ in new)]
        layout.rearrange(self.root, old, new, inline=False)
        for event in (node["event"] for node in objects_in(self.root) if "event" in node):
            sent = event.get("context", {})
            if any(value in bound for value in sent.values()):
                event["context"] = {k: v for k, v in sent.items() if v not in gone} | added

    def _set_value(
        self, path: str, field: Field, node: Json, was: Json | None, *, is_same: bool
    ) -> None:
        *above, name = path.lstrip("/").split("/")
        holder = self.data
        for step in above:
            if not isinstance(holder := holder.setdefault(step, {}), dict):
                return
        initial = nodes.inputs([field])[1][field.key]
        chosen = holder.get(name) if was and "options" in was else []
        if "options" in node and field.spec.value:
            holder[name] = [one["value"] for one in node["options"] if one["label"] in initial]
        elif "options" in node and isinstance(chosen, list):
            offered = [one["value"] for one in node["options"] if one["value"] in chosen]
            holder[name] = offered[: 1 if field.type == "choice" else None]
        elif field.spec.value or not is_same:
            holder[name] = initial

    def _set_buttons(self, labels: Sequence[str], renamed: Renamings) -> None:
        old = self._parts.buttons
        found = originals(labels, ((button["child"]["text"], button) for button in old), renamed)
        events = [node["event"]["name"] for node in objects_in(found) if "event" in node]
        sent = {_key(node): node["value"] for node in self._parts.inputs}
        new = []
        for label, was in zip(labels, found, strict=True):
            node = was or nodes.button(label, context=sent)
            if not was:
                node["action"]["event"]["name"] = name = free_key(key_of(label), events)
                events.append(name)
            new.append((was, node | {"child": nodes.text(label)}))
        if not old and new:
            layout.body(self.root).append(nodes.row(*(node for _, node in new)))
        else:
            layout.rearrange(self.root, old, new, inline=True)

    def _rows(self, listing: Json) -> list[Json]:
        rows: Any = self.data.get(listing["children"]["path"].lstrip("/"))
        return rows if isinstance(rows, list) and all(isinstance(r, dict) for r in rows) else []

    def _cells(self, listing: Json) -> tuple[list[Json], list[FieldSpec]]:
        """An item's nodes, and their fields. The first's options are the names of the items."""
        template = listing["children"]["template"]
        cells = [n for n in _nodes_of(template) if not layout.path_of(n).startswith("/")]
        header = layout.header_of(self.root, listing)
        captions = [cell["text"] for cell in header["children"]] if header else []
        specs = [_cell_spec(cell) for cell in cells]
        if len(captions) == len(specs):
            specs = [
                s.model_copy(update={"label": c}) for s, c in zip(specs, captions, strict=True)
            ]
        if specs and not specs[0].type:
            names = (row.get(specs[0].key, "") for row in self.rows)
            specs[0] = specs[0].model_copy(update={"options": tuple(map(str, names))})
        return cells, specs

    def _set_cells(self, wanted: Sequence[FieldSpec]) -> None:
        found = [(listing, *self._cells(listing)) for listing in self._lists]
        for listing, old, specs in found:
            header = layout.header_of(self.root, listing)
            paired = _paired(wanted, specs, old)
            labels = {id(cell): spec.label for cell, spec in zip(old, specs, strict=True)}
            new = []
            for field, was, is_same in paired:
                if was and is_same:
                    node = was
                elif was and was["component"] in INPUTS:
                    node = nodes.input_for(field, field.key)
                else:
                    node = items.cell(field, [one for one, *_ in paired])
                is_known = was and labels[id(was)] == field.label
                if field.type == "button":
                    node = node | {"child": nodes.text(field.label)}
                elif node["component"] in INPUTS:
                    node = node if is_known else node | {"label": field.label}
                    if was and "options" in was and "options" in node:
                        node = node | {"options": options_of(field, was["options"])}
                elif not (header or is_known):
                    node = nodes.column(nodes.text(field.label, "caption"), dict(node))
                new.append((was, ({"weight": 1} if header else {}) | node))
            template = listing["children"]["template"]
            holder = nodes.column(template)
            layout.rearrange(holder, old, new, inline=True)
            lines = holder["children"]
            listing["children"]["template"] = lines[0] if len(lines) == 1 else nodes.row(*lines)
            if header:
                cells = zip(paired, template["children"], strict=False)
                header["children"] = [
                    nodes.text(field.label, "caption", weight=cell.get("weight", 1))
                    for (field, *_), cell in cells
                ]
        if found:
            self._set_rows(_paired(wanted, found[0][2], found[0][1]), found[0][2])

    def _set_rows(self, paired: list["_Pair"], before: Sequence[FieldSpec]) -> None:
        rows = self.rows
        named = {spec.key: spec.options for spec in before}
        changed = [
            field
            for field, _, is_same in paired
            if not is_same or field.spec.options not in ((), named.get(field.key))
        ]
        names = next((f.spec.options for f, *_ in paired if named.get(f.key)), ()) or rows
        retyped = [f for f, was, _ in paired if f in changed and was and was["component"] in INPUTS]
        changed = [field for field in changed if field not in retyped]
        for field, row in product(retyped, rows):
            if not (field.type in _TEXTS and isinstance(row.get(field.key), str)):
                row |= nodes.inputs([field])[1]
        samples = items.sample_items(changed, len(names))
        if naming := next((field for field in changed if named.get(field.key)), None):
            by_name = ((str(row.get(naming.key, "")), row) for row in rows)
            found = originals(naming.spec.options, by_name, naming.spec.renamed)
            rows = [was or rows[n % len(rows)] for n, was in enumerate(found)]  # With their facts.
        rows = [row | sample for row, sample in zip(rows, samples, strict=False)]
        size = -(-len(rows) // len(self._lists))
        for index, listing in enumerate(self._lists):
            self.data[listing["children"]["path"].lstrip("/")] = rows[index * size :][:size]


_Pair = tuple[Field, Json | None, bool]
"""A wanted field, the node that it was, and whether that node is still of the right type."""


def _paired(
    wanted: Sequence[FieldSpec], before: Sequence[FieldSpec], old: Sequence[Json]
) -> list[_Pair]:
    by_key = ((own.key, (own, node)) for own, node in zip(before, old, strict=True))
    found = originals([field.key for field in wanted], by_key)
    return [
        (field, was[1], was[0].type == field.spec.type) if was else (field, None, False)
        for field, was in zip(completed(wanted), found, strict=True)
    ]


def _relabelled(node: Json, field: Field) -> Json:
    return {key: value for key, value in node.items() if key != "$label"} | {"label": field.label}


def _nodes_of(template: Json) -> list[Json]:
    parts = layout.parts_of(template)
    return [n for n in objects_in(template) if any(n is p for p in (*parts.values, *parts.buttons))]


def _key(node: Json) -> str:
    return "".join(c if c.isalnum() else "_" for c in layout.path_of(node).lstrip("/"))[:64]


def _input_spec(node: Json) -> FieldSpec:
    kind = _TYPES.get(str(node.get("variant"))) or _TYPES.get(node["component"])
    if not kind:
        has_date, has_time = node.get("enableDate"), node.get("enableTime")
        kind = "datetime" if has_date and has_time else "time" if has_time else "date"
    label = node.get("label")
    return FieldSpec.model_construct(
        label=label if isinstance(label, str) and label else _spelt_out(_key(node)),
        type=kind,
        options=tuple(str(option["label"]) for option in node.get("options", ())),
        key=_key(node),
    )


def _cell_spec(node: Json) -> FieldSpec:
    if node["component"] == "Button":
        label = node["child"]["text"]
        return FieldSpec.model_construct(label=label, type="button", key=key_of(label))
    if node["component"] in INPUTS:
        return _input_spec(node)
    return FieldSpec.model_construct(label=_spelt_out(_key(node)), key=_key(node))


def _spelt_out(key: str) -> str:
    return key.replace("_", " ").strip().capitalize() or "Value"
