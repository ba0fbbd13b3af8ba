"""Finds the head of a request, the phrase that says what is asked for, and reads its subject."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from eitherway.apps.compose._language.nouns import ARTICLES, CLAUSE_WORDS, without_trailing
from eitherway.apps.compose._language.phrases import (
    DETERMINERS,
    GRAMMAR,
    HOLDERS,
    PREPOSITIONS,
    Phrase,
    Word,
    text_of,
)
from eitherway.apps.compose._language.sections import FORM_HINTS, LAYOUTS, Outline
from eitherway.apps.compose._language.terms import Term, term_of, terms_in
from eitherway.apps.compose._language.words import stem

Sentences = list[list[Term]]

UNTITLED = "Screen"
"""The title of a request that starts with its parts."""

_MAX_TITLE_WORDS, _MAX_PART_WORDS = 8, 4
_UNTITLED = term_of(Phrase("", words=[Word(UNTITLED)], leads="with"))
_ENDS_A_TITLE = CLAUSE_WORDS | GRAMMAR["relatives"] | GRAMMAR["naming"]
_LOOSE_ENDS = (PREPOSITIONS - {"in"}) | DETERMINERS | GRAMMAR["padding"] | GRAMMAR["screens"]
_LOOSE_ENDS |= GRAMMAR["widgets"] - {"player"}


def from_the_head(found: Sentences) -> Sentences | None:
    """Drops what only introduces the request. Returns None if it names nothing."""
    for index, terms in enumerate(found):
        for start, term in enumerate(terms):
            if term.phrase.is_negated or _is_a_courtesy(term):
                continue
            if _is_a_head(term):
                return [_with_compound_head(term, terms[start + 1 :]), *found[index + 1 :]]
            if term.phrase.quote or term.type:
                return [[_UNTITLED, *terms[start:]], *found[index + 1 :]]
    return None


def read_head(outline: Outline, head: Term, rest: Sequence[Term]) -> list[Term]:
    """Sets the title and the layout. Returns the parts that the head itself runs into."""
    main, phrase = outline.sections[0], head.phrase
    start = phrase.keys.index(head.verb) if head.verb else len(head.lead_in)  # "Report a fault".
    has_first_part = _starts_a_list(head, rest)
    end = head.rest[0] if has_first_part else phrase.quote
    words = [*takewhile(lambda word: word is not end, phrase.words[start:])]
    outline.head, outline.name = text_of(words), text_of(head.noun)
    outline.title = text_of(_title(head, words))
    is_a_view_of = head.is_holder and head.rest and head.rest[0].key == "of"
    shown = head.complement if is_a_view_of else head.noun
    outline.has_items = bool(shown) and shown[-1].is_plural
    gerunds = (stem(word.key) for word in head.complement[:1] if word.key.endswith("ing"))
    hints = {*phrase.keys, *gerunds}  # "A screen for submitting…"
    outline.asks_for_input = bool(head.verb) or not FORM_HINTS.isdisjoint(hints)
    main.layout, main.noun = _layout(head)
    if main.layout and not has_first_part and head.rest and head.rest[0].key == "of":
        outline.subject = text_of(head.complement)

    if phrase.quote and main.layout in ("tabs", "steps") and not head.is_titled:
        return [term_of(Phrase(":", words=[phrase.quote]))]
    if phrase.quote:
        outline.title, outline.is_titled = phrase.quote.text, True
    if "," in phrase.aside and not rest:
        return [term for terms in terms_in(f": {phrase.aside}") for term in terms]
    first_part = Phrase(":", words=[*head.rest[1:]], aside=phrase.aside)
    return [term_of(first_part)] if has_first_part else []


def _with_compound_head(head: Term, rest: Sequence[Term]) -> list[Term]:
    """Joins "a roles and permissions matrix", which its "and" has split."""
    second = rest[0] if rest and rest[0].phrase.opener == "and" and not rest[0].lead_in else None
    if not second or head.role or head.rest or _is_a_named_screen(head) or len(second.noun) < 2:
        return [head, *rest]
    if not (second.layout or _is_a_named_screen(second)):
        return [head, *rest]
    words = [*head.phrase.words, Word("&"), *second.phrase.words]
    return [term_of(replace(second.phrase, opener=head.phrase.opener, words=words)), *rest[1:]]


def _is_a_courtesy(term: Term) -> bool:
    return GRAMMAR["courtesies"].issuperset(term.phrase.keys)


def _is_a_named_screen(term: Term) -> bool:
    return len(term.noun) > 1 and term.noun[-1].key in GRAMMAR["screens"] and not term.is_holder


def _is_a_head(term: Term) -> bool:
    """False of 'a Card', 'a Button' and 'a Text "Hi"', which are parts of a screen with no name."""
    phrase = term.phrase
    if not term.noun:
        return False
    if term.type or term.noun[-1].key in GRAMMAR["texts"] - {"message", "state"}:
        return len(term.modifiers) > (term.type == "image") and not phrase.quote
    if phrase.quote and not (term.layout or term.is_titled or "for" in phrase.keys):
        return False
    if not term.is_holder:
        return True
    is_a_bare_card = term.layout == "detail" and not term.rest
    return not is_a_bare_card and bool(term.layout or term.complement or term.is_titled)


def _layout(head: Term) -> tuple[str | None, str]:
    """Returns the layout that the head asks for, and the noun that does so."""
    for word in head.noun:
        count, _, ending = word.key.rpartition("-")
        if ending in GRAMMAR["step_endings"] and count in (*GRAMMAR["counts"], "multi"):
            return "steps", "steps"
        if word.key in ("tabbed", "kanban"):
            return LAYOUTS[word.key], word.key
    if not (head.role and head.layout) or head.role.key == "tab":  # One tab is a screen.
        return None, ""
    is_a_page = head.layout == "dialog" and head.noun[-1].key in GRAMMAR["screens"]
    return "detail" if is_a_page else head.layout, head.role.key


def _starts_a_list(head: Term, rest: Sequence[Term]) -> bool:
    """True of "plots by section, row, price", but not of "a form for the club, name, age"."""
    has_short_object = 1 < len(head.rest) <= _MAX_PART_WORDS and head.rest[0].key in PREPOSITIONS
    if len(rest) < 2 or not has_short_object:
        return False
    is_listed = rest[0].phrase.opener in (",", "/") and not (rest[0].is_remark or rest[0].is_each)
    is_context = head.rest[1].key in DETERMINERS or head.rest[1].is_name
    takes_parts = head.rest[0].key != "for" or head.layout in ("figures", "filters")
    return is_listed and (head.layout == "tabs" or (takes_parts and not is_context))


def _title(head: Term, words: Sequence[Word]) -> Sequence[Word]:
    """A table "of parcels" is called "Parcels", and a "recipe page" is called "Recipe"."""
    if head.noun and head.noun[-1].key == "confirming" and len(head.rest) > 1:
        return head.rest[1:][:_MAX_TITLE_WORDS]  # "…that the order was cancelled".
    said = [*takewhile(lambda word: word.key not in _ENDS_A_TITLE, words)]
    after = [] if head.verb else said[len(head.noun) :]
    if after and all(word.key in (*LAYOUTS, *HOLDERS) for word in head.noun):
        said = [*dropwhile(lambda word: word.key in PREPOSITIONS | ARTICLES, after)] or said
    elif after and (after[0].is_participle or len(said) > _MAX_TITLE_WORDS):
        said = [*head.noun]  # "Trails sorted by distance".
    kept = without_trailing(said[:_MAX_TITLE_WORDS], lambda word: word.key in _LOOSE_ENDS)
    return kept or words[:_MAX_TITLE_WORDS]
