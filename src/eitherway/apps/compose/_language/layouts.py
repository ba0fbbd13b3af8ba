"""Reads a term that starts a section: "a chart of signups", "columns for carrier and weight"."""

from dataclasses import replace
from itertools import takewhile

from eitherway.apps.compose._language.cursor import Cursor
from eitherway.apps.compose._language.nouns import CLAUSE_WORDS
from eitherway.apps.compose._language.phrases import (
    GRAMMAR,
    HOLDERS,
    LINKING,
    Phrase,
    Word,
    text_of,
)
from eitherway.apps.compose._language.sections import GROUPED, OF_ITEMS, Part, Section, items_in
from eitherway.apps.compose._language.terms import Term, term_of

_NAMES_A_PART = (*GROUPED, "figures", "filters", "navigation")
"""What follows "tabs for" is the first of them. What follows "a chart of" is its title."""
_GROUPS = GRAMMAR["groups"]


def read_layout(at: Cursor, term: Term) -> bool:
    """Starts a section, or goes on with one. Returns False if the noun is only a field's name."""
    role, layout, phrase = term.role, term.layout, term.phrase
    if not (role and layout and _is_a_section(at, term, role.key)):
        return False
    if role.key in ("columns", "stages") and at.section.layout == "board":
        layout = "board"
    if role.key in _GROUPS and at.run and _ends_a_run(term):
        _close_run(at, term, layout)
        return True
    names_a_part = layout in _NAMES_A_PART or role.key == "columns" or _starts_its_fields(term)
    first = _first_part(term) if names_a_part else None
    listed = _listed_in_it(term, first)
    if role.key == "columns" and not (first or listed or phrase.leads):
        return True  # "In two columns".
    section = _section_for(at, term, layout, "" if names_a_part else _title(term))
    if listed or not (first or phrase.leads or phrase.quote):
        section.parts += listed
        at.outline.include(section)
        return True
    at.enter(section)
    if first:
        at.add(term, first)
    elif phrase.quote and not _quotes_its_title(term):
        section.samples.append(Part(phrase.quote.text, is_quoted=True, value=term.value_of_quote))
    return True


def read_items(at: Cursor, term: Term) -> bool:
    """Reads a plural that has fields, as in "past receipts with date and amount", or items."""
    phrase = term.phrase
    is_plural = bool(term.noun) and term.noun[-1].is_plural and not term.is_remark
    if is_plural and _names_its_items(term) and at.section.layout in (None, "detail"):
        at.enter(Section("list", text_of(term.noun)))
        at.is_sampling = True
        return not phrase.quote
    if not is_plural or phrase.leads in ("", ":") or phrase.quote:
        return False
    is_of_items = term.is_each or (len(term.noun) > 1 and term.noun[-1].key in GRAMMAR["items"])
    if term.is_holder and not is_of_items:
        return False
    if phrase.leads in LINKING or (at.main.layout in (*OF_ITEMS, None) and not at.main.parts):
        at.enter_items()
        at.start_list()
    elif at.section.layout in (None, "form", "detail", "figures"):
        at.enter(Section("table", text_of(term.noun)))
    else:
        return False
    return True


def _names_its_items(term: Term) -> bool:
    """True of "three zones: Lawn, …" and of 'list the puzzles "Scales", …'."""
    is_counted = any(word.key in (*GRAMMAR["counts"], "list") for word in term.lead_in)
    is_followed = term.phrase.leads == ":" or bool(term.rest and term.rest[0].is_quote)
    return is_counted and is_followed and not (term.is_holder or term.role)


def _is_a_section(at: Cursor, term: Term, noun: str) -> bool:
    """In "name, schedule and summary", each is a field."""
    phrase, layout = term.phrase, term.layout
    is_ambiguous = layout in ("detail", "dialog", "player") and noun not in GRAMMAR["widgets"]
    is_talk = term.is_remark and not (phrase.leads or phrase.quote or term.verb)
    if is_ambiguous or is_talk or (term.is_each and noun != "tab"):
        return False
    if noun in _GROUPS:
        return not (term.rest and term.rest[0].key == "to")  # "Steps to reproduce".
    if at.is_naming and not term.has_article:
        return False
    is_announced = term.has_article or bool(phrase.leads) or not phrase.opener
    is_compound = bool(term.modifiers or term.complement) and noun == layout  # "Splits table".
    return is_announced or is_compound or layout in ("chart", "filters")


def _starts_its_fields(term: Term) -> bool:
    """True of "a table of name, band and status", but not of "a table of parcels"."""
    is_singular = bool(term.complement) and not term.complement[-1].is_plural
    return term.layout == "table" and is_singular and not term.phrase.leads


def _first_part(term: Term) -> Part | None:
    phrase = term.phrase
    if phrase.quote:
        return Part(
            phrase.quote.text, is_quoted=True, aside=phrase.aside, value=term.value_of_quote
        )
    if not term.complement:
        return None
    words = [*term.complement]
    part = _fact_in(words) if term.layout == "figures" else Part(text_of(words))
    return replace(part, aside=phrase.aside)


def _listed_in_it(term: Term, first: Part | None) -> list[Part]:
    """The parts that the term itself holds: "tabs (Day, Week)", "a status filter"."""
    phrase = term.phrase
    if term.layout == "filters" and term.modifiers and not (phrase.leads or first):
        return [Part(text_of(term.modifiers))]
    is_one_per_item = term.role is not None and term.role.key == "tab"  # "A tab per zone (…)".
    items = items_in(phrase.aside) if is_one_per_item or not first else []
    return [_fact_in([*map(Word, item.split())]) for item in items] if len(items) > 1 else []


def _fact_in(words: list[Word]) -> Part:
    """Reads "uptime 99%" as a label and its value."""
    label, value = term_of(Phrase(":", words=words)).fact
    return Part(label, value=value) if label and value else Part(text_of(words))


def _quotes_its_title(term: Term) -> bool:
    return term.is_titled or term.layout not in OF_ITEMS


def _title(term: Term) -> str:
    if term.phrase.quote and _quotes_its_title(term):
        return term.phrase.quote.text
    if term.layout == "chart" and term.complement:  # "Revenue by month" needs all its words.
        return text_of([*takewhile(lambda word: word.key not in CLAUSE_WORDS, term.rest[1:])])
    words = [word for word in (term.complement or term.modifiers) if "-column" not in word.key]
    is_vague = all(word.key in HOLDERS | GRAMMAR["items"] for word in words)
    return "" if is_vague else text_of(words)


def _section_for(at: Cursor, term: Term, layout: str, title: str) -> Section:
    """Returns the section that the term speaks of again, or else a new one."""
    noun = term.role.key if term.role else ""
    is_again = not title or "the" in term.phrase.keys[:2]
    for section in at.outline.sections:
        is_the_head = section is at.main and not section.parts
        if section.layout == layout and (is_again or is_the_head):
            return section
        if section.layout in OF_ITEMS and is_again and noun in ("cards", "tiles", "grid"):
            return section
        if section.layout in OF_ITEMS and layout == "table" and is_the_head:
            section.layout = layout  # "An invoice list. Columns: …"
            return section
    is_free = at.main.layout in (None, "detail", "navigation") and not at.main.parts
    has_parts = term.phrase.leads or (noun in _GROUPS and term.complement)
    if is_free and has_parts and layout not in ("filters", "navigation", "chart"):
        at.main.layout, at.main.noun = layout, noun
        return at.main
    return Section(layout, title, noun)


def _ends_a_run(term: Term) -> bool:
    is_last = term.phrase.opener in ("and", "/", ",", "next") and not term.has_article
    return is_last and term.role is not term.phrase.words[0] and not term.phrase.leads


def _close_run(at: Cursor, term: Term, layout: str) -> None:
    """Reads the end of "Profile, Security and Billing tabs"."""
    listed = [part for _, part in at.run]
    at.section.parts[:] = [part for part in at.section.parts if part not in listed]
    if at.section.parts and at.section.layout != layout:
        at.enter(Section())
    at.section.layout, at.section.noun = layout, term.noun[-1].key
    quote = term.phrase.quote
    at.section.parts += listed
    if label := quote.text if quote else text_of(term.modifiers):
        at.section.parts.append(Part(label))
    at.is_naming = False
