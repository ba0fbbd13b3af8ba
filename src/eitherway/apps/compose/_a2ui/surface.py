"""One surface: a flat list of components with the root first, and the data that they bind to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

VERSION = "v0.9"
CATALOG = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"
ROOT = "root"

CONTAINERS = frozenset({"Row", "Column", "List"})
INPUTS = frozenset({"TextField", "CheckBox", "ChoicePicker", "Slider", "DateTimeInput"})
ONE_CHILD = ("child", "trigger", "content")
"""The properties that name a single child."""


@dataclass(frozen=True)
class Surface:
    components: list[Json]
    data: Json

    def messages(self, surface_id: str) -> list[Json]:
        """The data goes first, so that no component is ever drawn without it."""
        created = _message("createSurface", surface_id, catalogId=CATALOG, sendDataModel=True)
        filled = _message("updateDataModel", surface_id, path="/", value=self.data)
        drawn = _message("updateComponents", surface_id, components=self.components)
        return [created, filled, drawn]

    def updates_since(self, old: "Surface", surface_id: str) -> list[Json]:
        """Data that is as it was is not sent, so what the user has typed stays."""
        updates = [
            _message("updateDataModel", surface_id, path=f"/{key}", value=value)
            for key, value in self.data.items()
            if old.data.get(key) != value
        ]
        before = {component["id"]: component for component in old.components}
        if changed := [c for c in self.components if before.get(c["id"]) != c]:
            updates.append(_message("updateComponents", surface_id, components=changed))
        return updates


def child_ids(component: Json) -> Iterator[str]:
    """It may be malformed, so anything that is not an id is passed over."""
    children, tabs = component.get("children"), component.get("tabs")
    named = [component.get(name) for name in ONE_CHILD]
    if isinstance(children, dict):
        named.append(children.get("componentId"))
    elif isinstance(children, list):
        named += children
    if isinstance(tabs, list):
        named += [tab.get("child") for tab in tabs if isinstance(tab, dict)]
    return (child for child in named if isinstance(child, str))


def objects_in(value: Any) -> list[Json]:
    """At any depth, in reading order."""
    found, waiting = [], [value]
    while waiting:
        match waiting.pop():
            case dict() as node:
                found.append(node)
                waiting += reversed(node.values())
            case list() as items:
                waiting += reversed(items)
    return found


def _message(kind: str, surface_id: str, **body: Any) -> Json:
    return {"version": VERSION, kind: {"surfaceId": surface_id, **body}}
