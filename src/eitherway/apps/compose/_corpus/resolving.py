"""Turns a plan into a surface. It builds new objects throughout, so the corpus never changes."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eitherway.apps.compose._a2ui import markdown
from eitherway.apps.compose._a2ui.surface import ROOT, SINGLE_CHILD_KEYS, Invalid, Json, Surface
from eitherway.apps.compose._a2ui.validation import MAX_COMPONENTS
from eitherway.apps.compose._corpus.entries import Entry, Placement, Plan
from eitherway.apps.compose._corpus.instances import InstanceKeys, instance_keys
from eitherway.apps.compose._corpus.markers import text_property
from eitherway.apps.compose._specs.builders import chunk_of

_INTERPOLATED_ROOT = re.compile(r"(?<!\\)(\$\{\s*)/")


def resolve(plan: Plan, entries: Mapping[str, Entry], keys: InstanceKeys | None = None) -> Surface:
    """Builds the surface of a plan that has no errors. Raises `Invalid` for a malformed tree."""
    resolver = _Resolver(plan, entries, keys or instance_keys(plan))
    top = resolver.add(entries[plan.page], plan.page, plan.labels, ancestors=())
    components = [{**c, "id": ROOT} if c["id"] == top else c for c in resolver.components]
    return Surface(components, resolver.data)


@dataclass
class _Instance:
    """One occurrence of a chunk. `key` prefixes its ids and paths, so instances share nothing."""

    key: str
    labels: Mapping[str, str]
    ancestors: tuple[str, ...]
    count: int = 0


class _Resolver:
    def __init__(self, plan: Plan, entries: Mapping[str, Entry], keys: InstanceKeys) -> None:
        self._plan, self._entries, self._keys = plan, entries, keys
        self.components: list[Json] = []
        self.data: Json = {}
        self._is_in_card = False

    def add(
        self, chunk: Entry, key: str, labels: Mapping[str, str], ancestors: tuple[str, ...]
    ) -> str | None:
        """Adds an instance of the chunk, and returns the id of its top component."""
        if chunk.data:
            self.data[key] = copy.deepcopy(chunk.data)
        return self._node(chunk.root, _Instance(key, labels, (*ancestors, chunk.id)))

    def _node(self, node: Any, instance: _Instance) -> str | None:
        """Adds a node and returns its id, or None for an empty slot or a wrapper around one."""
        if not isinstance(node, dict):
            raise Invalid(f"{instance.key}: a child must be a component, not {str(node)[:40]!r}.")
        if len(self.components) > MAX_COMPONENTS:
            raise Invalid(f"It has over {MAX_COMPONENTS:,} components.")
        # Count omitted nodes too, so that later ids stay stable.
        instance.count += 1
        component: Json = {"id": f"{instance.key}.{instance.count}"}
        if "$fragment" in node:
            name = str(node["$fragment"])
            chunk = self._entries.get(name)
            if chunk and chunk.kind in ("panel", "block") and name not in instance.ancestors:
                key = f"{instance.key}_{instance.count}_{name}"
                return self.add(chunk, key, {}, instance.ancestors)
            text = f"[Missing fragment: {name}]"
            node = {"component": "Text", "variant": "caption", "text": text}
        if self._is_in_card and "$unless_nested" in node and isinstance(node.get("child"), dict):
            node = node["child"] | {key: node[key] for key in ("weight",) if key in node}
        start, was_in_card = len(self.components), self._is_in_card
        self._is_in_card |= node.get("component") == "Card"
        self.components.append(component)
        fill = self._fill_slot if "$slot" in node else self._fill_component
        kept = fill(node, component, instance)
        self._is_in_card = was_in_card
        if not kept:
            del self.components[start:]
        return component["id"] if kept else None

    def _fill_slot(self, node: Json, component: Json, instance: _Instance) -> bool:
        slot, ancestors = str(node["$slot"]), instance.ancestors
        is_page = len(ancestors) == 1
        placements = enumerate(self._plan.slots.get(slot, ()) if is_page else ())
        ids = (self._place(p, self._keys[slot, i], ancestors) for i, p in placements)
        component.update(component="Column", children=[*filter(None, ids)])
        return bool(component["children"])

    def _place(self, placed: Placement, key: str, ancestors: tuple[str, ...]) -> str | None:
        chunk = chunk_of(placed, self._entries)
        assert chunk, "The plan was checked."
        return self.add(chunk, key, placed.labels, ancestors)

    def _fill_component(self, node: Json, component: Json, instance: _Instance) -> bool:
        """Copies the node's properties. Returns False if empty slots or labels leave it empty."""
        keep = True
        for name, value in node.items():
            if name in SINGLE_CHILD_KEYS:
                component[name] = self._node(value, instance)
                keep &= component[name] is not None
            elif name == "children" and isinstance(value, list):
                component[name] = [*filter(None, [self._node(child, instance) for child in value])]
                keep &= bool(component[name]) or not value
            elif name == "children" and isinstance(value, dict):
                path = _scoped({"path": value.get("path")}, instance.key)
                template = self._node(value.get("template"), instance)
                component[name] = path | {"componentId": template}
            elif name == "tabs" and isinstance(value, list):
                tabs = [self._tab(tab, instance) for tab in value]
                component[name] = [tab for tab in tabs if tab["child"]]
                keep &= bool(component[name])
            elif name != "id" and not name.startswith("$"):
                component[name] = _scoped(value, instance.key)
        if (label := str(node.get("$label"))) in instance.labels:
            wording = instance.labels[label]
            is_markdown = markdown.is_markdown(component)
            component[text_property(node)] = markdown.escape(wording) if is_markdown else wording
        return keep and not ("$label" in node and component.get("text") == "")

    def _tab(self, tab: Any, instance: _Instance) -> Json:
        tab = tab if isinstance(tab, dict) else {}
        title = _scoped(tab.get("title"), instance.key)
        return {"title": title, "child": self._node(tab.get("child"), instance)}


def _scoped(value: Any, key: str) -> Any:
    """Returns a copy of `value` with each absolute path moved under `/key`."""
    if isinstance(value, list):
        return [_scoped(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"path"} and str(value["path"]).startswith("/"):
        return {"path": f"/{key}{value['path']}".rstrip("/")}
    copied = {name: _scoped(inner, key) for name, inner in value.items() if name[:1] != "$"}
    match copied:
        case {"call": "formatString", "args": {"value": str(text)} as args}:
            args["value"] = _INTERPOLATED_ROOT.sub(rf"\1/{key}/", text)
    return copied
