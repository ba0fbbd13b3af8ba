"""Fills in what a request leaves open, from its subject."""

import re
from dataclasses import replace

from eitherway.apps.compose._corpus.entries import FieldSpec
from eitherway.apps.compose._language.sections import GROUPED, OF_ITEMS, Outline, Part, Section
from eitherway.apps.compose._language.words import stem, stems
from eitherway.apps.compose._specs.fields import type_of
from eitherway.apps.compose._subjects.catalog import Mention, Name, Subject, named_in, told_of

MIN_OWN_LIST = 3
"""With this many parts, a request has listed its own fields."""

_HAS_FIELDS = (*OF_ITEMS, "detail", "form")
_EXACT_NOUNS = ("table", "list", "cards", "grid", "card", "detail", "details", "form", "columns")
"""These ask for one layout, where a "log" or a "summary" may be any."""
_COLUMNS = re.compile(r":\s| [-\u2013\u2014] |\b(?:columns|fields)\b", re.IGNORECASE)
"""What follows one of these is all the columns that are wanted."""
_PICTURES = ("Photo", "Picture", "Cover", "Poster", "Avatar")


def add_usual_parts(outline: Outline, request: str) -> Mention | None:
    """A request that lists its own fields keeps just those. Any other gets its subject's too.

    Returns the subject whose fields it got.
    """
    has_its_own = is_spelt_out(outline)
    for section in outline.sections[1:]:
        is_open = section.layout in _HAS_FIELDS and not (section.parts or section.samples)
        if is_open and (named := named_in(section.title)):
            section.parts = _fields(named[0].subject, str(section.layout))
    for mention in _subjects_of(outline, request):
        subject, name = mention.subject, mention.name
        if usual := _usual_sections(subject, _wanted_layout(outline, subject, name)):
            outline.title = outline.title or subject.title
            (_lend if has_its_own else _merge)(usual, outline)
            return None if has_its_own else mention
    return None


def add_item_name(main: Section, things: str, request: str) -> None:
    """In "a list of volunteers with their expiry dates", each row must also say whose they are."""
    if main.layout not in OF_ITEMS or main.samples or not main.parts or _COLUMNS.search(request):
        return
    said = {word for part in main.parts for word in stems(part.label)}
    is_named = main.parts[0].label in ("Date", "Time") or said & {*stems(f"{things} name title id")}
    if not is_named and type_of(FieldSpec(label=things)) == "text":
        main.parts.insert(0, Part("Name"))


def is_spelt_out(outline: Outline) -> bool:
    main, *others = outline.sections
    own = [part for part in outline.parts if part.type != "button" and part.label != "Search"]
    has_groups = main.layout in GROUPED and main.parts
    if main.samples or has_groups or any(part.is_quoted for part in own):
        return True
    if not any(part in own for part in main.parts):
        return not main.layout and len(own) >= MIN_OWN_LIST
    # "A table with a and b" is exact. "A page with a and b" only stresses those two.
    is_exact = bool(main.layout) and not _is_loose(main)
    return len(own) + len(others) >= MIN_OWN_LIST - is_exact


def _is_loose(section: Section) -> bool:
    return section.layout in (*OF_ITEMS, "detail") and section.noun not in _EXACT_NOUNS


def _subjects_of(outline: Outline, request: str) -> list[Mention]:
    """The head's noun says most, then the rest of the head, and a vague word least."""
    found = [*named_in(outline.name), *told_of(outline.head)]
    # A part says little of the whole: a photo album with a share button is not about sharing.
    found = found or ([] if outline.parts else told_of(request))
    found += named_in(outline.head)
    found.sort(key=lambda one: one.is_vague)
    # A ferry has no form of its own, so "a ferry booking" is a booking.
    if outline.sections[0].layout == "form" or outline.asks_for_input:
        found.sort(key=lambda one: "form" not in one.subject.lines)
    return found


def _wanted_layout(outline: Outline, subject: Subject, name: Name) -> str | None:
    """A "departures board" is no board, and a "lunch menu" no navigation."""
    main = outline.sections[0]
    is_its_name = (main.noun in name and len(name) > 1) or stem(main.noun) in subject.cues
    if main.layout and not (is_its_name or _is_loose(main)):
        return main.layout
    if outline.asks_for_input and "form" in subject.lines and "form" not in subject.shown:
        return "form"
    is_many = outline.has_items or main.layout in OF_ITEMS
    is_one = subject.shown[0] in ("detail", "form", "player") and len(subject.shown) == 1
    return next((one for one in subject.lines if one in OF_ITEMS and is_many and is_one), None)


def _usual_sections(subject: Subject, layout: str | None) -> list[Section]:
    """Returns nothing if the subject has no fields that suit this layout."""
    shown = [subject.section(one) for one in subject.shown]
    is_a_widget = layout == "detail" and shown[0].layout not in OF_ITEMS  # "A weather card".
    if layout in (None, shown[0].layout) or is_a_widget:
        return shown
    if layout == "figures":
        totals = [Part(label) for label in (subject.title, "New this week", "Need attention")]
        return [Section(layout, parts=totals), *(one for one in shown if one.layout != "form")]
    form = _fields(subject, "form") if "form" in subject.lines else []
    inputs = [part for part in form if part.type != "button"] if layout == "steps" else []
    if layout in subject.lines:
        return [replace(subject.section(layout), title="", details=inputs)]
    if layout in _HAS_FIELDS and (fields := _fields(subject, layout)):
        return [Section(layout, parts=fields)]
    if form and layout in ("steps", "dialog"):
        return [Section(layout, details=inputs) if inputs else Section(layout, parts=form)]
    return shown if layout == "chart" else []


def _fields(subject: Subject, layout: str) -> list[Part]:
    """Returns the subject's fields for this layout, or else those of its nearest one."""
    if layout in subject.lines:
        return subject.section(layout).parts
    alike = (one for one in subject.lines if one in OF_ITEMS and layout in OF_ITEMS)
    nearest = next((one for one in (*alike, *subject.shown) if one in _HAS_FIELDS), None)
    parts = subject.section(nearest).parts if nearest else []
    fields = [part for part in parts if part.type not in ("button", "static")]
    if layout == "form":  # Samples are no options, and nobody types in a status.
        return [Part(part.label, part.type) for part in fields if part.label != "Status"]
    return fields


def _merge(usual: list[Section], outline: Outline) -> None:
    """Makes the subject's screen the draft, with the few parts that the request adds."""
    (main, *others), first = outline.sections, usual[0]
    taken = {section.layout for section in others}
    usual = [first, *(section for section in usual[1:] if section.layout not in taken)]
    known = {word for one in usual for part in one.parts for word in stems(part.label)[-1:]}
    asked = main.parts
    options = {part.label.casefold(): part.options for part in asked}
    for part in first.parts:  # The request's own options beat the usual ones.
        part.options = options.get(part.label.casefold()) or part.options
    buttons = [part for part in asked if part.type == "button"]
    fields = [part for part in asked if part not in buttons and known.isdisjoint(stems(part.label))]
    if first.layout in OF_ITEMS:  # "8 teams" and "who is top" are no columns.
        fields = [part for part in fields if not (part.value or part.is_question)]
    if buttons and first.layout not in OF_ITEMS:
        first.parts = [part for part in first.parts if part.type != "button"]
    first.details = main.details or first.details
    first.samples = main.samples if first.layout in OF_ITEMS else []
    (first.details if first.layout in GROUPED else first.parts).extend(fields + buttons)
    outline.sections = [*usual, *others]


def _lend(usual: list[Section], outline: Outline) -> None:
    """Gives the request's own fields a layout, sample data, and a name for each item."""
    main = outline.sections[0]
    if not main.parts or main.layout == "form" or outline.asks_for_input:
        return
    said = {word for part in main.parts for word in stems(part.label)}
    nearest = max(usual, key=lambda one: sum(bool(said & {*stems(p.label)}) for p in one.parts))
    is_plain = all(_is_bare(part) and not part.is_quoted for part in main.parts)
    if not main.layout and is_plain and nearest.layout in (*_HAS_FIELDS, "figures", "board"):
        main.layout = nearest.layout
    samples = {part.label.casefold(): part for part in nearest.parts}
    for part in filter(_is_bare, main.parts):
        if (sample := samples.get(part.label.casefold())) and not part.type:
            part.value = sample.value
            part.options = sample.options if main.layout in OF_ITEMS else []
    are_items = main.layout in OF_ITEMS and nearest.layout in OF_ITEMS and not main.samples
    if are_items and len(main.parts) < MIN_OWN_LIST:
        name = next(part for part in nearest.parts if part.label not in _PICTURES)
        if said.isdisjoint(["name", *stems(name.label)]):
            main.parts.insert(0, name)


def _is_bare(part: Part) -> bool:
    return part.type in (None, "checkbox") and not (part.value or part.aside or part.options)
