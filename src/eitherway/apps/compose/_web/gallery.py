"""The screens that the playground offers to start from."""

from functools import lru_cache

from eitherway.apps.compose._a2ui.html import as_html
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry, Placement, Plan, is_kept
from eitherway.apps.compose._corpus.keeping import kept_screens
from eitherway.apps.compose._corpus.library import Library, shipped_entries
from eitherway.apps.compose._corpus.plans import stacked_plan
from eitherway.apps.compose._corpus.resolving import resolve

_MAX_HARVESTED = 24


def name_of(entry: Entry) -> str:
    return entry.description if is_kept(entry) else entry.id.replace("-", " ").capitalize()


def plan_of(entry: Entry) -> Plan:
    spec = entry.spec if isinstance(entry, BuiltEntry) else None
    return entry.plan or stacked_plan(name_of(entry), [Placement(chunk=entry.id, spec=spec)])


def tile(entry: Entry, library: Library, *, is_kept: bool = False) -> Json:
    html = as_html(resolve(plan_of(entry), library.entries), "Preview")
    return {"id": entry.id, "name": name_of(entry), "html": html, "is_kept": is_kept}


@lru_cache(maxsize=1)
def gallery(library: Library) -> dict[str, list[Json]]:
    entries, kept = library.entries.values(), kept_screens()
    screens = [entry for entry in entries if entry.plan]
    harvested = [e for e in screens if e.id not in shipped_entries() and e.id not in kept]
    groups: dict[str, list[Entry]] = {
        "Your screens": [*kept.values(), *harvested[-_MAX_HARVESTED:]],
        "Built with your own fields": [e for e in entries if isinstance(e, BuiltEntry)],
        "Ready-made screens": [e for e in screens if e.id in shipped_entries()],
    }
    return {
        title: [tile(entry, library, is_kept=entry.id in kept) for entry in found]
        for title, found in groups.items()
        if found
    }
