"""Compose's public functions, apart from `refine`, `edit` and `undo`, which `_serving` has."""

from collections.abc import Mapping
from typing import Any

from eitherway.apps.compose import _serving
from eitherway.apps.compose._a2ui.html import as_html
from eitherway.apps.compose._a2ui.surface import Invalid, Json
from eitherway.apps.compose._a2ui.validation import surfaces_in
from eitherway.apps.compose._a2ui.versions import DEFAULT
from eitherway.apps.compose._corpus import keeping
from eitherway.apps.compose._corpus.entries import KINDS, Kind
from eitherway.apps.compose._corpus.library import current_library
from eitherway.apps.compose._serving import Result
from eitherway.plugin import Problem

_MAX_RESULTS = 200


def generate(
    intent: str,
    *,
    engine: str | None = None,
    plan: Mapping[str, Any] | None = None,
    conversation_id: str | None = None,
    deadline: float | None = None,
    a2ui: str = DEFAULT,
    match: bool = True,
) -> Result:
    """Make a UI for the request, as A2UI messages. `strategy` says how it was made, or why not.

    Args:
        engine: `zettel` (the default), `chunk-zettel` or `free-form`.
        plan: Your own page and chunks, in place of a search and the model.
        conversation_id: Groups requests into `turns`, for your analytics. It affects no answer.
        deadline: Seconds to wait for the model: by default 30, and 120 for `free-form`.
        a2ui: The version to write, in refinements too: `"0.9"`, `"0.9.1"` or `"1.0"`.
        match: False builds the UI even if the corpus has one that matches.
    """
    return _serving.generate(
        intent,
        engine,
        plan=plan,
        conversation_id=conversation_id,
        deadline=deadline,
        a2ui=a2ui,
        match=match,
    )


def keep(intent: str, plan: Mapping[str, Any] | None, *, name: str = "") -> str:
    """Add a result's `plan` or `draft_plan` to your corpus, so that the request matches next time.

    Returns the new composition's id. No earlier screen is lost: the latest answers the request.

    Args:
        name: What the playground calls it. By default, the request.
    """
    if plan is None:
        raise Problem("There is no plan to keep. Give a result's plan, or its draft_plan.")
    checked = _serving.parse_plan(plan, current_library())
    return keeping.keep(_serving.checked_intent(intent), checked, name)


def search(intent: str, *, kind: Kind | None = None, limit: int = 10) -> list[Json]:
    """Return the best corpus entries, each with its `score` and the reasons for it (`earned`)."""
    if kind not in (None, *KINDS):
        raise Problem(f"There is no kind {kind!r}. Use one of: {', '.join(KINDS)}.")
    if not 1 <= limit <= _MAX_RESULTS:
        raise Problem(f"The limit must be from 1 to {_MAX_RESULTS}, not {limit}.")
    limits = dict.fromkeys([kind] if kind else KINDS, limit)
    hits = current_library().index.search(_serving.checked_intent(intent), limits)
    return [hit.to_json() for hit in hits[:limit]]


def validate(messages: list[Json]) -> list[str]:
    """Return the errors in these A2UI messages, or an empty list if they are valid."""
    try:
        surfaces_in(messages)
    except Invalid as invalid:
        return list(invalid.args)
    return []


def render_html(messages: list[Json], *, title: str = "UI") -> str:
    """Render one HTML file with no script. For a refined UI, pass every message so far."""
    try:
        return as_html(surfaces_in(messages)[0], title)
    except Invalid as invalid:
        raise Problem(f"The messages are not valid. {' '.join(invalid.args)}") from None
