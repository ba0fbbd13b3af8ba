"""Keeps a screen as a composition of the user's own, in a folder that is then harvested."""

import hashlib
import re

from eitherway.apps.compose._corpus.entries import Entry, Plan
from eitherway.apps.compose._corpus.harvest import harvest
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.words import FILLER, STOP_WORDS, stem, stems, tokens
from eitherway.apps.compose._storage import write_private
from eitherway.plugin import Problem, data_folder

_MAX_KEYWORDS, _MAX_NAME_WORDS = 200, 6


def keep(intent: str, plan: Plan) -> str:
    """Returns the composition's id. The same request kept again replaces it."""
    text = without_noise(intent)
    outline = outline_of(text)
    named = dict.fromkeys(tokens(f"{outline.title} {outline.sections[0].noun}"))
    name = [word for word in named if word.isalnum() and stem(word) not in STOP_WORDS]
    # A name such as "form" would claim other people's requests.
    is_telling = any(stem(word) not in FILLER for word in name) or len(name) > 1
    digest = hashlib.sha256(" ".join(stems(intent)).encode()).hexdigest()[:6]
    slug = "-".join(re.findall(r"[a-z0-9]+", " ".join(name)))[:40].strip("-")
    words = dict.fromkeys(word[:100] for word in tokens(text) if word.isalnum())
    entry = Entry(
        id="-".join(filter(None, ["kept", slug, digest])),
        kind="composition",
        description=intent[:200],
        names=(" ".join(name[:_MAX_NAME_WORDS])[:300],) if is_telling else (),
        keywords=tuple(words)[:_MAX_KEYWORDS],
        request=intent,
        plan=plan,
    )
    folder = data_folder("compose") / "kept"
    folder.mkdir(mode=0o700, exist_ok=True)
    for earlier in folder.glob(f"kept-*{digest}.json"):
        if earlier.stem != entry.id:
            earlier.unlink(missing_ok=True)
    file = folder / f"{entry.id}.json"
    write_private(file, entry.model_dump_json(indent=2, exclude_defaults=True))
    report = harvest(folder, dry_run=False, strict=False)
    errors = [e for found in report.findings if found.id == entry.id for e in found.errors]
    if errors or not report.written:
        file.unlink()
        why = " ".join(errors) or f"Run `eitherway compose harvest {folder}` to see why."
        raise Problem(f"The screen could not be kept. {why}")
    return entry.id
