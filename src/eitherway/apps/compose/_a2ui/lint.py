"""Faults that the official validator lets through."""

import re
from collections.abc import Iterator
from typing import Any

from eitherway.apps.compose._a2ui.markdown import is_markdown, links_in
from eitherway.apps.compose._a2ui.surface import CONTAINERS, INPUTS, Surface, objects_in
from eitherway.apps.compose._a2ui.tree import MISSING, MOST_NODES, Node, TooLarge, Tree

_MEDIA = frozenset({"Image", "Video", "AudioPlayer"})
_WEB_URL = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)
_INTERPOLATED = re.compile(r"(?<!\\)\$\{\s*(/?[^\W\d][\w/-]*)\s*\}")


def lint(surface: Surface) -> list[str]:
    """For a surface whose schema and graph are valid."""
    try:
        nodes = list(_walk(Tree(surface).node(), in_card=False))
    except TooLarge:
        return [f"The surface draws over {MOST_NODES:,} components. Make it smaller."]
    # An input makes its own data as the user types.
    typed = {
        n.absolute(p)
        for n, _ in nodes
        if n.kind in INPUTS
        for p in _paths(n.component.get("value"))
    }
    found = (
        f"{node.component['id']}: {fault}"
        for node, in_card in nodes
        for fault in (*_unbound(node, typed), *_anti_patterns(node, in_card), *_bad_urls(node))
    )
    return list(dict.fromkeys(found))


def literal_url_faults(value: Any) -> list[str]:
    urls = (found["url"] for found in objects_in(value) if isinstance(found.get("url"), str))
    return [fault for url in urls for fault in url_faults(url)]


def url_faults(url: Any) -> list[str]:
    if isinstance(url, str) and _WEB_URL.fullmatch(url) and url.isprintable():
        return []
    return [f"the URL {str(url)[:60]!r} is not http(s)."]


def _walk(node: Node, *, in_card: bool) -> Iterator[tuple[Node, bool]]:
    yield node, in_card
    inside = node.kind == "Card" or (in_card and node.kind != "Modal")
    for child in node.children(at_least_one=True):
        yield from _walk(child, in_card=inside)


def _unbound(node: Node, typed: set[str]) -> Iterator[str]:
    children = node.component.get("children")
    for path in (p for p in _paths(node.component) if not node.awaits_data({"path": p})):
        if node.tree.at(node.absolute(path)) is MISSING and node.absolute(path) not in typed:
            yield f"the binding {path!r} points at no data."
    if isinstance(children, dict) and not isinstance(node["children"], list | None):
        yield f"the template's path {children['path']!r} is not a list."


def _anti_patterns(node: Node, in_card: bool) -> Iterator[str]:
    if node.kind in INPUTS and not node.awaits_data(node.component.get("label")):
        spoken = node.resolve((node.component.get("accessibility") or {}).get("label"))
        if not str(node["label"] or spoken or "").strip():
            yield f"the {node.kind} has no label."
    if node.kind in CONTAINERS and node.component["children"] == []:
        yield f"the {node.kind} is empty."
    if node.kind == "Text" and isinstance(node["text"], dict | list):
        yield "the Text is bound to more than one value."
    if node.kind == "ChoicePicker" and not isinstance(node["value"], list | None):
        yield "the ChoicePicker's value is not a list."
    if node.kind == "Card" and in_card:
        yield "a Card is inside a Card."


def _bad_urls(node: Node) -> Iterator[str]:
    urls = [node.component["url"]] if node.kind in _MEDIA else []
    if is_markdown(node.component):
        urls += links_in(str(node["text"]))
    for call in objects_in(node.component):
        if call.get("call") == "openUrl":
            urls.append((call.get("args") or {}).get("url"))
    for url in (url for url in urls if not node.awaits_data(url)):
        yield from url_faults(node.resolve(url))


def _paths(value: Any) -> Iterator[str]:
    for found in objects_in(value):
        if isinstance(found.get("path"), str) and found.keys() <= {"path", "componentId"}:
            yield found["path"]
        elif found.get("call") == "formatString":
            yield from _INTERPOLATED.findall(str((found.get("args") or {}).get("value")))
