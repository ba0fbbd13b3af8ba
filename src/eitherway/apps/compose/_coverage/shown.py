"""The words that a screen shows, and whether they answer a phrase of its request."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from eitherway.apps.compose._a2ui.surface import INPUTS, Surface
from eitherway.apps.compose._a2ui.tree import Node, Tree
from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry
from eitherway.apps.compose._coverage.asked import Asked
from eitherway.apps.compose._coverage.vocabulary import (
    BY_A_BUTTON,
    BY_A_FORM,
    FORMLESS,
    LAID_OUT,
    ONLY_DRAWN,
    STRUCTURES,
    words_in,
)
from eitherway.apps.compose._language.sections import LAYOUTS, OF_ITEMS
from eitherway.apps.compose._language.words import (
    ENGLISH,
    FILLER,
    OWNERS,
    SCREEN_WORDS,
    STOP_WORDS,
    stem,
    tokens,
)

_PRESSED = ("Button", "CheckBox", "ChoicePicker", "DateTimeInput", "Slider", "Tabs")
_MAX_TITLE_WORDS, _MAX_PICTURE_WORDS = 4, 2
_MIN_CODE_DIGITS, _MAX_OTHER_WORDS = 3, 6
_BAR = "\u2588"


class _Request(NamedTuple):
    """What the whole request says of each of its phrases."""

    is_a_form: bool
    lists_inputs: bool
    texts: list[set[str]]
    """The words of each text that is more than an echo of the request."""
    implied: set[str]
    subject: set[str]


class Shown:
    def __init__(
        self,
        surface: Surface | None,
        entries: Sequence[Entry] = (),
        *,
        is_stock: bool = False,
        is_a_draft: bool = False,
        name: str = "",
    ) -> None:
        """A stock screen that is no mere draft is trusted, since the search has judged it too.

        A kept screen's `name` answers for its subject, and for none of its parts.
        """
        nodes = [*_walk(Tree(surface).node())] if surface else []
        texts = dict.fromkeys(text for node in nodes for text in _texts(node))
        title = next((str(n["text"]) for n in nodes if n["variant"] in ("h1", "h2", "h3")), "")
        self._title = words_in(title)
        self._texts = [words_in(text) for text in texts if text != title]
        self._typed = typed = _words(node for node in nodes if node.kind == "TextField")
        self._only_typed = typed - _words(node for node in nodes if node.kind == "Text")
        self._takes_text = any(map(_takes_text, nodes))
        pressed = [*_pressed(nodes, title)]
        self._texts += [self._title] if any(title in _texts(node) for node in pressed) else []
        self._texts += [self._title] if typed >= {*self._title} else []
        self._controls = {"pressed": _words(pressed), "typed": _words(pressed) | typed}
        kinds = {node.kind for node in nodes} | {"Chart" for text in texts if _BAR in text}
        kinds |= {"CheckBox" for node in nodes if node["variant"] == "multipleSelection"}
        has_items = any(isinstance(node.component.get("children"), dict) for node in nodes)
        if kinds & INPUTS or ("Button" in kinds and not has_items):
            kinds.add("Input")
        self._drawn = {word for kind in kinds for word in STRUCTURES.get(kind, ())}
        self._lacking_layouts = {*OF_ITEMS} if not has_items else set()
        self._lacking_layouts |= set() if kinds & {"AudioPlayer", "Video"} else {"player"}
        named = [entry for entry in entries if not isinstance(entry, BuiltEntry)]
        self._is_stock, self._is_trusted = is_stock, is_stock and not is_a_draft
        self._names = _names(named)
        self._names_of_parts = _names(entry for entry in named if not entry.plan)
        self._nouns = _nouns(named)
        has_own_chart = "Chart" in kinds and not self._is_trusted  # A bar's `name` is not a name.
        self._implied = [] if has_own_chart else [words_in(_implied(node)) for node in nodes]
        self._headings = _words(node for node in nodes if _is_a_heading(node, title))
        topics = " ".join(word for entry in named for word in (entry.description, *entry.keywords))
        self._topics = {*words_in(f"{topics} {name}")}.union(
            self._title, *self._texts, *self._implied, *self._names
        )

    def lacks(self, phrases: Sequence[Asked], *, is_a_form: bool) -> list[Asked]:
        if self._is_trusted:  # The search has found no trace of anything else either.
            phrases = [one for one in phrases if one.is_plausible]
        parts = [one for one in phrases if one.is_part]
        # Beside a part that is only a box to type in, the others are inputs too.
        lists_inputs = any(self._only_typed >= {*one.words} for one in parts)
        texts = [{*text} for text in self._texts if not _runs_together(text, parts)]
        implied = {word for key in self._implied if not _runs_together(key, parts) for word in key}
        subject = {word for one in phrases if not one.is_part for word in one.words} - ONLY_DRAWN
        request = _Request(is_a_form, lists_inputs, texts, implied, subject)
        return [*{one.words: one for one in phrases if not self._has(one, request)}.values()]

    def _has(self, asked: Asked, request: _Request) -> bool:
        words = set(asked.words)
        if asked.kind == "value":
            return self._has_value(words, request)
        if not asked.is_part and not self._lets_people_do(asked.text):
            return False
        if not asked.is_part and self._is_trusted:
            return self._may_be_about(asked, request.subject)
        if self._is_a_chunk(asked, request):
            return True
        # A field that is only called "Map", or a title that says "popup", is neither.
        if not asked.can_be_drawn or words & ONLY_DRAWN - self._drawn:
            return False
        has = self._has_part if asked.is_part else self._has_subject
        return has(asked, words - ONLY_DRAWN, request)

    def _has_subject(self, asked: Asked, words: set[str], request: _Request) -> bool:
        if "photo" in words and "photo" not in request.implied.union(*request.texts):
            return False
        return words <= self._topics and _layout_of(asked) not in self._lacking_layouts

    def _has_value(self, words: set[str], request: _Request) -> bool:
        is_the_title = words <= {*self._title} and 2 * len(words) >= len(self._title)
        if is_the_title or words <= self._drawn:
            return True
        if not self._is_stock:
            return words <= set().union(*request.texts)
        # "Start free and upgrade later" is no plan called Free, but "Team" is in "Team plans".
        own = words.difference(*self._names_of_parts) or words
        return any(own <= text and len(text - own - STOP_WORDS) <= 1 for text in request.texts)

    def _may_be_about(self, asked: Asked, subject: set[str]) -> bool:
        """The search has judged a stock screen's subject, but may have read another noun."""
        *_, noun = "", *(word for word in tokens(asked.text) if word not in SCREEN_WORDS)
        # "A class schedule" has rows, but "reserve a table" need not.
        if stem(noun) not in FORMLESS and LAYOUTS.get(noun) in self._lacking_layouts:
            return False
        words = set(asked.words)
        codes = {word for word in words if word.isdigit() and len(word) >= _MIN_CODE_DIGITS}
        is_related = not subject or not subject.isdisjoint(self._topics)
        return is_related and words & ONLY_DRAWN <= self._drawn and codes <= self._topics

    def _lets_people_do(self, subject: str) -> bool:
        """Whether it can add, edit or cancel a thing, if that is what the subject says."""
        has_form = self._takes_text or not self._typed.isdisjoint(words_in(subject))
        has_form |= "form" in self._drawn and not self._is_stock
        if BY_A_FORM.search(subject) and not has_form:
            return False
        return {*words_in(" ".join(BY_A_BUTTON.findall(subject)))} <= self._controls["pressed"]

    def _is_a_chunk(self, asked: Asked, request: _Request) -> bool:
        """Whether it names the screen or one of its chunks. In a form, a lone word is a field."""
        words = set(asked.words)
        if request.is_a_form and len(words) == 1:
            return False
        if asked.kind == "part" and len(words) == 1 and self._nouns.isdisjoint(asked.head):
            return False  # "What it buys" is not in "thanks for buying".
        is_a_part = asked.control or (request.lists_inputs and len(words) == 1)
        return any(words <= name for name in (self._names_of_parts if is_a_part else self._names))

    def _has_part(self, asked: Asked, words: set[str], request: _Request) -> bool:
        if asked.control and words - FILLER and words.isdisjoint(self._controls[asked.control]):
            return False
        texts, last = request.texts, asked.words[-1]
        if not words <= self._controls["typed"]:  # A sentence may have any word in passing.
            texts = [text for text in texts if len(text - words) <= _MAX_OTHER_WORDS]
        if not (request.is_a_form or request.lists_inputs):  # An input needs a label.
            texts = [*texts, request.implied]
        # A short title says whose a part is, as in "Hive: queen". A long one repeats the request.
        is_short = len({*self._title} - STOP_WORDS) <= _MAX_TITLE_WORDS
        around = self._headings.union({*self._title} - {last} if is_short else ())
        # A "Return" button and a "Date" box are no return date.
        if not words or any(words - around <= text and words & text for text in texts):
            return True
        if not self._is_trusted or request.is_a_form:
            return False
        seen = set().union(*texts)
        # In "customer reviews" and "saved card", the last word is the part.
        idle = frozenset() if request.lists_inputs else OWNERS
        return last in seen and words <= seen.union(around, idle, *self._names_of_parts)


def _layout_of(subject: Asked) -> str | None:
    """A timetable has rows, and so has a log viewer, but not a table booking."""
    *others, last = subject.head or [""]
    nouns = (last, *(word for word in reversed(others) if word not in FORMLESS))
    return next(filter(None, map(LAID_OUT.get, nouns)), None)


def _runs_together(text: Sequence[str], parts: Sequence[Asked]) -> bool:
    """Whether a text is several parts in a row, as a box called "Host port user" is."""
    said = f" {' '.join(text)} "
    pairs = (words_in(f"{one.text} {other.text}") for one, other in pairwise(parts))
    return any(f" {' '.join(pair)} " in said for pair in pairs)


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children():
        yield from _walk(child)


def _takes_text(node: Node) -> bool:
    """A quantity or a search box does not make a screen a form."""
    is_for_text = node.kind == "TextField" and node["variant"] != "number"
    return is_for_text and "search" not in _words([node])


def _is_a_heading(node: Node, title: str) -> bool:
    """Whether it says what the texts under it are of."""
    is_large = str(node["variant"]).startswith("h") and node["text"] != title
    return is_large or node.kind in ("Tabs", "ChoicePicker")


def _pressed(nodes: Sequence[Node], title: str) -> Iterator[Node]:
    """The controls, but for a button that only opens the dialog whose title it repeats."""
    triggers = {node.component.get("trigger") for node in nodes}
    for node in (node for node in nodes if node.kind in _PRESSED):
        faces = [*_walk(node)] if node.kind == "Button" else [node]
        if not (node.component["id"] in triggers and any(one["text"] == title for one in faces)):
            yield from faces


def _names(entries: Iterable[Entry]) -> list[set[str]]:
    names = (name for entry in entries for name in (entry.id, *entry.names))
    return [set(words_in(name.replace("|", " "))) for name in names]


def _nouns(entries: Iterable[Entry]) -> set[str]:
    """The main nouns of their names."""
    names = (name for entry in entries for name in (entry.id.replace("-", " "), *entry.names))
    return {word for name in names for word in words_in(name.rpartition(" ")[2].replace("|", " "))}


def _words(nodes: Iterable[Node]) -> set[str]:
    return {word for node in nodes for text in _texts(node) for word in words_in(text)}


def _texts(node: Node) -> Iterator[str]:
    said: list[Any] = [node[name] for name in ("text", "label", "description", "value")]
    said += [node.resolve(one.get("label")) for one in node["options"] or ()]
    said += [node.resolve(one.get("title")) for one in node["tabs"] or ()]
    unseen = str(node.resolve((node["accessibility"] or {}).get("label", "")))
    said.append(unseen if len(unseen.split()) <= _MAX_PICTURE_WORDS else "photo")
    said += ["upload"] if node["name"] == "upload" else []
    return (text for text in said if isinstance(text, str))


def _implied(node: Node) -> str:
    """What a value with no label is: "12 Mar" is its item's `date`, and an icon may be a photo."""
    bound = node.component.get("text")
    if isinstance(bound, dict):
        return str(bound.get("path", "")).rpartition("/")[2]
    return str(ENGLISH["coverage"]["icons"].get(str(node["name"]), ""))
