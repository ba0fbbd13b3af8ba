"""Finds what a request spells out: its subject, its sections, and their fields and buttons."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from eitherway.apps.compose._language.phrases import (
    CONTAINERS,
    DETERMINERS,
    INTRODUCERS,
    PREPOSITIONS,
    Phrase,
    Word,
    sentences,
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
    layout_word,
    names_a_ui,
    section_word,
)
from eitherway.apps.compose._language.words import FILLER, STOP_WORDS, stem

_TITLE_WORDS = frozenset({"title", "titled", "heading", "headed", "headline", "called", "named"})
_OPTION_WORDS = frozenset({"options", "choices", "values"})
_EACH = frozenset({"each", "every"})
_GROUPED = ("board", "tabs", "steps")
"""The layouts whose parts are groups, which have fields of their own."""
_MAX_LABEL_WORDS, _MAX_QUOTED_LABEL_WORDS = 5, 7
_MIN_BARE_LIST = 2


def outline_of(text: str) -> Outline:
    """Reads a request that has no noise."""
    found = list(sentences(text))
    reader = _Reader()
    at, head = _find_head(found)
    for index, phrases in enumerate(found):
        if index == at and head:
            start = next(i for i, phrase in enumerate(phrases) if phrase is head)
            reader.read([*reader.read_head(head, phrases[start + 1 :]), *phrases[start + 1 :]])
        elif index > at:
            reader.read(phrases)
    reader.outline.sections[0].is_video = "video" in text.lower()
    return reader.outline


def _find_head(found: list[list[Phrase]]) -> tuple[int, Phrase | None]:
    """The head is the first phrase that names a kind of UI, unless parts are listed before it."""
    first: tuple[int, Phrase | None] = (0, None)
    for index, phrases in enumerate(found[:3]):
        for phrase in phrases:
            if first[1] and not (first[1].is_clause or phrase.starts_with_verb):
                return first
            keys = {word.key for noun in phrase.nouns() for word in noun}
            if phrase.is_negated or not keys:
                continue
            if any(map(names_a_ui, phrase.nouns())) and not (
                first[1] and _is_later(first[1], phrase)
            ):
                return index, phrase
            if first[1] and phrase.opener in INTRODUCERS and len(phrases) > 2:
                return first
            if not first[1] and any(stem(key) not in FILLER | STOP_WORDS for key in keys):
                first = index, phrase
    return first


def _is_later(head: Phrase, phrase: Phrase) -> bool:
    """Whether the phrase adds to a head that was asked for, as "Add a chart" does."""
    return not head.is_clause and (head.starts_with_verb or bool(phrase.quote))


class _Reader:
    """Puts each phrase in its place. A plural such as "Buttons:" holds until its list ends."""

    def __init__(self) -> None:
        self.outline = Outline()
        self._section = self._main = self.outline.sections[0]
        self._type: str | None = None
        self._options_of: Part | None = None
        self._is_listing = self._is_per_item = self._has_quotes = False
        self._next_quote: str | None = None
        """What a quote in the next phrase is, after "Button:" or "Heading:"."""
        self._run: list[Part] = []
        """The parts of the list that is being read."""

    def read_head(self, head: Phrase, rest: Sequence[Phrase]) -> list[Phrase]:
        """Takes the subject and the layout. Returns the first part, if the head runs into one."""
        nouns = head.nouns()
        noun = next(filter(names_a_ui, nouns), None) or max(nouns[:3], key=lambda n: len(n) > 1)
        after = nouns[nouns.index(noun) + 1 :]
        starts_a_list = bool(after) and len(rest) > 1 and rest[0].opener in (",", "/")
        if starts_a_list and not rest[0].is_clause:
            link = head.keys[_position(head, after[-1]) - 1]
            starts_a_list = link not in DETERMINERS and (link != "for" or noun[-1].key == "tabs")
            starts_a_list &= _EACH.isdisjoint(rest[0].keys)
        first_part = after.pop() if starts_a_list and not rest[0].is_clause else None
        if word := layout_word(noun):
            self._main.layout, self._main.noun = LAYOUTS[word.key], word.key
            if self._main.layout == "dialog" and noun[-1].key in ("page", "screen"):
                self._main.layout = "detail"
        own = [word for word in noun if word.key not in CONTAINERS] or noun
        if len(own) > 1 and own[-1].key.endswith("ed") and (after or first_part):
            own = own[:-1]  # "Trails sorted by distance."
        if head.keys[0] in FORM_HINTS and head.is_clause:
            own = head.words  # "Report a pothole."
        else:
            self.outline.is_remark = head.is_clause and not names_a_ui(noun)
        if after and all(word.key in (*LAYOUTS, *CONTAINERS, "bar") for word in own):
            is_purpose = head.keys[_position(head, after[0]) - 1] == "to"
            own = head.words[_position(head, after[0]) :] if is_purpose else after[0]
            self.outline.subject = _text(own)
        elif "that" in head.keys[:-1] and noun[0].key in ("page", "screen"):
            own = head.words[head.keys.index("that") + 1 :]  # "A page saying that it is done."
        self.outline.head = _text(
            head.words[: _position(head, first_part)] if first_part else head.words
        )
        self.outline.title = _sentence_case(_text(own[:6]))
        self.outline.has_items = bool(own) and _is_plural(own[-1].key)
        if head.quote and not _TITLE_WORDS.isdisjoint(head.keys):
            self.outline.title = head.quote
        elif head.quote and rest and rest[0].quote and rest[0].opener not in INTRODUCERS:
            return [Phrase(":", words=[Word(head.quote, True)], aside=head.aside)]
        if head.aside.count(",") and not rest:
            return [Phrase(":", words=p.words) for s in sentences(head.aside) for p in s]
        return [Phrase(":", words=first_part)] if first_part else []

    def read(self, phrases: Sequence[Phrase]) -> None:
        self._section, self._type, self._options_of = self._main, None, None
        self._is_per_item, self._next_quote, self._run = False, None, []
        self._has_quotes = any(phrase.quote for phrase in phrases)
        bare = [p for p in phrases if not (p.is_clause or p.is_negated or p.quote) and p.label()]
        commas = sum(phrase.opener in (",", "/", "|") for phrase in phrases)
        self._is_listing = len(bare) >= _MIN_BARE_LIST and commas > 0 and not self._has_quotes
        for phrase in phrases:
            if phrase.is_negated:
                self.outline.unwanted += [_text(noun) for noun in phrase.nouns()[:1]]
            else:
                self._read_phrase(phrase)

    def _read_phrase(self, phrase: Phrase) -> None:
        keys = phrase.keys
        if not _EACH.isdisjoint(keys):
            self._is_per_item = self.outline.has_items = True
        if phrase.opener in INTRODUCERS or (
            phrase.opener == "and" and not self._ends_a_run(phrase)
        ):
            self._run = []
        if keys[0] in ("a", "an") or phrase.opener == "with":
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
        elif phrase.quote:
            self._is_listing = False
            self._add(phrase, phrase.quote, self._type)
        elif phrase.is_clause:
            self._type = self._options_of = None
            if self._is_listing and nouns and phrase.opener == "":
                self._add_last_noun(phrase)
        else:
            is_introduced = phrase.opener in INTRODUCERS or phrase.starts_with_verb
            goes_on = (
                keys[0] in ("a", "an")
                and phrase.opener in (",", "and")
                and bool(self._section.parts)
            )
            self._is_listing |= is_introduced or goes_on
            # Where the labels are quoted, loose words only describe them.
            quoted = sum(part.is_quoted and part.type != "button" for part in self._section.parts)
            is_loose = quoted > 1 and not (self._is_per_item and self._section.layout != "form")
            if self._is_listing and not is_loose and not _is_amount(phrase):
                self._add_unquoted(phrase, phrase.label(), self._type)

    def _ends_a_run(self, phrase: Phrase) -> bool:
        """Whether it types the parts before it too: "cancel and delete buttons"."""
        last = phrase.keys[-1]
        return last in INPUTS and _is_plural(last) and phrase.keys[0] not in INPUTS

    def _read_announced(self, phrase: Phrase) -> bool:
        """Reads a title or a text, or a quote whose role the phrase before it gave."""
        keys, role, self._next_quote = phrase.keys, self._next_quote, None
        if not any(key in LAYOUTS or key in INPUTS for key in keys):
            if not _TITLE_WORDS.isdisjoint(keys):
                role = "title"
            elif keys[-1] in ("text", "message") and not phrase.opener:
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
        if said := [i for i, key in enumerate(phrase.keys) if key in _OPTION_WORDS]:
            last = self._section.parts[-1] if self._section.parts else None
            if last and last.type in ("choice", "multi_choice"):
                self._options_of = last
            elif self._section.layout == "dialog":
                self._type, self._is_listing = "button", True
            else:
                return False
            words = [*dropwhile(lambda w: w.key in ("are", "for", "of"), words[said[0] + 1 :])]
        elif not self._options_of:
            return False
        if label := phrase.quote or _text(words):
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
        elif word.key == "columns" and phrase.keys[0] in PREPOSITIONS | {"below", "both"}:
            return True
        elif word.key == "columns" and self._main.layout in ("cards", "list", "detail"):
            self._main.layout = (
                "table" if phrase.quote or len(phrase.words) == 1 else self._main.layout
            )
        known = next((s for s in self.outline.sections if s.layout == layout), None)
        title = _text(
            [w for w in noun[: noun.index(word)] if w.key not in ("bar", "line", "pie", "area")]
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
            self.outline.sections.append(section := Section(title=_sentence_case(title)))
        section.layout, section.noun = layout, section.noun or word.key
        self._section, self._type, self._is_listing = section, None, True
        following = [n for n in phrase.nouns() if _position(phrase, n) > _position(phrase, noun)]
        following = [noun[1:]] if word is not noun[-1] else following
        if names_parts and phrase.quote:
            self._add(phrase, phrase.quote, None, is_group=True)
        elif names_parts and following:
            self._add_unquoted(phrase, following[0], None)
        elif section is not self._main:
            subject = _sentence_case(_text(following[0])) if following else ""
            section.title = phrase.quote or section.title or subject
            if phrase.quote and following and "for" in phrase.keys:
                self._add_unquoted(phrase, following[-1], None)
        if names_parts and phrase.aside and not (phrase.quote or following):
            section.parts += [Part(_sentence_case(item)) for item in items_in(phrase.aside)]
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
        self._type = kind if _is_plural(word.key) and kind not in SELF_LABELLING else None
        self._is_listing |= bool(self._type) and not self._has_quotes
        if self._type and before and not phrase.quote:
            for part in self._run:
                part.type = part.type or kind
        following = [n for n in phrase.nouns() if _position(phrase, n) > _position(phrase, noun)]
        if kind == "text" and before and (hint := before[-1].key) in ("date", "number", "time"):
            kind = hint
        if phrase.quote:
            self._add(phrase, phrase.quote, kind)
        elif kind in SELF_LABELLING:
            self._add_unquoted(phrase, noun[: at + 1], kind)
        elif before and not (self._type and self._has_quotes):
            self._add_unquoted(phrase, before, kind)
        elif following or (noun[at + 1 :] and not self._type):
            self._is_listing |= bool(self._type)
            self._add_unquoted(phrase, noun[at + 1 :] or following[0], kind)
        elif phrase.keys[0] in ("a", "an") and len(phrase.words) > 2 and word is phrase.words[-1]:
            self._add_unquoted(phrase, phrase.words[1:-1], kind)  # "A support us button."
        elif self._has_quotes:
            self._next_quote = kind
        elif not self._type:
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
            self._add(phrase, _sentence_case(_text(named)), kind)

    def _add(self, phrase: Phrase, label: str, kind: str | None, is_group: bool = False) -> None:
        section = self._section
        if len(label.split()) > _MAX_QUOTED_LABEL_WORDS and kind is None:
            section.text = section.text or label
            return
        after = [*dropwhile(lambda word: word.text != label, phrase.words)][1:]
        is_value = after and (after[0].is_number or (after[0].text[0].isupper() and not kind))
        value = _text([*takewhile(lambda w: w.key not in STOP_WORDS, after)]) if is_value else ""
        part = Part(label, kind, label == phrase.quote, phrase.aside, value)
        part.is_per_item = self._is_per_item
        has_groups = section.layout in _GROUPED and bool(section.parts) and not is_group
        is_past_them = self._is_per_item or kind or phrase.opener in INTRODUCERS or section.details
        is_detail = has_groups and is_past_them
        parts = section.details if is_detail and kind != "button" else section.parts
        if label.casefold() not in (other.label.casefold() for other in section.parts + parts):
            parts.append(part)
            self._run.append(part)


def _is_amount(phrase: Phrase) -> bool:
    """Whether it only says how much sample data to show: "with 5 rows"."""
    return phrase.words[0].is_number and len(phrase.words) <= 2


def _position(phrase: Phrase, noun: Sequence[Word]) -> int:
    return next(index for index, word in enumerate(phrase.words) if word is noun[0])


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def _sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
