"""The chunks that code builds from a spec, by id."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry, FieldSpec, Placement, Spec
from eitherway.apps.compose._corpus.markers import with_fragments
from eitherway.apps.compose._language.words import ENGLISH
from eitherway.apps.compose._specs import controls, items, stock


class Builder(NamedTuple):
    build: Callable[[Spec], items.Built]
    what: str
    fields_are: str
    default_fields: str
    default_actions: tuple[str, ...] = ()


BUILDERS = {
    "form": Builder(controls.form, "A form", "inputs", "Name, Email, Notes", ("Submit",)),
    "table": Builder(items.table, "A table", "columns", "Name, Date, Status"),
    "list": Builder(items.listing, "A list", "item's fields", "Name, Date, Status"),
    "cards": Builder(items.cards, "A grid of cards", "item's fields", "Photo, Name, Description"),
    "figures": Builder(items.figures, "Key figures", "figures", "Today, This week, This month"),
    "chart": Builder(items.chart, "A bar chart", "bars", "Jan, Feb, Mar, Apr, May, Jun"),
    "detail": Builder(
        items.detail, "One thing in detail", "facts", "Name, Reference, Date, Status"
    ),
    "board": Builder(items.board, "A board", "columns", "To do, In progress, Done"),
    "tabs": Builder(controls.tabs, "Tabs", "tabs", "Overview, Details, History"),
    "steps": Builder(
        controls.steps, "A wizard", "steps", "Details, Options, Review", ("Back", "Next")
    ),
    "dialog": Builder(controls.dialog, "A dialog", "inputs", "", ("Cancel", "Confirm")),
    "player": Builder(
        controls.player, "An audio or video player", "facts", "", ("Previous", "Next")
    ),
    "navigation": Builder(controls.navigation, "A navigation bar", "links", "Home, About, Contact"),
}


def with_defaults(chunk: str, spec: Spec) -> Spec:
    """Returns the spec, with the chunk's usual fields if it names none."""
    labels = filter(None, BUILDERS[chunk].default_fields.split(", "))
    return spec.model_copy(
        update={"fields": spec.fields or tuple(FieldSpec(label=x) for x in labels)}
    )


@lru_cache(maxsize=128)
def built(chunk: str, spec: Spec) -> BuiltEntry:
    builder, spec = BUILDERS[chunk], with_defaults(chunk, spec)
    actions = builder.default_actions if spec.actions is None else spec.actions
    root, data = builder.build(spec.model_copy(update={"actions": actions}))
    return BuiltEntry(
        id=chunk,
        kind="block",
        description=f"{builder.what}, built from a spec whose fields are its {builder.fields_are}.",
        names=(),
        keywords=tuple(ENGLISH["layouts"][chunk].split()),
        root=root,
        data=data,
        spec=spec,
    )


def stock_entry(placed: Placement, entries: Mapping[str, Entry]) -> Entry | None:
    """Returns the corpus's chunk with its fragments written in, or None if code builds it.

    A spec always means the builder, even where a user's own chunk has the same id.
    """
    entry = entries.get(placed.chunk)
    if not entry or isinstance(entry, BuiltEntry) or (placed.spec and placed.chunk in BUILDERS):
        return None
    return with_fragments(entry, entries)


def chunk_of(placed: Placement, entries: Mapping[str, Entry]) -> Entry | None:
    if entry := stock_entry(placed, entries):
        return stock.rebuilt(entry, placed) if entry.root and placed.spec else entry
    return built(placed.chunk, placed.spec or Spec()) if placed.chunk in BUILDERS else None


def spec_of(placed: Placement, entries: Mapping[str, Entry]) -> Spec:
    """A placement's spec in full, whether it has one or is a chunk of the corpus as it stands."""
    if entry := stock_entry(placed, entries):
        return stock.spec_of(entry, placed)
    spec = with_defaults(placed.chunk, placed.spec or Spec())
    usual = BUILDERS[placed.chunk].default_actions
    worded = {name: text for name, text in placed.labels.items() if name in Spec.model_fields}
    actions = usual if spec.actions is None else spec.actions
    return spec.model_copy(update={"actions": actions}).model_copy(update=worded)
