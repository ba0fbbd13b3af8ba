"""An A2UI surface: a flat list of components with the root first, and the data they bind to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from eitherway.apps.compose._a2ui.versions import DEFAULT, Version, catalog_of, component_in_v1

Json = dict[str, Any]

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
    version: Version = DEFAULT
    """The version that its messages are written in."""

    def messages(self, surface_id: str) -> list[Json]:
        """Returns the messages that draw the surface: data first, so no component lacks it."""
        catalog = catalog_of(self.version)
        return [
            self._message("createSurface", surface_id, catalogId=catalog, sendDataModel=True),
            self._message("updateDataModel", surface_id, path="/", value=self.data),
            self._update(self.components, surface_id),
        ]

    def updates_since(self, old: "Surface", surface_id: str) -> list[Json]:
        """Returns updates for only what changed, so that what the user has typed stays."""
        updates = [
            self._message("updateDataModel", surface_id, path=path, value=value)
            for path, value in _changes(old.data, self.data, "")
        ]
        before = {component["id"]: component for component in old.components}
        if changed := [c for c in self.components if before.get(c["id"]) != c]:
            updates.append(self._update(changed, surface_id))
        return updates

    def _update(self, components: list[Json], surface_id: str) -> Json:
        if self.version == "1.0":
            components = [*map(component_in_v1, components)]
        return self._message("updateComponents", surface_id, components=components)

    def _message(self, kind: str, surface_id: str, **body: Any) -> Json:
        return {"version": f"v{self.version}", kind: {"surfaceId": surface_id, **body}}


def _changes(old: Json, new: Json, parent: str) -> Iterator[tuple[str, Any]]:
    for key, value in new.items():
        path = f"{parent}/{key.replace('~', '~0').replace('/', '~1')}"
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            yield from _changes(old[key], value, path)
        elif _are_the_same_items(old.get(key), value):
            for index, (was, item) in enumerate(zip(old[key], value, strict=True)):
                yield from _changes(was, item, f"{path}/{index}")
        elif old.get(key) != value:
            yield path, value


def _are_the_same_items(old: Any, new: Any) -> bool:
    """Whether two lists have the same rows in the same order, each known by its first value."""

    def names(rows: Any) -> list[Any] | None:
        are_rows = isinstance(rows, list) and all(row and isinstance(row, dict) for row in rows)
        return [next(iter(row.values())) for row in rows] if are_rows else None

    return names(old) is not None and names(old) == names(new)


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
