"""The searchable form of an entry: its names and words, as stems."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from eitherway.apps.compose._corpus.entries import Entry
from eitherway.apps.compose._corpus.markers import marker_names, visible_text
from eitherway.apps.compose._search.names import Name, names_of
from eitherway.apps.compose._search.words import STOP_WORDS, stems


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

    def knows(self, word: str) -> bool:
        return word in self.keywords or word in self.parts or word.isdecimal()


def profile_of(entry: Entry, entries: Mapping[str, Entry]) -> Profile:
    phrases = [stems(text) for part in _with_parts(entry, entries, set()) for text in _texts(part)]
    return Profile(
        names=names_of(entry),
        keywords=frozenset(stems(" ".join(entry.keywords))) - STOP_WORDS,
        parts=frozenset(word for phrase in phrases for word in phrase) - STOP_WORDS,
        phrases=phrases,
        any_subject=entry.any_subject,
        is_whole_screen=entry.kind == "composition",
    )


def _with_parts(entry: Entry, entries: Mapping[str, Entry], seen: set[str]) -> Iterator[Entry]:
    seen.add(entry.id)
    yield entry
    for part in entry.plan.chunks if entry.plan else marker_names(entry, "$fragment"):
        if part in entries and part not in seen:
            yield from _with_parts(entries[part], entries, seen)


def _texts(entry: Entry) -> Iterator[str]:
    yield from (entry.id, entry.description, *entry.keywords, *visible_text(entry))
    if entry.plan:
        placed = [placed for slot in entry.plan.slots.values() for placed in slot]
        yield from entry.plan.labels.values()
        yield from (text for placement in placed for text in placement.labels.values())
    else:
        yield from entry.names
