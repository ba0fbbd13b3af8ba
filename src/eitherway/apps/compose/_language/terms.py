"""Reads one phrase by itself: its noun, and whether that is an input, a layout or a plain part.

    add a required   shift dropdown   for each day
    lead-in          noun             rest

The noun's role is "dropdown", its modifier is "shift", and its complement is "day".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile

from eitherway.apps.compose._language.nouns import (
    ARTICLES,
    BREAKS,
    CLAUSE_WORDS,
    noun_at,
    starts_with_other_verb,
    wish_length,
    without_padding,
    without_trailing,
)
from eitherway.apps.compose._language.phrases import (
    DETERMINERS,
    GRAMMAR,
    HOLDERS,
    PREPOSITIONS,
    Phrase,
    Word,
    sentences,
    text_of,
)
from eitherway.apps.compose._language.sections import INPUTS, LAYOUTS

_GROUPS = GRAMMAR["groups"]
_ROLES = frozenset({*INPUTS, *LAYOUTS, "columns", "steppers"})
_ENDS_A_COMPOUND = (DETERMINERS | CLAUSE_WORDS | _ROLES | {"as", ""}) - {"us", "me"}
_SELF_LABELLING = ("image", "file")
"""The nouns of these are labels themselves. Other inputs' nouns only say how to draw one."""
_MAX_LABEL_WORDS, _MAX_NOUN_WORDS, _MAX_COMPOUND_WORDS = 4, 5, 7


@dataclass(frozen=True, eq=False)
class Term:
    phrase: Phrase
    lead_in: Sequence[Word]
    noun: Sequence[Word]
    rest: Sequence[Word]
    verb: str
    """A verb that does not ask for its object, as in "freeze the first column"."""

    @cached_property
    def role(self) -> Word | None:
        """The word of the noun that names an input or a layout. The main noun is usually last."""
        own = without_trailing(self.noun, _only_holds)
        if len(own) > 1 and own[0].key in _GROUPS:  # "Tabs Video, Audio".
            return own[0]
        if own and own[-1].key in _ROLES:
            return next((word for word in own if word.key in ("filter", "kanban")), own[-1])
        return next((w for w, after in pairwise(own) if _is_role_before(w, after, own[0])), None)

    @property
    def layout(self) -> str | None:
        key = self.role.key if self.role else ""
        if key == "stepper" and not (self.phrase.leads or self.complement or self.has_article):
            return None  # A quantity stepper is an input.
        return "table" if key == "columns" else LAYOUTS.get(key)

    @cached_property
    def type(self) -> str | None:
        """The kind of input that it names."""
        if not self.role or self.layout:
            return None
        kind: str = INPUTS.get(self.role.key, "number")
        index = self.noun.index(self.role)
        before = self.noun[index - 1].key if index else ""
        if kind in ("text", "choice") and before in ("date", "time", "number"):
            return before
        return str(INPUTS.get(before, kind)) if kind == "text" else kind  # "A dropdown box".

    @cached_property
    def modifiers(self) -> Sequence[Word]:
        if not self.role:
            return self.noun
        words = self.noun[: self.noun.index(self.role)]
        if self.type in _SELF_LABELLING:
            return words if words and words[-1].key in INPUTS else [*words, self.role]
        inputs = () if self.type == "button" else INPUTS  # "An upload button".
        dropped = GRAMMAR["chart_kinds"] if self.layout else ("text", "as", *inputs)
        return without_trailing(words, lambda word: word.key in dropped)

    @cached_property
    def complement(self) -> Sequence[Word]:
        after = self.noun[self.noun.index(self.role) + 1 :] if self.role else []
        if after and not _only_holds(after[0]):
            return [] if after[0].is_number or after[0].is_participle else after
        if len(self.rest) < 2 or self.rest[0].key not in ("for", "of", "to", "per", "between"):
            return []
        words = without_padding(self.rest[1:])
        if self.rest[0].key != "to":
            return noun_at(words)
        action = dropwhile(lambda word: word.key == "allow", words)  # "To message the seller".
        return [*takewhile(lambda word: word.key not in PREPOSITIONS | CLAUSE_WORDS, action)]

    @cached_property
    def fact(self) -> tuple[str, str]:
        """Its label and its value, as a plain part: "Distance" and "10.4 km"."""
        words = [*self.noun, *self.rest]
        number = next((i for i, w in enumerate(words) if w.is_number and "-" not in w.text[1:]), -1)
        if number == 0 and len(self.noun) > 1:
            return text_of(self.noun[1:]), words[0].text
        if 0 < number <= len(self.noun) + 1 and words[number - 1].key != "line":
            value = takewhile(lambda word: word.key not in BREAKS - {"of"}, words[number:])
            return _label(self.noun[:number]), " ".join(word.text for word in value)
        # "Date of birth" and "assigned to" are labels whole.
        is_plain = all(word.key in PREPOSITIONS or word.key not in BREAKS for word in self.rest)
        is_complete = len(self.rest) > 1 or words[-1].key in ("in", "on", "by", "to")
        is_whole = is_plain and is_complete and len(words) <= _MAX_LABEL_WORDS
        return _label(words if is_whole else self.noun), ""

    @property
    def text(self) -> str:
        """All that it says, for the name of a tab or an option."""
        quote = self.phrase.quote
        return quote.text if quote else text_of(self.phrase.words)

    @property
    def value_of_quote(self) -> str:
        """The 82% of '"Fill level" 82%'."""
        after = [*dropwhile(lambda word: not word.is_quote, self.phrase.words)][1:]
        return text_of(noun_at(after)) if after and (after[0].is_number or after[0].is_name) else ""

    @property
    def has_article(self) -> bool:
        return any(word.key in ARTICLES for word in self.lead_in)

    @property
    def is_titled(self) -> bool:
        return not GRAMMAR["naming"].isdisjoint(self.phrase.keys)

    @property
    def is_each(self) -> bool:
        """Whether it speaks of every item: "each row has", "cards show"."""
        phrase = self.phrase
        is_the_items = len(phrase.words) == 1 and phrase.keys[0] in GRAMMAR["items"]
        is_subject = is_the_items and phrase.opener in ("", ":") and bool(phrase.leads)
        return is_subject or not GRAMMAR["each"].isdisjoint(phrase.keys)

    @property
    def is_holder(self) -> bool:
        """Whether its noun names nothing to show: "right rail", "a Card"."""
        return all(_only_holds(word) or word.key in GRAMMAR["blanks"] for word in self.noun)

    @property
    def is_remark(self) -> bool:
        """Whether it says how something behaves, and names no part: "mine is slow"."""
        rest = [word.key for word in self.rest]
        if not self.noun:
            is_a_label = self.phrase.opener and len(rest) == 2 and self.rest[0].is_name
            return not is_a_label or rest[0] in CLAUSE_WORDS  # "From name" is a field.
        is_clause = not (self.has_article or CLAUSE_WORDS.isdisjoint(rest[:2]))
        is_long = len(self.noun) > _MAX_NOUN_WORDS and not self.role
        return bool(self.verb) or is_clause or is_long or self._has_a_verb()

    def _has_a_verb(self) -> bool:
        """True of "the video fills the screen" and of "removal requires choosing a policy"."""
        if self.rest and self.rest[0].key not in BREAKS and self.rest[0].is_plural:
            return not self.rest[0].is_quote
        is_a_subject = not (self.phrase.opener or self.phrase.leads or self.lead_in or self.role)
        return is_a_subject and any(w.is_plural and not w.is_name for w in self.noun[1:-1])


def term_of(phrase: Phrase) -> Term:
    words = phrase.words[wish_length(phrase) :]
    has_verb = starts_with_other_verb(words, starts_a_sentence=not phrase.opener)
    verb = words[0].key if has_verb and words[0].key not in _ROLES else ""
    own = without_padding(words[bool(verb) :])
    noun = (
        own
        if _is_compound(own)
        else noun_at(own) or [w for w in own[:1] if w.key in GRAMMAR["padding"]]
    )
    rest = own[len(noun) :]
    if rest and rest[0].is_quote and (after := _role_after_quote(rest)):  # 'A "Book" button'.
        noun = after
    elif noun and len(rest) > 1 and rest[0].key == "as" and rest[-1].key in _ROLES:
        noun, rest = [*noun, rest[-1]], []  # "Pain level as a slider".
    return Term(phrase, phrase.words[: len(phrase.words) - len(own)], noun, rest, verb)


def terms_in(text: str) -> list[list[Term]]:
    """Returns each sentence's terms."""
    return [[term_of(phrase) for phrase in phrases] for phrases in sentences(text)]


def _role_after_quote(words: Sequence[Word]) -> list[Word]:
    noun = noun_at(words[1:3])
    return without_trailing(noun, lambda word: word.key not in INPUTS and word.key not in _GROUPS)


def _is_compound(words: Sequence[Word]) -> bool:
    """True of "add to cart button" and "notice of loss form", whose main noun is still last."""
    is_named = words[-1].key in INPUTS or words[-1].key == "form"
    is_unbroken = _ENDS_A_COMPOUND.isdisjoint(word.key for word in words[:-1])
    return is_named and is_unbroken and len(words) <= _MAX_COMPOUND_WORDS


def _is_role_before(word: Word, after: Word, first: Word) -> bool:
    """True of "slider 1-5", "buttons Approve" and "button disabled", but not of "Image URL"."""
    if word.key in LAYOUTS and word.key not in _GROUPS:
        return after.is_number
    is_a_label = word is first and word.is_name and after.is_name
    is_followed = after.is_name or after.is_number or after.is_participle
    return (word.key in INPUTS or word.key in _GROUPS) and is_followed and not is_a_label


def _only_holds(word: Word) -> bool:
    return word.key in HOLDERS and word.key not in _ROLES


def _label(words: Sequence[Word]) -> str:
    is_decorated = len(words) > 1 and (
        words[-1].key in GRAMMAR["decorations"] or words[-1].text == "Text"
    )
    return text_of(words[:-1] if is_decorated else words)
