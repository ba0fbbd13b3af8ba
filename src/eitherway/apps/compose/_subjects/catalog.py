"""Reads the subjects, and finds the ones that a request speaks of.

Each table of the TOML files here is a subject, under its title:

    [Recipe]
    names = "recipe, dish"      # What a request calls it.
    vague = "meal"              # Names that give way to any other, as "tracker" does to "sleep".
    cues = "cook bake"          # Words that point to it, if two occur.
    detail = "Photo, Servings (4) | Save"
    table = "Ingredients: Ingredient (Flour, Eggs), Bought [checkbox]"
    shown = "detail table"      # By default all, but for a form that is not the first.

A layout's line is `Title: fields | buttons`. A field may have a `[type]`, and in round brackets its
value, its options or samples, or its range.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from eitherway.apps.compose._language.phrases import DETERMINERS
from eitherway.apps.compose._language.sections import LAYOUTS, Part, Section
from eitherway.apps.compose._language.words import (
    ANY_SUBJECT,
    ENGLISH,
    OWNERS,
    singular,
    stem,
    stems,
    tokens,
)

Name = tuple[str, ...]

_FIELD = re.compile(r"([^,\[(]+?)(?: \[(\w+)\])?(?: \(([^)]*)\))?(?:, |$)")
_BEFORE_A_VERB = ("i", "we", "they", "you", "he", "she")
_OF_ANY_SUBJECT = ANY_SUBJECT | OWNERS | {*map(stem, LAYOUTS)}
_IDLE = frozenset(f"{ENGLISH['grammar']['padding']} {ENGLISH['hints']['idle']}".split())
_MAX_NAME_WORDS = 3
_CUE_POINTS, _NAME_WORD_POINTS = 2, 3  # Two cues outweigh a name. A vague name is only a cue.


@dataclass(frozen=True, eq=False)
class Subject:
    title: str
    names: frozenset[Name]
    vague: frozenset[Name]
    cues: frozenset[str]
    lines: Mapping[str, str]
    """The line of each layout that it has."""
    shown: Sequence[str]

    def section(self, layout: str) -> Section:
        """Returns a new section each time, as a draft adds its own parts."""
        titled, _, buttons = self.lines[layout].partition(" | ")
        title, _, fields = titled.rpartition(": ")
        parts = [_part(*found.groups()) for found in _FIELD.finditer(fields)]
        parts += [Part(label, "button", is_quoted=True) for label in buttons.split(", ") if label]
        return Section(layout, title, parts=parts)

    @property
    def words(self) -> frozenset[str]:
        names = map(" ".join, self.names | self.vague)
        return self.cues.union(stems(" ".join([self.title, *names, *self.lines.values()])))


class Mention(NamedTuple):
    subject: Subject
    name: Name = ()
    end: int = 0
    is_vague: bool = False

    def covers(self, text: str) -> bool:
        """Whether the text is of just this subject. An accessibility statement is no bank's."""
        telling = (w for w in tokens(text) if w not in _IDLE and not w.endswith("ed"))
        known = self.subject.words | _OF_ANY_SUBJECT
        return len(self.name) > 1 or known.issuperset(stems(" ".join(telling)))


def named_in(noun: str) -> list[Mention]:
    """Returns the subjects of a noun phrase, best first. Its main noun is last."""
    return sorted(_mentions(noun), key=lambda one: (one.is_vague, -one.end, -len(one.name)))


def told_of(text: str) -> list[Mention]:
    """Returns the subjects that a text has words for, best first. One cue is not enough."""
    mentions = list(_mentions(text))
    # In "a parking permit", the first name only modifies the second.
    starts = {one.end - len(one.name) for one in mentions if not one.is_vague}
    points = Counter[Subject]()
    for one in {one.name: one for one in mentions if one.end not in starts}.values():
        points[one.subject] += _CUE_POINTS if one.is_vague else _NAME_WORD_POINTS * len(one.name)
    said = set(stems(text))
    points.update({subject: _CUE_POINTS * len(subject.cues & said) for subject in subjects()})
    return [Mention(subject) for subject, earned in points.most_common() if earned > _CUE_POINTS]


@cache
def subjects() -> list[Subject]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    tables = (tomllib.loads(file.read_text(encoding="utf-8")) for file in files)
    return [_subject(title, table) for file in tables for title, table in file.items()]


def _mentions(text: str) -> Iterator[Mention]:
    """A name in the plural stands only for the plural. One used as a verb is vague."""
    said, by_name = ["", *tokens(text), ""], _by_name()
    places = [index for index, word in enumerate(said) if word and word not in DETERMINERS]
    for last, end in enumerate(places):
        is_verb = said[end - 1] in _BEFORE_A_VERB or said[end + 1] in DETERMINERS
        for first in range(max(0, last + 1 - _MAX_NAME_WORDS), last + 1):
            name = tuple(said[index] for index in places[first : last + 1])
            if found := by_name.get(name) or by_name.get((*name[:-1], singular(name[-1]))):
                is_vague = found.is_vague or (is_verb and len(name) == 1)
                yield Mention(found.subject, name, last + 1, is_vague)
                break  # The longest name that ends here hides the others.


@cache
def _by_name() -> dict[Name, Mention]:
    return {
        name: Mention(subject, is_vague=name in subject.vague)
        for subject in subjects()
        for name in subject.names | subject.vague
    }


def _names(listed: str) -> frozenset[Name]:
    return frozenset(tuple(tokens(name)) for name in listed.split(", ") if name)


def _subject(title: str, table: Mapping[str, Any]) -> Subject:
    lines = {key: line for key, line in table.items() if key in LAYOUTS.values()}
    first, *others = lines
    usual = [first, *(layout for layout in others if layout != "form")]
    return Subject(
        title=title,
        names=_names(table.get("names", "")),
        vague=_names(table.get("vague", "")),
        cues=frozenset(stems(table.get("cues", ""))),
        lines=lines,
        shown=table.get("shown", "").split() or usual,
    )


def _part(label: str, kind: str | None, listed: str | None) -> Part:
    items = listed.split(", ") if listed else []
    if kind == "slider":
        return Part(label, kind, aside=listed or "")
    if len(items) == 1:
        return Part(label, kind, value=items[0])
    return Part(label, kind, options=items, is_per_item=kind == "button")


@cache
def _samples_by_label() -> dict[str, list[str]]:
    sections = (subject.section(layout) for subject in subjects() for layout in subject.lines)
    parts = [part for section in sections for part in section.parts if part.options]
    return {singular(part.label.lower()): part.options for part in reversed(parts)}


def samples_for(label: str) -> list[str]:
    """What some subject gives a field of this name."""
    return _samples_by_label().get(singular(label.lower()), [])
