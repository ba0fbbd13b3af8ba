"""Reads a request that tells of a need and names no screen.

    I groom dogs. Could owners put   their name, the breed   and whether it bites?

Most of a story's nouns are background, so only its longest list counts.
"""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise, takewhile

from eitherway.apps.compose._language.nouns import noun_at, without_padding
from eitherway.apps.compose._language.parts import question
from eitherway.apps.compose._language.phrases import DETERMINERS, GRAMMAR, Phrase, Word, text_of
from eitherway.apps.compose._language.sections import LAYOUTS, Outline, Part
from eitherway.apps.compose._language.terms import Term, term_of
from eitherway.apps.compose._language.words import FILLER, STOP_WORDS, stem, stems

_SEEING, _ENTERING, _QUESTIONS = GRAMMAR["seeing"], GRAMMAR["entering"], GRAMMAR["questions"]
_ASKING = GRAMMAR["verbs"] | GRAMMAR["wishes"] | _SEEING | _ENTERING
_HOPING = _ASKING | {"something", "page", "could", "can", "would", "maybe", "shows"}
_TALK = frozenset(stems("yes maybe enough anything"))
_LISTING = (":", "with", "show", "shows", "showing", "lists")
_PLAIN_LAYOUTS = ("form", "table", "list", "chart", "graph", "dashboard", "checklist", "kanban")
_MAX_ITEM_WORDS, _MAX_TOPIC_WORDS = 3, 3


def read_story(found: Sequence[Sequence[Term]]) -> Outline:
    """The outline has no title if the story asks for nothing, as with a question of fact."""
    outline = Outline()
    phrases = [term.phrase for terms in found for term in terms if not term.phrase.is_negated]
    words = [word for phrase in phrases for word in phrase.words]
    keys = [word.key for word in words]
    if _HOPING.isdisjoint([*keys, *(phrase.opener for phrase in phrases)]):
        return outline
    main = outline.sections[0]
    lists = [one for terms in found for one in _lists([term.phrase for term in terms])]
    verb, listed = max(reversed(lists), key=lambda one: len(one[1]), default=("", []))
    # "A rota for bins, bathroom and floors" lists items, and no fields.
    (main.samples if verb in ("for", "like") else main.parts).extend(listed)
    articled = (key for before, key in pairwise(keys) if before in ("a", "you"))
    main.noun = next((key for key in articled if key in _PLAIN_LAYOUTS), "")
    main.layout = LAYOUTS.get(main.noun)
    outline.asks_for_input = verb in _ENTERING
    outline.has_items = bool(main.samples) or not GRAMMAR["each"].isdisjoint(keys)
    outline.has_items |= any(
        part.label.startswith(("Who ", "Who's", "Which")) for part in main.parts
    )
    outline.title = text_of(_topic(words)) or "Overview"
    return outline


def _lists(phrases: Sequence[Phrase]) -> Iterator[tuple[str, list[Part]]]:
    """Yields each run of short items, with the verb that it follows."""
    for index, phrase in enumerate(phrases):
        verb, first = _first_item(phrase)
        if not first or phrase.is_negated:
            continue
        joined = takewhile(_is_joined, phrases[index + 1 :])
        parts = [first, *filter(None, takewhile(bool, (_item(one.words) for one in joined)))]
        # With no verb, only a sentence that starts with a list is one.
        if len(parts) > 1 and (verb or (index == 0 and len(parts) > 2 and not _is_told(phrase))):
            yield verb, parts


def _is_joined(phrase: Phrase) -> bool:
    return phrase.opener in (",", "and", "or", "/", "then", "plus") and not phrase.is_negated


def _is_told(phrase: Phrase) -> bool:
    return not GRAMMAR["persons"].isdisjoint(phrase.keys)


def _first_item(phrase: Phrase) -> tuple[str, Part | None]:
    """Returns the item that ends a phrase, and the verb before it: "I'd like to see who's in"."""
    for index, word in enumerate(phrase.words):
        if word.key in _SEEING | _ENTERING and (item := _item(phrase.words[index:])):
            return word.key, item
    return phrase.opener if phrase.opener in _LISTING else "", _item(phrase.words)


def _item(words: Sequence[Word]) -> Part | None:
    if len(words) > 1 and words[0].key in _SEEING | _ENTERING:  # "…and tell me the breed".
        words = [*dropwhile(lambda word: word.key in GRAMMAR["particles"], words[1:])]
    if not words:
        return None
    if len(words) > 1 and words[0].key.endswith("ly") and words[1].key in _QUESTIONS:
        words = words[1:]  # "Roughly how long".
    if words[0].key in _QUESTIONS:
        return question(words)
    term = term_of(Phrase(",", words=[*words]))
    is_a_command = any(word.key in _ASKING for word in (*term.lead_in, *term.noun[:1]))
    if term.verb or is_a_command or not 0 < len(term.noun) <= _MAX_ITEM_WORDS:
        return None
    if term.type or term.is_holder:  # "A done button", "a way to listen".
        named = (term.type and term.modifiers) or term.complement
        return Part(text_of(named), term.type) if named else None
    is_a_word_of_talk = len(words) == 1 and stem(words[0].key) in STOP_WORDS | _TALK
    return None if term.noun[0].is_number or is_a_word_of_talk else Part(term.fact[0])


def _topic(words: Sequence[Word]) -> Sequence[Word]:
    """The first thing that is spoken of with an article, and is no person."""
    for index, word in enumerate(words[:-1]):
        noun = noun_at(without_padding(words[index:])) if word.key in DETERMINERS else []
        is_telling = any(stem(one.key) not in FILLER | STOP_WORDS for one in noun)
        if is_telling and len(noun) <= _MAX_TOPIC_WORDS:
            return noun
    return ()
