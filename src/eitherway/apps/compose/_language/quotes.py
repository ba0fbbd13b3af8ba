"""Reads a quote that no input or layout has taken: a title, a line of text, a label or an item."""

from eitherway.apps.compose._language.cursor import Cursor
from eitherway.apps.compose._language.phrases import GRAMMAR, LINKING, text_of
from eitherway.apps.compose._language.sections import GROUPED, OF_ITEMS, Part
from eitherway.apps.compose._language.terms import Term


def read_quote(at: Cursor, term: Term) -> bool:
    phrase = term.phrase
    if not (quote := phrase.quote):
        return False
    is_led = not at.run and not term.noun and phrase.opener in (":", *LINKING)  # 'Title: "Hi"'.
    keys = {word.key for word in (*phrase.words, *(at.lead if is_led else ()))}
    part = Part(quote.text, at.type, True, phrase.aside, term.value_of_quote)
    if not at.type and not keys.isdisjoint(GRAMMAR["titles"]):
        _set_title(at, term, part)
    elif at.section.layout in OF_ITEMS and at.type != "button" and _is_an_item(at, term):
        at.section.samples.append(part)
    elif not at.type and not keys.isdisjoint(GRAMMAR["texts"]):
        part.type = "static"
        at.add(term, part)
    elif not at.type and _is_a_fact(term):
        at.add(term, Part(text_of(term.noun), value=quote.text))
    else:
        at.add(term, part)
    return True


def _set_title(at: Cursor, term: Term, part: Part) -> None:
    if at.section is not at.main and at.section.layout == "dialog":
        at.section.title = part.label
    elif not at.outline.is_titled:
        at.outline.title, at.outline.is_titled = part.label, True
    elif at.section.layout not in (*OF_ITEMS, *GROUPED):
        part.type = "heading"
        at.add(term, part)


def _is_an_item(at: Cursor, term: Term) -> bool:
    """In a list, a quote is one of its items, unless it names a column or a field of each."""
    section = at.section
    if section.samples:
        return True
    if term.noun and at.is_per_item:
        return False
    has_fields = any(not part.is_quoted for part in section.parts)
    is_listed = section.layout != "table" and not at.is_per_item
    return has_fields or is_listed or term.phrase.words[-1].is_number


def _is_a_fact(term: Term) -> bool:
    """True of 'Coach "414"', where the quote is a value and no label."""
    is_a_pair = bool(term.noun) and bool(term.rest) and term.rest[0].is_quote
    return is_a_pair and not (term.is_holder or term.verb or term.role)
