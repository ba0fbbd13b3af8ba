"""Finds what a request spells out: its subject, its sections, and their fields and buttons.

The request is split into `phrases`. The `head` gives its subject. Each later phrase is then read
as a title, an option, a layout, an input or a plain part, whichever it is first.
"""

import re
from collections.abc import Sequence

from eitherway.apps.compose._language.cursor import Cursor, ends_a_run
from eitherway.apps.compose._language.head import from_the_head, read_head
from eitherway.apps.compose._language.inputs import read_input, read_option
from eitherway.apps.compose._language.layouts import read_layout
from eitherway.apps.compose._language.phrases import (
    CONTAINERS,
    GRAMMAR,
    INTRODUCERS,
    Phrase,
    sentences,
    text_of,
)
from eitherway.apps.compose._language.sections import (
    FORM_HINTS,
    INPUTS,
    LAYOUTS,
    Outline,
    input_word,
    section_word,
)

_HEADING = re.compile(r"\bh[12]\b")


def outline_of(text: str) -> Outline:
    """Reads a request that has no noise."""
    outline = Outline()
    if not (found := from_the_head(list(sentences(text)))):
        return outline
    (head, *rest), *later = found
    for phrases in ([*read_head(outline, head, rest), *rest], *later):
        _read_sentence(outline, phrases)
    verbs = (phrase.keys[0] for phrase in rest if phrase.keys[-1] not in INPUTS)
    outline.asks_for_input = not FORM_HINTS.isdisjoint([*head.keys, *verbs])
    outline.sections[0].is_video = "video" in text.lower()
    for section in outline.sections:  # "One button" is the one that is then labelled.
        if any(part.type == "button" and part.is_quoted for part in section.parts):
            section.parts[:] = [part for part in section.parts if part.label != "Button"]
    return outline


def _read_sentence(outline: Outline, phrases: Sequence[Phrase]) -> None:
    at = Cursor(outline, phrases)
    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        at.quote_follows = bool(following and following.words[0].is_quote)
        if phrase.is_negated:
            outline.unwanted += [text_of(noun) for noun in phrase.nouns()[:2]]
            continue
        _end_lists(at, phrase)
        if not (_read_announced(at, phrase) or read_option(at, phrase) or _read_noun(at, phrase)):
            _read_plain(at, phrase)


def _end_lists(at: Cursor, phrase: Phrase) -> None:
    """Ends what the phrases before this one began, where its first words start something new."""
    first, opener = phrase.keys[0], phrase.opener
    if not GRAMMAR["each"].isdisjoint(phrase.keys) or (not opener and first in ("cards", "tiles")):
        at.is_per_item = at.outline.has_items = True
    if opener in INTRODUCERS or (opener == "and" and not ends_a_run(phrase)):
        at.run = []
    is_next_bullet = phrase.starts_a_line and opener != ":" and at.options_of
    if first in ("a", "an") or opener == "with" or is_next_bullet:
        at.type = at.options_of = None
        if opener not in INTRODUCERS and not at.is_per_item:
            at.section = at.main


def _read_announced(at: Cursor, phrase: Phrase) -> bool:
    """Reads a title or a paragraph, or a quote whose role the phrase before it gave."""
    role, at.announced = _role_of(phrase) or at.announced, None
    if not (role and phrase.quote):
        at.announced = None if phrase.opener else role
        return bool(at.announced) and len(phrase.words) <= 2
    if role == "title":
        at.outline.title = phrase.quote
    elif role == "paragraph":
        at.section.text = phrase.quote
    else:
        at.add(phrase, phrase.quote, role)
    return True


def _role_of(phrase: Phrase) -> str | None:
    keys = phrase.keys
    if any(key in LAYOUTS or key in INPUTS for key in keys):
        return None
    if not GRAMMAR["titles"].isdisjoint(keys) or _HEADING.search(phrase.aside):
        return "title"
    is_a_sentence = (phrase.quote or "").endswith(".")
    if is_a_sentence or (keys[-1] in ("text", "message") and not phrase.opener):
        return "paragraph"
    return "button" if "submit" in keys and keys[-1] == "label" else None


def _read_noun(at: Cursor, phrase: Phrase) -> bool:
    """Reads a phrase that has the noun of an input or a layout."""
    nouns = phrase.nouns()
    for noun in nouns:
        if word := input_word(noun):
            is_asked_for = bool(phrase.quote) or not phrase.is_clause or noun is nouns[-1]
            if is_asked_for:
                read_input(at, phrase, noun, word)
            return is_asked_for
    for noun in nouns:
        if word := section_word(noun):
            return read_layout(at, phrase, noun, word)
    return False


def _read_plain(at: Cursor, phrase: Phrase) -> None:
    if phrase.quote and _is_a_fact(at, phrase):
        at.add(phrase, text_of(phrase.words[:1]), None).value = phrase.quote
    elif phrase.quote:
        at.is_listing = False
        at.add(phrase, phrase.quote, at.type)
    elif at.is_listing and phrase.opener and phrase.keys[0] in GRAMMAR["questions"]:
        at.add_words(phrase, phrase.words, None)  # "Date, how long, what I ate."
    elif phrase.is_clause:
        at.type = at.options_of = None
        # A list can begin inside a remark: "he should see the car, the fault and the parts".
        last = phrase.nouns()[-1] if phrase.nouns() else []
        if (
            at.is_listing
            and not phrase.opener
            and 0 < len(last) <= 2
            and last[-1] is phrase.words[-1]
        ):
            at.add_words(phrase, last, None)
    elif phrase.keys[0] in GRAMMAR["manner"] and phrase.starts_with_verb:
        at.is_listing = False
    else:
        goes_on = phrase.keys[0] in ("a", "an", "the") and phrase.opener in (",", "and")
        at.is_listing |= phrase.opener in INTRODUCERS or phrase.starts_with_verb
        at.is_listing |= goes_on and bool(at.section.parts)
        is_an_amount = phrase.words[0].is_number and len(phrase.words) <= 2
        if at.is_listing and not (is_an_amount or _has_its_labels(at)):
            at.add_words(phrase, phrase.label(), at.type)


def _is_a_fact(at: Cursor, phrase: Phrase) -> bool:
    """True of 'Coach "414"', where the quote is a value and no label."""
    is_a_pair = len(phrase.words) == 2 and phrase.words[1].is_quote and not at.quote_follows
    is_named = is_a_pair and bool(phrase.nouns()) and phrase.keys[0] not in CONTAINERS
    return is_named and at.section.layout in (None, "detail") and not at.type


def _has_its_labels(at: Cursor) -> bool:
    """Once a section's labels are quoted, or a table's are listed, loose words only describe it."""
    layout = at.section.layout
    if at.is_per_item and layout != "form":
        return False
    quoted = sum(part.is_quoted and part.type != "button" for part in at.section.parts)
    return quoted > 1 or (layout in ("table", "list", "cards") and at.earlier_parts > 1)
