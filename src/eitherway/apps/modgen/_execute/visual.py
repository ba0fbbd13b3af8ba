"""Generates the `visual` form: A2UI v0.9 screens and a Mermaid diagram."""

import json
from typing import Any

from eitherway.apps.modgen._module import Entity, Field, Module
from eitherway.apps.modgen._names import class_name

Json = dict[str, Any]

_CATALOG = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"
_MAX_LIST_COLUMNS = 5
_TEXT_VARIANT = {
    "integer": "number",
    "decimal": "number",
    "float": "number",
    "text": "longText",
    "json": "longText",
}


def screens(module: Module) -> dict[str, str]:
    files = {"diagram.mmd": _diagram(module)}
    for entity in (entity for entity in module.entities if not entity.is_link):
        for kind, draw in (("list", _list), ("form", _form)):
            screen = _Screen()
            messages = screen.messages(f"{entity.name}-{kind}", *draw(screen, entity))
            files[f"screens/{entity.name}.{kind}.json"] = json.dumps(messages, indent=2) + "\n"
    return files


class _Screen:
    """Builds one surface. Text from the source goes only in headings and labels, never Markdown."""

    def __init__(self) -> None:
        self._components: list[Json] = []

    def add(self, component: str, **properties: Any) -> str:
        key = f"{component.lower()}-{len(self._components) + 1}"
        self._components.append({"id": key, "component": component, **properties})
        return key

    def button(self, label: str, event: str, variant: str = "default", /, **paths: str) -> str:
        action = {"name": event, "context": {name: {"path": path} for name, path in paths.items()}}
        return self.add(
            "Button", child=self.add("Text", text=label), variant=variant, action={"event": action}
        )

    def messages(self, surface: str, children: list[str], data: Json) -> list[Json]:
        root = {"id": "root", "component": "Column", "children": children}
        bodies: dict[str, Json] = {
            "createSurface": {"catalogId": _CATALOG},
            "updateDataModel": {"path": "/", "value": data},
            "updateComponents": {"components": [root, *self._components]},
        }
        return [
            {"version": "v0.9", kind: {"surfaceId": surface, **body}}
            for kind, body in bodies.items()
        ]


def _list(screen: _Screen, entity: Entity) -> tuple[list[str], Json]:
    listable = [
        field
        for field in entity.fields
        if field.type.kind not in ("json", "binary") and not field.is_secret
    ]
    shown, add = (listable or entity.fields)[:_MAX_LIST_COLUMNS], screen.add
    key = {name: name for name in entity.key}
    title = [
        add("Text", text=entity.label, variant="h2"),
        screen.button("New", f"{entity.name}.new", "primary"),
    ]
    search = [
        add("TextField", label="Search", value={"path": "/query"}, weight=1),
        screen.button("Search", f"{entity.name}.search", query="/query"),
    ]
    headers = [add("Text", text=field.label, variant="h5", weight=1) for field in shown]
    cells = [add("Text", text={"path": field.name}, weight=1) for field in shown]
    actions = [
        screen.button(a.title(), f"{entity.name}.{a}", "borderless", **key)
        for a in ("edit", "delete")
    ]
    row = add("Row", children=[*cells, add("Row", children=actions, weight=2)], align="center")
    table = [
        add("Row", children=[*headers, add("Text", text="Actions", variant="h5", weight=2)]),
        add("Divider"),
        add("Column", children={"componentId": row, "path": "/rows"}),
    ]
    children = [
        add("Row", children=title, justify="spaceBetween", align="center"),
        add("Row", children=search, align="end"),
        add("Card", child=add("Column", children=table)),
    ]
    sample = dict.fromkeys([*entity.key, *(field.name for field in shown)], "…")
    return children, {"query": "", "rows": [sample]}


def _form(screen: _Screen, entity: Entity) -> tuple[list[str], Json]:
    add = screen.add
    fields = [f for f in entity.fields if f.is_editable and f.type.kind != "binary"]
    inputs = [_input(screen, field) for field in fields]
    actions = [
        screen.button("Cancel", f"{entity.name}.cancel"),
        screen.button("Save", f"{entity.name}.save", "primary", row="/row"),
    ]
    body = add("Column", children=[*inputs, add("Row", children=actions, justify="end")])
    children = [add("Text", text=entity.label, variant="h2"), add("Card", child=body)]
    return children, {"row": {field.name: _initial_value(field) for field in fields}}


def _input(screen: _Screen, field: Field) -> str:
    kind = field.type.kind
    label = f"{field.label} *" if field.is_required else field.label
    common = {"label": label, "value": {"path": f"/row/{field.name}"}}
    if kind == "boolean":
        return screen.add("CheckBox", **common)
    if kind == "choice":
        options = [{"label": choice, "value": choice} for choice in field.type.choices]
        return screen.add("ChoicePicker", **common, options=options, displayStyle="chips")
    if kind in ("date", "time", "datetime"):
        return screen.add(
            "DateTimeInput", **common, enableDate=kind != "time", enableTime=kind != "date"
        )
    variant = "obscured" if field.is_secret else _TEXT_VARIANT.get(kind, "shortText")
    return screen.add("TextField", **common, variant=variant)


def _initial_value(field: Field) -> Any:
    if field.type.kind == "boolean":
        return bool(field.default)
    if field.type.kind == "choice":
        return [] if field.default is None else [field.default]
    return "" if field.default is None else str(field.default)


def _diagram(module: Module) -> str:
    """Draws the diagram from safe identifiers only, quoted where Mermaid might see a keyword."""
    lines = ["erDiagram"]
    for entity in module.entities:
        keys = {"PK": set(entity.key), "FK": entity.related_names}
        lines.append(f'    "{class_name(entity.name)}" {{')
        for field in entity.fields:
            marks = ", ".join(mark for mark, names in keys.items() if field.name in names)
            name = f"{field.name}_" if field.name in ("pk", "fk", "uk") else field.name
            lines.append(f"        {field.type.kind} {name} {marks}".rstrip())
        lines.append("    }")
    for entity in module.entities:
        for relation in entity.relations:
            is_single = set(relation.fields) in map(set, (entity.key, *entity.unique))
            link = f"{'||' if entity.requires(relation) else '|o'}--{'o|' if is_single else 'o{'}"
            ends = (class_name(relation.target), class_name(entity.name))
            lines.append(f'    "{ends[0]}" {link} "{ends[1]}" : "{relation.name}"')
    return "\n".join(lines) + "\n"
