"""Reads the `$label`, `$slot` and `$fragment` markers and the text in a chunk's tree."""

from collections.abc import Iterator

from eitherway.apps.compose._a2ui.surface import Json, objects_in
from eitherway.apps.compose._corpus.entries import Entry


def labels_of(entry: Entry) -> dict[str, str]:
    """Returns the current text of each label that a plan may reword, by name."""
    nodes = (node for node in objects_in(entry.root) if isinstance(node.get("$label"), str))
    return {node["$label"]: str(node.get(text_property(node), "")) for node in nodes}


def text_property(node: Json) -> str:
    return "text" if node.get("component") == "Text" else "label"


def marker_names(entry: Entry, marker: str) -> list[str]:
    """Returns the names in the entry's `$slot` or `$fragment` markers."""
    return [str(node[marker]) for node in objects_in(entry.root) if marker in node]


def visible_text(entry: Entry) -> Iterator[str]:
    for node in objects_in(entry.root):
        yield from (text for key in ("text", "label") if isinstance(text := node.get(key), str))
