"""Builds a plan with no model, from the parts that a request spells out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse

from eitherway.apps.compose._corpus.entries import (
    MAX_FIELDS,
    MAX_PER_SLOT,
    Entry,
    FieldSpec,
    Placement,
    Plan,
    Spec,
    is_kept,
)
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import stacked_plan, without_repeats
from eitherway.apps.compose._coverage import lacking_in_plan
from eitherway.apps.compose._editing import typed
from eitherway.apps.compose._editing.parts import main_form, parts_of
from eitherway.apps.compose._editing.typed import Edit
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.sections import GROUPED, Outline, Part, Section
from eitherway.apps.compose._language.words import is_drawable, stems
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD
from eitherway.apps.compose._specs.fields import type_of
from eitherway.apps.compose._specs.from_outline import TYPED_IN, placements_of
from eitherway.apps.compose._specs.from_part import field_of, is_button, shortened
from eitherway.apps.compose._subjects.defaults import MIN_OWN_LIST, add_usual_parts

_MAX_HITS = 5


@dataclass(frozen=True)
class Draft:
    plan: Plan | None
    is_stock: bool = False
    has_own_parts: bool = False
    """Whether the request, or a subject that it names, gave the fields."""


@lru_cache(maxsize=8)  # The rule, the prompt and the result of one call all need it.
def draft(request: str, library: Library, *, may_match: bool = True) -> Draft:
    """With `may_match`, a stock screen that lacks only a part or two is the starting point."""
    text = without_noise(request)
    outline = outline_of(text)
    drafter = _Drafter(outline, library)
    if may_match and (plan := drafter.from_stock()):
        return Draft(plan, is_stock=True, has_own_parts=True)
    if may_match and (plan := _near_miss(request, library)):
        return Draft(plan, has_own_parts=True)
    plan = drafter.from_scratch(text)
    has_parts = bool(outline.parts) or any(section.samples for section in outline.sections)
    return Draft(plan, has_own_parts=bool(outline.head) and has_parts)


def _near_miss(request: str, library: Library) -> Plan | None:
    """The stock screen that the search finds, if it lacks only a detail."""
    for entry, score, _ in library.index.search(request, {"composition": 1}):
        if entry.plan and score >= STRONG_MATCH_THRESHOLD and not is_kept(entry):
            lacks = lacking_in_plan(request, entry.plan, library)
            return entry.plan if all(one.is_listed for one in lacks) else None
    return None


def extended(request: str, library: Library) -> Plan | None:
    """A stock screen with what it lacked added, if that gives all that was asked for."""
    drafted = draft(request, library, may_match=True)
    plan = drafted.plan if drafted.is_stock else None
    return plan if plan and not lacking_in_plan(request, plan, library) else None


class _Drafter:
    def __init__(self, outline: Outline, library: Library) -> None:
        self._outline, self._library = outline, library
        self._entries, self._index = library.entries, library.index
        self._main = outline.sections[0]
        for section in outline.sections:
            if section.layout not in ("navigation", "tabs"):
                for parts in (section.parts, section.details):
                    parts[:] = [p for p in parts if p.is_quoted or is_drawable(stems(p.label))]

    def from_scratch(self, request: str) -> Plan | None:
        outline = self._outline
        can_be_drawn = is_drawable(stems(outline.name))
        if can_be_drawn:
            add_usual_parts(outline, request)
        main, *others = outline.sections
        if main.parts and not outline.title:
            outline.title, outline.asks_for_input = "Overview", True
        if not outline.title or not (can_be_drawn or main.layout or main.parts or others):
            return None
        outline.sections = [main, *filterfalse(_is_only_mentioned, others)]
        sections = sorted(outline.sections, key=lambda section: section.layout != "filters")
        placed = [one for section in sections for one in self._placements(section)]
        return stacked_plan(shortened(outline.title), without_repeats(placed)[:MAX_PER_SLOT])

    def from_stock(self) -> Plan | None:
        """Adds the parts that a stock screen lacks, unless it is too far from the request."""
        head = self._outline.head
        hits = self._index.search(head, {"composition": _MAX_HITS}) if head else []
        hits = [hit for hit in hits if not is_kept(hit.entry)]
        if not hits or hits[0].score < STRONG_MATCH_THRESHOLD:
            return None
        stock, main = hits[0].entry, self._main
        assert stock.plan
        if lacking_in_plan(head, stock.plan, self._library):
            return None
        plan, others = self._with_own_items(stock.plan)
        if _is_its_own_design(self._outline, others):
            return None
        asked = [] if others is None else main.parts
        lacking = [
            p for p in asked if lacking_in_plan(f"{head}: {p.label.lower()}", plan, self._library)
        ]
        own = [part for part in lacking if not self._stock_chunks(part)]
        if len(own) >= MIN_OWN_LIST or any(part.is_quoted for part in own):
            return None
        if (slots := self._without_unwanted(stock, plan)) is None:
            return None
        target = "main" if "main" in slots else [*slots][-1]
        if any(s.layout == "tabs" and not s.parts for s in self._outline.sections):
            slots[target] = [self._as_tabs(slots[target])]
        added = [one for part in lacking for one in self._stock_chunks(part)]
        for section in (main, *(others or ())):
            is_new = section is not main or section.layout in ("steps", "board")
            if is_new and section.layout != "tabs" and not self._has_section(stock, section):
                added += placements_of(section)
        slots[target] += added
        accepts = self._entries[plan.page].slots[target].accepts
        if all(one.spec or self._entries[one.chunk].kind in accepts for one in added):
            kept = {name: tuple(placed[:MAX_PER_SLOT]) for name, placed in slots.items() if placed}
            return self._with_fields(plan.model_copy(update={"slots": kept}), own)
        everything = [one for placed in slots.values() for one in placed][:MAX_PER_SLOT]
        return self._with_fields(stacked_plan(plan.labels.get("title", ""), everything), own)

    def _with_own_items(self, plan: Plan) -> tuple[Plan, list[Section] | None]:
        """Names a stock list's items as the request does: "three plans: Free, Team and Business".

        Also returns the other sections, or None if the head's own parts were those names.
        """
        main, *others = self._outline.sections
        listed = next((one for one in others if one.samples and not one.parts), None)
        title, names = (
            (listed.title, listed.samples) if listed else (self._outline.name, main.parts)
        )
        is_of_items = listed or (self._outline.has_items and not others)
        for part in parts_of(plan, self._entries) if is_of_items and names else ():
            first, *rest = part.spec.fields or [None]
            is_named = stems(part.name)[-1:] == stems(title)[-1:]
            if is_named and first and first.options and not part.takes_input:
                options = tuple(shortened(one.label) for one in names)[:MAX_FIELDS]
                fields = (first.model_copy(update={"options": options}), *rest)
                spec = part.spec.model_copy(update={"fields": fields})
                held = [*plan.slots[part.slot]]
                held[part.index] = Placement(chunk=part.placed.chunk, spec=spec)
                plan = plan.model_copy(update={"slots": plan.slots | {part.slot: tuple(held)}})
                return plan, [one for one in others if one is not listed] if listed else None
        return plan, others

    def _with_fields(self, plan: Plan, own: Sequence[Part]) -> Plan | None:
        """Adds each to the screen's form, or else to its one list. None if it has neither."""
        for part in own:
            parts = parts_of(plan, self._entries)
            lists = [one for one in parts if one.spec.fields and not one.takes_input]
            named = [one for one in parts if {*stems(one.name)} <= {*stems(self._outline.head)}]
            home = (
                next(iter(named), None)
                or main_form(parts)
                or (lists[0] if len(lists) == 1 else None)
            )
            field = field_of(part, "form")
            if not home and type_of(field) not in TYPED_IN[1:]:
                return None
            edit = Edit(
                action="add",
                target="button" if is_button(part, "form") else "field",
                part=home.name if home else "",
                label=field.label,
                type=field.type,
                options=field.options,
            )
            asked = {one.label.casefold() for one in self._main.parts}
            alike = (
                [f.label for f in home.fields if f.label.casefold() not in asked] if home else []
            )
            if (old := field.label.rpartition(" ")[2].capitalize()) in alike:  # "Work email".
                edit = Edit(action="rename", part=edit.part, label=old, to=field.label)
            try:
                plan = typed.apply(plan, edit, self._entries)
            except ValueError:
                return None
        return plan

    def _without_unwanted(self, stock: Entry, plan: Plan) -> dict[str, list[Placement]] | None:
        """Returns None if what is unwanted is in several chunks, or leads a slot."""
        slots = {name: list(placed) for name, placed in plan.slots.items() if placed}
        for words in self._outline.unwanted:
            if not self._index.has(stock, words):
                continue
            holders = [p for p in plan.placements if self._index.has(self._entries[p.chunk], words)]
            if len(holders) != 1 or any(placed[0] == holders[0] for placed in slots.values()):
                return None
            slots = {name: [p for p in placed if p != holders[0]] for name, placed in slots.items()}
        return slots

    def _has_section(self, stock: Entry, section: Section) -> bool:
        if section.layout == "dialog":
            return self._index.has_layout(stock, "dialog")
        return self._index.has(stock, f"{section.title} {section.noun}")

    def _as_tabs(self, placed: Sequence[Placement]) -> Placement:
        def title(one: Placement) -> str:
            labels = labels_of(self._entries[one.chunk]) | one.labels
            return labels.get("title") or one.chunk.replace("-", " ").capitalize()

        fields = tuple(FieldSpec(label=title(one), chunk=one.chunk) for one in placed)
        return Placement(chunk="tabs", spec=Spec(fields=fields))

    def _stock_chunks(self, part: Part) -> list[Placement]:
        """The corpus's chunks for a part that is called just what they are: "order history"."""
        entry = (
            None
            if part.is_quoted or part.type in ("button", "checkbox")
            else self._index.named(part.label)
        )
        if entry and entry.plan:
            return list(entry.plan.slots.get("main", entry.plan.placements))
        return [Placement(chunk=entry.id)] if entry else []

    def _placements(self, section: Section) -> Iterator[Placement]:
        layout = section.layout or self._inferred_layout(section)
        if layout == "detail" and sum(part.type in TYPED_IN for part in section.parts) > 1:
            layout = "form"  # "A card with an email field and a password field."
        own, stock = [], []
        for part in section.parts:
            words = stems(part.label)
            # In a form or a list, "order history" is a field. On a page, it is the stock chunk.
            is_whole = layout in ("figures", "detail") and not part.is_per_item
            is_whole &= len(words) > 1 and not (part.value or part.options or part.type)
            if words[:1] == ["search"] and layout != "navigation" and part.type != "button":
                stock.append(Placement(chunk="search-box"))
            elif (is_whole or words == ["pagin"]) and (found := self._stock_chunks(part)):
                stock += found
            else:
                own.append(part)
        # Beside other sections, one with no fields is only a title and some buttons.
        is_beside = bool(stock) or len(self._outline.sections) > 1
        is_empty = is_beside and section.layout in (None, "detail")
        is_empty &= all(part.type == "button" for part in own)
        if own or not is_empty:
            own_section = replace(section, layout="detail" if is_empty else layout, parts=own)
            yield from placements_of(own_section, default_actions=not is_empty)
        yield from stock

    def _inferred_layout(self, section: Section) -> str:
        types = [part.type for part in section.parts]
        if self._outline.asks_for_input or any(kind in (*TYPED_IN, "slider") for kind in types):
            return "form"
        labels = [p for p in section.parts if p.is_quoted and not (p.type or p.value)]
        if len(labels) > 1 and "checkbox" in types:
            return "form"
        stages = sum(
            part.label.endswith(("ed", "ing")) and " " not in part.label for part in section.parts
        )
        if stages > 1 and stages * 2 >= len(types) >= MIN_OWN_LIST:
            return "board"
        if not self._outline.has_items:
            are_numbers = [part.value and not part.value[0].isalpha() for part in section.parts]
            return "figures" if are_numbers and all(are_numbers) else "detail"
        if "image" in types:
            return "cards"
        return "table" if len(types) >= MIN_OWN_LIST and not any(types) else "list"


def _is_its_own_design(outline: Outline, others: Sequence[Section] | None) -> bool:
    """Whether the request has a title, data, groups or exact labels, which no stock screen has."""
    main = outline.sections[0]
    has_groups = main.layout in GROUPED and bool(main.parts or main.details)
    has_labels = sum(part.is_quoted for part in main.parts) >= MIN_OWN_LIST
    has_more = any(section.parts or section.samples for section in others or ())
    return outline.is_titled or bool(main.samples) or has_groups or has_labels or has_more


def _is_only_mentioned(section: Section) -> bool:
    """True of "…as two large figures", which would only add a section of placeholders."""
    return section.layout in ("figures", "steps") and not (section.parts or section.details)
