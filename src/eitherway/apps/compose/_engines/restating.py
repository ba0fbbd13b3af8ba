"""Corrects the reader's outline of a request with the phrases that the check found in it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from eitherway.apps.compose._coverage import Asked, asked_in, subjects_in
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.phrases import GRAMMAR
from eitherway.apps.compose._language.sections import (
    FORM_HINTS,
    GROUPED,
    LAYOUTS,
    Outline,
    Part,
    Section,
)
from eitherway.apps.compose._language.terms import Term, terms_in
from eitherway.apps.compose._language.words import (
    SCREEN_WORDS,
    STOP_WORDS,
    singular,
    stem,
    stems,
    tokens,
)
from eitherway.apps.compose._specs.fields import is_known
from eitherway.apps.compose._specs.from_part import is_button

_SECTIONS = ("chart", "filters", "player")
"""A part that names one of these is a section of its own, and no field."""
_OF_GROUPS = (*GROUPED, "navigation")
_MAX_GAP_WORDS = 2


def read_from_subject(request: str) -> Outline:
    """The reader takes the first noun for the screen. In a story, it must start later."""
    outline, subjects = outline_of(without_noise(request)), _subjects(request)
    if not subjects:
        # The first noun is then only a part, or background.
        has_parts = any(one.is_required for one in asked_in(request))
        is_named = outline.is_titled or f"{outline.name}:".casefold() in request.casefold()
        return Outline() if has_parts and not is_named else outline
    if _words(outline.head).isdisjoint(_words_of(subjects)):
        outline = outline_of(without_noise(f"a {request[subjects[0].span[0] :]}"))
    title = outline_of(f"a {_head(request)}").title
    is_right = outline.is_titled or _words(outline.title) == _words_of(subjects_in(request))
    if not is_right and _words(title) - {*SCREEN_WORDS, *map(stem, LAYOUTS)}:
        outline.title = title
    return outline


def stray_parts(request: str, outline: Outline) -> list[Part]:
    """Those that no phrase asks for, as "Total pinned below" or a box called "Approve"."""
    phrases = [one for one in asked_in(request) if one.is_likely]
    return [
        part
        for section in outline.sections
        for part in (*section.parts, *section.details)
        if not (part.is_quoted or any(_asks_for(one, part, section) for one in phrases))
    ]


def _asks_for(asked: Asked, part: Part, section: Section) -> bool:
    if not _words(part.label) <= _words(asked.text):
        return False
    if asked.kind == "action":
        return bool(part.type) or is_button(part, section.layout or "form")
    return asked.kind != "value" or bool(part.type or part.value) or section.layout in _OF_GROUPS


def restated(request: str, first: Outline) -> Outline:
    """One part for each phrase, with what `first`, the reader's outline, knows of it."""
    content = _words(without_noise(request))
    listed = [one for one in asked_in(request) if one.is_required and _words(one.text) <= content]
    sections = [one for one in listed if one.kind == "part" and _names_a_section(one.text)]
    head = _head(request) or first.name
    outline = outline_of(" with a ".join([f"a {head or 'screen'}", *(s.text for s in sections)]))
    outline.title, outline.is_titled = first.title, first.is_titled
    outline.asks_for_input |= first.asks_for_input or not FORM_HINTS.isdisjoint(tokens(request))
    outline.has_items |= first.has_items
    outline.unwanted = first.unwanted
    main = outline.sections[0]
    main.layout = main.layout or first.sections[0].layout
    has_groups = main.layout in _OF_GROUPS
    rest = [one for one in listed if one not in sections]
    while rest:
        values = [one.text for one in takewhile(lambda one: one.kind == "value", rest[1:])]
        if values and rest[0].kind == "part" and _are_apart(request, *rest[:2]):
            values = []
        if rest[0].kind == "value":
            main.parts += _parts_of_values([rest[0].text, *values], has_groups, _item(outline))
        elif has_groups and values:  # "Columns To do and Done".
            main.parts += _parts_of_values(values, has_groups)
        else:
            is_a_detail = has_groups and any(one.kind == "value" for one in listed)
            (main.details if is_a_detail else main.parts).extend(_parts(rest[0], values, first))
        del rest[: 1 + len(values)]
    if main.layout == "dialog" and [stems(p.label) for p in main.parts] == [stems(outline.title)]:
        main.parts.insert(0, Part("Cancel", "button"))  # It asks whether to do that one thing.
    said = _words_of(asked_in(request))
    plain = (part for part in first.parts if part.is_quoted or is_known(part.label))
    main.parts += [one for one in plain if stems(one.label) and said.isdisjoint(stems(one.label))]
    return outline


def _subjects(request: str) -> list[Asked]:
    return [one for one in asked_in(request) if one.is_likely and not one.is_part]


def _head(request: str) -> str:
    """The subjects as they are written, if they stand together: "a register of plots"."""
    if not (subjects := _subjects(request)):
        return ""
    gaps = (request[one.span[1] : other.span[0]] for one, other in pairwise(subjects))
    joined = takewhile(lambda gap: len(gap.split()) <= _MAX_GAP_WORDS and _is_words(gap), gaps)
    last = subjects[len([*joined])]
    head = request[subjects[0].span[0] : last.span[1]]
    others = [one for one in subjects if one.span > last.span]
    layout = next((one.text for one in others if one.text.lower() in LAYOUTS), "")
    if not any(one.words for one in subjects if one not in others):
        return next((f"{head} for {one.text}" for one in others if one.words), head)
    return f"{layout} of {head}" if layout else head


def _is_words(text: str) -> bool:
    return all(map(str.isalpha, text.split()))


def _are_apart(request: str, part: Asked, value: Asked) -> bool:
    """In "pick a reason, choose refund or exchange", those two are not the reasons."""
    gap = tokens(request[part.span[1] : value.span[0]])
    verbs = {*filter(str.isalpha, gap)} - GRAMMAR["prepositions"] - GRAMMAR["options"]
    return "and" in gap or ("," in gap and bool(_words(" ".join(verbs))))


def _parts(asked: Asked, values: list[str], first: Outline) -> list[Part]:
    """Several values after a part are its options, and one is its value."""
    term = _term(asked.text)
    kind, label = term.type if term else None, asked.text
    if term and kind not in (None, "image", "file") and term.role is term.phrase.words[-1]:
        label = label.rpartition(" ")[0] or label
    # It may have a range, a default or a control that is named elsewhere in its clause.
    read = next((one for one in first.parts if stems(one.label) == stems(label)), Part(label))
    if asked.kind == "action":
        button = Part(label, "button", read.is_quoted, is_per_item=read.is_per_item)
        return [button, *_parts_of_values(values, has_groups=False)]
    part = replace(read, label=label, type=kind or read.type)
    if len(values) == 1 and not (part.aside or part.options):
        return [replace(part, value=values[0])]
    return [replace(part, options=values) if len(values) > 1 else part]


def _item(outline: Outline) -> str:
    """In "three plans: Free, Team and Business", each of the values is a plan."""
    noun = outline.title.rpartition(" ")[2]
    return singular(noun).capitalize() if singular(noun) != noun else ""


def _parts_of_values(values: Sequence[str], has_groups: bool, label: str = "") -> list[Part]:
    if has_groups:
        return [Part(text) for text in values]
    if len(values) > 1:
        return [Part(label or "Choice", "choice", options=[*values])]
    return [Part(text, "static") for text in values]


def _names_a_section(text: str) -> bool:
    term = _term(text)
    return bool(term and term.layout in _SECTIONS)


def _term(text: str) -> Term | None:
    return next((term for sentence in terms_in(text) for term in sentence), None)


def _words(text: str) -> set[str]:
    return {*stems(text)} - STOP_WORDS


def _words_of(phrases: Sequence[Asked]) -> set[str]:
    return _words(" ".join(one.text for one in phrases))
