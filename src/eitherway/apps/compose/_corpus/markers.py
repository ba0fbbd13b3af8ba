"""Reads the `$label`, `$slot` and `$fragment` markers and the text in a chunk's tree."""

import copy
from collections.abc import Iterator, Mapping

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


def with_fragments(entry: Entry, entries: Mapping[str, Entry]) -> Entry:
    """Writes a chunk's fragments into it, so that they are edited with it.

    One whose data would clash with the chunk's, or that has fragments itself, stays a fragment.
    """
    if not marker_names(entry, "$fragment"):
        return entry
    root, data = copy.deepcopy(entry.root), dict(entry.data)
    for node in [node for node in objects_in(root) if "$fragment" in node]:
        inner = entries.get(str(node["$fragment"]))
        if not (inner and inner.root and inner.kind in ("panel", "block")):
            continue
        if data.keys().isdisjoint(inner.data) and not marker_names(inner, "$fragment"):
            node.clear()
            node.update(copy.deepcopy(inner.root))
            data |= inner.data
            for labelled in (one for one in objects_in(node) if "$label" in one):
                labelled["$label"] = f"{inner.id}.{labelled['$label']}"
    return entry.model_copy(update={"root": root, "data": data})


def visible_text(entry: Entry) -> Iterator[str]:
    for node in objects_in(entry.root):
        yield from (text for key in ("text", "label") if isinstance(text := node.get(key), str))
