"""Finds the parts of a chunk's tree, and puts other parts in their places."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from eitherway.apps.compose._a2ui.surface import INPUTS, SINGLE_CHILD_KEYS, Json


@dataclass
class Parts:
    """The nodes under one root, in reading order. A template's nodes are not its parent's."""

    inputs: list[Json] = field(default_factory=list)
    values: list[Json] = field(default_factory=list)
    """The inputs and the texts that are bound to data."""
    buttons: list[Json] = field(default_factory=list)
    lists: list[Json] = field(default_factory=list)
    """The nodes that repeat a template."""


def parts_of(root: Json) -> Parts:
    parts = Parts()
    for node, *_ in _with_ancestors(root):
        kind = node.get("component")
        if kind == "Button":
            parts.buttons += [node] if isinstance(node["child"].get("text"), str) else []
        elif isinstance(node.get("children"), dict):
            parts.lists.append(node)
        elif path_of(node):
            parts.values.append(node)
            parts.inputs += [node] if kind in INPUTS else []
    return parts


def path_of(node: Json) -> str:
    bound = node.get("value" if node.get("component") in INPUTS else "text")
    return str(bound.get("path", "")) if isinstance(bound, dict) else ""


def header_of(root: Json, listing: Json) -> Json | None:
    """The row of captions above a list, one for each cell, which makes it a table."""
    parent = next(chain[1] for chain in _with_ancestors(root) if chain[0] is listing)
    siblings, cells = _children(parent), _children(listing["children"]["template"])
    for above in siblings[: _index(siblings, listing)]:
        captions = [isinstance(cell.get("text"), str) for cell in _children(above)]
        if above.get("component") == "Row" and len(captions) == len(cells) and all(captions):
            return above
    return None


def rearrange(
    root: Json, old: Sequence[Json], new: Sequence[tuple[Json | None, Json]], *, inline: bool
) -> None:
    """Changes `root` to hold the new nodes, each given with the old one that it stands for.

    Those that stay fill the old ones' places, in their new order, so the design is kept. An added
    node follows the one before it: `inline` in the same row, or else on a line of its own.
    """
    places = iter([node for node in old if any(node is was for was, _ in new)])
    filled: list[tuple[Json | None, Json]] = []
    for was, node in new:
        place = next(places) if was else None
        layout = {"weight": place["weight"]} if place and "weight" in place else {}
        filled.append((place, {k: v for k, v in node.items() if k != "weight" or not was} | layout))
    before = None
    for place, node in filled:
        if place:
            place.clear()
            place.update(node)
        else:
            _insert(root, node, before or next(iter(old), None), bool(before), inline)
        before = place or node
    for node in old:
        if not any(node is place for place, _ in filled):
            _remove(root, node)


def _insert(root: Json, node: Json, beside: Json | None, is_after: bool, inline: bool) -> None:
    chain = next((one for one in _with_ancestors(root) if one[0] is beside), ())
    for child, parent in pairwise(chain):
        is_a_row = parent["component"] == "Row"
        later = parent["children"][_index(parent["children"], child) + 1 :] if is_a_row else []
        if is_after and any(one.get("component") in INPUTS for one in later) and not inline:
            node["weight"], inline = 1, True  # A line of its own would come after those too.
        if parent["component"] == "Column" or (inline and is_a_row):
            parent["children"].insert(_index(parent["children"], child) + is_after, node)
            return
    body(root).append(node)


def body(root: Json) -> list[Json]:
    """The lines of a chunk: those inside its card, if it is one."""
    (only, *others) = lines = _children(root)
    inner = only.get("child", only) if only.get("component") == "Card" else only
    is_a_column = inner.get("component") == "Column" and isinstance(inner["children"], list)
    return _children(inner) if is_a_column and not others else lines


def _remove(root: Json, node: Json) -> None:
    """Also removes each container that this leaves empty."""
    chain = next(one for one in _with_ancestors(root) if one[0] is node)
    for child, parent in pairwise(chain):
        if isinstance(siblings := parent.get("children"), list):
            del siblings[_index(siblings, child)]
            if siblings:
                return


def _with_ancestors(node: Json, above: tuple[Json, ...] = ()) -> Iterator[tuple[Json, ...]]:
    yield node, *above
    if node.get("component") != "Button":
        for child in _children(node):
            yield from _with_ancestors(child, (node, *above))


def _children(node: Json) -> list[Json]:
    if isinstance(children := node.get("children"), list):
        return children
    tabs = [tab["child"] for tab in node.get("tabs", ())]
    return tabs or [node[key] for key in SINGLE_CHILD_KEYS if key in node and key != "trigger"]


def _index(nodes: Sequence[Json], node: Json) -> int:
    return next(index for index, one in enumerate(nodes) if one is node)
