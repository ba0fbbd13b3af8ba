"""Reads an edit in words, if every word of it can be accounted for.

What an edit names must be on the screen, once. A new label is quoted, or is a few plain words.
"""

import re
from collections.abc import Iterator, Mapping
from typing import TypeVar

from eitherway.apps.compose._corpus.entries import Entry, Plan
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.apps.compose._editing import typed
from eitherway.apps.compose._editing.parts import Part, form_for, parts_of
from eitherway.apps.compose._editing.typed import Edit
from eitherway.apps.compose._language.noise import QUOTE
from eitherway.apps.compose._language.sections import CHOICES, INPUTS
from eitherway.apps.compose._language.words import ENGLISH, STOP_WORDS, stem, stems

T = TypeVar("T")

HOW = (
    'With no model, say it like: add a phone field; rename Phone to "Mobile"; remove Notes; '
    "add a Night option to Shift; make Size a dropdown; move Email before Name."
)

_TYPES = ENGLISH["edits"]["types"] | {
    w: k for k, ws in ENGLISH["inputs"].items() for w in ws.split()
}
_SHOWN = ("column", "tab", "step", "figure")
# The chunks whose fields are no "fields" to a designer, and what they are called instead.
_CALLED = {
    "tabs": "tab", "steps": "step", "board": "column", "figures": "figure", "chart": "bar",
    "navigation": "link",
}  # fmt: skip
_IN_AN_ITEM = ("column", "field", "date", "time", "number", "checkbox", "slider", "image")
_KIND = "|".join([*sorted(_TYPES, key=len, reverse=True), *_SHOWN, "option"])
_VERBS = "add|remove|delete|drop|rename|change|move|make|turn"
_CLAUSE_END = re.compile(rf"{QUOTE}|(?P<end>(?:[,;.]|,? and|,? then)+ (?=(?:{_VERBS}) ))", re.I)
_COURTESY = re.compile(r"^(?:(?:please|(?:can|could) you) )+|,? please\W*$|[.!? ]+$", re.I)
_NO_LABEL = frozenset(f"{ENGLISH['grammar']['padding']} {ENGLISH['edits']['vague']}".split())
_MAX_LABEL_WORDS = 4


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("KIND", _KIND), re.IGNORECASE)


_TITLE = _form(r"(?:rename|change|make) the (?:title|heading)(?: to)? (?P<new>.+)")
_RENAME = _form(r"rename (?P<old>.+?) (?:to|as) (?P<new>.+)")
_RETYPE = _form(r"(?:make|change|turn) (?P<old>.+?) (?:(?:in)?to )?an? (?P<kind>KIND)(?: field)?")
_REMOVE = _form(r"(?:remove|delete|drop) (?P<old>.+)")
_MOVE = _form(
    r"move (?P<old>.+?) (?:(?P<side>before|above|after|below) (?P<other>.+)"
    r"|(?:to the )?(?P<end>top|first|start|bottom|last|end))"
)
_ADD_OPTION = _form(r"add (?:an? )?(?:option )?(?P<new>.+?)(?: option)? to (?P<old>.+)")
_ADD = _form(
    r"add (?:an? )?(?:(?P<kind>KIND)(?: field)? (?:for|called|named|labell?ed) (?P<after>.+?)"
    r"|(?P<new>.+?) (?P<noun>KIND)(?: to (?:the )?(?P<home>[\w -]+?))?)"
    r"(?: \((?P<options>.+)\)| with options (?P<listed>.+?))?"
    r"(?: (?P<side>before|above|after|below) (?P<other>.+))?"
)


class NotUnderstood(Exception):
    pass


def edited(intent: str, plan: Plan, entries: Mapping[str, Entry]) -> Plan:
    """Makes all of the edits or none. `ValueError` says why one that was understood cannot be."""
    for clause in _clauses(_COURTESY.sub("", intent)):
        for edit in _Reader(parts_of(plan, entries)).edits(clause):
            before, plan = plan, typed.apply(plan, edit, entries)
            if edit.action == "retype" and resolve(before, entries) == resolve(plan, entries):
                raise ValueError(f"That would not change how {edit.label!r} is drawn.")
    return plan


def _clauses(text: str) -> Iterator[str]:
    start = 0
    for found in _CLAUSE_END.finditer(text):
        if found["end"]:
            yield text[start : found.start()]
            start = found.end()
    yield text[start:]


class _Reader:
    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts

    def edits(self, clause: str) -> list[Edit]:
        if found := _REMOVE.fullmatch(clause):
            whole = [*self._all_named(found["old"])]
            names = [found["old"]] if whole else re.split(r",? and |, ", found["old"])
            return [self._named(name) for name in names]
        return [self._edit(clause)]

    def _edit(self, clause: str) -> Edit:
        if (found := _TITLE.fullmatch(clause)) and not [*self._all_named("title")]:
            if " to " not in clause and not re.fullmatch(QUOTE, found["new"]):  # "…title bigger".
                raise NotUnderstood
            return Edit(action="rename", target="title", to=_label(found["new"]))
        if found := _RENAME.fullmatch(clause):
            return self._named(found["old"], action="rename", to=_label(found["new"]))
        if found := _RETYPE.fullmatch(clause):
            if not (kind := _TYPES.get(found["kind"].lower())):
                raise NotUnderstood
            return self._named(found["old"], action="retype", type=kind)
        if found := _MOVE.fullmatch(clause):
            edit = self._named(found["old"], action="move")
            if found["other"]:
                return self._beside(edit, found)
            is_first = found["end"].lower() in ("top", "first", "start")
            return edit.model_copy(update={"position": 0 if is_first else None})
        return self._addition(clause)

    def _addition(self, clause: str) -> Edit:
        found = _ADD.fullmatch(clause)
        noun = (found["kind"] or found["noun"]).lower() if found else ""
        is_for_a_part = found and found["home"] and noun != "option"
        option = None if is_for_a_part else _ADD_OPTION.fullmatch(clause)
        if option and (owner := self._choice(option["old"])):
            named = {"target": "option", "label": _label(option["new"]), "field": owner.label}
            return owner.model_copy(update={"action": "add", **named})
        if not found:
            raise NotUnderstood
        edit = self._added(found, noun)
        if found["home"]:
            edit = edit.model_copy(update={"part": self._part_called(found["home"])})
        if found["other"]:
            edit = self._beside(edit, found)
        return self._where_drawn(edit, noun) if edit.target == "field" else edit

    def _where_drawn(self, edit: Edit, noun: str) -> Edit:
        """A new field goes only where it would be what the noun says."""
        if noun in _SHOWN and not edit.part:
            homes = [one.name for one in self._parts if one.spec.fields and _can_draw(one, noun)]
            edit = edit.model_copy(update={"part": _only(homes)})
        home = typed.part_for(edit, self._parts)
        if home and not _can_draw(home, noun):
            raise NotUnderstood
        # Beside a form, "a field" in a stock list may be one more line, or one on every line.
        is_a_stock_list = home and home.entry and not home.takes_input
        if is_a_stock_list and noun == "field" and form_for(edit.label, self._parts):
            raise NotUnderstood
        return edit

    def _added(self, found: re.Match[str], noun: str) -> Edit:
        name = found["after"] or found["new"]
        if noun == "option" or name.lower() in (*INPUTS, "text"):
            raise NotUnderstood
        label, kind = _label(name), _TYPES.get(noun)
        if kind == "button":
            return Edit(action="add", target="button", label=label)
        listed = found["options"] or found["listed"] or ""
        options = tuple(_label(one) for one in re.split(r",? (?:and|or) |, ?", listed) if one)
        if options and (kind not in (*CHOICES, "text") or len(options) < 2):
            raise NotUnderstood
        if noun in ENGLISH["edits"]["types"] and found["new"]:  # "A start date" is called that.
            label = f"{label} {noun}"
        fitting = None if kind == "text" else kind  # "A field" is whatever suits its label.
        return Edit(action="add", label=label, type=fitting, options=options)

    def _part_called(self, words: str) -> str:
        said = {*stems(words)}
        by_name = [one.name for one in self._parts if said <= {*stems(one.name)}]
        return _only(by_name or [one.name for one in self._parts if said <= {*stems(one.title)}])

    def _choice(self, words: str) -> Edit | None:
        fields = [one for one in self._all_named(words) if one.target == "field"]
        return fields[0] if len(fields) == 1 else None

    def _beside(self, edit: Edit, found: re.Match[str]) -> Edit:
        other = self._named(found["other"])
        part = next(one for one in self._parts if one.name == other.part)
        if (edit.target, edit.part or part.name, edit.field) != (other.target, part.name, ""):
            raise NotUnderstood
        is_field = edit.target == "field"
        labels = [one.label for one in part.spec.fields] if is_field else part.spec.actions or ()
        others = [label for label in labels if label != edit.label]
        if other.label not in others:
            raise NotUnderstood
        position = others.index(other.label) + (found["side"].lower() in ("after", "below"))
        return edit.model_copy(update={"part": part.name, "position": position})

    def _named(self, words: str, **changes: object) -> Edit:
        """The removal of the one thing that the words name, with `changes` to make it any edit."""
        found = _only([*self._all_named(words)])
        # At a checkout, "name" is as likely "Full name" as the name of each item.
        is_an_input = any(one.name == found.part and one.takes_input for one in self._parts)
        inputs = (f.label for one in self._parts if one.takes_input for f in one.spec.fields)
        if not is_an_input and any({*stems(found.label)} < {*stems(one)} for one in inputs):
            raise NotUnderstood
        return found.model_copy(update=changes)

    def _all_named(self, words: str) -> Iterator[Edit]:
        said = re.sub(r"[\"\u201c\u201d]|(?<!\w)'|'(?!\w)", "", words)

        def is_said(label: str, kinds: str, rest: str = "") -> bool:
            name = re.escape(re.sub(r"[\"\u201c\u201d]|[.!?]+$", "", label)) + "[.!?]*"
            pattern = rf"(?:the )?(?:(?:{kinds}) )?{name}(?: (?:{kinds}))?{rest}"
            return bool(re.fullmatch(pattern, said, re.IGNORECASE))

        for part in self._parts:
            at = {"action": "remove", "part": part.name}
            for label in part.spec.actions or ():
                if is_said(label, "button|link"):
                    yield Edit.model_validate(at | {"target": "button", "label": label})
            for field in part.fields:
                is_a_button = field.type == "button"
                kinds = (
                    k for k in (*_TYPES, *_SHOWN) if (_TYPES.get(k) == "button") == is_a_button
                )
                if is_said(field.label, "|".join(kinds)):
                    yield Edit.model_validate(at | {"label": field.label})
                of_it = rf"(?: (?:from|in|of) (?:the )?{re.escape(field.label)}(?: (?:{_KIND}))?)?"
                for label in part.options_of(field):
                    if is_said(label, "option", of_it):
                        named = {"target": "option", "label": label, "field": field.label}
                        yield Edit.model_validate(at | named)


def _only(found: list[T]) -> T:
    if len(found) != 1:
        raise NotUnderstood
    return found[0]


def _can_draw(part: Part, noun: str) -> bool:
    """Whether a new field of this part would be what the noun says. A table has no tabs."""
    if part.takes_input:
        return noun not in _SHOWN
    if not part.entry and part.placed.chunk in _CALLED:
        return noun == _CALLED[part.placed.chunk]
    return noun in _IN_AN_ITEM or _TYPES.get(noun) in _IN_AN_ITEM


def _label(words: str) -> str:
    if re.fullmatch(QUOTE, words) and not re.search(r"[\"\u201c\u201d]", words[1:-1]):
        return words[1:-1].strip()
    if words.isalpha() and words.istitle():  # "Back", "French".
        return words
    said = words.lower().split()
    is_plain = re.fullmatch(r"[^\W_][\w' -]*", words) and len(said) <= _MAX_LABEL_WORDS
    inner = {"of"} if "of" not in (said[0], said[-1]) else set()  # "Date of birth".
    if not is_plain or any(w in _NO_LABEL or stem(w) in STOP_WORDS - inner for w in said):
        raise NotUnderstood
    return words[0].upper() + words[1:]
