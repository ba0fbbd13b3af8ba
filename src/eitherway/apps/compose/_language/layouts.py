"""Reads a phrase that names a layout: "a chart of signups", "columns for carrier and weight"."""

from eitherway.apps.compose._language.cursor import Cursor, ends_a_run
from eitherway.apps.compose._language.phrases import (
    GRAMMAR,
    INTRODUCERS,
    PREPOSITIONS,
    Phrase,
    Word,
    text_of,
)
from eitherway.apps.compose._language.sections import GROUPED, LAYOUTS, Part, Section, items_in


def read_layout(at: Cursor, phrase: Phrase, noun: list[Word], word: Word) -> bool:
    """Starts a section, or goes on with one. Returns False if the noun is only a field's name."""
    layout = LAYOUTS.get(word.key) or ("board" if at.section.layout == "board" else "table")
    if at.run and ends_a_run(phrase):
        _close_run(at, phrase, noun, layout)
        return True
    if _is_a_remark(at, phrase, noun, word, layout):
        return True
    if word.key in GRAMMAR["cards"] and (at.is_per_item or at.section.layout):
        at.is_per_item, layout = True, at.section.layout or "cards"
    elif _is_a_field(at, phrase, noun, word, layout):
        return False
    elif word.key == "columns" and phrase.keys[0] in PREPOSITIONS | GRAMMAR["manner"] | {"below"}:
        return True
    has_named_columns = word.key == "columns" and (phrase.quote or len(phrase.words) == 1)
    if has_named_columns and at.main.layout in ("cards", "list", "detail"):
        at.main.layout = "table"
    if section := _section_for(at, phrase, noun, word, layout):
        section.layout, section.noun = layout, section.noun or word.key
        at.section, at.type, at.is_listing = section, None, True
        _read_the_rest(at, phrase, noun, word)
    return True


def _is_a_remark(at: Cursor, phrase: Phrase, noun: list[Word], word: Word, layout: str) -> bool:
    """True of "in two columns", and of "the chart" once there is one."""
    if word.key == "columns":
        is_counted = phrase.keys[0] in GRAMMAR["counts"] and not (
            phrase.quote or phrase.after(noun)
        )
        return is_counted and at.section.layout not in ("board", "table")
    is_there = any(section.layout == layout for section in at.outline.sections)
    return is_there and phrase.before(noun) == "the" and not _names_its_parts(word, layout)


def _is_a_field(at: Cursor, phrase: Phrase, noun: list[Word], word: Word, layout: str) -> bool:
    is_listed = phrase.keys[0] not in ("a", "an") and phrase.opener not in ("", *INTRODUCERS)
    is_in_passing = noun != phrase.nouns()[0] and not phrase.quote and phrase.keys[-1] != word.key
    is_a_number_stepper = layout == "steps" and bool(phrase.quote) and not word.is_plural
    return (
        layout in ("detail", "player")
        or (is_listed and at.section.layout in ("form", "table"))
        or is_in_passing
        or is_a_number_stepper
    )


def _names_its_parts(word: Word, layout: str | None) -> bool:
    """What follows "tabs" or "columns" is the first of them. What follows "chart" is its title."""
    return word.is_plural or layout in GROUPED


def _section_for(
    at: Cursor, phrase: Phrase, noun: list[Word], word: Word, layout: str
) -> Section | None:
    title = text_of([w for w in noun[: noun.index(word)] if w.key not in GRAMMAR["chart_kinds"]])
    is_untitled = _names_its_parts(word, layout) or not title
    known = next((section for section in at.outline.sections if section.layout == layout), None)
    if known and (_names_its_parts(word, layout) or not (phrase.quote or title)):
        return known
    if is_untitled and not (at.main.layout or at.main.parts):
        return at.main
    is_talk = phrase.is_clause and not phrase.quote and noun != phrase.nouns()[-1]
    if is_talk or word.key == "numbers":
        return None
    at.outline.sections.append(Section(title=title))
    return at.outline.sections[-1]


def _read_the_rest(at: Cursor, phrase: Phrase, noun: list[Word], word: Word) -> None:
    section = at.section
    following = phrase.after(noun) if word is noun[-1] else [noun[1:]]
    names_parts = _names_its_parts(word, section.layout)
    if names_parts and phrase.quote:
        at.add(phrase, phrase.quote, None, is_group=True)
    elif names_parts and following:
        at.add_words(phrase, following[0], None)
    elif section is not at.main:
        section.title = phrase.quote or section.title or text_of(following[0] if following else ())
        if phrase.quote and following and "for" in phrase.keys:
            at.add_words(phrase, following[-1], None)
    if names_parts and not (phrase.quote or following):
        section.parts += [Part(text_of([Word(item)])) for item in items_in(phrase.aside)]


def _close_run(at: Cursor, phrase: Phrase, noun: list[Word], layout: str) -> None:
    """Reads the end of "Profile, Security and Billing tabs"."""
    at.section.parts[:] = [part for part in at.section.parts if part not in at.run]
    if at.section.parts and at.section.layout != layout:
        at.section = Section()
        at.outline.sections.append(at.section)
    at.section.layout, at.section.noun = layout, noun[-1].key
    at.section.parts += at.run
    if label := phrase.quote or text_of(noun[:-1]):
        at.add(phrase, label, None, is_group=True)
