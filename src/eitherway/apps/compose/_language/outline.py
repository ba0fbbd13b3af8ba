"""Finds what a request spells out: its subject, its sections, and their fields and buttons.

The request is split into `phrases`, and each is read by itself as one of the `terms`. The `head`
gives the subject, and a `cursor` then places each later term.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eitherway.apps.compose._language.cursor import Cursor
from eitherway.apps.compose._language.head import UNTITLED, from_the_head, read_head
from eitherway.apps.compose._language.inputs import read_attribute, read_input, read_option
from eitherway.apps.compose._language.layouts import read_items, read_layout
from eitherway.apps.compose._language.parts import read_group, read_name, read_plain
from eitherway.apps.compose._language.phrases import text_of
from eitherway.apps.compose._language.quotes import read_quote
from eitherway.apps.compose._language.sections import FORM_HINTS, OF_ITEMS, Outline, Section
from eitherway.apps.compose._language.terms import Term, term_of, terms_in

# Each returns whether it took the term. The first that does ends the search.
_READERS = (
    read_attribute,
    read_option,
    read_group,
    read_layout,
    read_name,
    read_input,
    read_items,
    read_quote,
)


def outline_of(text: str) -> Outline:
    """Reads a request that has no noise. The outline of one that names no screen is empty."""
    found = terms_in(text)
    if not (from_head := from_the_head(found)):
        return Outline()
    (head, *rest), *later = from_head
    outline = Outline()
    first_parts = read_head(outline, head, rest)
    at = Cursor(outline)
    at.enter(at.main)
    _read_sentence(at, [*first_parts, *rest])
    for terms in later:
        _read_sentence(Cursor(outline), terms)
    outline.asks_for_input |= not FORM_HINTS.isdisjoint(term.verb for term in rest)
    at.main.is_video = "video" in text.lower()
    for section in outline.sections:
        _drop_the_superseded(section)
    _revise_layouts(outline)
    return outline


def _read_sentence(at: Cursor, terms: Sequence[Term]) -> None:
    for term in _with_asides(at, terms):
        if term.phrase.is_negated:
            at.outline.unwanted += [text_of(term.noun)] if term.noun else []
            continue
        at.advance(term)
        if not any(read(at, term) for read in _READERS):
            read_plain(at, term)


def _with_asides(at: Cursor, terms: Sequence[Term]) -> Iterator[Term]:
    """Opens brackets that hold parts and no options: "Security (password field, 2FA toggle)"."""
    for term in terms:
        phrase = term.phrase
        is_plain = "," in phrase.aside and not (at.is_naming or phrase.quote or term.layout)
        inner = [one for found in terms_in(phrase.aside) for one in found] if is_plain else []
        is_a_section = at.section.layout == "form" and _is_a_heading(term, inner)
        if not term.type and (is_a_section or any(map(_is_no_option, inner))):
            yield term_of(replace(phrase, opener="", aside="", leads=":"))
            yield from inner
        else:
            yield term


def _is_a_heading(term: Term, inner: Sequence[Term]) -> bool:
    """A heading has a capital and its fields have none: "…, Business (legal name, industry)"."""
    has_capital = bool(term.phrase.opener and term.noun) and term.noun[-1].text.istitle()
    initials = "".join(one.phrase.words[0].text[0] for one in inner)
    return has_capital and initials.isalpha() and initials.islower()


def _is_no_option(term: Term) -> bool:
    """True of "avatar upload" and of "speed 9 m/s"."""
    has_value = bool(term.noun) and term.noun[0].text[0].islower() and bool(term.fact[1])
    return has_value or bool(term.type and term.modifiers)


def _drop_the_superseded(section: Section) -> None:
    """Drops what a more exact part of the request replaced, as 'one button' is by its label."""
    parts = section.parts
    if sum(part.type == "button" for part in parts) > 1:
        parts[:] = [part for part in parts if part.label != "Button"]
    if len(parts) > 1:
        parts[:] = [part for part in parts if part.label not in ("Field", "Input", "Box")]
    if section.layout in OF_ITEMS and sum(p.is_per_item and not p.type for p in parts) > 2:
        parts[:] = [part for part in parts if part.is_per_item or part.type]


def _revise_layouts(outline: Outline) -> None:
    """The parts can show that a noun meant another layout."""
    main = outline.sections[0]
    first = main.parts[0] if main.parts else None
    if outline.title == UNTITLED and first and first.type == "static" and not first.value:
        outline.title = main.parts.pop(0).label
    has_lanes = any(part.type != "button" for part in main.parts) or main.noun == "kanban"
    if main.layout == "board" and len(main.details) > 2 and not has_lanes:  # "A triage board".
        main.layout, main.parts, main.details = "table", main.details + main.parts, []
    for section in outline.sections:  # "Four tiles: pH 8.2, …"
        if section.layout == "cards" and section.parts and all(p.value for p in section.parts):
            section.layout = "figures"
    if main.layout == "navigation" and main.noun == "menu" and len(outline.sections) > 1:
        main.layout = None  # "A game's options menu".
