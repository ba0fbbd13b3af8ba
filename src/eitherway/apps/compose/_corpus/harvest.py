"""Adds a folder's chunks to the corpus. Only valid ones are stored, so a match needs no check."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from eitherway.apps.compose._a2ui.surface import Invalid
from eitherway.apps.compose._a2ui.validation import MAX_BYTES, check
from eitherway.apps.compose._corpus import library
from eitherway.apps.compose._corpus.entries import Entry, Placement, Plan, error_messages
from eitherway.apps.compose._corpus.markers import marker_names
from eitherway.apps.compose._corpus.plans import plan_errors, single_chunk_plan
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.plugin import Problem

_MAX_FILE_BYTES = 32 * MAX_BYTES
# Pages are validated with these chunks in their slots. The panel has a card; the block has none.
_SAMPLES = {"panel": "contact-details", "block": "notice"}


@dataclass
class Finding:
    file: str
    id: str | None = None
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Report:
    findings: list[Finding]
    removed: list[str]
    written: bool

    @property
    def is_clean(self) -> bool:
        return not any(finding.errors or finding.warnings for finding in self.findings)


def harvest(folder: Path, *, dry_run: bool, strict: bool) -> Report:
    """Replaces the folder's earlier entries. With `strict`, any error or warning adds nothing."""
    if not folder.is_dir():
        raise Problem(f"{folder} is not a folder. Give the one that holds your chunks' JSON files.")
    file, source, found = library.harvest_file(), str(folder.resolve()), list(_read_folder(folder))
    with FileLock(file.with_suffix(".lock")):
        harvested = library.read_harvested(file)
        old_ids = {entry.id for entry in harvested.folders.pop(source, ())}
        if not (found or old_ids):
            raise Problem(f"{folder} holds no .json file.")
        new_ids = {entry.id for _, entry in found if entry}
        for origin, stored in harvested.folders.items():
            if not Path(origin).is_dir():  # The folder may have moved here, so free its ids.
                stored[:] = [entry for entry in stored if entry.id not in new_ids]
        accepted, broken = _validate_folder(found, harvested)
        removed = sorted(old_ids - {entry.id for entry in accepted})
        report = Report([finding for finding, _ in found] + broken, removed, written=False)
        if not (dry_run or broken) and (report.is_clean or not strict):
            harvested.folders[source] = accepted
            harvested.folders = {path: kept for path, kept in harvested.folders.items() if kept}
            library.write_harvested(file, harvested)
            report.written = True
    return report


def _validate_folder(
    found: list[tuple[Finding, Entry | None]], harvested: library.Harvested
) -> tuple[list[Entry], list[Finding]]:
    """Returns the valid entries, and findings for other folders' entries that would now break."""
    shipped = library.shipped_entries()
    others = {e.id: (origin, e) for origin, stored in harvested.folders.items() for e in stored}
    pending: dict[str, tuple[Finding, Entry]] = {}
    for finding, entry in found:
        if entry and (owner := _id_owner(entry, shipped, others, pending)):
            finding.errors.append(f"The id {entry.id} is taken by {owner}. Choose another.")
        elif entry:
            pending[entry.id] = finding, entry
    dependents = {
        k: (Finding(origin, k), e) for k, (origin, e) in others.items() if _dependencies(e)
    }
    trusted = {**library.Library(shipped.values()).entries} | {
        key: e for key, (_, e) in others.items() if key not in dependents
    }
    valid = _valid_entries(pending | dependents, trusted)
    accepted = [entry for key, (_, entry) in pending.items() if key in valid and key not in shipped]
    return accepted, [finding for finding, _ in dependents.values() if finding.errors]


def _read_folder(folder: Path) -> Iterator[tuple[Finding, Entry | None]]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if file.suffix.lower() == ".json" and not any(p.startswith(".") for p in name.parts):
            try:
                yield from (_parse_entry(str(name), raw) for raw in _read_file(file))
            except (OSError, ValueError, RecursionError) as error:
                message = f"The file cannot be read as JSON: {error}."
                yield Finding(str(name), errors=[message]), None


def _read_file(file: Path) -> list[Any]:
    if file.stat().st_size > _MAX_FILE_BYTES:
        raise ValueError(f"it is over the limit of {_MAX_FILE_BYTES >> 20} MB")
    content = json.loads(file.read_bytes())
    return content if isinstance(content, list) else [content]


def _parse_entry(file: str, raw: Any) -> tuple[Finding, Entry | None]:
    try:
        entry = Entry.model_validate(raw)
    except ValidationError as error:
        name = raw.get("id") if isinstance(raw, dict) else None
        return Finding(file, name and str(name)[:64], error_messages(error)), None
    try:
        return Finding(file, entry.id), Entry.model_validate_json(entry.model_dump_json())
    except ValueError:
        return Finding(file, entry.id, ["The entry has invalid Unicode or is too deep."]), None


def _id_owner(
    entry: Entry,
    shipped: Mapping[str, Entry],
    others: Mapping[str, tuple[str, Entry]],
    pending: Mapping[str, tuple[Finding, Entry]],
) -> str | None:
    """Describes what already has this entry's id, or returns None if the id is free."""
    if entry.id in pending:
        return pending[entry.id][0].file
    if entry.id in others:
        return f"a chunk from {others[entry.id][0]}"
    return "a shipped chunk" if shipped.get(entry.id, entry) != entry else None


def _valid_entries(
    pending: dict[str, tuple[Finding, Entry]], trusted: dict[str, Entry]
) -> dict[str, Entry]:
    """Returns the valid entries. A rejected chunk can break its dependents, so they are retried."""
    entries = trusted | {key: entry for key, (_, entry) in pending.items()}
    queue = list(pending.values())
    while queue:
        for finding, entry in queue:
            finding.errors, finding.warnings = _errors(entry, entries), _warnings(entry, entries)
        refused = {entry.id for finding, entry in queue if finding.errors}
        entries = {key: entry for key, entry in entries.items() if key not in refused}
        queue = [
            (f, e) for f, e in pending.values() if refused and not f.errors and _dependencies(e)
        ]
    return entries


def _errors(entry: Entry, entries: Mapping[str, Entry]) -> list[str]:
    if sorted(marker_names(entry, "$slot")) != sorted(entry.slots):
        return ['Put each of a page\'s "slots" in its root exactly once, as {"$slot": NAME}.']
    plan = entry.plan or single_chunk_plan(entry.id)
    if entry.kind == "page":
        samples = {
            n: tuple(Placement(chunk=_SAMPLES[k]) for k in s.accepts)
            for n, s in entry.slots.items()
        }
        plan = Plan(page=entry.id, slots=samples)
    if errors := list(plan_errors(plan, entries)):
        return errors
    try:
        surface = resolve(plan, entries)
        check(surface)
    except Invalid as invalid:
        return list(invalid.args)
    except RecursionError:
        return ["The entry is nested too deeply."]
    if entry.kind == "block" and any(c["component"] == "Card" for c in surface.components):
        return ['A block cannot contain a Card, as it may go inside one. Make its kind "panel".']
    return []


def _warnings(entry: Entry, entries: Mapping[str, Entry]) -> list[str]:
    fragments = marker_names(entry, "$fragment")
    others = (name for name in fragments if name in entries and name != entry.id)
    usable = {name for name in others if entries[name].kind in ("panel", "block")}
    warning = "The fragment {!r} is not another panel or block, so a placeholder is shown."
    return [warning.format(name) for name in fragments if name not in usable]


def _dependencies(entry: Entry) -> list[str]:
    return [entry.plan.page, *entry.plan.chunks] if entry.plan else marker_names(entry, "$fragment")
