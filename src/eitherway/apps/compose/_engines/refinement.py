"""Refines a plan in two passes: a locator finds the slots concerned, a modifier changes them."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field, create_model

import eitherway as ew
from eitherway.apps.compose._corpus.entries import PAGE, FieldSpec, Line, Placement, Plan
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._editing import by_model, worded
from eitherway.apps.compose._editing.by_model import Action, Edit, changed_slots, placement_names
from eitherway.apps.compose._engines import synthesis
from eitherway.apps.compose._engines.answers import Names, ShortText, list_of, one_of
from eitherway.apps.compose._engines.candidates import (
    MAX_LABELS,
    describe_entries,
    pre_search,
    ready_made,
)
from eitherway.apps.compose._engines.checks import validated_plan
from eitherway.apps.compose._engines.registry import EngineResult, Job, Label, model_failed
from eitherway.apps.compose._specs.builders import BUILDERS, chunk_of, spec_of

_MAX_EDITS = 6

_ACTIONS = f"""\
Change a user interface as asked, with the fewest edits that do it:
- append: add `chunk` to the end of `slot`.
- rebind: put `chunk` in `slot`, in place of the chunk `instead_of`.
- remove: take `chunk` out of `slot`.
- reword: give `chunk` in `slot` new `labels`. The slot "{PAGE}" holds the page's own.
- replace_page: move everything to the page `chunk`.
- add_field, remove_field: give one name in `fields`, for a `chunk` that has fields.
- rename_field: give the old name and the new one in `fields`.
These chunks are built from the `fields` that you give: {", ".join(BUILDERS)}."""


class Wording(BaseModel):
    name: ShortText
    text: ShortText


class Located(BaseModel):
    slots: list[Line]


class Change(BaseModel):
    action: Action
    slot: Line = PAGE
    chunk: Line = ""
    instead_of: Line = ""
    labels: Annotated[list[Wording], Field(max_length=MAX_LABELS)] = []
    fields: Names = []


class Modification(BaseModel):
    edits: list[Change]


class Refinement(BaseModel):
    plan: Plan
    drift: list[str] = []
    """The slots that the model also edited, though its locator did not name them."""
    refusal: str = ""
    """Why an edit that was understood cannot be made."""


async def _locate_and_modify(call: ew.Call) -> Refinement:
    intent, plan, library = call.args["intent"], call.args["plan"], call.ruling.context
    page = library.entries[plan.page]
    context = _describe_state(plan, call.args["earlier"], intent, library)
    slots = [*page.slots, PAGE]

    def check_slots(answer: Located, _: ew.Call) -> list[str]:
        if unknown := [slot for slot in answer.slots if slot not in slots]:
            raise ew.Reject(f"There is no slot {unknown[0]!r}. Choose from {', '.join(slots)}.")
        return list(dict.fromkeys(answer.slots))

    located = await call.ask(
        f'{context}\n\nWhich slots must change? Say "{PAGE}" for the title or the layout.',
        create_model("Located", __base__=Located, slots=list_of(one_of(slots), len(slots))),
        accept=check_slots,
    )

    offered = ready_made(intent, library)
    if PAGE in located:
        offered += [h.entry for h in pre_search(intent, library) if h.entry.kind == "page"]
    current = dict.fromkeys(n for items in plan.slots.values() for n in placement_names(items))
    chunks = list(dict.fromkeys([*(entry.id for entry in offered), *BUILDERS, *current, plan.page]))
    change = create_model(
        "Change",
        __base__=Change,
        slot=(one_of([*dict.fromkeys(slots + [s for entry in offered for s in entry.slots])]), ...),
        chunk=(one_of(chunks), ...),
        instead_of=(one_of(["", *current]), ""),
    )
    refined: Refinement = await call.ask(
        f"{_ACTIONS}\n\n{describe_entries(offered)}\n\n{context}\n\n"
        f"Change only: {', '.join(located)}.",
        create_model("Modification", __base__=Modification, edits=list_of(change, _MAX_EDITS)),
        accept=lambda answer, _: _apply_edits(answer, plan, located, library),
    )
    return refined


@ew.decision(
    name="compose.refine",
    llm=_locate_and_modify,
    compare=None,
    deadline=synthesis.DEADLINE,
    exclude=["library"],
)
def refine_plan(
    intent: str, plan: Plan, earlier: Sequence[str], library: Library | None = None
) -> ew.Ruling[Refinement | None]:
    library = library or current_library()
    try:
        edited = validated_plan(worded.edited(intent, plan, library.entries), library)
    except worded.NotUnderstood:
        return ew.unsure(None, rule="refinement", context=library)
    except (ValueError, ew.Reject) as refusal:
        return ew.sure(Refinement(plan=plan, refusal=str(refusal)), rule="refused", context=library)
    return ew.sure(Refinement(plan=edited), rule="one-field", context=library)


def refine(job: Job, plan: Plan, earlier: Sequence[str]) -> EngineResult:
    outcome = refine_plan.using(**job.options)(job.intent, plan, earlier, job.library)
    hits = pre_search(job.intent, job.library)
    if not outcome.value:
        label: Label = "chunk-failed" if model_failed(outcome) else "fragment-candidates"
        detail = " ".join(filter(None, [outcome.detail, worded.HOW]))
        return EngineResult(label, outcome, hits, detail=detail)
    refined, drift = outcome.value.plan, tuple(outcome.value.drift)
    if refined == plan:
        detail = outcome.value.refusal or "That changes nothing."
        return EngineResult("chunk-failed", outcome, hits, drift=drift, detail=detail)
    return EngineResult("chunk-iterated", outcome, hits, refined, drift=drift)


def _describe_state(plan: Plan, earlier: Sequence[str], intent: str, library: Library) -> str:
    def describe(name: str, placed: Placement) -> str:
        chunk = chunk_of(placed, library.entries)
        labels = (labels_of(chunk) if chunk else {}) | placed.labels
        pairs = [f"{label}={text!r}" for label, text in labels.items()]
        spec = spec_of(placed, library.entries)
        if fields := [field.label for field in (*spec.fields, *spec.details)]:
            pairs.append(f"fields={fields}")
        return f"{name} ({', '.join(pairs)})" if pairs else name

    page = describe(plan.page, Placement(chunk=plan.page, labels=plan.labels))
    lines = [f"A user interface is on the page {page}. Its slots hold:"]
    for name, slot in library.entries[plan.page].slots.items():
        items = plan.slots.get(name, ())
        current = "; ".join(map(describe, placement_names(items), items))
        lines.append(f"- {name} (takes a {' or a '.join(slot.accepts)}): {current or 'nothing'}")
    lines += ["Earlier requests:", *(f"- {turn}" for turn in earlier), f"New request: {intent}"]
    return "\n".join(lines)


def _apply_edits(
    answer: Modification, before: Plan, located: Sequence[str], library: Library
) -> Refinement:
    """Applies the edits to the located slots, and only notes the others."""
    plan, drift = before, set()
    for change in answer.edits:
        slot = PAGE if change.action == "replace_page" else change.slot
        is_new_slot = plan.page != before.page and slot not in before.slots
        if slot not in located and not is_new_slot:
            drift.add(slot)
            continue
        targets_page = change.slot == PAGE and change.action != "replace_page"
        target = plan.page if targets_page else change.chunk.partition("#")[0]
        # A blank or unknown label need not fail the edit.
        known = labels_of(library.entries[target]) if target in library.entries else {}
        labels = {one.name: one.text for one in change.labels if one.text and one.name in known}
        fields = [FieldSpec(label=label) for label in dict.fromkeys(change.fields) if label]
        try:
            edit = Edit(change.action, change.slot, change.chunk, change.instead_of, labels, fields)
            plan = by_model.apply_edit(plan, edit, library.entries)
        except ValueError as error:
            raise ew.Reject(str(error)) from None
    if not (changed_slots(before, plan) or drift):
        raise ew.Reject("Those edits change nothing.")
    return Refinement(plan=validated_plan(plan, library), drift=sorted(drift))
