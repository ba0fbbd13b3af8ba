"""A plan as a designer sees it: its parts, each with fields, options, buttons and a title."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from eitherway.apps.compose._corpus.entries import Entry, FieldSpec, Placement, Plan, Spec
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._language.sections import CHOICES, GROUPED
from eitherway.apps.compose._language.words import stems
from eitherway.apps.compose._specs import stock
from eitherway.apps.compose._specs.builders import spec_of, stock_entry
from eitherway.apps.compose._specs.fields import completed, type_of


@dataclass(frozen=True)
class Part:
    name: str
    """Its chunk's id, with `#2` for the second of that chunk on the screen."""
    slot: str
    index: int
    placed: Placement
    spec: Spec
    entry: Entry | None
    """Its chunk in the corpus, or None if code builds it."""

    @cached_property
    def takes_input(self) -> bool:
        """Whether its fields are typed into, as opposed to shown."""
        if self.entry:
            return not stock.shows_items(self.entry)
        return self.placed.chunk in ("form", "dialog")

    @property
    def title(self) -> str:
        return self.spec.title or self.name.replace("-", " ").capitalize()

    @property
    def fields(self) -> tuple[FieldSpec, ...]:
        return (*self.spec.fields, *self.spec.details)

    def options_of(self, field: FieldSpec) -> tuple[str, ...]:
        """The options that are drawn, which for a choice that was given none are its samples."""
        is_asked = self.takes_input or self.placed.chunk in GROUPED
        if not field.options and is_asked and type_of(field) in CHOICES:
            return tuple(completed([field])[0].options)
        return field.options


def parts_of(plan: Plan, entries: Mapping[str, Entry]) -> list[Part]:
    parts: list[Part] = []
    for slot, placements in plan.slots.items():
        for index, placed in enumerate(placements):
            nth = sum(part.placed.chunk == placed.chunk for part in parts) + 1
            name = placed.chunk if nth == 1 else f"{placed.chunk}#{nth}"
            spec, entry = spec_of(placed, entries), stock_entry(placed, entries)
            parts.append(Part(name, slot, index, placed, spec, entry))
    return parts


def title_of(plan: Plan, entries: Mapping[str, Entry]) -> str | None:
    """The page's own title, or None if the first part's stands for it."""
    own = (labels_of(entries[plan.page]) | plan.labels).get("title")
    return own if own or "title" in plan.labels else None


def form_for(label: str, parts: list[Part]) -> Part | None:
    """The part that an added input belongs in. "Card PIN" joins the one that knows of cards."""

    def is_about_it(part: Part) -> bool:
        said = (part.name, *(one.label for one in part.spec.fields))
        topics = " ".join((*said, *(part.entry.keywords if part.entry else ())))
        return part.takes_input and not {*stems(topics)}.isdisjoint(stems(label)[:1])

    main = _main_form(parts)
    return main and next(filter(is_about_it, (main, *parts)), main)


def _main_form(parts: list[Part]) -> Part | None:
    """The one with the most to type in."""

    def size(part: Part) -> int:
        fields = [one for one in part.spec.fields if one.label != "Search"]
        return sum(type_of(one) in ("text", "long_text", "password") for one in fields)

    forms = [p for p in parts if p.takes_input and (size(p) > 1 or "form" in p.placed.chunk)]
    return max(forms, key=size, default=None)


def beside_buttons(parts: list[Part]) -> Part:
    """The part that an added button belongs in. A pager's buttons are its own."""
    others = [part for part in parts if part.placed.chunk != "pagination"] or parts
    form, with_buttons = _main_form(parts), [part for part in others if part.spec.actions]
    homes = with_buttons or others
    return form if form and form in homes else homes[-1]
