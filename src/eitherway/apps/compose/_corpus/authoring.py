"""Reads what an author marked in a chunk's tree: its labels, slots, fragments and words."""

from collections.abc import Iterator

from eitherway.apps.compose._a2ui.surface import Json, objects_in
from eitherway.apps.compose._corpus.entries import Entry


def labels_of(entry: Entry) -> dict[str, str]:
    """The texts that a plan may reword, by name, as they stand."""
    nodes = (node for node in objects_in(entry.root) if isinstance(node.get("$label"), str))
    return {node["$label"]: str(node.get(worded_property(node), "")) for node in nodes}


def worded_property(node: Json) -> str:
    return "text" if node.get("component") == "Text" else "label"


def marked(entry: Entry, mark: str) -> list[str]:
    """What its `$slot` or `$fragment` nodes name."""
    return [str(node[mark]) for node in objects_in(entry.root) if mark in node]


def visible_text(entry: Entry) -> Iterator[str]:
    for node in objects_in(entry.root):
        yield from (text for key in ("text", "label") if isinstance(text := node.get(key), str))
