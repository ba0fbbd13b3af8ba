"""Reads the subjects, and finds the ones that a request speaks of.

Each table of the TOML files here is a subject, under its title:

    [Recipe]
    names = "recipe, dish"      # What a request calls it.
    cues = "cook bake"          # Words that point to it, if two occur.
    detail = "Photo, Servings (4) | Save"
    table = "Ingredients: Ingredient (Flour, Eggs), Bought [checkbox]"
    shown = "detail table"      # By default all, but for a form that is not the first.
    is_vague = false            # True gives way to any other, as "tracker" does to "sleep".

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
from typing import Any

from eitherway.apps.compose._language.phrases import DETERMINERS
from eitherway.apps.compose._language.sections import LAYOUTS, Part, Section
from eitherway.apps.compose._language.words import singular, stems, tokens

Name = tuple[str, ...]

_FIELD = re.compile(r"([^,\[(]+?)(?: \[(\w+)\])?(?: \(([^)]*)\))?(?:, |$)")
_BEFORE_A_VERB = ("i", "we", "they", "you", "he", "she")
_MAX_NAME_WORDS = 3
_CUE_POINTS, _NAME_WORD_POINTS = 2, 3  # Two cues outweigh a name. A vague name is only a cue.


@dataclass(frozen=True, eq=False)
class Subject:
    title: str
    names: frozenset[Name]
    cues: frozenset[str]
    lines: Mapping[str, str]
    """The line of each layout that it has."""
    shown: Sequence[str]
    is_vague: bool

    def section(self, layout: str) -> Section:
        """Returns a new section each time, as a draft adds its own parts."""
        titled, _, buttons = self.lines[layout].partition(" | ")
        title, _, fields = titled.rpartition(": ")
        parts = [_part(*found.groups()) for found in _FIELD.finditer(fields)]
        parts += [Part(label, "button", is_quoted=True) for label in buttons.split(", ") if label]
        return Section(layout, title, parts=parts)


def named_in(noun: str) -> list[tuple[Subject, Name]]:
    """Returns the subjects of a noun phrase, best first. Its main noun is last."""
    ranked = sorted(_mentions(noun), key=lambda one: (one[2].is_vague, -one[0], -len(one[1])))
    return [(subject, name) for _, name, subject in ranked]


def told_of(text: str) -> list[Subject]:
    """Returns the subjects that a text has words for, best first. One cue is not enough."""
    points = Counter[Subject]()
    mentions = list(_mentions(text))
    starts = {end - len(name) for end, name, subject in mentions if not subject.is_vague}
    # In "a parking permit", the first name only modifies the second.
    for name, subject in dict.fromkeys(one[1:] for one in mentions if one[0] not in starts):
        points[subject] += _CUE_POINTS if subject.is_vague else _NAME_WORD_POINTS * len(name)
    said = set(stems(text))
    points.update({subject: _CUE_POINTS * len(subject.cues & said) for subject in subjects()})
    return [subject for subject, earned in points.most_common() if earned > _CUE_POINTS]


@cache
def subjects() -> list[Subject]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    tables = (tomllib.loads(file.read_text(encoding="utf-8")) for file in files)
    return [_subject(title, table) for file in tables for title, table in file.items()]


def _mentions(text: str) -> Iterator[tuple[int, Name, Subject]]:
    """Yields each name with where it ends. A name in the plural stands only for the plural."""
    said, by_name = tokens(text), _by_name()
    verbs = {i for i, word in enumerate(said) if i and said[i - 1] in _BEFORE_A_VERB}
    places = [index for index, word in enumerate(said) if word not in DETERMINERS]
    words = tuple(said[index] for index in places)
    for end in range(1, len(words) + 1):
        for start in range(max(0, end - _MAX_NAME_WORDS), end):
            name = words[start:end]
            if len(name) == 1 and places[start] in verbs:  # "I run a shop".
                continue
            if subject := by_name.get(name) or by_name.get((*name[:-1], singular(name[-1]))):
                yield end, name, subject


@cache
def _by_name() -> dict[Name, Subject]:
    return {name: subject for subject in subjects() for name in subject.names}


def _words(text: str) -> Name:
    return tuple(word for word in tokens(text) if word not in DETERMINERS)


def _subject(title: str, table: Mapping[str, Any]) -> Subject:
    lines = {key: line for key, line in table.items() if key in LAYOUTS.values()}
    first, *others = lines
    usual = [first, *(layout for layout in others if layout != "form")]
    return Subject(
        title=title,
        names=frozenset(map(_words, table["names"].split(", "))),
        cues=frozenset(stems(table.get("cues", ""))),
        lines=lines,
        shown=table.get("shown", "").split() or usual,
        is_vague=table.get("is_vague", False),
    )


def _part(label: str, kind: str | None, listed: str | None) -> Part:
    items = listed.split(", ") if listed else []
    if kind == "slider":
        return Part(label, kind, aside=listed or "")
    if len(items) == 1:
        return Part(label, kind, value=items[0])
    return Part(label, kind, options=items, is_per_item=kind == "button")
