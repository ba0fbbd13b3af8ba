"""Chooses and describes the entries that a model or an agent is offered."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry, Kind
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._search.index import Hit
from eitherway.apps.compose._specs.builders import BUILDERS

PRE_SEARCH_LIMIT = 30

# Each kind has its own quota, so that blocks never crowd out pages.
_QUOTAS: dict[Kind, int] = {"page": 5, "panel": 12}
_QUOTAS["block"] = PRE_SEARCH_LIMIT - sum(_QUOTAS.values())
_GENERAL_PURPOSE = (
    "stack-page", "card-page", "aside-page", "dashboard-page", "sidebar-page",
    "form", "table", "list", "detail", "text-field",
    "submit-button", "text-section", "text-question", "date-field", "number-field",
    "checkbox-field", "choice-question", "person-fields", "action-pair", "notice", "search-box",
    "file-upload", "record-detail", "record-list", "data-table", "kpi-cards", "activity-feed",
    "feature-grid", "event-list", "comment-thread", "bar-chart", "contact-details", "task-list",
    "faq-list", "result-list",
)  # fmt: skip
MAX_LABELS = 6
_MAX_READY_MADE, _MIN_READY_MADE_SCORE = 6, 9  # A small model takes all that it is offered.


@lru_cache(maxsize=8)  # The prompt and the result of one call both need it.
def pre_search(intent: str, library: Library) -> list[Hit]:
    """Returns the entries that the request mentions, topped up with general-purpose ones."""
    hits = library.index.search(intent, _QUOTAS)
    remaining = Counter(_QUOTAS) - Counter(hit.entry.kind for hit in hits)
    found = {hit.entry.id for hit in hits}
    for entry in (library.entries[name] for name in _GENERAL_PURPOSE if name not in found):
        if remaining[entry.kind]:
            remaining[entry.kind] -= 1
            hits.append(Hit(entry, 0, ["useful anywhere"]))
    return hits


def ready_made(intent: str, library: Library) -> list[Entry]:
    """The few panels and blocks that the request mentions most."""
    hits = (hit for hit in pre_search(intent, library) if hit.entry.kind != "page")
    found = (hit.entry for hit in hits if hit.score >= _MIN_READY_MADE_SCORE)
    return [entry for entry in found if entry.id not in BUILDERS][:_MAX_READY_MADE]


def describe_entries(entries: Iterable[Entry]) -> str:
    lines: dict[str, list[str]] = {"page": [], "panel": [], "block": []}
    for entry in entries:
        if entry.kind == "page":
            slots = (
                f"{name} ({' or '.join(slot.accepts)}{', required' if slot.required else ''})"
                for name, slot in entry.slots.items()
            )
            details = f"Slots: {', '.join(slots)}"
        elif isinstance(entry, BuiltEntry):
            details = ""
        else:
            labels = list(labels_of(entry))[:MAX_LABELS]
            details = f"Labels: {', '.join(labels)}" if labels else ""
        lines[entry.kind].append(f"- {entry.id}: {entry.description} {details}".strip())
    return "\n".join(
        line for kind, items in lines.items() if items for line in (f"{kind.title()}s:", *items)
    )
