"""Where in the outline a sentence has got to, and how a part is added there."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from eitherway.apps.compose._language.phrases import (
    CONTAINERS,
    GRAMMAR,
    INTRODUCERS,
    Phrase,
    Word,
    text_of,
)
from eitherway.apps.compose._language.sections import GROUPED, INPUTS, Outline, Part
from eitherway.apps.compose._language.words import STOP_WORDS

_MAX_LABEL_WORDS, _MAX_QUOTED_LABEL_WORDS = 5, 7


class Cursor:
    """The state of one sentence. What a phrase sets here holds for the phrases after it."""

    def __init__(self, outline: Outline, phrases: Sequence[Phrase]) -> None:
        self.outline = outline
        self.main = self.section = outline.sections[0]
        self.has_quotes = any(phrase.quote for phrase in phrases)
        self.is_listing = _is_a_list(phrases) and not self.has_quotes
        """Whether a bare noun counts as a part."""
        self.is_per_item = False
        self.quote_follows = False
        self.type: str | None = None
        """The type that a plural such as "Buttons:" gives to its list."""
        self.announced: str | None = None
        """What a quote in the next phrase is, after "Button:" or "Heading:"."""
        self.options_of: Part | None = None
        self.last: Part | None = None
        self.run: list[Part] = []
        """The parts of the list that is being read."""
        self._earlier = {id(section): len(section.parts) for section in outline.sections}

    @property
    def earlier_parts(self) -> int:
        """How many parts the current section had before this sentence."""
        return self._earlier.get(id(self.section), 0)

    def add(self, phrase: Phrase, label: str, kind: str | None, *, is_group: bool = False) -> Part:
        """Adds a part to the current section, unless it has one of that name."""
        # A slider's range need not be in brackets: "from 5 to 60".
        aside = phrase.aside or (text_of(phrase.words) if kind == "slider" else "")
        value = "" if kind == "slider" else _value_after(label, phrase, kind)
        part = Part(label, kind, label == phrase.quote, aside, value, is_per_item=self.is_per_item)
        section = self.section
        if len(label.split()) > _MAX_QUOTED_LABEL_WORDS and kind is None:
            section.text = section.text or label
            return part
        if section.layout in GROUPED and part.is_quoted and not kind:
            is_group |= not GRAMMAR["groups"].isdisjoint(phrase.keys)
            is_first = phrase.opener == ":" and not self.run
            if is_first and not any(other.is_quoted for other in section.parts):
                section.parts.clear()  # What stood before the colon only led up to these.
        parts = (
            section.parts if is_group or not self._is_a_detail(phrase, kind) else section.details
        )
        if label.casefold() not in (other.label.casefold() for other in section.parts + parts):
            parts.append(part)
            self.run.append(part)
            self.last = part
        return part

    def add_words(self, phrase: Phrase, words: list[Word], kind: str | None) -> None:
        """Adds a part whose label was not quoted, unless the words name nothing to show."""
        # A price ends a label, and a number is part of one, as in "lab 2".
        named = [*words[:1], *takewhile(lambda word: word.text[0].isalnum(), words[1:])]
        if not 0 < len(named) <= _MAX_LABEL_WORDS:
            return
        is_the_item = self.is_per_item and named[0].key in GRAMMAR["items"]
        is_sample_data = named[-1].key == "rows" or "sample" in phrase.keys[1:]
        is_listed_alone = len(phrase.words) == 1 and phrase.opener in (",", ":")
        is_vague = all(word.key in CONTAINERS or word.is_number for word in named)
        is_vague &= self.has_quotes or not is_listed_alone
        if not (is_the_item or is_sample_data or is_vague):
            self.add(phrase, text_of(named), kind)

    def _is_a_detail(self, phrase: Phrase, kind: str | None) -> bool:
        """Once a board's columns or a wizard's steps are named, what follows goes inside them."""
        if self.section.layout not in GROUPED or not self.section.parts or kind == "button":
            return False
        starts_anew = self.last is None or phrase.opener in INTRODUCERS
        return bool(starts_anew or self.is_per_item or kind or self.section.details)


def ends_a_run(phrase: Phrase) -> bool:
    """Whether its last noun is for the parts before it too: "cancel and delete buttons"."""
    first, last = phrase.words[0], phrase.words[-1]
    is_a_role = last.is_plural and last.key in (*INPUTS, "tabs", "columns", "steps")
    return is_a_role and first is not last and first.key not in (*INPUTS, "a", "an")


def _is_a_list(phrases: Sequence[Phrase]) -> bool:
    bare = sum(bool(p.label()) and not (p.is_clause or p.is_negated or p.quote) for p in phrases)
    questions = sum(phrase.keys[0] in GRAMMAR["questions"] for phrase in phrases[1:])
    openers = [phrase.opener for phrase in phrases]
    is_joined = not {",", "/", "|"}.isdisjoint(openers) or openers.count("and") > 1
    return is_joined and bare + questions > 1


def _value_after(label: str, phrase: Phrase, kind: str | None) -> str:
    """Reads the 82% of '"Fill level" 82%'."""
    after = [*dropwhile(lambda word: word.text != label, phrase.words)][1:]
    is_value = after and (after[0].is_number or (after[0].text[0].isupper() and not kind))
    return text_of([*takewhile(lambda w: w.key not in STOP_WORDS, after)]) if is_value else ""
