"""The searchable form of an entry: its names and words, as stems."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from eitherway.apps.compose._a2ui.surface import INPUTS, objects_in
from eitherway.apps.compose._corpus.entries import Entry, Placement
from eitherway.apps.compose._corpus.markers import labels_of, marker_names, visible_text
from eitherway.apps.compose._language.words import STOP_WORDS, stems
from eitherway.apps.compose._search.names import Name, names_of
from eitherway.apps.compose._specs.builders import chunk_of

_LAYOUT_BY_COMPONENT = dict.fromkeys(INPUTS, "form") | {
    "Tabs": "tabs",
    "Modal": "dialog",
    "Video": "player",
    "AudioPlayer": "player",
}


@dataclass(frozen=True)
class Profile:
    names: Sequence[Name]
    keywords: frozenset[str]
    parts: frozenset[str]
    """The words in the entry's text and in its chunks."""
    phrases: Sequence[Sequence[str]]
    """The same words, grouped by label or keyword."""
    any_subject: bool
    is_whole_screen: bool
    own_words: frozenset[str]
    """The words of its id and of its chunks' names, as opposed to looser synonyms."""
    layouts: frozenset[str]
    """What its components can be called, such as `form` or `tabs`."""

    def knows(self, word: str) -> bool:
        return word in self.keywords or word in self.parts or word.isdecimal()


def profile_of(entry: Entry, entries: Mapping[str, Entry]) -> Profile:
    parts = list(_with_parts(entry, entries, set()))
    placed = entry.plan.placements if entry.plan else ()
    reworded = {one.chunk for one in placed if _is_all_reworded(one, entries)}
    phrases = [stems(text) for part in parts if part.id not in reworded for text in _texts(part)]
    return Profile(
        names=names_of(entry),
        keywords=frozenset(stems(" ".join(entry.keywords))) - STOP_WORDS,
        parts=frozenset(word for phrase in phrases for word in phrase) - STOP_WORDS,
        phrases=phrases,
        any_subject=entry.any_subject,
        is_whole_screen=entry.kind == "composition",
        own_words=frozenset(
            stems(" ".join([entry.id, *(n for part in parts[1:] for n in part.names)]))
        ),
        layouts=frozenset(layout for part in parts for layout in _layouts(part)),
    )


def _with_parts(entry: Entry, entries: Mapping[str, Entry], seen: set[str]) -> Iterator[Entry]:
    seen.add(entry.id)
    yield entry
    placed = entry.plan.placements if entry.plan else ()
    fragments = (entries.get(name) for name in marker_names(entry, "$fragment") if name not in seen)
    chunks = (chunk_of(one, entries) if one.spec else entries.get(one.chunk) for one in placed)
    for part in filter(None, (*chunks, *fragments)):
        yield from _with_parts(part, entries, seen)


def _is_all_reworded(placed: Placement, entries: Mapping[str, Entry]) -> bool:
    """Such a chunk keeps none of its own words, as with two buttons that were Save and Cancel."""
    chunk = entries.get(placed.chunk)
    if not chunk or placed.spec or chunk.data:
        return False
    replaced = {text for name, text in labels_of(chunk).items() if name in placed.labels}
    return replaced.issuperset(visible_text(chunk))


def _layouts(entry: Entry) -> Iterator[str]:
    for node in objects_in(entry.root):
        if layout := _LAYOUT_BY_COMPONENT.get(str(node.get("component"))):
            yield layout
        if "template" in node:
            yield from ("list", "table", "cards")


def _texts(entry: Entry) -> Iterator[str]:
    yield from (entry.id, entry.description, *entry.keywords, *visible_text(entry))
    if entry.plan:
        placed = entry.plan.placements
        yield from entry.plan.labels.values()
        yield from (text for placement in placed for text in placement.labels.values())
    else:
        yield from entry.names
