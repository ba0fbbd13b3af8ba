"""The model assembles a page from vetted chunks. Both chunk engines fall through to this."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema, create_model

import eitherway as ew
from eitherway.apps.compose._corpus.authoring import labels_of
from eitherway.apps.compose._corpus.entries import (
    MOST_IN_A_SLOT,
    Entry,
    Kind,
    Line,
    Placement,
    Plan,
)
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._engines.vetting import vetted_plan
from eitherway.apps.compose._search.index import Hit

DEADLINE = 30.0
PRE_SEARCH_LIMIT = 30

# Each kind has a share of its own, so that blocks never crowd out pages.
_SHARES: dict[Kind, int] = {"page": 5, "panel": 12}
_SHARES["block"] = PRE_SEARCH_LIMIT - sum(_SHARES.values())
_STAPLES = (
    *("stack-page", "card-page", "aside-page", "dashboard-page", "sidebar-page"),
    *("text-field", "submit-button", "text-section", "text-question", "date-field", "number-field"),
    *("checkbox-field", "choice-question", "person-fields", "action-pair", "notice", "search-box"),
    *("file-upload", "record-detail", "record-list", "data-table", "kpi-cards", "activity-feed"),
    *("feature-grid", "event-list", "comment-thread", "bar-chart", "contact-details", "task-list"),
    *("faq-list", "result-list"),
)
_MOST_LABELS = 6

Words = Annotated[Line, WithJsonSchema({"type": "string", "maxLength": 80})]


class Wording(BaseModel):
    name: Words
    text: Words


Labels = Annotated[list[Wording], Field(max_length=_MOST_LABELS)]


class Binding(BaseModel):
    slot: Line
    chunk: Line
    labels: Labels = []


class Assembly(BaseModel):
    page: Line
    title: Words = ""
    bindings: list[Binding]


def pre_search(intent: str, library: Library) -> list[Hit]:
    """What the request mentions, then what almost any UI can be built from."""
    hits = library.index.search(intent, _SHARES)
    left = Counter(_SHARES) - Counter(hit.entry.kind for hit in hits)
    found = {hit.entry.id for hit in hits}
    for entry in (library.entries[name] for name in _STAPLES if name not in found):
        if left[entry.kind]:
            left[entry.kind] -= 1
            hits.append(Hit(entry, 0, ["useful anywhere"]))
    return hits


async def synthesize(call: ew.Call) -> Plan:
    """The `llm` hook of a decision whose ruling has the library as its context."""
    library, intent = call.ruling.context, call.args["intent"]
    offered = [hit.entry for hit in pre_search(intent, library)]
    prompt = (
        f"Assemble a user interface from ready-made parts.\n\n{described(offered)}\n\n"
        "Pick one page and give it a title. Bind one to five chunks to its slots, each to a slot "
        "that takes its kind, and fill every required slot. Reword a chunk's labels where the "
        f"request needs other words, and leave the rest.\n\nRequest: {intent}"
    )
    pages = [entry for entry in offered if entry.kind == "page"]
    answer = _assembly_of(
        tuple(page.id for page in pages),
        tuple(dict.fromkeys(slot for page in pages for slot in page.slots)),
        tuple(entry.id for entry in offered if entry.kind != "page"),
    )
    plan: Plan = await call.ask(prompt, answer, accept=lambda given, _: _as_plan(given, library))
    return plan


def same_structure(ours: Plan, theirs: Plan) -> bool:
    """Labels are prose, and so are not compared."""
    return sorted(ours.chunks) == sorted(theirs.chunks)


def described(entries: Iterable[Entry]) -> str:
    lines: dict[str, list[str]] = {"page": [], "panel": [], "block": []}
    for entry in entries:
        if entry.kind == "page":
            slots = (
                f"{name} ({' or '.join(slot.accepts)}{', required' * slot.required})"
                for name, slot in entry.slots.items()
            )
            more = f"Slots: {', '.join(slots)}"
        else:
            labels = list(labels_of(entry))[:_MOST_LABELS]
            more = f"Labels: {', '.join(labels)}" if labels else ""
        lines[entry.kind].append(f"- {entry.id}: {entry.description} {more}".strip())
    return "\n".join(
        line for kind, own in lines.items() if own for line in (f"{kind.title()}s:", *own)
    )


def worded(labels: Iterable[Wording], chunk: Entry | None) -> dict[str, str]:
    """A blank, or a label that the chunk lacks, is no reason to lose the plan."""
    known = labels_of(chunk) if chunk else {}
    return {label.name: label.text for label in labels if label.text and label.name in known}


def one_of(names: Sequence[str]) -> Any:
    """A server that enforces schemas offers only these. The plan's check judges any other."""
    return Annotated[Line, WithJsonSchema({"type": "string", "enum": list(names)})]


def some_of(item: Any, most: int) -> Any:
    """A field for `create_model`."""
    return list[item], Field(min_length=1, max_length=most)


def _as_plan(assembly: Assembly, library: Library) -> Plan:
    slots: dict[str, tuple[Placement, ...]] = {}
    for bound in assembly.bindings:
        labels = worded(bound.labels, library.entries.get(bound.chunk))
        placed, there = Placement(chunk=bound.chunk, labels=labels), slots.get(bound.slot, ())
        slots[bound.slot] = there if placed in there else (*there, placed)
    title = worded([Wording(name="title", text=assembly.title)], library.entries.get(assembly.page))
    return vetted_plan(Plan(page=assembly.page, labels=title, slots=slots), library)


@lru_cache(maxsize=64)
def _assembly_of(
    pages: Sequence[str], slots: Sequence[str], chunks: Sequence[str]
) -> type[Assembly]:
    binding = create_model(
        "Binding", __base__=Binding, slot=(one_of(slots), ...), chunk=(one_of(chunks), ...)
    )
    return create_model(
        "Assembly",
        __base__=Assembly,
        page=(one_of(pages), ...),
        title=(Words, ...),
        bindings=some_of(binding, MOST_IN_A_SLOT // 2),
    )
