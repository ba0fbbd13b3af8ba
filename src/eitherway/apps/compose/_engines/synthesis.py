"""Has the model assemble a page from corpus chunks, when a zettel engine finds no match."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema, create_model

import eitherway as ew
from eitherway.apps.compose._corpus.entries import MAX_PER_SLOT, Entry, Kind, Line, Placement, Plan
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._engines.checks import validated_plan
from eitherway.apps.compose._engines.registry import EngineResult, Job, Label, model_failed
from eitherway.apps.compose._search.index import Hit

DEADLINE = 30.0
PRE_SEARCH_LIMIT = 30

# Each kind has its own quota, so that blocks never crowd out pages.
_QUOTAS: dict[Kind, int] = {"page": 5, "panel": 12}
_QUOTAS["block"] = PRE_SEARCH_LIMIT - sum(_QUOTAS.values())
_GENERAL_PURPOSE = (
    "stack-page", "card-page", "aside-page", "dashboard-page", "sidebar-page", "text-field",
    "submit-button", "text-section", "text-question", "date-field", "number-field",
    "checkbox-field", "choice-question", "person-fields", "action-pair", "notice", "search-box",
    "file-upload", "record-detail", "record-list", "data-table", "kpi-cards", "activity-feed",
    "feature-grid", "event-list", "comment-thread", "bar-chart", "contact-details", "task-list",
    "faq-list", "result-list",
)  # fmt: skip
_MAX_LABELS = 6

ShortText = Annotated[Line, WithJsonSchema({"type": "string", "maxLength": 80})]


class Wording(BaseModel):
    name: ShortText
    text: ShortText


Labels = Annotated[list[Wording], Field(max_length=_MAX_LABELS)]


class Binding(BaseModel):
    slot: Line
    chunk: Line
    labels: Labels = []


class Assembly(BaseModel):
    page: Line
    title: ShortText = ""
    bindings: list[Binding]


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


async def synthesize(call: ew.Call) -> Plan:
    """Asks the model for a plan. An `llm` hook: the ruling's context must be the library."""
    library, intent = call.ruling.context, call.args["intent"]
    offered = [hit.entry for hit in pre_search(intent, library)]
    prompt = (
        f"Assemble a user interface from ready-made parts.\n\n{describe_entries(offered)}\n\n"
        "Pick one page and give it a title. Bind one to five chunks to its slots, each to a slot "
        "that takes its kind, and fill every required slot. Reword a chunk's labels where the "
        f"request needs other words, and leave the rest.\n\nRequest: {intent}"
    )
    pages = [entry for entry in offered if entry.kind == "page"]
    answer = _answer_type(
        tuple(page.id for page in pages),
        tuple(dict.fromkeys(slot for page in pages for slot in page.slots)),
        tuple(entry.id for entry in offered if entry.kind != "page"),
    )
    plan: Plan = await call.ask(prompt, answer, accept=lambda reply, _: _as_plan(reply, library))
    return plan


def same_structure(ours: Plan, theirs: Plan) -> bool:
    """Whether two plans use the same chunks. Labels are free text, so they are ignored."""
    return sorted(ours.chunks) == sorted(theirs.chunks)


synthesizing_decision = partial(
    ew.decision,
    llm=synthesize,
    compare=same_structure,
    deadline=DEADLINE,
    exclude=["library", "hits"],
)
"""`ew.decision` for a rule that searches, with the model assembling a plan if nothing matches."""


def synthesis_result(
    job: Job, outcome: ew.Outcome[Plan | None], *, success: Label, failure: Label
) -> EngineResult:
    """The result when the rule's match was not used: the model's plan, or else only candidates."""
    hits = pre_search(job.intent, job.library)
    if outcome.value:
        return EngineResult(success, outcome, hits, outcome.value)
    return EngineResult(failure if model_failed(outcome) else "fragment-candidates", outcome, hits)


def describe_entries(entries: Iterable[Entry]) -> str:
    lines: dict[str, list[str]] = {"page": [], "panel": [], "block": []}
    for entry in entries:
        if entry.kind == "page":
            slots = (
                f"{name} ({' or '.join(slot.accepts)}{', required' if slot.required else ''})"
                for name, slot in entry.slots.items()
            )
            details = f"Slots: {', '.join(slots)}"
        else:
            labels = list(labels_of(entry))[:_MAX_LABELS]
            details = f"Labels: {', '.join(labels)}" if labels else ""
        lines[entry.kind].append(f"- {entry.id}: {entry.description} {details}".strip())
    return "\n".join(
        line for kind, items in lines.items() if items for line in (f"{kind.title()}s:", *items)
    )


def usable_labels(labels: Iterable[Wording], chunk: Entry | None) -> dict[str, str]:
    """Returns the model's labels without blank or unknown ones, which need not fail the plan."""
    known = labels_of(chunk) if chunk else {}
    return {label.name: label.text for label in labels if label.text and label.name in known}


def one_of(names: Sequence[str]) -> Any:
    """A string type with an `enum` in its schema only. The plan's check rejects other values."""
    return Annotated[Line, WithJsonSchema({"type": "string", "enum": list(names)})]


def list_of(item: Any, max_length: int) -> Any:
    """A `create_model` field for a list of 1 to `max_length` items."""
    return list[item], Field(min_length=1, max_length=max_length)


def _as_plan(assembly: Assembly, library: Library) -> Plan:
    slots: dict[str, tuple[Placement, ...]] = {}
    for binding in assembly.bindings:
        labels = usable_labels(binding.labels, library.entries.get(binding.chunk))
        placed = Placement(chunk=binding.chunk, labels=labels)
        existing = slots.get(binding.slot, ())
        slots[binding.slot] = existing if placed in existing else (*existing, placed)
    page = library.entries.get(assembly.page)
    title = usable_labels([Wording(name="title", text=assembly.title)], page)
    return validated_plan(Plan(page=assembly.page, labels=title, slots=slots), library)


@lru_cache(maxsize=64)
def _answer_type(
    pages: Sequence[str], slots: Sequence[str], chunks: Sequence[str]
) -> type[Assembly]:
    binding = create_model(
        "Binding", __base__=Binding, slot=(one_of(slots), ...), chunk=(one_of(chunks), ...)
    )
    return create_model(
        "Assembly",
        __base__=Assembly,
        page=(one_of(pages), ...),
        title=(ShortText, ...),
        bindings=list_of(binding, MAX_PER_SLOT // 2),
    )
