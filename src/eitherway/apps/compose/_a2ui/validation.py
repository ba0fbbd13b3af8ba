"""Validates A2UI messages: first with the official validator, then with our lint."""

import copy
import json
from collections import Counter
from typing import Any

from eitherway.apps.compose._a2ui import official
from eitherway.apps.compose._a2ui.lint import lint, literal_url_errors, url_errors
from eitherway.apps.compose._a2ui.surface import ROOT, Invalid, Json, Surface, child_ids
from eitherway.apps.compose._a2ui.versions import VERSIONS, Version, value_from_v1

MAX_BYTES = 2**20
MAX_COMPONENTS = 2000

# The Python library writes "v1.0", and the newest JavaScript one "1.0".
_VERSION_BY_TAG: dict[str, Version] = {f"v{name}": name for name in VERSIONS} | {"1.0": "1.0"}
_REMOTE_CALLS = ("callRendererFunction", "agentFunctionResponse")


def check(surface: Surface) -> None:
    """Validates a surface. Raises `Invalid`."""
    surfaces_in(surface.messages("surface"))


def surfaces_in(messages: Any) -> list[Surface]:
    """Validates the messages and returns the surfaces that result. Raises `Invalid`."""
    surfaces = []
    for group in _by_surface(_json_copy(messages)):
        merged, components = _merge_updates(group)
        updates = [m["updateComponents"] for m in group if "updateComponents" in m]
        if len(updates) > 1:  # A client also receives what a later update replaces.
            official.process(copy.deepcopy(group), strict=False)
        model = official.process(merged, strict=True)
        version = _VERSION_BY_TAG[group[0]["version"]]
        components = value_from_v1(components) if version == "1.0" else components
        surface = Surface(components, model.data_model.get("/") or {}, version)
        icon = (group[0]["createSurface"].get("theme") or {}).get("iconUrl")
        errors = lint(surface) or literal_url_errors(updates[:-1])
        if errors := errors + (url_errors(icon) if icon is not None else []):
            raise Invalid(*errors)
        surfaces.append(surface)
    if not surfaces:
        raise Invalid("Give a list of A2UI messages, beginning with createSurface.")
    return surfaces


def _json_copy(messages: Any) -> list[Any]:
    """Returns a JSON copy, because the official library mutates its input."""
    try:
        text = json.dumps(messages, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"It is not plain JSON: {error}.") from None
    if len(text) > MAX_BYTES:
        raise Invalid(f"It is over the limit of {MAX_BYTES >> 20} MB.")
    if not (isinstance(messages, list) and messages):
        raise Invalid("Give a list of A2UI messages, beginning with createSurface.")
    return list(json.loads(text))


def _by_surface(messages: list[Any]) -> list[list[Json]]:
    """Groups the messages by surface, and checks each one's envelope."""
    live: dict[str, list[Json]] = {}
    deleted = []
    for number, message in enumerate(messages, 1):
        tag = message.get("version") if isinstance(message, dict) else None
        if not isinstance(tag, str) or tag not in _VERSION_BY_TAG:
            raise Invalid(f'Message {number} needs "version": "v0.9", "v0.9.1" or "v1.0".')
        message["version"] = f"v{_VERSION_BY_TAG[tag]}"
        kind = next((key for key in message if key != "version"), None)
        if kind in _REMOTE_CALLS:
            official.check_remote_call(message)
            if errors := literal_url_errors(message.get("callRendererFunction")):
                raise Invalid(*errors)
            continue
        body: Any = message.get(kind)
        has_surface_id = isinstance(body, dict) and isinstance(body.get("surfaceId"), str)
        if len(message) != 2 or not has_surface_id:
            raise Invalid(f"Message {number} needs one operation, with a surfaceId.")
        if (body["surfaceId"] in live) == (kind == "createSurface"):
            raise Invalid(f"Message {number}: a surface is created once, before all else.")
        first = live.get(body["surfaceId"], [message])[0]
        if (first["version"] == "v1.0") != (message["version"] == "v1.0"):
            raise Invalid(f"Message {number}: its surface was created in {first['version']}.")
        if kind == "createSurface" and message["version"] == "v1.0" and "components" in body:
            update = {"surfaceId": body["surfaceId"], "components": body.pop("components")}
            live[body["surfaceId"]] = [message, {"version": "v1.0", "updateComponents": update}]
        elif kind == "deleteSurface" and len(body) == 1:
            deleted.append(live.pop(body["surfaceId"]))
        else:
            live.setdefault(body["surfaceId"], []).append(message)
    return [*live.values(), *deleted]


def _merge_updates(messages: list[Json]) -> tuple[list[Json], list[Json]]:
    """Merges all component updates into one. Returns the new messages and the components.

    Strict mode rejects orphans, so components that an update detached are dropped. Components that
    were never attached are kept, so that they are reported.
    """
    by_id: dict[str, Json] = {}
    attached: set[str] = set()
    update: Json = {"surfaceId": messages[0]["createSurface"]["surfaceId"]}
    for body in (m["updateComponents"] for m in messages if "updateComponents" in m):
        by_id |= _index_by_id(body.get("components"))
        if len(by_id) > MAX_COMPONENTS:
            raise Invalid(f"It has over {MAX_COMPONENTS:,} components.")
        attached |= _reachable(by_id)
        update |= body
    dropped = attached - _reachable(by_id)
    components = [component for key, component in by_id.items() if key not in dropped]
    update["components"] = components
    merged = {"version": messages[0]["version"], "updateComponents": update}
    return [*(m for m in messages if "updateComponents" not in m), merged], components


def _index_by_id(components: Any) -> dict[str, Json]:
    if not isinstance(components, list) or not all(
        isinstance(item, dict) and isinstance(item.get("id"), str) and "component" in item
        for item in components
    ):
        raise Invalid('components must be a list of objects, each with an "id" and a "component".')
    counts = Counter(item["id"] for item in components)
    if duplicates := [key for key, count in counts.items() if count > 1]:
        raise Invalid(f"The id {duplicates[0]!r} is used twice.")
    return {item["id"]: item for item in components}


def _reachable(by_id: dict[str, Json]) -> set[str]:
    seen, stack = set(), [ROOT]
    while stack:
        if (key := stack.pop()) in by_id and key not in seen:
            seen.add(key)
            stack += child_ids(by_id[key])
    return seen
