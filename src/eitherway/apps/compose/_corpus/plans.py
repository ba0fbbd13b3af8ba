"""Checks a plan against the corpus, whoever made it."""

from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches

from eitherway.apps.compose._corpus.authoring import labels_of
from eitherway.apps.compose._corpus.entries import Entry, Placement, Plan

PLAIN_PAGE = "plain-page"


def alone(chunk: str) -> Plan:
    return Plan(page=PLAIN_PAGE, slots={"main": (Placement(chunk=chunk),)})


def plan_faults(plan: Plan, entries: Mapping[str, Entry]) -> Iterator[str]:
    """Each says how to mend it."""
    if fault := page_fault(plan.page, entries):
        yield fault
        return
    page = entries[plan.page]
    yield from _label_faults(page, plan.labels)
    for name, placements in plan.slots.items():
        if name not in page.slots:
            yield f"{page.id} has no slot {name!r}. Its slots are {', '.join(page.slots)}."
            continue
        for placed in placements:
            accepts = page.slots[name].accepts
            if not (chunk := entries.get(placed.chunk)):
                fitting = [entry.id for entry in entries.values() if entry.kind in accepts]
                yield f"There is no chunk {placed.chunk!r}. {nearest(placed.chunk, fitting)}"
            elif chunk.kind not in accepts:
                takes = " or a ".join(accepts)
                yield f"{chunk.id} is a {chunk.kind}, and the slot {name} takes a {takes}."
            else:
                yield from _label_faults(chunk, placed.labels)
    for name, slot in page.slots.items():
        if slot.required and not plan.slots.get(name):
            yield f"The slot {name} of {page.id} needs a chunk."
    if not plan.chunks:
        yield "The plan binds no chunk."


def page_fault(name: str, entries: Mapping[str, Entry]) -> str | None:
    if name in entries and entries[name].kind == "page":
        return None
    pages = [entry.id for entry in entries.values() if entry.kind == "page"]
    return f"There is no page {name!r}. {nearest(name, pages)}"


def nearest(given: str, choices: Collection[str]) -> str:
    near = get_close_matches(given[:80], choices, n=3, cutoff=0.5)
    return f"Did you mean {' or '.join(near)}?" if near else "Search the chunks for its id."


def _label_faults(chunk: Entry, labels: Mapping[str, str]) -> Iterator[str]:
    known = labels_of(chunk) if labels else {}
    for name in (name for name in labels if name not in known):
        yield f"{chunk.id} has no label {name!r}. It has {', '.join(known) or 'none'}."
