"""Finds errors that the official validator misses."""

import re
from collections.abc import Iterator
from typing import Any

from eitherway.apps.compose._a2ui.markdown import is_markdown, links_in
from eitherway.apps.compose._a2ui.surface import CONTAINERS, INPUTS, Surface, objects_in
from eitherway.apps.compose._a2ui.tree import MAX_NODES, MISSING, Node, TooLarge, Tree

_MEDIA = frozenset({"Image", "Video", "AudioPlayer"})
_WEB_URL = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)
_INTERPOLATED = re.compile(r"(?<!\\)\$\{\s*(/?[^\W\d][\w/-]*)\s*\}")


def lint(surface: Surface) -> list[str]:
    """Lists the errors of a surface whose schema and graph are already valid."""
    try:
        nodes = list(_walk(Tree(surface).node(), in_card=False))
    except TooLarge:
        return [f"The surface draws over {MAX_NODES:,} components. Make it smaller."]
    # An input creates the data at its path as the user types, so that path may start out empty.
    inputs = (node for node, _ in nodes if node.kind in INPUTS)
    input_paths = {n.absolute(path) for n in inputs for path in _paths(n.component.get("value"))}
    errors: list[str] = []
    for node, in_card in nodes:
        found = (*_unbound(node, input_paths), *_anti_patterns(node, in_card), *_bad_urls(node))
        errors += (f"{node.component['id']}: {error}" for error in found)
    return list(dict.fromkeys(errors))


def literal_url_errors(value: Any) -> list[str]:
    urls = (obj["url"] for obj in objects_in(value) if isinstance(obj.get("url"), str))
    return [error for url in urls for error in url_errors(url)]


def url_errors(url: Any) -> list[str]:
    if isinstance(url, str) and _WEB_URL.fullmatch(url) and url.isprintable():
        return []
    return [f"the URL {str(url)[:60]!r} is not http(s)."]


def _walk(node: Node, *, in_card: bool) -> Iterator[tuple[Node, bool]]:
    yield node, in_card
    inside = node.kind == "Card" or (in_card and node.kind != "Modal")
    for child in node.children(at_least_one=True):
        yield from _walk(child, in_card=inside)


def _unbound(node: Node, input_paths: set[str]) -> Iterator[str]:
    children = node.component.get("children")
    for path in _paths(node.component):
        absolute = node.absolute(path)
        is_filled_later = absolute in input_paths or node.awaits_data({"path": path})
        if node.tree.at(absolute) is MISSING and not is_filled_later:
            yield f"the binding {path!r} points at no data."
    if isinstance(children, dict) and not isinstance(node["children"], list | None):
        yield f"the template's path {children['path']!r} is not a list."


def _anti_patterns(node: Node, in_card: bool) -> Iterator[str]:
    if node.kind in INPUTS and not node.awaits_data(node.component.get("label")):
        aria_label = node.resolve((node.component.get("accessibility") or {}).get("label"))
        if not str(node["label"] or aria_label or "").strip():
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
        yield from url_errors(node.resolve(url))


def _paths(value: Any) -> Iterator[str]:
    for obj in objects_in(value):
        if isinstance(obj.get("path"), str) and obj.keys() <= {"path", "componentId"}:
            yield obj["path"]
        elif obj.get("call") == "formatString":
            yield from _INTERPOLATED.findall(str((obj.get("args") or {}).get("value")))
