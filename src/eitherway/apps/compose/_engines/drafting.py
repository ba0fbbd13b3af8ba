"""Builds a plan with no model, from the parts that a request spells out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from eitherway.apps.compose._corpus.entries import (
    MAX_PER_SLOT,
    Entry,
    FieldSpec,
    Placement,
    Plan,
    Spec,
)
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import stacked_plan, without_repeats
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.sections import GROUPED, Outline, Part, Section
from eitherway.apps.compose._language.words import UNDRAWABLE, stems
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD
from eitherway.apps.compose._specs.from_outline import TYPED_IN, placements_of
from eitherway.apps.compose._specs.from_part import shortened
from eitherway.apps.compose._subjects.defaults import MIN_OWN_LIST, add_usual_parts


@dataclass(frozen=True)
class Draft:
    plan: Plan | None
    missing: tuple[str, ...]
    """The parts that were asked for and are not in the plan."""


@lru_cache(maxsize=8)  # The prompt and the result of one call both need it.
def draft(request: str, library: Library, *, may_match: bool = True) -> Draft:
    """With `may_match`, a stock screen that lacks only a part or two is the starting point."""
    text = without_noise(request)
    drafter = _Drafter(outline_of(text), library)
    plan = (drafter.from_stock() if may_match else None) or drafter.from_scratch(text)
    return Draft(plan, tuple(dict.fromkeys(drafter.missing)))


class _Drafter:
    def __init__(self, outline: Outline, library: Library) -> None:
        self._outline, self._entries, self._index = outline, library.entries, library.index
        self._main = outline.sections[0]
        self.missing = [outline.title] if _is_undrawable(outline.name) else []
        for section in (
            one for one in outline.sections if one.layout not in ("navigation", "tabs")
        ):
            for parts in (section.parts, section.details):
                self.missing += [
                    p.label for p in parts if not p.is_quoted and _is_undrawable(p.label)
                ]
                parts[:] = [part for part in parts if part.label not in self.missing]

    def from_scratch(self, request: str) -> Plan | None:
        outline = self._outline
        if outline.title and outline.title not in self.missing:
            add_usual_parts(outline, request)
        main, *others = outline.sections
        is_vague = not (main.layout or main.parts or others)
        if not outline.title or (is_vague and outline.title in self.missing):
            return None
        for section in filter(_is_only_mentioned, others):
            outline.sections.remove(section)
            self.missing.append(section.noun.capitalize())
        sections = sorted(outline.sections, key=lambda section: section.layout != "filters")
        placed = [one for section in sections for one in self._placements(section)]
        return stacked_plan(shortened(outline.title), without_repeats(placed)[:MAX_PER_SLOT])

    def from_stock(self) -> Plan | None:
        """Adds the parts that a stock screen lacks, unless it is too far from the request."""
        head = self._outline.head
        if not head or _is_its_own_design(self._outline):
            return None
        hits = self._index.search(head, {"composition": 1})
        if not hits or hits[0].score < STRONG_MATCH_THRESHOLD:
            return None
        stock, main = hits[0].entry, self._main
        assert stock.plan
        lacking = [part for part in main.parts if not self._index.has(stock, part.label)]
        has_own = any(not self._stock_chunks(part) for part in lacking)
        if has_own and (len(main.parts) >= MIN_OWN_LIST or any(p.is_quoted for p in lacking)):
            return None
        slots = self._without_unwanted(stock, stock.plan)
        if slots is None:
            return None
        target = "main" if "main" in slots else [*slots][-1]
        if any(s.layout == "tabs" and not s.parts for s in self._outline.sections):
            slots[target] = [self._as_tabs(slots[target])]
        added = list(self._additions(stock, lacking))
        slots[target] += added
        accepts = self._entries[stock.plan.page].slots[target].accepts
        fits = all(one.spec or self._entries[one.chunk].kind in accepts for one in added)
        if not fits:
            everything = [one for placed in slots.values() for one in placed]
            return stacked_plan(stock.plan.labels.get("title", ""), everything[:MAX_PER_SLOT])
        kept = {name: tuple(placed[:MAX_PER_SLOT]) for name, placed in slots.items() if placed}
        return stock.plan.model_copy(update={"slots": kept})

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

    def _additions(self, stock: Entry, lacking: list[Part]) -> Iterator[Placement]:
        own = [part for part in lacking if not self._stock_chunks(part)]
        if own:
            is_form = self._index.has_layout(stock, "form") or any(p.type in TYPED_IN for p in own)
            section = Section("form" if is_form else "detail", parts=own)
            yield from placements_of(section, self.missing, default_actions=False)
        for part in lacking:
            yield from self._stock_chunks(part)
        for section in self._outline.sections:
            is_new = section is not self._main or section.layout in ("steps", "board")
            if is_new and section.layout != "tabs" and not self._has_section(stock, section):
                yield from placements_of(section, self.missing)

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
        entry = None if part.is_quoted or part.type == "button" else self._index.named(part.label)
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
            yield from placements_of(own_section, self.missing, default_actions=not is_empty)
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


def _is_its_own_design(outline: Outline) -> bool:
    """Whether the request has a title, data, groups or exact labels, which no stock screen has."""
    main, *others = outline.sections
    has_groups = main.layout in GROUPED and bool(main.parts or main.details)
    has_labels = sum(part.is_quoted for part in main.parts) >= MIN_OWN_LIST
    has_more = any(section.parts or section.samples for section in others)
    return outline.is_titled or bool(main.samples) or has_groups or has_labels or has_more


def _is_only_mentioned(section: Section) -> bool:
    """True of "…as two large figures", which would only add a section of placeholders."""
    return section.layout in ("figures", "steps") and not (section.parts or section.details)


def _is_undrawable(label: str) -> bool:
    words = stems(label)
    is_graphic = not {"3d", "webgl", "qr"}.isdisjoint(words) and "printer" not in words
    return is_graphic or not UNDRAWABLE.isdisjoint(words[-1:])
