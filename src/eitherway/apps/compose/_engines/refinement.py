"""Refines a plan in two passes: a locator finds the slots concerned, a modifier changes them."""

from collections.abc import Sequence

from pydantic import BaseModel, create_model

import eitherway as ew
from eitherway.apps.compose._corpus import edits
from eitherway.apps.compose._corpus.edits import Action, Edit, changed_slots, placement_names
from eitherway.apps.compose._corpus.entries import PAGE, Line, Plan
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._engines import synthesis
from eitherway.apps.compose._engines.checks import validated_plan
from eitherway.apps.compose._engines.registry import EngineResult, Job, Label, model_failed
from eitherway.apps.compose._engines.synthesis import Labels, list_of, one_of

_MAX_EDITS = 6

_ACTIONS = f"""\
Answer with the fewest edits that do it:
- append: add `chunk` to the end of `slot`.
- rebind: put `chunk` in `slot`, in place of the chunk `instead_of`.
- remove: take `chunk` out of `slot`.
- reword: give `chunk` in `slot` new `labels`. The slot "{PAGE}" holds the page's own.
- replace_page: move everything to the page `chunk`."""


class Located(BaseModel):
    slots: list[Line]


class Change(BaseModel):
    action: Action
    slot: Line = PAGE
    chunk: Line = ""
    instead_of: Line = ""
    labels: Labels = []


class Modification(BaseModel):
    edits: list[Change]


class Refinement(BaseModel):
    plan: Plan
    located: list[str]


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

    offered = [hit.entry for hit in synthesis.pre_search(intent, library)]
    offered = [entry for entry in offered if entry.kind != "page" or PAGE in located]
    current = dict.fromkeys(n for items in plan.slots.values() for n in placement_names(items))
    chunks = list(dict.fromkeys([*(entry.id for entry in offered), *current, plan.page]))
    change = create_model(
        "Change",
        __base__=Change,
        slot=(one_of([*dict.fromkeys(slots + [s for entry in offered for s in entry.slots])]), ...),
        chunk=(one_of(chunks), ...),
        instead_of=(one_of(["", *current]), ""),
    )
    refined = await call.ask(
        f"{synthesis.describe_entries(offered)}\n\n{context}\n\n"
        f"Change only: {', '.join(located)}. {_ACTIONS}",
        create_model("Modification", __base__=Modification, edits=list_of(change, _MAX_EDITS)),
        accept=lambda answer, _: _apply_edits(answer, plan, library),
    )
    return Refinement(plan=refined, located=located)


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
    return ew.unsure(None, rule="refinement", context=library or current_library())


def refine(job: Job, plan: Plan, earlier: Sequence[str]) -> EngineResult:
    outcome = refine_plan.using(**job.options)(job.intent, plan, earlier, job.library)
    hits = synthesis.pre_search(job.intent, job.library)
    if not outcome.value:
        label: Label = "chunk-failed" if model_failed(outcome) else "fragment-candidates"
        return EngineResult(label, outcome, hits)
    refined, located = outcome.value.plan, set(outcome.value.located)
    is_new_page = refined.page != plan.page and PAGE in located  # Then every slot may move.
    drift = () if is_new_page else tuple(sorted(changed_slots(plan, refined) - located))
    return EngineResult("chunk-iterated", outcome, hits, refined, drift=drift)


def _describe_state(plan: Plan, earlier: Sequence[str], intent: str, library: Library) -> str:
    def describe(chunk: str, reworded: dict[str, str]) -> str:
        labels = labels_of(library.entries[chunk.partition("#")[0]]) | reworded
        pairs = ", ".join(f"{name}={text!r}" for name, text in labels.items())
        return f"{chunk} ({pairs})" if pairs else chunk

    lines = [f"A user interface is on the page {describe(plan.page, plan.labels)}. Its slots hold:"]
    for name, slot in library.entries[plan.page].slots.items():
        items = plan.slots.get(name, ())
        current = "; ".join(map(describe, placement_names(items), (p.labels for p in items)))
        lines.append(f"- {name} (takes a {' or a '.join(slot.accepts)}): {current or 'nothing'}")
    lines += ["Earlier requests:", *(f"- {turn}" for turn in earlier), f"New request: {intent}"]
    return "\n".join(lines)


def _apply_edits(answer: Modification, before: Plan, library: Library) -> Plan:
    plan = before
    for change in answer.edits:
        targets_page = change.slot == PAGE and change.action != "replace_page"
        target = plan.page if targets_page else change.chunk.partition("#")[0]
        labels = synthesis.usable_labels(change.labels, library.entries.get(target))
        try:
            edit = Edit(change.action, change.slot, change.chunk, change.instead_of, labels)
            plan = edits.apply_edit(plan, edit, library.entries)
        except ValueError as error:
            raise ew.Reject(str(error)) from None
    if not changed_slots(before, plan):
        raise ew.Reject("Those edits change nothing.")
    return validated_plan(plan, library)
