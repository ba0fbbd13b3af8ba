"""The one validation that everything goes through: the official validator's, then ours."""

import copy
import json
from collections import Counter
from typing import Any

from eitherway.apps.compose._a2ui import official
from eitherway.apps.compose._a2ui.lint import lint, literal_url_faults, url_faults
from eitherway.apps.compose._a2ui.surface import ROOT, VERSION, Json, Surface, child_ids

MOST_BYTES = 2**20
MOST_COMPONENTS = 2000


class Invalid(Exception):
    """Its arguments are the errors, each a sentence."""


def check(surface: Surface) -> None:
    """Raises `Invalid`."""
    surfaces_in(surface.messages("surface"))


def surfaces_in(messages: Any) -> list[Surface]:
    """The surfaces as these messages leave them. Raises `Invalid`."""
    surfaces = []
    for own in _by_surface(_plain(messages)):
        settled, components = _settled(own)
        updates = [message["updateComponents"] for message in own if "updateComponents" in message]
        try:
            if len(updates) > 1:  # A client also receives what a later update replaces.
                official.processed(copy.deepcopy(own), strictly=False)
            model = official.processed(settled, strictly=True)
        except official.Refused as refused:
            raise Invalid(*refused.args) from None
        surface = Surface(components, model.data_model.get("/") or {})
        icon = (own[0]["createSurface"].get("theme") or {}).get("iconUrl")
        faults = lint(surface) or literal_url_faults(updates[:-1])
        if faults := faults + (url_faults(icon) if icon is not None else []):
            raise Invalid(*faults)
        surfaces.append(surface)
    return surfaces


def _plain(messages: Any) -> list[Any]:
    """A copy, since the official model changes the data that it is given."""
    try:
        text = json.dumps(messages, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"It is not plain JSON: {error}.") from None
    if len(text) > MOST_BYTES:
        raise Invalid(f"It is over the limit of {MOST_BYTES >> 20} MB.")
    if not (isinstance(messages, list) and messages):
        raise Invalid("Give a list of A2UI messages, beginning with createSurface.")
    return list(json.loads(text))


def _by_surface(messages: list[Any]) -> list[list[Json]]:
    live: dict[str, list[Json]] = {}
    deleted = []
    for number, message in enumerate(messages, 1):
        if not isinstance(message, dict) or message.get("version") != VERSION:
            raise Invalid(f'Message {number} needs "version": "{VERSION}".')
        kind, body = next(((k, v) for k, v in message.items() if k != "version"), (None, None))
        if (
            len(message) != 2
            or not isinstance(body, dict)
            or not isinstance(body.get("surfaceId"), str)
        ):
            raise Invalid(f"Message {number} needs one operation, with a surfaceId.")
        if (body["surfaceId"] in live) == (kind == "createSurface"):
            raise Invalid(f"Message {number}: a surface is created once, before all else.")
        if kind == "deleteSurface" and len(body) == 1:
            deleted.append(live.pop(body["surfaceId"]))
        else:
            live.setdefault(body["surfaceId"], []).append(message)
    return [*live.values(), *deleted]


def _settled(messages: list[Json]) -> tuple[list[Json], list[Json]]:
    """The messages with their component updates folded into one, and its components.

    Strict mode refuses an update that drops a child, so what was once attached and is no longer is
    left out. What was never attached stays in, to be reported.
    """
    by_id: dict[str, Json] = {}
    attached: set[str] = set()
    update: Json = {"surfaceId": messages[0]["createSurface"]["surfaceId"]}
    for body in (m["updateComponents"] for m in messages if "updateComponents" in m):
        by_id |= _with_ids(body.get("components"))
        if len(by_id) > MOST_COMPONENTS:
            raise Invalid(f"It has over {MOST_COMPONENTS:,} components.")
        attached |= _reachable(by_id)
        update |= body
    dropped = attached - _reachable(by_id)
    components = [component for key, component in by_id.items() if key not in dropped]
    folded = {"version": VERSION, "updateComponents": update | {"components": components}}
    return [*(m for m in messages if "updateComponents" not in m), folded], components


def _with_ids(components: Any) -> dict[str, Json]:
    if not isinstance(components, list) or not all(
        isinstance(one, dict) and isinstance(one.get("id"), str) and "component" in one
        for one in components
    ):
        raise Invalid('components must be a list of objects, each with an "id" and a "component".')
    if twice := [key for key, n in Counter(one["id"] for one in components).items() if n > 1]:
        raise Invalid(f"The id {twice[0]!r} is used twice.")
    return {one["id"]: one for one in components}


def _reachable(by_id: dict[str, Json]) -> set[str]:
    seen, waiting = set(), [ROOT]
    while waiting:
        if (key := waiting.pop()) in by_id and key not in seen:
            seen.add(key)
            waiting += child_ids(by_id[key])
    return seen
