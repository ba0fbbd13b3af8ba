"""Finds which of a stock chunk's own parts each part of a spec stands for.

A field is known by its key. An option, an item or a button is known by its label, or by the label
that it was `renamed` from. Anything else is new, and takes over no key, value or event.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import FieldSpec, Renamings
from eitherway.apps.compose._language.sections import CHOICES
from eitherway.apps.compose._specs.fields import Field, free_key, key_of

T = TypeVar("T")


def originals(
    names: Sequence[str], own: Iterable[tuple[str, T]], renamed: Renamings = ()
) -> list[T | None]:
    """Returns what each name stands for, or None for a new one. Twins pair up in order."""
    left, before = [*own], {new: old for old, new in renamed}
    found: list[T | None] = [None] * len(names)
    # The renamed go first, since a new part may have a name that they gave up.
    for index, name in sorted(enumerate(names), key=lambda one: one[1] not in before):
        same = (at for at, (old, _) in enumerate(left) if old == before.get(name, name))
        if (at := next(same, None)) is not None:
            found[index] = left.pop(at)[1]
    return found


def keyed(
    wanted: Sequence[FieldSpec], own: Sequence[FieldSpec], in_use: Collection[str]
) -> tuple[FieldSpec, ...]:
    """Gives each field the key of the one with its label, or else a key that no data has."""
    taken = {field.key for field in wanted if field.key}
    unclaimed = {field.label.casefold(): field.key for field in own if field.key not in taken}
    by_key = {field.key: field for field in own}
    taken = taken.union(by_key, in_use)
    fields = []
    for field in wanted:
        key = field.key or unclaimed.pop(field.label.casefold(), "")
        taken.add(key := key or free_key(key_of(field.label), taken))
        was = by_key.get(key, field)
        kind = field.type or was.type
        options = field.options or (was.options if kind in (was.type, *CHOICES) else ())
        fields.append(field.model_copy(update={"key": key, "type": kind, "options": options}))
    return tuple(fields)


def options_of(field: Field, own: Sequence[Json]) -> list[Json]:
    """A choice's options. Those that it had keep their values."""
    by_label = ((str(option["label"]), option["value"]) for option in own)
    values = originals(field.options, by_label, field.spec.renamed)
    for index, label in enumerate(field.options):
        if values[index] is None:
            values[index] = free_key(label, values)
    return [{"label": x, "value": value} for x, value in zip(field.options, values, strict=True)]
