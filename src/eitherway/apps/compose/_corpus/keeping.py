"""Keeps screens as compositions of the user's own, in a folder that is then harvested."""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock

from eitherway.apps.compose._corpus.entries import Entry, Plan, one_line
from eitherway.apps.compose._corpus.harvest import harvest
from eitherway.apps.compose._corpus.library import current_library
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.words import FILLER, STOP_WORDS, stem, stems, tokens
from eitherway.apps.compose._storage import write_private
from eitherway.plugin import Problem, data_folder

_MAX_KEYWORDS, _MAX_NAME_WORDS, MAX_NAME_CHARS = 200, 6, 200


def kept_screens() -> dict[str, Entry]:
    """By id. A kept screen's name is its description."""
    known = current_library().entries
    return {f.stem: known[f.stem] for f in sorted(_folder().glob("*.json")) if f.stem in known}


def keep(intent: str, plan: Plan, name: str = "") -> str:
    """Returns the composition's id. It takes the request over from any screen kept for it."""
    entry = _entry(intent, plan)
    with _changing() as (folder, kept):
        same = kept.pop(entry.id, None)
        usual = same.description if same else intent
        taken = [one.description for one in kept.values()]
        named = {"description": _free_name(one_line(name) or usual, taken)}
        file = _write(entry.model_copy(update=named))
        report = harvest(folder, dry_run=True, strict=False)
        errors = [e for found in report.findings if found.id == entry.id for e in found.errors]
        if errors:
            file.unlink()
            raise Problem(f"The screen could not be kept. {' '.join(errors)}")
        for other in kept.values():
            if other.request and stems(other.request) == stems(intent):
                _write(other.model_copy(update={"request": None, "names": (), "keywords": ()}))
    return entry.id


def rename(screen: str, name: str) -> None:
    if not (name := one_line(name)):
        raise Problem("Give the screen a name.")
    with _changing() as (_, kept):
        entry = _taken_from(kept, screen)
        taken = [one.description for one in kept.values()]
        _write(entry.model_copy(update={"description": _free_name(name, taken)}))


def delete(screen: str) -> None:
    with _changing() as (folder, kept):
        (folder / f"{_taken_from(kept, screen).id}.json").unlink(missing_ok=True)


@contextmanager
def _changing() -> Iterator[tuple[Path, dict[str, Entry]]]:
    folder = _folder()
    folder.mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        yield folder, kept_screens()
        if not harvest(folder, dry_run=False, strict=False).written:
            raise Problem(
                f"That was not saved. Run `eitherway compose harvest {folder}` to see why."
            )


def _folder() -> Path:
    return data_folder("compose") / "kept"


def _taken_from(kept: dict[str, Entry], screen: str) -> Entry:
    if screen not in kept:
        raise Problem("That screen is no longer kept.")
    return kept.pop(screen)


def _write(entry: Entry) -> Path:
    text = entry.model_dump_json(indent=2, exclude_defaults=True)
    return write_private(_folder() / f"{entry.id}.json", text)


def _free_name(name: str, taken: Collection[str]) -> str:
    name = name[:MAX_NAME_CHARS]
    numbered = (name if n == 1 else f"{name} ({n})" for n in count(1))
    return next(one for one in numbered if one not in taken)


def _entry(intent: str, plan: Plan) -> Entry:
    text = without_noise(intent)
    outline = outline_of(text)
    named = dict.fromkeys(tokens(f"{outline.title} {outline.sections[0].noun}"))
    name = [word for word in named if word.isalnum() and stem(word) not in STOP_WORDS]
    # A name such as "form" would claim other people's requests.
    is_telling = any(stem(word) not in FILLER for word in name) or len(name) > 1
    digest = hashlib.sha256(f"{stems(intent)}{plan.model_dump_json()}".encode()).hexdigest()[:10]
    slug = "-".join(re.findall(r"[a-z0-9]+", " ".join(name)))[:40].strip("-")
    words = dict.fromkeys(word[:100] for word in tokens(text) if word.isalnum())
    return Entry(
        id="-".join(filter(None, ["kept", slug, digest])),
        kind="composition",
        description=intent[:MAX_NAME_CHARS],
        names=(" ".join(name[:_MAX_NAME_WORDS])[:300],) if is_telling else (),
        keywords=tuple(words)[:_MAX_KEYWORDS],
        request=intent,
        plan=plan,
    )
