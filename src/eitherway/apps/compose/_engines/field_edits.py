"""Reads a refinement that adds, renames or removes one field, which needs no model."""

import re

from eitherway.apps.compose._corpus.edits import Action, Edit, apply_edit, placement_names
from eitherway.apps.compose._corpus.entries import FieldSpec, Plan
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.sections import INPUTS
from eitherway.apps.compose._specs.from_part import field_of, shortened

_NOUN = rf"(?:{'|'.join(INPUTS)}|column|tab|step|figure)"
_FIELD = rf"""(?:the )?(?:{_NOUN} )?["']?(?P<field>.+?)["']?(?: {_NOUN})?"""
_REMOVE = re.compile(rf"(?:remove|delete|drop) {_FIELD}", re.IGNORECASE)
_RENAME = re.compile(rf"""rename {_FIELD} (?:to|as) ["']?(?P<new>.+?)["']?""", re.IGNORECASE)
_ADD = re.compile(rf"add (?P<part>.*\b{_NOUN}\b.*)", re.IGNORECASE)
_GROUP_NOUN = re.compile(r"\b(?:column|tab|step|figure)\b(?: for)?", re.IGNORECASE)


def edited_by_rule(intent: str, plan: Plan, library: Library) -> Plan | None:
    """Returns None unless the request is one such edit, and it fits exactly one chunk."""
    if not (asked := _parse(re.sub(r"(?i)^please |[.! ]+$", "", intent))):
        return None
    results = []
    for slot, placed in plan.slots.items():
        for name in placement_names(placed):
            try:
                edit = Edit(asked[0], slot, name, "", {}, asked[1])
                results.append(apply_edit(plan, edit, library.entries))
            except ValueError:
                continue
    return results[0] if len(results) == 1 else None


def _parse(intent: str) -> tuple[Action, list[FieldSpec]] | None:
    if found := _RENAME.fullmatch(intent) or _REMOVE.fullmatch(intent):
        labels = [shortened(label) for label in found.groups()]
        action: Action = "rename_field" if len(labels) == 2 else "remove_field"
        return (action, [FieldSpec(label=label) for label in labels]) if all(labels) else None
    if found := _ADD.fullmatch(intent):
        main, *others = outline_of(f"A form with {_GROUP_NOUN.sub('', found['part'])}").sections
        if len(main.parts) == 1 and not others:
            return "add_field", [field_of(main.parts[0], "form")]
    return None
