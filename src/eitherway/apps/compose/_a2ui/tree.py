"""A valid surface as a renderer sees it: templates repeated, and bindings in their scope."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eitherway.apps.compose._a2ui import official, versions
from eitherway.apps.compose._a2ui.surface import ROOT, Json, Surface, child_ids

MISSING: Any = object()
MAX_NODES = 20_000
_NO_ITEM = "-"


class TooLarge(Exception):
    """The tree exceeds `MAX_NODES`. Shared children and nested templates multiply quickly."""


@dataclass(frozen=True)
class Node:
    component: Json
    scope: str
    """The path of the list item that relative bindings start from."""
    tree: "Tree"

    @property
    def kind(self) -> str:
        return str(self.component["component"])

    def awaits_data(self, value: Any) -> bool:
        """Whether `value` is bound to an item of a list that is still empty."""
        is_relative = isinstance(value, dict) and not str(value.get("path", "")).startswith("/")
        return is_relative and _NO_ITEM in self.scope.split("/")

    def absolute(self, path: str) -> str:
        return path if path.startswith("/") else f"{self.scope}/{path}"

    def resolve(self, value: Any) -> Any:
        """Returns a literal, a binding's data or a call's result, or None if there is none."""
        if isinstance(value, dict) and "call" in value:
            return self.tree.evaluate(value, self.scope)
        if isinstance(value, dict) and "path" in value:
            found = self.tree.at(self.absolute(value["path"]))
            return None if found is MISSING else found
        return value

    def __getitem__(self, name: str) -> Any:
        return self.resolve(self.component.get(name))

    def child(self, component_id: str) -> "Node":
        return self.tree.node(component_id, self.scope)

    def children(self, *, at_least_one: bool = False) -> Iterator["Node"]:
        """Yields the child nodes. With `at_least_one`, an empty list yields its template once."""
        template = self.component.get("children")
        if not isinstance(template, dict):
            return map(self.child, child_ids(self.component))
        path = self.absolute(template["path"]).rstrip("/")
        count = len(data) if isinstance(data := self.tree.at(path), list) else 0
        items = [_NO_ITEM] if at_least_one and not count else map(str, range(count))
        return (self.tree.node(template["componentId"], f"{path}/{item}") for item in items)


class Tree:
    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._by_id = {component["id"]: component for component in surface.components}
        self._node_count = 0

    def node(self, component_id: str = ROOT, scope: str = "") -> Node:
        self._node_count += 1
        if self._node_count > MAX_NODES:
            raise TooLarge
        return Node(self._by_id[component_id], scope, self)

    def at(self, path: str) -> Any:
        """Returns the data at a JSON pointer, or `MISSING`."""
        found: Any = self._surface.data
        for step in filter(None, path.split("/")):
            if isinstance(found, dict):
                found = found.get(step.replace("~1", "/").replace("~0", "~"), MISSING)
            elif isinstance(found, list) and step.isdecimal() and len(step) < 9:
                found = found[int(step)] if int(step) < len(found) else MISSING
            else:
                return MISSING
        return found

    def evaluate(self, call: Json, scope: str) -> Any:
        call = versions.value_in_v1(call) if self._surface.version == "1.0" else call
        return official.evaluate_call(call, self._official, scope)

    @cached_property
    def _official(self) -> Any:
        return official.process(self._surface.messages("surface"), strict=False)
