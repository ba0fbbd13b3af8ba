"""Finds what a request spells out: its subject, its sections, and their fields and buttons."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from eitherway.apps.compose._language.head import from_the_head, read_head
from eitherway.apps.compose._language.phrases import (
    CONTAINERS,
    GRAMMAR,
    INTRODUCERS,
    PREPOSITIONS,
    Phrase,
    Word,
    sentences,
    text_of,
)
from eitherway.apps.compose._language.sections import (
    FORM_HINTS,
    INPUTS,
    LAYOUTS,
    SELF_LABELLING,
    Outline,
    Part,
    Section,
    input_word,
    items_in,
    section_word,
)
from eitherway.apps.compose._language.words import STOP_WORDS

_TITLE_WORDS, _OPTION_WORDS, _EACH = GRAMMAR["titles"], GRAMMAR["options"], GRAMMAR["each"]
_HEADING = re.compile(r"\bh[12]\b")
_CHOICES = ("choice", "multi_choice")
_GROUPED = ("board", "tabs", "steps")
"""The layouts whose parts are groups, which have fields of their own."""
_MAX_LABEL_WORDS, _MAX_QUOTED_LABEL_WORDS = 5, 7
_MIN_BARE_LIST = 2


def outline_of(text: str) -> Outline:
    """Reads a request that has no noise."""
    outline = Outline()
    if found := from_the_head(list(sentences(text))):
        (head, *rest), *later = found
        reader = _Reader(outline)
        for phrases in ([*read_head(outline, head, rest), *rest], *later):
            reader.read(phrases)
        outline.asks_for_input = not FORM_HINTS.isdisjoint(
            [*head.keys, *(p.keys[0] for p in rest if p.keys[-1] not in INPUTS)]
        )
        for section in outline.sections:  # "One button" is the one that is then labelled.
            if any(part.type == "button" and part.is_quoted for part in section.parts):
                section.parts[:] = [part for part in section.parts if part.label != "Button"]
        outline.sections[0].is_video = "video" in text.lower()
    return outline


class _Reader:
    """Puts each phrase in its place. A plural such as "Buttons:" holds until its list ends."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._section = self._main = self.outline.sections[0]
        self._type: str | None = None
        self._options_of: Part | None = None
        self._is_listing = self._is_per_item = self._has_quotes = False
        self._next_quote: str | None = None
        """What a quote in the next phrase is, after "Button:" or "Heading:"."""
        self._quote_follows = False
        self._earlier: dict[int, int] = {}
        """How many parts each section had before this sentence."""
        self._last: Part | None = None
        """The latest part of this sentence."""
        self._run: list[Part] = []
        """The parts of the list that is being read."""

    def read(self, phrases: Sequence[Phrase]) -> None:
        self._section, self._type, self._options_of = self._main, None, None
        self._is_per_item, self._next_quote, self._last, self._run = False, None, None, []
        self._has_quotes = any(phrase.quote for phrase in phrases)
        bare = [p for p in phrases if not (p.is_clause or p.is_negated or p.quote) and p.label()]
        commas = sum(phrase.opener in (",", "/", "|") for phrase in phrases)
        is_a_list = commas > 0 or sum(phrase.opener == "and" for phrase in phrases) > 1
        questions = sum(phrase.keys[0] in GRAMMAR["questions"] for phrase in phrases[1:])
        self._is_listing = (
            len(bare) + questions >= _MIN_BARE_LIST and is_a_list and not self._has_quotes
        )
        self._earlier = {id(section): len(section.parts) for section in self.outline.sections}
        for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
            self._quote_follows = bool(following and following.words[0].is_quote)
            if phrase.is_negated:
                self.outline.unwanted += [text_of(noun) for noun in phrase.nouns()[:2]]
            else:
                self._read_phrase(phrase)

    def _read_phrase(self, phrase: Phrase) -> None:
        keys = phrase.keys
        if not _EACH.isdisjoint(keys) or (not phrase.opener and keys[0] in ("cards", "tiles")):
            self._is_per_item = self.outline.has_items = True
        if phrase.opener in INTRODUCERS or (
            phrase.opener == "and" and not self._ends_a_run(phrase)
        ):
            self._run = []
        is_next_bullet = phrase.starts_a_line and phrase.opener != ":" and self._options_of
        if keys[0] in ("a", "an") or phrase.opener == "with" or is_next_bullet:
            self._type = self._options_of = None
            if phrase.opener not in INTRODUCERS and not self._is_per_item:
                self._section = self._main
        if self._read_announced(phrase) or self._read_options(phrase):
            return
        nouns = phrase.nouns()
        typed = next((n for n in nouns if input_word(n)), None)
        section = next((n for n in nouns if section_word(n)), None)
        if section and not typed and self._open_section(phrase, section):
            return
        if typed and (phrase.quote or not phrase.is_clause or typed is nouns[-1]):
            self._read_input(phrase, typed)
        elif phrase.quote and self._is_a_value(phrase):
            self._add(phrase, text_of(phrase.words[:1]), None)
            self._section.parts[-1].value = phrase.quote
        elif phrase.quote:
            self._is_listing = False
            self._add(phrase, phrase.quote, self._type)
        elif self._is_listing and phrase.opener and keys[0] in GRAMMAR["questions"]:
            self._add_unquoted(phrase, phrase.words, None)  # "Date, how long, what I ate."
        elif phrase.is_clause:
            self._type = self._options_of = None
            if self._is_listing and nouns and phrase.opener == "":
                self._add_last_noun(phrase)
        else:
            if keys[0] in GRAMMAR["manner"] and phrase.starts_with_verb:
                self._is_listing = False
                return
            is_introduced = phrase.opener in INTRODUCERS or phrase.starts_with_verb
            goes_on = (
                keys[0] in ("a", "an", "the")
                and phrase.opener in (",", "and")
                and bool(self._section.parts)
            )
            self._is_listing |= is_introduced or goes_on
            # Where the labels are quoted, loose words only describe them.
            quoted = sum(part.is_quoted and part.type != "button" for part in self._section.parts)
            is_loose = quoted > 1 and not (self._is_per_item and self._section.layout != "form")
            if self._section.layout in ("table", "list", "cards") and not self._is_per_item:
                is_loose |= self._earlier.get(id(self._section), 0) > 1  # These are its rows.
            if self._is_listing and not is_loose and not _is_amount(phrase):
                self._add_unquoted(phrase, phrase.label(), self._type)

    def _is_a_value(self, phrase: Phrase) -> bool:
        """True of 'Passenger "Noor Haddad"', where the quote is no label."""
        is_a_pair = len(phrase.words) == 2 and phrase.words[1].is_quote and not self._quote_follows
        is_a_name = is_a_pair and phrase.nouns() and phrase.keys[0] not in CONTAINERS
        return bool(is_a_name) and self._section.layout in (None, "detail") and not self._type

    def _ends_a_run(self, phrase: Phrase) -> bool:
        """Whether it types the parts before it too: "cancel and delete buttons"."""
        last = phrase.words[-1]
        return (
            last.is_plural
            and last.key in (*INPUTS, "tabs", "columns", "steps")
            and len(phrase.words) > 1
            and phrase.keys[0] not in (*INPUTS, "a", "an")
        )

    def _read_announced(self, phrase: Phrase) -> bool:
        """Reads a title or a text, or a quote whose role the phrase before it gave."""
        keys, role, self._next_quote = phrase.keys, self._next_quote, None
        if not any(key in LAYOUTS or key in INPUTS for key in keys):
            if not _TITLE_WORDS.isdisjoint(keys) or _HEADING.search(phrase.aside):
                role = "title"
            elif (keys[-1] in ("text", "message") and not phrase.opener) or (
                phrase.quote and phrase.quote.endswith(".")
            ):
                role = "paragraph"
            elif "submit" in keys and keys[-1] == "label":
                role = "button"
        if not (role and phrase.quote):
            self._next_quote = role if not phrase.opener else None
            return bool(self._next_quote) and len(keys) <= 2
        if role == "title":
            self.outline.title = phrase.quote
        elif role == "paragraph":
            self._section.text = phrase.quote
        else:
            self._add(phrase, phrase.quote, role)
        return True

    def _read_options(self, phrase: Phrase) -> bool:
        """Reads "with options A, B and C" into the field before it, or into a dialog's buttons."""
        words = phrase.words
        last = self._last
        if (
            phrase.opener == ":"
            and last
            and last.type in _CHOICES
            and not (last.options or self._type or last.aside)
        ):
            self._options_of = last
        if self._options_of and any(map(input_word, phrase.nouns())):
            self._options_of = None
        if (
            phrase.opener in ("next", "with")
            and words[0].is_quote
            and last
            and last.type in _CHOICES
            and not self._type
        ):
            self._options_of = last  # '"How often?" as a choice of "Daily" or "Weekly"'.
        if said := [i for i, key in enumerate(phrase.keys) if key in _OPTION_WORDS]:
            if last and last.type in _CHOICES:
                self._options_of = last
            elif self._section.layout == "dialog" and "radio" not in phrase.keys:
                self._type, self._is_listing = "button", True
            elif self._has_quotes and "options" in phrase.keys and not self._is_per_item:
                named = [w for w in words[: said[0]][-1:] if w.key not in INPUTS and len(w.key) > 4]
                self._add(Phrase(phrase.opener), text_of(named) or "Choice", "choice")
                self._options_of = self._last
            else:
                return False
            words = [*dropwhile(lambda w: w.key in ("are", "for", "of"), words[said[0] + 1 :])]
        elif not self._options_of:
            return False
        if label := phrase.quote or text_of(words):
            if self._options_of:
                self._options_of.options.append(label)
            else:
                self._add(phrase, label, "button")
        return True

    def _open_section(self, phrase: Phrase, noun: list[Word]) -> bool:
        """Starts a section, or goes on with one. Returns False if the noun is only a field."""
        word, section = section_word(noun), self._section
        assert word
        layout = LAYOUTS.get(word.key) or ("board" if section.layout == "board" else "table")
        if self._run and self._ends_a_run(phrase):
            return self._close_run(phrase, noun, layout)
        is_counted = phrase.keys[0] in GRAMMAR["counts"] and not (
            phrase.quote or phrase.after(noun)
        )
        if (word.key == "columns" and is_counted and section.layout not in ("board", "table")) or (
            phrase.before(noun) == "the"
            and any(s.layout == layout for s in self.outline.sections)
            and layout not in _GROUPED
            and not word.is_plural
        ):
            return True  # It is about the layout, or about a section that is there.
        is_bare = phrase.keys[0] not in ("a", "an") and phrase.opener not in ("", *INTRODUCERS)
        if word.key in ("card", "cards", "tiles") and (self._is_per_item or section.layout):
            self._is_per_item = True
            layout = section.layout or "cards"
        elif (
            layout in ("detail", "player")
            or (is_bare and section.layout in ("form", "table"))
            or (noun != phrase.nouns()[0] and not phrase.quote and phrase.keys[-1] != word.key)
        ):
            return False
        elif phrase.quote and layout == "steps" and not word.key.endswith("s"):
            return False  # A stepper with a label is a number's input.
        elif word.key == "columns" and phrase.keys[0] in PREPOSITIONS | GRAMMAR["manner"] | {
            "below"
        }:
            return True
        elif word.key == "columns" and self._main.layout in ("cards", "list", "detail"):
            self._main.layout = (
                "table" if phrase.quote or len(phrase.words) == 1 else self._main.layout
            )
        known = next((s for s in self.outline.sections if s.layout == layout), None)
        title = text_of(
            [w for w in noun[: noun.index(word)] if w.key not in GRAMMAR["chart_kinds"]]
        )
        names_parts = word.key.endswith("s") or layout in _GROUPED
        if known and (names_parts or not (phrase.quote or title)):
            section = known
        elif not self._main.layout and not self._main.parts and (names_parts or not title):
            section = self._main
        elif (phrase.is_clause and not phrase.quote and noun != phrase.nouns()[-1]) or (
            layout == "figures" and word.key == "numbers"
        ):
            return True
        else:
            self.outline.sections.append(section := Section(title=title))
        section.layout, section.noun = layout, section.noun or word.key
        self._section, self._type, self._is_listing = section, None, True
        following = phrase.after(noun)
        following = [noun[1:]] if word is not noun[-1] else following
        if names_parts and phrase.quote:
            self._add(phrase, phrase.quote, None, is_group=True)
        elif names_parts and following:
            self._add_unquoted(phrase, following[0], None)
        elif section is not self._main:
            subject = text_of(following[0]) if following else ""
            section.title = phrase.quote or section.title or subject
            if phrase.quote and following and "for" in phrase.keys:
                self._add_unquoted(phrase, following[-1], None)
        if names_parts and phrase.aside and not (phrase.quote or following):
            section.parts += [Part(text_of([Word(item)])) for item in items_in(phrase.aside)]
        return True

    def _close_run(self, phrase: Phrase, noun: list[Word], layout: str) -> bool:
        """Reads the end of "Profile, Security and Billing tabs"."""
        run, source = self._run, self._section
        source.parts[:] = [part for part in source.parts if part not in run]
        if source.parts and source.layout != layout:
            self.outline.sections.append(source := Section())
        source.layout, source.noun, self._section = layout, noun[-1].key, source
        source.parts += run
        if label := phrase.quote or text_of(noun[:-1]):
            self._add(phrase, label, None, is_group=True)
        return True

    def _read_input(self, phrase: Phrase, noun: list[Word]) -> None:
        """Reads "a shift dropdown", "a switch for the pump" or "Buttons: …"."""
        word = input_word(noun)
        assert word
        kind = INPUTS[word.key]
        at = noun.index(word)
        before = [w for w in noun[:at] if w.key not in ("text", *INPUTS)]
        if kind == "text":  # "A dropdown box."
            kind = next((INPUTS[w.key] for w in noun[:at] if w.key in INPUTS), kind)
        if word.key in ("field", "fields", "input", "inputs") and self._main.layout != "form":
            self._main.layout = self._main.layout or "form"
        self._type = (
            kind
            if (word.is_plural or noun[-1].key == "components") and kind not in SELF_LABELLING
            else None
        )
        self._is_listing |= bool(self._type) and not self._has_quotes
        if self._type and before and not phrase.quote:
            for part in self._run:
                part.type = part.type or kind
        following = phrase.after(noun)
        if kind == "text" and before and (hint := before[-1].key) in ("date", "number", "time"):
            kind = hint
        if phrase.quote:
            self._add(phrase, phrase.quote, kind)
        elif phrase.keys[-3:-1] == ["as", "a"] and len(phrase.nouns()) > 1:
            self._add_unquoted(phrase, phrase.nouns()[0], kind)  # "Pain level as a slider."
        elif kind in SELF_LABELLING:
            self._add_unquoted(phrase, noun[: at + 1], kind)
        elif self._quote_follows and kind == "button":
            self._next_quote = kind  # 'One outlined button, "Order".'
        elif before and not (self._type and self._has_quotes):
            self._add_unquoted(phrase, before, kind)
        elif following or (noun[at + 1 :] and noun[at + 1].text[0].isupper()):
            self._is_listing |= bool(self._type)
            self._add_unquoted(phrase, following[0] if following else noun[at + 1 :], kind)
        elif phrase.keys[0] in ("a", "an") and len(phrase.words) > 2 and word is phrase.words[-1]:
            self._add_unquoted(phrase, phrase.words[1:-1], kind)  # "A support us button."
        elif self._has_quotes:
            self._next_quote = kind
        elif not self._type and word is noun[-1]:
            self._add_unquoted(phrase, [word], kind)

    def _add_last_noun(self, phrase: Phrase) -> None:
        """A list can begin inside a remark: "he should see the car, the fault and the parts"."""
        noun = phrase.nouns()[-1]
        if noun[-1] is phrase.words[-1] and len(noun) <= 2:
            self._add_unquoted(phrase, noun, None)

    def _add_unquoted(self, phrase: Phrase, words: list[Word], kind: str | None) -> None:
        # A price ends a label, and a number is part of one, as in "lab 2".
        named = [*words[:1], *takewhile(lambda w: w.text[0].isalnum(), words[1:])]
        if not named or len(named) > _MAX_LABEL_WORDS:
            return
        if self._is_per_item and named[0].key in ("card", "row", "tile", "item", "entry"):
            return
        is_listed_alone = (
            len(phrase.words) == 1 and phrase.opener in (",", ":") and not self._has_quotes
        )
        is_vague = all(word.key in CONTAINERS or word.is_number for word in named)
        if (
            (is_listed_alone or not is_vague)
            and named[-1].key != "rows"
            and "sample" not in phrase.keys[1:]
        ):
            self._add(phrase, text_of(named), kind)

    def _add(self, phrase: Phrase, label: str, kind: str | None, is_group: bool = False) -> None:
        section = self._section
        if len(label.split()) > _MAX_QUOTED_LABEL_WORDS and kind is None:
            section.text = section.text or label
            return
        after = [*dropwhile(lambda word: word.text != label, phrase.words)][1:]
        is_value = after and (after[0].is_number or (after[0].text[0].isupper() and not kind))
        value = text_of([*takewhile(lambda w: w.key not in STOP_WORDS, after)]) if is_value else ""
        # A slider's range need not be in brackets: "from 5 to 60".
        aside = phrase.aside or (text_of(phrase.words) if kind == "slider" else "")
        part = Part(label, kind, label == phrase.quote, aside, value if kind != "slider" else "")
        part.is_per_item = self._is_per_item
        if section.layout in _GROUPED and part.is_quoted and not kind:
            is_group |= not GRAMMAR["groups"].isdisjoint(phrase.keys)
            if (
                self._run == []
                and phrase.opener == ":"
                and not any(p.is_quoted for p in section.parts)
            ):
                section.parts.clear()  # What stood before the colon only led up to these.
        has_groups = section.layout in _GROUPED and bool(section.parts) and not is_group
        is_past_them = self._is_per_item or kind or phrase.opener in INTRODUCERS or section.details
        is_detail = has_groups and (is_past_them or self._last is None)
        parts = section.details if is_detail and kind != "button" else section.parts
        if label.casefold() not in (other.label.casefold() for other in section.parts + parts):
            parts.append(part)
            self._run.append(part)
            self._last = part


def _is_amount(phrase: Phrase) -> bool:
    """Whether it only says how much sample data to show: "with 5 rows"."""
    return phrase.words[0].is_number and len(phrase.words) <= 2
