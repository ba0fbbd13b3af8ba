"""The outline of a request, and the nouns that ask for each kind of section and input."""

import re
from dataclasses import dataclass, field

from eitherway.apps.compose._language.words import ENGLISH

LAYOUTS = {w: layout for layout, words in ENGLISH["layouts"].items() for w in words.split()}
INPUTS = {w: kind for kind, words in ENGLISH["inputs"].items() for w in words.split()}
INPUTS |= {f"{word}{ending}": kind for word, kind in INPUTS.items() for ending in ("s", "es")}
CHOICES = ("choice", "multi_choice")
OF_ITEMS = ("table", "list", "cards")
"""The layouts whose parts are the fields of one item."""
GROUPED = ("board", "tabs", "steps")
"""The layouts whose parts are groups, which have fields of their own."""
FORM_HINTS = frozenset(ENGLISH["hints"]["form"].split())


@dataclass(eq=False)
class Part:
    label: str
    type: str | None = None
    """The kind of input that the request named, if any."""
    is_quoted: bool = False
    aside: str = ""
    value: str = ""
    options: list[str] = field(default_factory=list)
    is_per_item: bool = False
    is_question: bool = False
    """Whether its label is a clause: "how long it took"."""


@dataclass(eq=False)
class Section:
    layout: str | None = None
    title: str = ""
    noun: str = ""
    """The word that asked for the layout."""
    parts: list[Part] = field(default_factory=list)
    details: list[Part] = field(default_factory=list)
    """The fields of a board's card, or of the open tab or step."""
    samples: list[Part] = field(default_factory=list)
    """The items that the request gives as data."""
    is_video: bool = False


@dataclass
class Outline:
    head: str = ""
    """What is asked for, without its parts: "a volunteer form"."""
    name: str = ""
    """The head's own noun phrase: "recipe card", in "a recipe card for pancakes"."""
    title: str = ""
    is_titled: bool = False
    """Whether the request gave the title in so many words."""
    subject: str = ""
    """What a layout holds: "parcels", in "a table of parcels"."""
    sections: list[Section] = field(default_factory=lambda: [Section()])
    """The first is the one that the head asks for."""
    unwanted: list[str] = field(default_factory=list)
    has_items: bool = False
    """Whether it speaks of many things of one kind."""
    asks_for_input: bool = False

    @property
    def parts(self) -> list[Part]:
        return [part for section in self.sections for part in (*section.parts, *section.details)]

    def include(self, section: Section) -> None:
        if section not in self.sections:
            self.sections.append(section)


def items_in(aside: str) -> list[str]:
    """Splits "Low, Medium or High; default Low" into its three items."""
    listed = aside.partition(";")[0]
    items = re.split(r",(?!\d{3})|\bor\b|\band\b" if "," in listed else r"/|\bor\b|\band\b", listed)
    return [text for item in items if (text := item.strip(" \"'\u201c\u201d"))]
