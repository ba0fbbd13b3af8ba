"""Builds a plan with no model, from the parts that a request spells out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse

from eitherway.apps.compose._corpus.entries import (
    MAX_PER_SLOT,
    Placement,
    Plan,
    is_kept,
)
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.plans import stacked_plan, without_repeats
from eitherway.apps.compose._coverage import lacking_in_plan
from eitherway.apps.compose._engines.extending import Extender, stock_chunks
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.sections import Outline, Section
from eitherway.apps.compose._language.words import is_drawable, stems
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD
from eitherway.apps.compose._specs.from_outline import TYPED_IN, placements_of
from eitherway.apps.compose._specs.from_part import shortened
from eitherway.apps.compose._subjects.defaults import MIN_OWN_LIST, add_usual_parts


@dataclass(frozen=True)
class Draft:
    plan: Plan | None
    is_stock: bool = False
    has_own_parts: bool = False
    """Whether the request, or a subject that it names, gave the fields."""


@lru_cache(maxsize=8)  # The rule, the prompt and the result of one call all need it.
def draft(request: str, library: Library, *, may_match: bool = True) -> Draft:
    """With `may_match`, a stock screen that lacks only a part or two is the starting point."""
    text = without_noise(request)
    outline = _drawable_outline(text)
    if may_match and (plan := Extender(request, outline, library).plan()):
        return Draft(plan, is_stock=True, has_own_parts=True)
    if may_match and (plan := _near_miss(request, library)):
        return Draft(plan, has_own_parts=True)
    plan = _from_scratch(text, outline, library)
    has_parts = bool(outline.parts) or any(section.samples for section in outline.sections)
    return Draft(plan, has_own_parts=bool(outline.head) and has_parts)


def _near_miss(request: str, library: Library) -> Plan | None:
    """The stock screen that the search finds, if it lacks only a detail."""
    for entry, score, _ in library.index.search(request, {"composition": 1}):
        if entry.plan and score >= STRONG_MATCH_THRESHOLD and not is_kept(entry):
            lacks = lacking_in_plan(request, entry.plan, library)
            return entry.plan if all(one.is_listed for one in lacks) else None
    return None


def extended(request: str, library: Library) -> Plan | None:
    """A stock screen with what it lacked added, if that gives all that was asked for."""
    drafted = draft(request, library, may_match=True)
    plan = drafted.plan if drafted.is_stock else None
    return plan if plan and not lacking_in_plan(request, plan, library) else None


def _drawable_outline(text: str) -> Outline:
    outline = outline_of(text)
    for section in outline.sections:
        if section.layout not in ("navigation", "tabs"):
            for parts in (section.parts, section.details):
                parts[:] = [p for p in parts if p.is_quoted or is_drawable(stems(p.label))]
    return outline


def _from_scratch(request: str, outline: Outline, library: Library) -> Plan | None:
    can_be_drawn = is_drawable(stems(outline.name))
    if can_be_drawn:
        add_usual_parts(outline, request)
    main, *others = outline.sections
    if main.parts and not outline.title:
        outline.title, outline.asks_for_input = "Overview", True
    if not outline.title or not (can_be_drawn or main.layout or main.parts or others):
        return None
    outline.sections = [main, *filterfalse(_is_only_mentioned, others)]
    sections = sorted(outline.sections, key=lambda section: section.layout != "filters")
    placed = [one for section in sections for one in _placements(section, outline, library)]
    return stacked_plan(shortened(outline.title), without_repeats(placed)[:MAX_PER_SLOT])


def _placements(section: Section, outline: Outline, library: Library) -> Iterator[Placement]:
    layout = section.layout or _inferred_layout(section, outline)
    if layout == "detail" and sum(part.type in TYPED_IN for part in section.parts) > 1:
        layout = "form"  # "A card with an email field and a password field."
    own, stock = [], []
    for part in section.parts:
        words = stems(part.label)
        # In a form or a list, "order history" is a field. On a page, it is the stock chunk.
        is_whole = layout in ("figures", "detail") and not part.is_per_item
        is_whole &= len(words) > 1 and not (part.value or part.options or part.type)
        if words[:1] == ["search"] and layout != "navigation" and part.type != "button":
            stock.append(Placement(chunk="search-box"))
        elif (is_whole or words == ["pagin"]) and (found := stock_chunks(part, library)):
            stock += found
        else:
            own.append(part)
    # Beside other sections, one with no fields is only a title and some buttons.
    is_beside = bool(stock) or len(outline.sections) > 1
    is_empty = is_beside and section.layout in (None, "detail")
    is_empty &= all(part.type == "button" for part in own)
    if own or not is_empty:
        own_section = replace(section, layout="detail" if is_empty else layout, parts=own)
        yield from placements_of(own_section, default_actions=not is_empty)
    yield from stock


def _inferred_layout(section: Section, outline: Outline) -> str:
    types = [part.type for part in section.parts]
    if outline.asks_for_input or any(kind in (*TYPED_IN, "slider") for kind in types):
        return "form"
    labels = [p for p in section.parts if p.is_quoted and not (p.type or p.value)]
    if len(labels) > 1 and "checkbox" in types:
        return "form"
    stages = sum(
        part.label.endswith(("ed", "ing")) and " " not in part.label for part in section.parts
    )
    if stages > 1 and stages * 2 >= len(types) >= MIN_OWN_LIST:
        return "board"
    if not outline.has_items:
        are_numbers = [part.value and not part.value[0].isalpha() for part in section.parts]
        return "figures" if are_numbers and all(are_numbers) else "detail"
    if "image" in types:
        return "cards"
    return "table" if len(types) >= MIN_OWN_LIST and not any(types) else "list"


def _is_only_mentioned(section: Section) -> bool:
    """True of "…as two large figures", which would only add a section of placeholders."""
    return section.layout in ("figures", "steps") and not (section.parts or section.details)
