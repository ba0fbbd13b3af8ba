"""Reads what an author marked in a chunk's tree: its labels, slots, fragments and words."""

from collections.abc import Iterator
from typing import Any

from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import Entry


def labels_of(entry: Entry) -> dict[str, str]:
    """The texts that a plan may reword, by name, as they stand."""
    nodes = (node for node in _objects(entry.root) if isinstance(node.get("$label"), str))
    return {node["$label"]: str(node.get(worded_property(node), "")) for node in nodes}


def worded_property(node: Json) -> str:
    return "text" if node.get("component") == "Text" else "label"


def marked(entry: Entry, mark: str) -> list[str]:
    """What its `$slot` or `$fragment` nodes name."""
    return [str(node[mark]) for node in _objects(entry.root) if mark in node]


def visible_text(entry: Entry) -> Iterator[str]:
    for node in _objects(entry.root):
        yield from (text for key in ("text", "label") if isinstance(text := node.get(key), str))


def _objects(value: Any) -> list[Json]:
    found, waiting = [], [value]
    while waiting:
        match waiting.pop():
            case dict() as node:
                found.append(node)
                waiting += reversed(node.values())
            case list() as items:
                waiting += reversed(items)
    return found
