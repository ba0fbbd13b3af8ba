"""Finds the head of a request, the phrase that says what is asked for, and reads its subject."""

from collections.abc import Sequence

from eitherway.apps.compose._language.phrases import (
    CONTAINERS,
    DETERMINERS,
    GRAMMAR,
    INTRODUCERS,
    Phrase,
    Word,
    sentences,
    text_of,
)
from eitherway.apps.compose._language.sections import (
    FORM_HINTS,
    INPUTS,
    LAYOUTS,
    Outline,
    layout_word,
    names_a_ui,
)
from eitherway.apps.compose._language.words import FILLER, STOP_WORDS, stem

_MAX_SENTENCES_BEFORE, _MAX_TITLE_WORDS = 2, 6


def from_the_head(found: list[list[Phrase]]) -> list[list[Phrase]]:
    """Drops the phrases before the head, which only introduce the request."""
    head = _find_head(found)
    for index, phrases in enumerate(found):
        for start, phrase in enumerate(phrases):
            if phrase is head:
                return [phrases[start:], *found[index + 1 :]]
            if phrase.quote and not (head and any(map(names_a_ui, head.nouns()))):
                return [[Phrase("", words=[Word("Screen")]), *phrases[start:]], *found[index + 1 :]]
    return []


def read_head(outline: Outline, head: Phrase, rest: Sequence[Phrase]) -> list[Phrase]:
    """Sets the subject and the layout. Returns the parts that the head itself runs into."""
    nouns, main = head.nouns(), outline.sections[0]
    noun = next(filter(names_a_ui, nouns), None) or max(nouns[:3], key=lambda n: len(n) > 1)
    after = head.after(noun)
    first_part = after.pop() if after and _starts_a_list(head, noun, after[-1], rest) else None
    if word := layout_word(noun):
        main.layout, main.noun = LAYOUTS[word.key], word.key
        if main.layout == "dialog" and noun[-1].key in ("page", "screen"):
            main.layout = "detail"
    is_command = head.keys[0] in FORM_HINTS and head.is_clause  # "Report a pothole."
    outline.is_remark = head.is_clause and not (names_a_ui(noun) or is_command)
    outline.head = text_of(head.words[: head.position(first_part)] if first_part else head.words)
    title = head.words if is_command else _title(outline, head, noun, after)
    outline.title = text_of(title[:_MAX_TITLE_WORDS])
    outline.has_items = title[-1].is_plural
    outline.is_an_app = not GRAMMAR["apps"].isdisjoint(head.keys) and "for" in head.keys
    outline.is_an_app |= noun[-1].key in GRAMMAR["apps"] - {"page", "screen"} and len(noun) > 1
    if word and after and head.before(after[0]) == "of":
        outline.subject = text_of(after[0])

    if head.quote and not GRAMMAR["titles"].isdisjoint(head.keys):
        outline.title = head.quote
    elif head.quote and rest and rest[0].quote and rest[0].opener not in INTRODUCERS:
        return [Phrase(":", words=[Word(head.quote, True)], aside=head.aside)]
    if "," in head.aside and not rest:
        return [Phrase(":", words=p.words) for phrases in sentences(head.aside) for p in phrases]
    return [Phrase(":", words=first_part)] if first_part else []


def _find_head(found: list[list[Phrase]]) -> Phrase | None:
    """It is the first phrase with content, unless that is a remark and a later one names a UI."""
    first: Phrase | None = None
    for phrases in found[: _MAX_SENTENCES_BEFORE + 1]:
        for phrase in phrases:
            is_wish = phrase.starts_with_verb or not GRAMMAR["wishes"].isdisjoint(phrase.keys[:3])
            if first and not (first.is_clause or is_wish):
                return first
            keys = {word.key for noun in phrase.nouns() for word in noun}
            if not first and phrase.quote and keys <= CONTAINERS | INPUTS.keys():
                return None  # The parts begin, and nothing was named.
            if phrase.is_negated or not keys:
                continue
            # After "Show the stock", "Add a chart" is a part.
            is_a_part = first and not first.is_clause and (first.starts_with_verb or phrase.quote)
            if any(map(names_a_ui, phrase.nouns())) and not is_a_part:
                return phrase
            if first and phrase.opener in INTRODUCERS and len(phrases) > 2:
                return first
            content = keys - CONTAINERS - GRAMMAR["verbs"]
            is_label = (
                phrase is phrases[0]
                and len(content) > 1
                and ":" in (p.opener for p in phrases[1:2])
            )
            if not first and (
                is_label or any(stem(key) not in FILLER | STOP_WORDS for key in content)
            ):
                first = phrase
    return first


def _starts_a_list(
    head: Phrase, noun: list[Word], last: list[Word], rest: Sequence[Phrase]
) -> bool:
    """True of "plots by section, row, price", and not of "a form for the club, name, age"."""
    if len(rest) < 2 or rest[0].opener not in (",", "/") or rest[0].is_clause:
        return False
    link = head.before(last)
    is_context = link in DETERMINERS or (link == "for" and noun[-1].key != "tabs")
    return not is_context and GRAMMAR["each"].isdisjoint(rest[0].keys)


def _title(outline: Outline, head: Phrase, noun: list[Word], after: list[list[Word]]) -> list[Word]:
    own = [word for word in noun if word.key not in CONTAINERS] or noun
    if len(own) > 1 and own[-1].key.endswith("ed") and noun[-1] is not head.words[-1]:
        return own[:-1]  # "Trails sorted by distance."
    if not all(word.key in (*LAYOUTS, *CONTAINERS, "bar") or word.is_number for word in own):
        is_about = "that" in head.keys[:-1] and noun[0].key in ("page", "screen")
        return head.words[head.keys.index("that") + 1 :] if is_about else own
    if after and head.before(after[0]) not in (
        "on",
        "at",
        "in",
    ):  # "A table of parcels", or "a form to report a fault".
        subject = (
            head.words[head.position(after[0]) :] if head.before(after[0]) == "to" else after[0]
        )
        outline.subject = text_of(subject)
        return subject
    return head.nouns()[0]  # "The cheeses as cards."
