"""Admits a folder's chunks. Only what the validator passes is kept, so a match needs no check."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from eitherway.apps.compose._a2ui.validation import MOST_BYTES, Invalid, check
from eitherway.apps.compose._corpus import library
from eitherway.apps.compose._corpus.authoring import marked
from eitherway.apps.compose._corpus.entries import Entry, Placement, Plan, in_words
from eitherway.apps.compose._corpus.plans import alone, plan_faults
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.plugin import Problem

_MOST_FILE_BYTES = 32 * MOST_BYTES
# A page is tried with its slots full. A panel brings a card of its own, and a block none.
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
    """What this folder gave before is replaced. Under `strict`, one fault keeps all of it out."""
    if not folder.is_dir():
        raise Problem(f"{folder} is not a folder. Give the one that holds your chunks' JSON files.")
    file, source, found = library.harvest_file(), str(folder.resolve()), list(_read_folder(folder))
    with FileLock(file.with_suffix(".lock")):
        harvested = library.read_harvested(file)
        had = {entry.id for entry in harvested.folders.pop(source, ())}
        if not (found or had):
            raise Problem(f"{folder} holds no .json file.")
        given = {entry.id for _, entry in found if entry}
        for origin, own in harvested.folders.items():
            if not Path(origin).is_dir():  # It was moved here, if its ids were.
                own[:] = [entry for entry in own if entry.id not in given]
        admitted, broken = _tried(found, harvested)
        removed = sorted(had - {entry.id for entry in admitted})
        report = Report([finding for finding, _ in found] + broken, removed, written=False)
        if not (dry_run or broken) and (report.is_clean or not strict):
            harvested.folders[source] = admitted
            harvested.folders = {origin: own for origin, own in harvested.folders.items() if own}
            library.write_harvested(file, harvested)
            report.written = True
    return report


def _tried(
    found: list[tuple[Finding, Entry | None]], harvested: library.Harvested
) -> tuple[list[Entry], list[Finding]]:
    """What can be admitted, and what of other folders would break: they may be built on it."""
    shipped = library.shipped_entries()
    others = {e.id: (origin, e) for origin, own in harvested.folders.items() for e in own}
    trial: dict[str, tuple[Finding, Entry]] = {}
    for finding, entry in found:
        if entry and (owner := _owner(entry, shipped, others, trial)):
            finding.errors.append(f"The id {entry.id} is taken by {owner}. Choose another.")
        elif entry:
            trial[entry.id] = finding, entry
    built_on = {key: (Finding(origin, key), e) for key, (origin, e) in others.items() if _parts(e)}
    settled = shipped | {key: e for key, (_, e) in others.items() if key not in built_on}
    valid = _admit(trial | built_on, settled)
    admitted = [entry for key, (_, entry) in trial.items() if key in valid and key not in shipped]
    return admitted, [finding for finding, _ in built_on.values() if finding.errors]


def _read_folder(folder: Path) -> Iterator[tuple[Finding, Entry | None]]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if file.suffix.lower() == ".json" and not any(p.startswith(".") for p in name.parts):
            try:
                yield from (_entry(str(name), one) for one in _read_file(file))
            except (OSError, ValueError, RecursionError) as error:
                yield Finding(str(name), errors=[f"It cannot be read as JSON: {error}."]), None


def _read_file(file: Path) -> list[Any]:
    if file.stat().st_size > _MOST_FILE_BYTES:
        raise ValueError(f"it is over the limit of {_MOST_FILE_BYTES >> 20} MB")
    held = json.loads(file.read_bytes())
    return held if isinstance(held, list) else [held]


def _entry(file: str, given: Any) -> tuple[Finding, Entry | None]:
    try:
        entry = Entry.model_validate(given)
    except ValidationError as error:
        name = given.get("id") if isinstance(given, dict) else None
        return Finding(file, name and str(name)[:64], in_words(error)), None
    try:
        return Finding(file, entry.id), Entry.model_validate_json(entry.model_dump_json())
    except ValueError:
        return Finding(file, entry.id, ["It holds broken Unicode, or is nested too deeply."]), None


def _owner(
    entry: Entry,
    shipped: Mapping[str, Entry],
    others: Mapping[str, tuple[str, Entry]],
    trial: Mapping[str, tuple[Finding, Entry]],
) -> str | None:
    if entry.id in trial:
        return trial[entry.id][0].file
    if entry.id in others:
        return f"a chunk from {others[entry.id][0]}"
    return "a shipped chunk" if shipped.get(entry.id, entry) != entry else None


def _admit(trial: dict[str, tuple[Finding, Entry]], settled: dict[str, Entry]) -> dict[str, Entry]:
    """A refusal can break what was built on that chunk, so those are tried again."""
    entries = settled | {key: entry for key, (_, entry) in trial.items()}
    waiting = list(trial.values())
    while waiting:
        for finding, entry in waiting:
            finding.errors, finding.warnings = _errors(entry, entries), _warnings(entry, entries)
        refused = {entry.id for finding, entry in waiting if finding.errors}
        entries = {key: entry for key, entry in entries.items() if key not in refused}
        waiting = [(f, e) for f, e in trial.values() if refused and not f.errors and _parts(e)]
    return entries


def _errors(entry: Entry, entries: Mapping[str, Entry]) -> list[str]:
    if sorted(marked(entry, "$slot")) != sorted(entry.slots):
        return ['Each of a page\'s "slots" is placed once in its root, as {"$slot": NAME}.']
    plan = entry.plan or alone(entry.id)
    if entry.kind == "page":
        samples = {
            n: tuple(Placement(chunk=_SAMPLES[k]) for k in s.accepts)
            for n, s in entry.slots.items()
        }
        plan = Plan(page=entry.id, slots=samples)
    if faults := list(plan_faults(plan, entries)):
        return faults
    try:
        surface = resolve(plan, entries)
        check(surface)
    except Invalid as invalid:
        return list(invalid.args)
    except RecursionError:
        return ["It is nested too deeply."]
    if entry.kind == "block" and any(c["component"] == "Card" for c in surface.components):
        return ['A block may go inside a card, so it holds none. Make its kind "panel".']
    return []


def _warnings(entry: Entry, entries: Mapping[str, Entry]) -> list[str]:
    usable = (name for name in marked(entry, "$fragment") if name in entries and name != entry.id)
    known = {name for name in usable if entries[name].kind in ("panel", "block")}
    missing = [name for name in marked(entry, "$fragment") if name not in known]
    return [
        f"The fragment {name!r} is no other panel or block, so a placeholder shows."
        for name in missing
    ]


def _parts(entry: Entry) -> list[str]:
    return [entry.plan.page, *entry.plan.chunks] if entry.plan else marked(entry, "$fragment")
