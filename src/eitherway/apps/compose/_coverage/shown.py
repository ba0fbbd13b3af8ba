"""The words that a screen shows, and whether they answer a phrase of its request."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from eitherway.apps.compose._a2ui.surface import INPUTS, Surface
from eitherway.apps.compose._a2ui.tree import Node, Tree
from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry
from eitherway.apps.compose._coverage.asked import Asked, asked_in, words_in
from eitherway.apps.compose._language.words import ENGLISH, FILLER, OWNERS, STOP_WORDS, stems

_STRUCTURES = {kind: stems(words) for kind, words in ENGLISH["coverage"]["structures"].items()}
_ONLY_DRAWN = frozenset(word for words in _STRUCTURES.values() for word in words)
_PRESSED = ("Button", "CheckBox", "ChoicePicker", "DateTimeInput", "Slider", "Tabs")
_MAX_LABEL_WORDS, _MAX_PICTURE_WORDS = 4, 2
_BAR = "\u2588"


class _Request(NamedTuple):
    """What the whole request says of each of its phrases."""

    subject: Asked | None
    is_a_form: bool
    lists_inputs: bool


class Shown:
    def __init__(
        self,
        surface: Surface | None,
        entries: Sequence[Entry] = (),
        *,
        is_stock: bool = False,
        name: str = "",
    ) -> None:
        """A kept screen's `name` answers for its subject, and for none of its parts."""
        self._subjects = asked_in(name)[:1] if name else ()
        nodes = [*_walk(Tree(surface).node())] if surface else []
        texts = dict.fromkeys(text for node in nodes for text in _texts(node))
        title = next((str(n["text"]) for n in nodes if n["variant"] in ("h1", "h2", "h3")), "")
        self._title = words_in(title)
        self._texts = [set(words_in(text)) for text in texts if text != title]
        typed = _words(node for node in nodes if node.kind == "TextField")
        self._only_typed = typed - _words(node for node in nodes if node.kind == "Text")
        self._controls = {"pressed": _words(_pressed(nodes, title))}
        self._controls["typed"] = self._controls["pressed"] | typed
        kinds = {node.kind for node in nodes} | {"Chart" for text in texts if _BAR in text}
        has_items = any(isinstance(node.component.get("children"), dict) for node in nodes)
        if kinds & INPUTS or ("Button" in kinds and not has_items):
            kinds.add("Input")
        self._drawn = {word for kind in kinds for word in _STRUCTURES.get(kind, ())}
        named = [entry for entry in entries if not isinstance(entry, BuiltEntry)]
        self._is_stock = is_stock
        self._names = _names(named)
        self._called = set(self._title).union(*self._names, *(one.words for one in self._subjects))
        self._names_of_parts = _names(entry for entry in named if not entry.plan)
        self._seen = self._controls["typed"].union(*self._texts)
        self._implied = self._seen.union(words_in(" ".join(map(_implied, nodes))))
        topics = " ".join(word for entry in named for word in (entry.description, *entry.keywords))
        self._topics = self._implied.union(words_in(topics), self._title, *self._names)
        labels = filter(_fits_a_label, self._texts)
        self._labelled = {*words_in(topics), *self._title[:2]}.union(*labels, *self._names)

    def lacks(self, parts: Sequence[Asked], *, is_a_form: bool) -> list[Asked]:
        # Beside a part that is only a box to type in, the others are inputs too.
        lists_inputs = any(one.is_listed and self._only_typed >= {*one.words} for one in parts)
        # A title starts with the screen's subject. A part that it only mentions is not there.
        start = {*[word for word in self._title if word not in FILLER][:1]}
        subject = next((one for one in parts if start <= {*one.words}), None)
        request = _Request(subject, is_a_form, lists_inputs)
        return [*{one.words: one for one in parts if not self._has(one, request)}.values()]

    def _has(self, asked: Asked, request: _Request) -> bool:
        words = set(asked.words)
        if asked.is_quoted:
            return self._is_the_title(asked, request) or any(words <= text for text in self._texts)
        is_trusted = self._is_trusted(asked)
        if not (is_trusted or _fits_a_label(words_in(asked.text)) or words <= self._labelled):
            return False  # It is a list with no commas, which a text that repeats it does not show.
        if self._is_a_chunk(asked, request):
            return True
        # A field that is only called "Map", or a title that says "popup", is neither.
        if not asked.can_be_drawn or words & _ONLY_DRAWN - self._drawn:
            return False
        words -= _ONLY_DRAWN | STOP_WORDS
        if asked.is_a_screen and not self._is_stock and words.isdisjoint(self._called):
            return not words
        if asked.is_listed:
            return self._has_part(asked, words, request)
        return is_trusted or words <= self._topics

    def _is_trusted(self, asked: Asked) -> bool:
        """That a stock screen is about the right thing is for the search to say."""
        is_its_subject = asked in self._subjects or (self._is_stock and not asked.is_of_a_part)
        return is_its_subject and not asked.is_listed

    def _is_the_title(self, asked: Asked, request: _Request) -> bool:
        words, title = set(asked.words), set(self._title)
        return words <= title if asked is request.subject else words == title

    def _is_a_chunk(self, asked: Asked, request: _Request) -> bool:
        """Whether it names the screen or one of its chunks. In a form, a lone word is a field."""
        words = set(asked.words)
        if request.is_a_form and len(words) == 1:
            return False
        is_a_part = asked.control or (request.lists_inputs and len(words) == 1)
        return any(words <= name for name in (self._names_of_parts if is_a_part else self._names))

    def _has_part(self, asked: Asked, words: set[str], request: _Request) -> bool:
        if asked.control and words - FILLER and words.isdisjoint(self._controls[asked.control]):
            return False
        needs_a_label = request.is_a_form or request.lists_inputs
        seen, last = self._seen if needs_a_label else self._implied, asked.words[-1]
        # A long title only repeats the request.
        in_title = set(self._title) - {last} if _fits_a_label(self._title) else ()
        if self._is_the_title(asked, request) or words <= seen.union(in_title):
            return True
        if not self._is_stock or request.is_a_form:
            return False
        # In "customer reviews" and "saved card", the last word is the part.
        idle = FILLER if asked.is_a_clause else frozenset() if request.lists_inputs else OWNERS
        is_described = last in seen and words <= seen.union(idle, *self._names_of_parts)
        return is_described or (asked.is_a_clause and (words - idle or words) <= self._topics)


def _fits_a_label(words: Iterable[str]) -> bool:
    return len(set(words) - STOP_WORDS) <= _MAX_LABEL_WORDS


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children():
        yield from _walk(child)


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
