"""Compares a request with a finished screen, to name the parts that it lacks.

A trained tagger finds the phrases that ask for something, so the check does not repeat the mistakes
of the rules that draft screens. It then asks only whether each phrase's words can be seen. When in
doubt, it calls a phrase missing.
"""

from eitherway.apps.compose._a2ui.surface import Surface
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.markers import marker_names
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.apps.compose._coverage.asked import Asked, asked_in, subjects_in
from eitherway.apps.compose._coverage.shown import Shown
from eitherway.apps.compose._language.words import stems

__all__ = ["Asked", "asked_in", "lacking", "lacking_in_plan", "subjects_in"]


def lacking(request: str, surface: Surface | None) -> list[Asked]:
    """What the request asks for and the surface does not show."""
    return _unmet(request, Shown(surface))


def lacking_in_plan(
    request: str, plan: Plan, library: Library, *, is_a_draft: bool = False
) -> list[Asked]:
    """As `lacking`, where the corpus also knows what the screen and its chunks are called.

    A stock screen is trusted to be about the right thing, unless it is only a draft.
    """
    entries = library.entries
    in_tabs = (field.chunk for one in plan.placements if one.spec for field in one.spec.fields)
    used = {name for name in (plan.page, *plan.chunks, *in_tabs) if name in entries}
    inner = {name for chunk in used for name in marker_names(entries[chunk], "$fragment")}
    screens = library.screens_in(used)
    is_stock = any(screen.plan and screen.plan.page == plan.page for screen in screens)
    named = [*filter(None, map(entries.get, used | inner)), *screens]
    kept = library.index.kept_for(request)
    name = kept.description if kept and kept.plan == plan else ""
    shown = Shown(
        resolve(plan, entries), named, is_stock=is_stock, is_a_draft=is_a_draft, name=name
    )
    return _unmet(library.index.spelt_right(request) if is_stock else request, shown)


def _unmet(request: str, shown: Shown) -> list[Asked]:
    return shown.lacks(asked_in(request), is_a_form="form" in stems(request))
