"""An A2UI surface: a flat list of components with the root first, and the data they bind to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

VERSION = "v0.9"
CATALOG = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"
ROOT = "root"

CONTAINERS = frozenset({"Row", "Column", "List"})
INPUTS = frozenset({"TextField", "CheckBox", "ChoicePicker", "Slider", "DateTimeInput"})
SINGLE_CHILD_KEYS = ("child", "trigger", "content")
"""The properties that name a single child."""


class Invalid(Exception):
    """Validation failed. `args` holds the errors, one sentence each."""


@dataclass(frozen=True)
class Surface:
    components: list[Json]
    data: Json

    def messages(self, surface_id: str) -> list[Json]:
        """Returns the messages that draw the surface: data first, so no component lacks it."""
        create = _message("createSurface", surface_id, catalogId=CATALOG, sendDataModel=True)
        data = _message("updateDataModel", surface_id, path="/", value=self.data)
        components = _message("updateComponents", surface_id, components=self.components)
        return [create, data, components]

    def updates_since(self, old: "Surface", surface_id: str) -> list[Json]:
        """Returns updates for only what changed, so that what the user has typed stays."""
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
    """Yields the ids of a component's children, skipping malformed ones."""
    children, tabs = component.get("children"), component.get("tabs")
    ids = [component.get(name) for name in SINGLE_CHILD_KEYS]
    if isinstance(children, dict):
        ids.append(children.get("componentId"))
    elif isinstance(children, list):
        ids += children
    if isinstance(tabs, list):
        ids += [tab.get("child") for tab in tabs if isinstance(tab, dict)]
    return (child for child in ids if isinstance(child, str))


def objects_in(value: Any) -> list[Json]:
    """Returns every JSON object nested in `value`, in document order."""
    found, stack = [], [value]
    while stack:
        match stack.pop():
            case dict() as node:
                found.append(node)
                stack += reversed(node.values())
            case list() as items:
                stack += reversed(items)
    return found


def _message(kind: str, surface_id: str, **body: Any) -> Json:
    return {"version": VERSION, kind: {"surfaceId": surface_id, **body}}
