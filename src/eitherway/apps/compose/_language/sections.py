"""The outline of a request, and the nouns that ask for each kind of section and input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from eitherway.apps.compose._language.phrases import CONTAINERS, Word
from eitherway.apps.compose._language.words import ENGLISH

LAYOUTS = {w: layout for layout, words in ENGLISH["layouts"].items() for w in words.split()}
INPUTS = {w: kind for kind, words in ENGLISH["inputs"].items() for w in words.split()}
INPUTS |= {f"{word}{ending}": kind for word, kind in INPUTS.items() for ending in ("s", "es")}
# These nouns are labels themselves, and the other inputs' nouns only say how to draw one.
SELF_LABELLING = ("image", "file")
GROUPED = ("board", "tabs", "steps")
"""The layouts whose parts are groups, which have fields of their own."""
FORM_HINTS = frozenset(ENGLISH["hints"]["form"].split())


@dataclass
class Part:
    label: str
    type: str | None = None
    """The kind of input that the request named, if any."""
    is_quoted: bool = False
    aside: str = ""
    value: str = ""
    options: list[str] = field(default_factory=list)
    is_per_item: bool = False


@dataclass
class Section:
    layout: str | None = None
    title: str = ""
    noun: str = ""
    """The word that asked for the layout."""
    text: str = ""
    is_video: bool = False
    parts: list[Part] = field(default_factory=list)
    details: list[Part] = field(default_factory=list)
    """The fields of a board's card, or of the open tab or step."""


@dataclass
class Outline:
    head: str = ""
    """What is asked for, without its parts: "a volunteer form"."""
    title: str = ""
    subject: str = ""
    """What a layout holds: "parcels", in "a table of parcels"."""
    sections: list[Section] = field(default_factory=lambda: [Section()])
    """The first is the one that the head asks for."""
    unwanted: list[str] = field(default_factory=list)
    has_items: bool = False
    """Whether it speaks of many things of one kind."""
    asks_for_input: bool = False
    is_an_app: bool = False
    """Whether it asks for a whole app about its subject: "a UI for a seed library"."""
    is_remark: bool = False
    """Whether the head is a sentence or a question, and names no UI."""

    @property
    def parts(self) -> list[Part]:
        return [part for section in self.sections for part in (*section.parts, *section.details)]


def items_in(aside: str) -> list[str]:
    """Splits "Low, Medium or High; default Low" into its three items."""
    items = re.split(r",|/|\bor\b|\band\b", aside.partition(";")[0])
    return [text for item in items if (text := item.strip(" \"'\u201c\u201d"))]


def layout_word(noun: Sequence[Word]) -> Word | None:
    """The main noun is last, so "a survey results table" is a table."""
    own = [word for word in noun if word.key not in CONTAINERS and word.key != "bar"]
    if own and own[-1].key in LAYOUTS and own[-1].key != "tab":  # One tab is a screen.
        return own[-1]
    return next((word for word in own if word.key in ("tabbed", "kanban", "multi-step")), None)


def names_a_ui(noun: Sequence[Word]) -> bool:
    return bool(layout_word(noun)) or any(word.key in ("page", "screen") for word in noun[-2:])


def section_word(noun: Sequence[Word]) -> Word | None:
    """The noun is last in "a sales chart", and first in "columns Backlog, Doing and Done"."""
    if noun[-1].key in LAYOUTS or noun[-1].key == "columns":
        return noun[-1]
    return noun[0] if noun[0].key in ("columns", "tabs", "steps") else None


def input_word(noun: Sequence[Word]) -> Word | None:
    if noun[-1].key in INPUTS:
        return noun[-1]
    if len(noun) > 1 and noun[-1].key in ("component", "components") and noun[-2].key in INPUTS:
        return noun[-2]
    is_component = noun[0].key in INPUTS and noun[0].key not in ("action", "box", "link", "field")
    return noun[0] if is_component and INPUTS[noun[0].key] not in SELF_LABELLING else None
