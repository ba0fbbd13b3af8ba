"""Adds to a stock screen the few parts of a request that it lacks, with no model."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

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
from eitherway.apps.compose._corpus.plans import stacked_plan
from eitherway.apps.compose._coverage import Asked, asked_in, lacking_in_plan
from eitherway.apps.compose._editing import typed
from eitherway.apps.compose._editing.parts import Part as ScreenPart
from eitherway.apps.compose._editing.parts import form_for, parts_of
from eitherway.apps.compose._editing.typed import Edit
from eitherway.apps.compose._language.sections import GROUPED, OF_ITEMS, Outline, Part, Section
from eitherway.apps.compose._language.words import stem, stems
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD
from eitherway.apps.compose._specs.from_outline import placements_of
from eitherway.apps.compose._specs.from_part import field_of, is_button, shortened
from eitherway.apps.compose._subjects.defaults import MIN_OWN_LIST

_MAX_HITS = 5


def stock_chunks(part: Part, library: Library) -> list[Placement]:
    """The corpus's chunks for a part that is called just what they are: "order history"."""
    is_its_own = part.is_quoted or part.type in ("button", "checkbox")
    entry = None if is_its_own else library.index.named(part.label)
    if entry and entry.plan:
        if stems(entry.id)[-1:] != stems(part.label)[-1:]:  # "Payments received" is no thank-you.
            return []
        return list(entry.plan.slots.get("main", entry.plan.placements))
    return [Placement(chunk=entry.id)] if entry else []


class Extender:
    def __init__(self, request: str, outline: Outline, library: Library) -> None:
        self._request, self._outline, self._library = request, outline, library
        self._entries, self._index = library.entries, library.index
        self._main = outline.sections[0]

    def plan(self) -> Plan | None:
        """Adds the parts that a stock screen lacks, unless it is too far from the request."""
        head = self._outline.head
        hits = self._index.search(head, {"composition": _MAX_HITS}) if head else []
        hits = [hit for hit in hits if not is_kept(hit.entry)]
        if not hits or hits[0].score < STRONG_MATCH_THRESHOLD:
            return None
        stock, main = hits[0].entry, self._main
        assert stock.plan
        if self._outline.is_titled or lacking_in_plan(head, stock.plan, self._library):
            return None
        renamed = self._with_own_items(stock.plan, stock)
        plan, others = renamed or stock.plan, self._outline.sections[1:]
        if renamed and not lacking_in_plan(self._request, renamed, self._library):
            others = []
        elif _is_its_own_design(self._outline):
            return None
        lacking = self._lacking(plan)
        own = [part for part in lacking if not stock_chunks(part, self._library)]
        if len(own) >= MIN_OWN_LIST or any(part.is_quoted for part in own):
            return None
        if (slots := self._without_unwanted(stock, plan)) is None:
            return None
        target = "main" if "main" in slots else [*slots][-1]
        if any(s.layout == "tabs" and not s.parts for s in self._outline.sections):
            slots[target] = [self._as_tabs(slots[target])]
        added = [one for part in lacking for one in stock_chunks(part, self._library)]
        for section in (main, *others):
            is_new = section is not main or section.layout in ("steps", "board")
            if is_new and section.layout != "tabs" and not self._has_section(stock, section):
                added += placements_of(section)
        slots[target] += added
        accepts = self._entries[plan.page].slots[target].accepts
        if all(one.spec or self._entries[one.chunk].kind in accepts for one in added):
            kept = {name: tuple(placed[:MAX_PER_SLOT]) for name, placed in slots.items() if placed}
            return self._with_fields(plan.model_copy(update={"slots": kept}), own, stock)
        everything = [one for placed in slots.values() for one in placed][:MAX_PER_SLOT]
        plan = stacked_plan(plan.labels.get("title", ""), everything)
        return self._with_fields(plan, own, stock)

    def _lacking(self, plan: Plan) -> list[Part]:
        """The parts that the check misses. The reader's others are on the screen, or remarks."""
        lacks = lacking_in_plan(self._request, plan, self._library)
        lost = [{*stems(one.text)} for one in lacks if one.is_sure and one.kind != "value"]
        return [part for part in self._main.parts if any({*stems(part.label)} <= w for w in lost)]

    def _with_own_items(self, plan: Plan, stock: Entry) -> Plan | None:
        """Gives a stock list's items their names: "three plans: Free, Team and Business"."""
        parts = parts_of(plan, self._entries)
        choices = (field for one in parts if one.takes_input for field in one.spec.fields)
        options = {option for field in choices for option in field.options}
        for part in parts:
            first, *rest = part.spec.fields or [None]
            if part.takes_input or not (part.entry and first and first.options):
                continue
            nouns = {*stems(" ".join([part.name, *part.entry.names]))}
            is_its_subject = not (nouns.isdisjoint(stems(stock.id)) or form_for("", parts))
            names = _item_names(self._request, nouns, may_be_bare=is_its_subject)
            if names and options.isdisjoint(names):  # "Monthly" is no plan.
                fields = (first.model_copy(update={"options": names[:MAX_FIELDS]}), *rest)
                spec = part.spec.model_copy(update={"fields": fields})
                held = [*plan.slots[part.slot]]
                held[part.index] = Placement(chunk=part.placed.chunk, spec=spec)
                return plan.model_copy(update={"slots": plan.slots | {part.slot: tuple(held)}})
        return None

    def _with_fields(self, plan: Plan, own: Sequence[Part], stock: Entry) -> Plan | None:
        """Adds each to the screen's form, or to its subject's list. None if it has neither."""
        subject = {*stems(stock.id)}
        for part in own:
            parts = parts_of(plan, self._entries)
            lists = [one for one in parts if one.spec.fields and not one.takes_input]
            lists = [one for one in lists if not subject.isdisjoint(stems(one.name))]
            named = [one for one in parts if {*stems(one.name)} <= {*stems(self._outline.head)}]
            columns = [one for one in parts if self._is_the_list(one)]
            home = next(filter(None, (*columns, *named, form_for(part.label, parts), *lists)), None)
            if not (home or part.type):  # "Churn" on a dashboard is no box to type in.
                return None
            try:
                plan = typed.apply(plan, self._edit_for(part, home), self._entries)
            except ValueError:
                return None
        return plan

    def _is_the_list(self, part: ScreenPart) -> bool:
        """In "a table of members with a start date", the date is each member's."""
        is_named = not {*stems(part.name)}.isdisjoint(stems(self._outline.subject))
        return self._main.layout in OF_ITEMS and is_named and not part.takes_input

    def _edit_for(self, part: Part, home: ScreenPart | None) -> Edit:
        field, where = field_of(part, "form"), home.name if home else ""
        kind, _, noun = field.label.rpartition(" ")
        if home and kind and not home.takes_input and stems(noun) == stems(where)[-1:]:
            names = home.fields[0].label  # An "enterprise plan" is one more of the plans.
            return Edit(action="add", target="option", part=where, field=names, label=kind)
        asked = {one.label.casefold() for one in self._main.parts}
        spare = [f.label for f in home.fields if f.label.casefold() not in asked] if home else []
        if noun.capitalize() in spare:  # "Work email".
            return Edit(action="rename", part=where, label=noun.capitalize(), to=field.label)
        return Edit(
            action="add",
            target="button" if is_button(part, "form") else "field",
            part=where,
            label=field.label,
            type=field.type,
            options=field.options,
        )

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


def _is_its_own_design(outline: Outline) -> bool:
    """Whether the request has data, groups or exact labels, which no stock screen has."""
    main, *others = outline.sections
    has_groups = main.layout in GROUPED and bool(main.parts or main.details)
    has_labels = sum(part.is_quoted for part in main.parts) >= MIN_OWN_LIST
    has_more = any(section.parts or section.samples for section in others)
    return bool(main.samples) or has_groups or has_labels or has_more


def _item_names(request: str, nouns: set[str], *, may_be_bare: bool) -> tuple[str, ...]:
    """The values listed beside one of a list's `nouns`, or else straight after the head."""
    phrases = [one for one in asked_in(request) if one.is_likely]
    for before, values in _runs_of_values(phrases):
        names = [one.text for one in values]
        last, _, noun = names[-1].rpartition(" ")
        if is_followed := bool(last) and stem(noun.lower()) in nouns:  # "Pro and Team plans".
            names[-1] = last
        is_introduced = before.is_part and not nouns.isdisjoint(before.head[-1:])
        is_bare = may_be_bare and not (before.is_part or any(map(str.isupper, names)))
        are_names = len(names) > 1 and all(name[0].isalpha() for name in names)
        if are_names and (is_followed or is_introduced or is_bare):
            return tuple(map(shortened, names))
    return ()


def _runs_of_values(phrases: Sequence[Asked]) -> Iterator[tuple[Asked, list[Asked]]]:
    """Each other phrase, with the values that follow it."""
    for at, phrase in enumerate(phrases, 1):
        values = [*takewhile(lambda one: one.kind == "value", phrases[at:])]
        if values and phrase.kind != "value":
            yield phrase, values
