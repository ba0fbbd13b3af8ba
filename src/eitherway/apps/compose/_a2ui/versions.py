"""The versions of A2UI. Surfaces are kept in the words of 0.9, which 0.9.1 shares.

In 1.0 a binding is `@path` and a call `@call`, a heading is written in Markdown, and a
component's id is an identifier.
"""

import re
from typing import Any, Literal, get_args

from eitherway.apps.compose._a2ui import markdown

Version = Literal["0.9", "0.9.1", "1.0"]
VERSIONS: tuple[Version, ...] = get_args(Version)
DEFAULT: Version = "0.9"

_SEPARATORS = {"-": "_", "_": "__", ".": "___"}
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 6)}


def catalog_of(version: Version) -> str:
    folder = "v1_0" if version == "1.0" else "v0_9"
    return f"https://a2ui.org/specification/{folder}/catalogs/basic/catalog.json"


def component_in_v1(component: dict[str, Any]) -> dict[str, Any]:
    changed = dict(component)
    for name in changed.keys() & {"id", "child", "trigger", "content"}:
        changed[name] = _identifier(changed[name])
    match changed:
        case {"children": list(children)}:
            changed["children"] = [*map(_identifier, children)]
        case {"children": dict(template)}:
            changed["children"] = template | {"componentId": _identifier(template["componentId"])}
        case {"tabs": list(tabs)}:
            changed["tabs"] = [tab | {"child": _identifier(tab["child"])} for tab in tabs]
    if changed["component"] == "Text" and changed.get("variant") in _HEADINGS:
        marks = _HEADINGS[changed.pop("variant")]
        match changed["text"]:
            case str(line):
                changed["text"] = f"{marks} {markdown.escape(line)}"
            case {"path": path}:
                changed["text"] = _formatted(f"{marks} ${{{path}}}")
            case {"call": "formatString", "args": {"value": str(line)}}:
                changed["text"] = _formatted(f"{marks} {line}")
    if pattern := changed.pop("validationRegexp", None):
        matches = {"call": "regex", "args": {"value": changed.get("value", ""), "pattern": pattern}}
        changed["checks"] = [*changed.get("checks", ()), {"condition": matches}]
    return dict(value_in_v1(changed))


def value_in_v1(value: Any) -> Any:
    match value:
        case list():
            return [value_in_v1(item) for item in value]
        case {"path": str(path)} if len(value) == 1:
            return {"@path": path}
        case {"call": str(name)} if value.keys() <= {"call", "args", "returnType", "catalogId"}:
            rest = {key: value_in_v1(value[key]) for key in ("args", "catalogId") if key in value}
            return {"@call": name, **rest}
        case dict():
            return {key: value_in_v1(item) for key, item in value.items()}
    return value


def value_from_v1(value: Any) -> Any:
    if isinstance(value, list):
        return [value_from_v1(item) for item in value]
    if not isinstance(value, dict):
        return value
    renamed = {"@path": "path", "@call": "call"}
    return {renamed.get(key, key): value_from_v1(item) for key, item in value.items()}


def _identifier(component_id: str) -> str:
    """Each character has an escape of its own, so that two ids stay two."""
    return re.sub(
        r"^\d|[^A-Za-z0-9]", lambda c: _SEPARATORS.get(c[0], f"_x{ord(c[0]):x}_"), component_id
    )


def _formatted(template: str) -> dict[str, Any]:
    return {"call": "formatString", "args": {"value": template}}
