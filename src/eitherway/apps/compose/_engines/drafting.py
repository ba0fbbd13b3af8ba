"""Builds a plan with no model, from the parts that a request spells out."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse, groupby

from eitherway.apps.compose._corpus.entries import (
    MAX_PER_SLOT,
    Placement,
    Plan,
    is_kept,
)
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.plans import stacked_plan, without_repeats
from eitherway.apps.compose._coverage import Asked, asked_in, lacking, lacking_in_plan, subjects_in
from eitherway.apps.compose._engines.extending import Extender, stock_chunks
from eitherway.apps.compose._engines.restating import read_from_subject, restated, stray_parts
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.phrases import PREPOSITIONS
from eitherway.apps.compose._language.sections import FORM_HINTS, LAYOUTS, Outline, Section
from eitherway.apps.compose._language.words import (
    ANY_SUBJECT,
    is_drawable,
    singular,
    stem,
    stems,
    tokens,
)
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD
from eitherway.apps.compose._specs.from_outline import TYPED_IN, placements_of
from eitherway.apps.compose._specs.from_part import shortened
from eitherway.apps.compose._subjects.defaults import (
    MIN_OWN_LIST,
    add_item_name,
    add_usual_parts,
    is_spelt_out,
)

# In lost parts. A stock screen is designed, so it may lack one more than a screen made by code.
_STRAY_COST, _STOCK_BONUS = 0.5, 1.25


@dataclass(frozen=True)
class Draft:
    plan: Plan | None
    is_finished: bool = False
    """Whether it is a stock screen that code has given all that it lacked."""
    is_grounded: bool = False
    """Whether the request, or a known subject that is just what it names, gave the fields."""


@lru_cache(maxsize=8)  # The rule, the prompt and the result of one call all need it.
def draft(request: str, library: Library, *, may_match: bool = True) -> Draft:
    """Extends a stock screen, or else makes several drafts and returns the least wrong."""
    first = _drawable(read_from_subject(request))
    plan = Extender(request, first, library).plan() if may_match else None
    if plan and not lacking_in_plan(request, plan, library):
        return Draft(plan, is_finished=True, is_grounded=True)
    repaired = _drawable(restated(request, deepcopy(first)))
    stock = [plan]
    if may_match:
        stock += [Extender(request, repaired, library).plan(), _near_miss(request, library)]
    drafts = []
    for one in filter(None, stock):
        lacks = lacking_in_plan(request, one, library)
        if all(asked.is_part for asked in lacks):  # It has the subject.
            drafts.append((_lost(lacks) - _STOCK_BONUS, Draft(one, is_grounded=True)))
    for outline in (first, repaired):
        cost = _STRAY_COST * len(stray_parts(request, outline))
        own = _own_draft(request, outline, library)
        lost = _lost(lacking_in_plan(request, own.plan, library) if own.plan else asked_in(request))
        drafts.append((cost + lost, own))
    return min(drafts, key=lambda one: one[0])[1]


def lacking_in_draft(request: str, drafted: Draft, library: Library) -> list[Asked]:
    """What the draft lacks. A guess lacks its subject too, since its title only repeats that."""
    plan = drafted.plan
    lacks = (
        lacking_in_plan(request, plan, library, is_a_draft=True) if plan else lacking(request, None)
    )
    unproven = () if plan and drafted.is_grounded else subjects_in(request)
    return sorted({*lacks, *unproven}, key=lambda one: one.span)


def _own_draft(request: str, outline: Outline, library: Library) -> Draft:
    is_grounded, text = _says_enough(outline), without_noise(request)
    if is_drawable(stems(outline.name)) and (lender := add_usual_parts(outline, text)):
        is_grounded = lender.covers(" ".join(s.text for s in subjects_in(request) if s.is_likely))
    elif things := _things(request):
        main = outline.sections[0]
        main.layout = main.layout or _inferred_layout(main, outline)
        add_item_name(main, things, text)
        # Unless it was asked for, one form or one card does not show many things.
        is_grounded &= main.layout not in ("detail", "form") or bool(main.noun)
    return Draft(_from_scratch(outline, library), is_grounded=is_grounded and bool(outline.head))


def _things(request: str) -> str:
    """The plural that the screen is of, if any: "schools", in "a list of local schools by rank"."""
    subject = " of ".join(one.text for one in subjects_in(request) if one.is_likely)
    phrases = groupby(
        (w for w in tokens(subject) if not w.endswith("ed")), key=PREPOSITIONS.__contains__
    )
    nouns = ([*words][-1] for is_a_link, words in phrases if not is_a_link)
    noun = next((one for one in nouns if stem(one) not in ANY_SUBJECT and one not in LAYOUTS), "")
    return noun if singular(noun) != noun and noun not in FORM_HINTS else ""


def _says_enough(outline: Outline) -> bool:
    """Whether its own parts make the screen. Two may be a form, but no chat."""
    layout = outline.sections[0].layout
    # Buttons are enough for a dialog. Any other screen would get stock fields beside them.
    has_parts = any(layout == "dialog" or part.type != "button" for part in outline.parts)
    is_whole = layout in ("form", "dialog", "table") or is_spelt_out(outline)
    return (has_parts and is_whole) or any(section.samples for section in outline.sections)


def _lost(lacks: Iterable[Asked]) -> float:
    return sum(one.chance for one in lacks if one.is_likely and one.can_be_drawn)


def _near_miss(request: str, library: Library) -> Plan | None:
    """The stock screen that the search finds, whatever it lacks."""
    for entry, score, _ in library.index.search(request, {"composition": 1}):
        if entry.plan and score >= STRONG_MATCH_THRESHOLD and not is_kept(entry):
            return entry.plan
    return None


def extended(request: str, library: Library) -> Plan | None:
    """A stock screen with what it lacked added, if that gives all that was asked for."""
    drafted = draft(request, library, may_match=True)
    return drafted.plan if drafted.is_finished else None


def _drawable(outline: Outline) -> Outline:
    for section in outline.sections:
        if section.layout not in ("navigation", "tabs"):
            for parts in (section.parts, section.details):
                parts[:] = [p for p in parts if p.is_quoted or is_drawable(stems(p.label))]
    return outline


def _from_scratch(outline: Outline, library: Library) -> Plan | None:
    can_be_drawn = is_drawable(stems(outline.name))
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
