"""The shipped corpus and what the user has harvested, with their indexes."""

import json
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path

from pydantic import BaseModel

from eitherway.apps.compose._corpus.entries import Entry, Spec, is_kept
from eitherway.apps.compose._search.index import Index
from eitherway.apps.compose._specs.builders import BUILDERS, built
from eitherway.apps.compose._storage import write_private
from eitherway.plugin import Problem, data_folder

SHIPPED = Path(__file__).parents[1] / "corpus"
_FORMAT = 3
"""2 added specs and kept requests, and 3 a spec on any chunk. A file takes the least it needs."""


class Harvested(BaseModel):
    format: int = 1
    folders: dict[str, list[Entry]] = {}
    """The entries, by source folder."""


class Library:
    def __init__(self, entries: Iterable[Entry]) -> None:
        builders = {name: built(name, Spec()) for name in BUILDERS}
        self.entries: Mapping[str, Entry] = builders | {entry.id: entry for entry in entries}

    @cached_property
    def index(self) -> Index:
        # Only the shipped screens, so that a harvest never changes another entry's score.
        screens = [entry for entry in shipped_entries().values() if entry.kind == "composition"]
        return Index(self.entries, screens)

    def screens_in(self, chunks: set[str]) -> list[Entry]:
        """The compositions whose main chunks are all among these. Kept ones prove nothing."""
        return [entry for main, entry in self._screens if main <= chunks]

    @cached_property
    def _screens(self) -> list[tuple[set[str], Entry]]:
        plans = ((e.plan, e) for e in self.entries.values() if e.plan and not is_kept(e))
        return [({p.chunk for p in x.slots.get("main") or x.placements}, e) for x, e in plans]


def current_library() -> Library:
    """Returns the library, reloaded if any process has harvested since the last call."""
    try:
        file = harvest_file()
        status = file.stat()
    except OSError:  # Nothing was harvested, or the data folder cannot be created.
        return _library(None, None)
    return _library(file, (status.st_ino, status.st_mtime_ns))


@cache
def shipped_entries() -> dict[str, Entry]:
    files = sorted(SHIPPED.glob("*/*.json"))
    entries = (Entry.model_validate_json(file.read_bytes()) for file in files)
    return {entry.id: entry for entry in entries}


def harvest_file() -> Path:
    return data_folder("compose") / "harvested.json"


def read_harvested(file: Path) -> Harvested:
    if not file.exists():
        return Harvested()
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > _FORMAT:
            raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
        return Harvested.model_validate(stored)
    except (ValueError, KeyError, TypeError):
        raise Problem(f"{file} is damaged. Remove it, and harvest your folders again.") from None


def write_harvested(file: Path, harvested: Harvested) -> None:
    entries = [entry for entries in harvested.folders.values() for entry in entries]
    with_specs = {p.chunk for e in entries if e.plan for p in e.plan.placements if p.spec}
    harvested.format = 2 if with_specs or any(entry.request for entry in entries) else 1
    if with_specs - BUILDERS.keys():
        harvested.format = 3
    write_private(file, harvested.model_dump_json(exclude_none=True))


@lru_cache(maxsize=2)
def _library(file: Path | None, _version: object) -> Library:
    folders = read_harvested(file).folders.values() if file else ()
    return Library(chain(shipped_entries().values(), *folders))
