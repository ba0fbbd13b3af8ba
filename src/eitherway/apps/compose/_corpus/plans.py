"""Checks a plan against the corpus."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches

from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry, Placement, Plan
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._specs.builders import chunk_of

PLAIN_PAGE = "plain-page"
_ORDER = {"navigation": 0, "nav-bar": 0, "search-box": 1}


def single_chunk_plan(chunk: str) -> Plan:
    return Plan(page=PLAIN_PAGE, slots={"main": (Placement(chunk=chunk),)})


def stacked_plan(title: str, placed: Sequence[Placement]) -> Plan:
    """Puts chunks on the page that suits them: one card for a lone form, and else a column."""
    placed = sorted(placed, key=lambda one: _ORDER.get(one.chunk, len(_ORDER)))
    first = placed[0]
    if len(placed) == 1 and first.spec and not first.spec.title:
        titled = first.model_copy(update={"spec": first.spec.model_copy(update={"title": title})})
        page = "card-page" if first.chunk in ("form", "detail", "player") else PLAIN_PAGE
        return Plan(page=page, slots={"main": (titled,)})
    return Plan(page="stack-page", labels={"title": title}, slots={"main": tuple(placed)})


def without_repeats(placed: Sequence[Placement]) -> list[Placement]:
    return [one for index, one in enumerate(placed) if one not in placed[:index]]


def plan_errors(plan: Plan, entries: Mapping[str, Entry]) -> Iterator[str]:
    """Yields the plan's errors, each with a hint on how to fix it."""
    if error := page_error(plan.page, entries):
        yield error
        return
    page = entries[plan.page]
    yield from _label_faults(page, plan.labels)
    for name, placements in plan.slots.items():
        if name not in page.slots:
            yield f"{page.id} has no slot {name!r}. Its slots are {', '.join(page.slots)}."
            continue
        for placed in placements:
            accepts = page.slots[name].accepts
            if not (chunk := chunk_of(placed, entries)):
                fitting = [entry.id for entry in entries.values() if entry.kind in accepts]
                yield f"There is no chunk {placed.chunk!r}. {did_you_mean(placed.chunk, fitting)}"
            elif chunk.kind not in accepts and not isinstance(chunk, BuiltEntry):
                takes = " or a ".join(accepts)
                yield f"{chunk.id} is a {chunk.kind}, and the slot {name} takes a {takes}."
            else:
                yield from _label_faults(chunk, placed.labels)
                yield from _tab_faults(placed, entries)
    for name, slot in page.slots.items():
        if slot.required and not plan.slots.get(name):
            yield f"The slot {name} of {page.id} needs a chunk."
    if not plan.chunks:
        yield "The plan binds no chunk."


def page_error(name: str, entries: Mapping[str, Entry]) -> str | None:
    if name in entries and entries[name].kind == "page":
        return None
    pages = [entry.id for entry in entries.values() if entry.kind == "page"]
    return f"There is no page {name!r}. {did_you_mean(name, pages)}"


def did_you_mean(name: str, choices: Collection[str]) -> str:
    matches = get_close_matches(name[:80], choices, n=3, cutoff=0.5)
    return f"Did you mean {' or '.join(matches)}?" if matches else "Search the chunks for its id."


def _tab_faults(placed: Placement, entries: Mapping[str, Entry]) -> Iterator[str]:
    for name in (field.chunk for field in placed.spec.fields if field.chunk) if placed.spec else ():
        if name not in entries or entries[name].kind not in ("panel", "block"):
            yield f"There is no chunk {name!r} to show in a tab. {did_you_mean(name, entries)}"


def _label_faults(chunk: Entry, labels: Mapping[str, str]) -> Iterator[str]:
    known = labels_of(chunk) if labels else {}
    for name in (name for name in labels if name not in known):
        yield f"{chunk.id} has no label {name!r}. It has {', '.join(known) or 'none'}."
