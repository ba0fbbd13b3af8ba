"""Has the model name the chunks of a page and their fields, when a zettel engine finds no match."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema, create_model

import eitherway as ew
from eitherway.apps.compose._corpus.entries import (
    BuiltEntry,
    Entry,
    Kind,
    Line,
    Placement,
    Plan,
    Spec,
)
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import stacked_plan
from eitherway.apps.compose._engines.checks import validated_plan
from eitherway.apps.compose._engines.registry import EngineResult, Job, Label, model_failed
from eitherway.apps.compose._search.index import Hit
from eitherway.apps.compose._specs.builders import BUILDERS, with_defaults

DEADLINE = 30.0
CACHE_SECONDS = 7 * 24 * 3600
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
_MAX_LABELS = 6
_MAX_PARTS, _MAX_FIELDS, _MAX_READY_MADE = 4, 12, 6
_MIN_READY_MADE_SCORE = 5

# All that is constant comes first, so that a server can reuse what it has read.
_PROMPT = """\
Design one screen for the request. Give its title and its parts, usually one. A part is a chunk, \
and its fields are short names such as a designer would write on the screen. The chunks are:
{builders}
""".format(builders="\n".join(f"{name}: {one.what.lower()}, with its {one.fields_are}" for name, one in BUILDERS.items()))

ShortText = Annotated[Line, WithJsonSchema({"type": "string", "maxLength": 80})]


class Wording(BaseModel):
    name: ShortText
    text: ShortText


Labels = Annotated[list[Wording], Field(max_length=_MAX_LABELS)]


FieldName = Annotated[Line, WithJsonSchema({"type": "string", "minLength": 1, "maxLength": 40})]


class Part(BaseModel):
    chunk: Line
    fields: Annotated[list[FieldName], Field(max_length=_MAX_FIELDS)] = []


class Assembly(BaseModel):
    title: ShortText = ""
    parts: list[Part]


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
    ready = ready_made(intent, library)
    lines = [f"{entry.id}: {entry.description}" for entry in ready]
    offer = (
        "\n".join(["These chunks are ready-made, and take no fields:", *lines, ""]) if ready else ""
    )
    answer = _answer_type((*BUILDERS, *(entry.id for entry in ready)))
    plan: Plan = await call.ask(
        f"{_PROMPT}\n{offer}Request: {intent}",
        answer,
        accept=lambda reply, _: _as_plan(reply, library),
    )
    return plan


def ready_made(intent: str, library: Library) -> list[Entry]:
    """The few panels and blocks that the request mentions most."""
    hits = library.index.search(intent, {"panel": _MAX_READY_MADE, "block": _MAX_READY_MADE})
    found = (hit.entry for hit in hits if hit.score >= _MIN_READY_MADE_SCORE)
    return [entry for entry in found if entry.id not in BUILDERS][:_MAX_READY_MADE]


def same_structure(ours: Plan, theirs: Plan) -> bool:
    """Whether two plans use the same chunks. Labels are free text, so they are ignored."""
    return sorted(ours.chunks) == sorted(theirs.chunks)


synthesizing_decision = partial(
    ew.decision,
    llm=synthesize,
    compare=same_structure,
    deadline=DEADLINE,
    cache=CACHE_SECONDS,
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
        elif isinstance(entry, BuiltEntry):
            details = ""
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
    """A small model repeats itself, so each part and each field counts once."""
    placed = []
    for part in assembly.parts:
        spec = Spec.model_validate({"fields": [*dict.fromkeys(filter(None, part.fields))]})
        is_built = part.chunk in BUILDERS
        placed.append(
            Placement(chunk=part.chunk, spec=with_defaults(part.chunk, spec) if is_built else None)
        )
    unique = [one for index, one in enumerate(placed) if one not in placed[:index]]
    return validated_plan(stacked_plan(assembly.title, unique), library)


@lru_cache(maxsize=64)
def _answer_type(chunks: Sequence[str]) -> type[Assembly]:
    part = create_model(
        "Part",
        __base__=Part,
        chunk=(one_of(chunks), ...),
        fields=(list[FieldName], Field(max_length=_MAX_FIELDS)),
    )
    return create_model(
        "Assembly", __base__=Assembly, title=(ShortText, ...), parts=list_of(part, _MAX_PARTS)
    )
