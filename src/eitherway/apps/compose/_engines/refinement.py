"""Refines a plan in two passes: a locator finds the slots concerned, a modifier changes them."""

from collections.abc import Sequence

from pydantic import BaseModel, create_model

import eitherway as ew
from eitherway.apps.compose._corpus.authoring import labels_of
from eitherway.apps.compose._corpus.edits import Action, Edit, changed_slots, edited, names_of
from eitherway.apps.compose._corpus.entries import PAGE, Line, Plan
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._engines import synthesis
from eitherway.apps.compose._engines.registry import Job, Made, model_failed
from eitherway.apps.compose._engines.synthesis import Labels, one_of, some_of
from eitherway.apps.compose._engines.vetting import vetted_plan

_MOST_EDITS = 6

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
    scene = _scene(plan, call.args["earlier"], intent, library)
    slots = [*page.slots, PAGE]

    def known(answer: Located, _: ew.Call) -> list[str]:
        if unknown := [slot for slot in answer.slots if slot not in slots]:
            raise ew.Reject(f"There is no slot {unknown[0]!r}. Choose from {', '.join(slots)}.")
        return list(dict.fromkeys(answer.slots))

    located = await call.ask(
        f'{scene}\n\nWhich slots must change? Say "{PAGE}" for the title or the layout.',
        create_model("Located", __base__=Located, slots=some_of(one_of(slots), len(slots))),
        accept=known,
    )

    offered = [hit.entry for hit in synthesis.pre_search(intent, library)]
    offered = [entry for entry in offered if entry.kind != "page" or PAGE in located]
    held = dict.fromkeys(name for own in plan.slots.values() for name in names_of(own))
    chunks = list(dict.fromkeys([*(entry.id for entry in offered), *held, plan.page]))
    change = create_model(
        "Change",
        __base__=Change,
        slot=(one_of([*dict.fromkeys(slots + [s for entry in offered for s in entry.slots])]), ...),
        chunk=(one_of(chunks), ...),
        instead_of=(one_of(["", *held]), ""),
    )
    refined = await call.ask(
        f"{synthesis.described(offered)}\n\n{scene}\n\n"
        f"Change only: {', '.join(located)}. {_ACTIONS}",
        create_model("Modification", __base__=Modification, edits=some_of(change, _MOST_EDITS)),
        accept=lambda answer, _: _applied(answer, plan, library),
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


def refine(job: Job, plan: Plan, earlier: Sequence[str]) -> Made:
    outcome = refine_plan.using(**job.changes)(job.intent, plan, earlier, job.library)
    hits = synthesis.pre_search(job.intent, job.library)
    if not outcome.value:
        return Made(
            "chunk-failed" if model_failed(outcome) else "fragment-candidates", outcome, hits
        )
    refined, located = outcome.value.plan, set(outcome.value.located)
    is_new_page = refined.page != plan.page and PAGE in located  # Then every slot may move.
    drift = () if is_new_page else tuple(sorted(changed_slots(plan, refined) - located))
    return Made("chunk-iterated", outcome, hits, refined, drift=drift)


def _scene(plan: Plan, earlier: Sequence[str], intent: str, library: Library) -> str:
    def shown(chunk: str, reworded: dict[str, str]) -> str:
        labels = labels_of(library.entries[chunk.partition("#")[0]]) | reworded
        said = ", ".join(f"{name}={text!r}" for name, text in labels.items())
        return f"{chunk} ({said})" if said else chunk

    lines = [f"A user interface is on the page {shown(plan.page, plan.labels)}. Its slots hold:"]
    for name, slot in library.entries[plan.page].slots.items():
        own = plan.slots.get(name, ())
        held = "; ".join(map(shown, names_of(own), (placed.labels for placed in own)))
        lines.append(f"- {name} (takes a {' or a '.join(slot.accepts)}): {held or 'nothing'}")
    lines += ["Earlier requests:", *(f"- {turn}" for turn in earlier), f"New request: {intent}"]
    return "\n".join(lines)


def _applied(answer: Modification, before: Plan, library: Library) -> Plan:
    plan = before
    for change in answer.edits:
        is_the_page = change.slot == PAGE and change.action != "replace_page"
        labels = synthesis.worded(
            change.labels,
            library.entries.get(plan.page if is_the_page else change.chunk.partition("#")[0]),
        )
        try:
            edit = Edit(change.action, change.slot, change.chunk, change.instead_of, labels)
            plan = edited(plan, edit, library.entries)
        except ValueError as error:
            raise ew.Reject(str(error)) from None
    if not changed_slots(before, plan):
        raise ew.Reject("Those edits change nothing.")
    return vetted_plan(plan, library)
