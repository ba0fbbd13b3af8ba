"""Turns a plan into a surface. It builds new objects throughout, so the corpus never changes."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eitherway.apps.compose._a2ui import markdown
from eitherway.apps.compose._a2ui.surface import ONE_CHILD, ROOT, Json, Surface
from eitherway.apps.compose._a2ui.validation import MOST_COMPONENTS, Invalid
from eitherway.apps.compose._corpus.authoring import worded_property
from eitherway.apps.compose._corpus.entries import Entry, Plan
from eitherway.apps.compose._corpus.uses import Uses, uses_in

_INTERPOLATED_ROOT = re.compile(r"(?<!\\)(\$\{\s*)/")


def resolve(plan: Plan, entries: Mapping[str, Entry], uses: Uses | None = None) -> Surface:
    """For a plan with no faults. Raises `Invalid` for a malformed tree."""
    resolver = _Resolver(plan, entries, uses or uses_in(plan))
    top = resolver.place(plan.page, plan.page, plan.labels, within=())
    components = [{**c, "id": ROOT} if c["id"] == top else c for c in resolver.components]
    return Surface(components, resolver.data)


@dataclass
class _Use:
    """One use of a chunk. Its key begins its ids and its paths, so that two uses share nothing."""

    key: str
    labels: Mapping[str, str]
    within: tuple[str, ...]
    numbered: int = 0


class _Resolver:
    def __init__(self, plan: Plan, entries: Mapping[str, Entry], uses: Uses) -> None:
        self._plan, self._entries, self._uses = plan, entries, uses
        self.components: list[Json] = []
        self.data: Json = {}

    def place(
        self, name: str, key: str, labels: Mapping[str, str], within: tuple[str, ...]
    ) -> str | None:
        chunk = self._entries[name]
        if chunk.data:
            self.data[key] = copy.deepcopy(chunk.data)
        return self._node(chunk.root, _Use(key, labels, (*within, chunk.id)))

    def _node(self, node: Any, use: _Use) -> str | None:
        """Its id, or None if it is left out, as an empty slot is and whatever only held one."""
        if not isinstance(node, dict):
            raise Invalid(f"{use.key}: a child must be a component, not {str(node)[:40]!r}.")
        if len(self.components) > MOST_COMPONENTS:
            raise Invalid(f"It has over {MOST_COMPONENTS:,} components.")
        # Numbered even if left out, so that the ids after it do not depend on that.
        use.numbered += 1
        component: Json = {"id": f"{use.key}.{use.numbered}"}
        if "$fragment" in node:
            name = str(node["$fragment"])
            chunk = self._entries.get(name)
            if chunk and chunk.kind in ("panel", "block") and name not in use.within:
                return self.place(name, f"{use.key}_{use.numbered}_{name}", {}, use.within)
            node = {
                "component": "Text",
                "variant": "caption",
                "text": f"[Missing fragment: {name}]",
            }
        place = len(self.components)
        self.components.append(component)
        kept = (
            self._slot(node, component, use) if "$slot" in node else self._own(node, component, use)
        )
        if not kept:
            del self.components[place:]
        return component["id"] if kept else None

    def _slot(self, node: Json, component: Json, use: _Use) -> bool:
        slot = str(node["$slot"])
        placements = enumerate(self._plan.slots.get(slot, ()) if len(use.within) == 1 else ())
        placed = (
            self.place(p.chunk, self._uses[slot, n], p.labels, use.within) for n, p in placements
        )
        component.update(component="Column", children=[*filter(None, placed)])
        return bool(component["children"])

    def _own(self, node: Json, component: Json, use: _Use) -> bool:
        is_whole = True
        for name, value in node.items():
            if name in ONE_CHILD:
                component[name] = self._node(value, use)
                is_whole &= component[name] is not None
            elif name == "children" and isinstance(value, list):
                component[name] = [*filter(None, [self._node(child, use) for child in value])]
                is_whole &= bool(component[name]) or not value
            elif name == "children" and isinstance(value, dict):
                path = _scoped({"path": value.get("path")}, use.key)
                component[name] = path | {"componentId": self._node(value.get("template"), use)}
            elif name == "tabs" and isinstance(value, list):
                component[name] = [
                    tab for tab in (self._tab(t, use) for t in value) if tab["child"]
                ]
                is_whole &= bool(component[name])
            elif name != "id" and not name.startswith("$"):
                component[name] = _scoped(value, use.key)
        if (label := str(node.get("$label"))) in use.labels:
            words = use.labels[label]
            is_markdown = markdown.is_markdown(component)
            component[worded_property(node)] = markdown.escaped(words) if is_markdown else words
        return is_whole and not ("$label" in node and component.get("text") == "")

    def _tab(self, tab: Any, use: _Use) -> Json:
        tab = tab if isinstance(tab, dict) else {}
        return {
            "title": _scoped(tab.get("title"), use.key),
            "child": self._node(tab.get("child"), use),
        }


def _scoped(value: Any, key: str) -> Any:
    """A copy, with each absolute path moved under the key."""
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
